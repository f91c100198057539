package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Window;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Convolutions and pooling. */
public final class Windows {
  /** Stands in for a size that is not a number: large enough for any kernel. */
  private static final long ANY_SIZE = 1 << 20;

  private Windows() {}

  static void define(Definitions rules) {
    rules.add("Conv", call -> conv(call, 1, 2)).is(CONVOLUTION, PER_SAMPLE);
    rules
        .add("ConvInteger", call -> conv(call, 1, Integer.MAX_VALUE))
        .is(CONVOLUTION)
        .as(f -> Quantisation.ofIntegers(f, "Conv"));
    rules
        .add("QLinearConv", call -> conv(call, 3, 8))
        .is(CONVOLUTION)
        .as(f -> Quantisation.ofQuantised(f, "Conv"));
    rules.add("DeformConv", call -> conv(call, 1, 3));
    rules.add("ConvTranspose", Windows::convTranspose).is(CONVOLUTION, PER_SAMPLE);
    rules.add("MaxPool AveragePool", Windows::pool).is(PER_SAMPLE);
    rules.add("LpPool", Windows::pool).is(PER_SAMPLE).as(Windows::lpPool);
    rules.add("GlobalAveragePool GlobalMaxPool", Windows::globalPool).is(PER_SAMPLE);
    rules
        .add("GlobalLpPool", Windows::globalPool)
        .is(PER_SAMPLE, PARTIAL_KERNEL)
        .as(f -> norm(f, powers -> powers.sum(LongStream.range(2, powers.rank()).toArray())));
    rules.add("MaxUnpool", Windows::maxUnpool);
    rules.add("MaxRoiPool", call -> regions(call, call.attributes().getLongs("pooled_shape")));
    rules.add(
        "RoiAlign",
        call ->
            regions(
                call,
                call.attributes().getLong("output_height", 1),
                call.attributes().getLong("output_width", 1)));
    rules.add("Col2Im", Windows::col2Im);
  }

  private static List<Value> conv(Call call, int weights, int bias) {
    List<Dim> result =
        convolved(call.attributes(), call.dimsAtLeast(0, 3), call.dimsAtLeast(weights, 3));
    call.expect(bias, List.of(result.get(1)));
    return call.gives(result);
  }

  /** The axes of a convolution's result. */
  public static List<Dim> convolved(Attributes attributes, List<Dim> data, List<Dim> weights) {
    Dim groups = groups(attributes);
    if (Dims.conflict(data.get(1), weights.get(1).times(groups))) {
      throw new IllegalArgumentException(
          "the data "
              + data
              + " has "
              + data.get(1)
              + " channels, but the weights "
              + weights
              + " in "
              + groups
              + " group(s) need "
              + weights.get(1).times(groups));
    }
    if (weights.get(0).isFixed() && !weights.get(0).dividedBy(groups).isFixed()) {
      throw new IllegalArgumentException(
          weights.get(0) + " output channels do not divide into " + groups + " groups");
    }
    if (!hasFixedKernel(weights)) {
      return Dims.join(List.of(data.get(0), weights.get(0)), Dims.unknown(data.size() - 2));
    }
    return outputOf(
        Window.conv(attributes, Dims.assuming(data, ANY_SIZE), Dims.assuming(weights, 1)),
        data,
        weights.get(0));
  }

  private static Dim groups(Attributes attributes) {
    long groups = attributes.getLong("group", 1);
    if (groups < 1) {
      throw new IllegalArgumentException("group must be at least 1, not " + groups);
    }
    return Dim.of(groups);
  }

  private static boolean hasFixedKernel(List<Dim> weights) {
    return Dims.from(weights, 2).stream().allMatch(Dim::isFixed);
  }

  private static List<Dim> outputOf(Window window, List<Dim> data, Dim channels) {
    List<Dim> result = new ArrayList<>(List.of(data.get(0), channels));
    for (int i = 0; i < window.rank(); i++) {
      Window.Axis axis = window.axes().get(i);
      Dim input = data.get(i + 2);
      result.add(
          input.isFixed()
              ? Dim.of(axis.output())
              : axis.output() == axis.input() ? input : Dim.unknown());
    }
    return result;
  }

  private static List<Value> convTranspose(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    List<Dim> weights = call.dimsAtLeast(1, 3);
    if (Dims.conflict(data.get(1), weights.get(0))) {
      throw new IllegalArgumentException(
          "the data "
              + data
              + " has "
              + data.get(1)
              + " channels, but the weights "
              + weights
              + " need "
              + weights.get(0));
    }
    Dim channels = weights.get(1).times(groups(call.attributes()));
    call.expect(2, List.of(channels));
    if (!hasFixedKernel(weights)) {
      return call.gives(Dims.join(List.of(data.get(0), channels), Dims.unknown(data.size() - 2)));
    }
    return call.gives(
        outputOf(
            Window.convTranspose(
                call.attributes(), Dims.assuming(data, ANY_SIZE), Dims.assuming(weights, 1)),
            data,
            channels));
  }

  private static List<Value> pool(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    return call.gives(
        outputOf(Window.pool(call.attributes(), Dims.assuming(data, ANY_SIZE)), data, data.get(1)));
  }

  private static List<Value> maxUnpool(Call call) {
    if (call.has(2)) {
      return call.gives(call.entries(2));
    }
    List<Dim> data = call.dimsAtLeast(0, 3);
    Shape kernel =
        Dims.assuming(
            Dims.join(Dims.of(1, 1), Dims.of(call.attributes().getLongs("kernel_shape"))), 1);
    return call.gives(
        outputOf(
            Window.convTranspose(call.attributes(), Dims.assuming(data, ANY_SIZE), kernel),
            data,
            data.get(1)));
  }

  private static List<Value> regions(Call call, long... size) {
    return call.gives(
        Dims.join(List.of(call.dims(1, 2, 2).get(0), call.dims(0, 4, 4).get(1)), Dims.of(size)));
  }

  private static List<Value> col2Im(Call call) {
    List<Dim> columns = call.dims(0, 3, 3);
    return call.gives(
        Dims.join(
            List.of(columns.get(0), columns.get(1).dividedBy(Dims.product(call.entries(2)))),
            call.entries(1)));
  }

  private static List<Value> globalPool(Call call) {
    return call.gives(
        Dims.join(
            call.dimsAtLeast(0, 2).subList(0, 2),
            Collections.nCopies(call.dims(0).size() - 2, Dim.of(1))));
  }

  private static Term lpPool(Formula f) {
    f.require(!f.flag("ceil_mode"), "ceil_mode");
    Attributes window = f.attributes().without("p").with("count_include_pad", 1);
    return norm(
        f,
        powers ->
            powers
                .apply("AveragePool", window)
                .times((double) Shape.of(f.ints("kernel_shape")).elements()));
  }

  private static Term norm(Formula f, UnaryOperator<Term> sum) {
    f.require(f.opset() > 1, "opset 1");
    int p = f.attributes().getInt("p", 2);
    return sum.apply(f.input(0).apply("Abs").apply("Pow", f.number(p)))
        .apply("Pow", f.number(1.0 / p));
  }
}
