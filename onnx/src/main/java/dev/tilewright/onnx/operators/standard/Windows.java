package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Window;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Convolutions and pooling. */
final class Windows {
  /** Stands in for a size that is not a number: large enough for any kernel. */
  private static final long ANY_SIZE = 1 << 20;

  private Windows() {}

  static void define(Definitions ops) {
    ops.shaped("Conv", call -> conv(call, 1, 2)).is(CONVOLUTION, PER_SAMPLE);
    ops.shaped("ConvInteger", call -> conv(call, 1, Integer.MAX_VALUE))
        .is(CONVOLUTION)
        .as(f -> Quantisation.ofIntegers(f, "Conv"));
    ops.shaped("QLinearConv", call -> conv(call, 3, 8))
        .is(CONVOLUTION)
        .as(f -> Quantisation.ofQuantised(f, "Conv"));
    ops.shaped("DeformConv", call -> conv(call, 1, 3)).is(CONVOLUTION);
    ops.shaped("ConvTranspose", Windows::convTranspose).is(CONVOLUTION, PER_SAMPLE);
    ops.shaped("MaxPool AveragePool", Windows::pool).is(PER_SAMPLE);
    ops.shaped("LpPool", Windows::pool).is(PER_SAMPLE).as(Windows::lpPool);
    ops.shaped("GlobalAveragePool GlobalMaxPool", Windows::globalPool).is(PER_SAMPLE);
    ops.shaped("GlobalLpPool", Windows::globalPool)
        .is(PER_SAMPLE, PARTIAL_KERNEL)
        .as(f -> norm(f, powers -> powers.sum(powers.axesFrom(2))));
    ops.shaped("MaxUnpool", call -> call.has(2) ? call.entries(2) : unpooled(call));
    ops.shaped("MaxRoiPool", call -> regions(call, call.ints("pooled_shape")));
    ops.shaped(
        "RoiAlign",
        call -> regions(call, call.integer("output_height"), call.integer("output_width")));
    ops.shaped("Col2Im", Windows::col2Im);
  }

  private static List<Dim> conv(Call call, int weightsInput, int bias) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    List<Dim> weights = call.dimsAtLeast(weightsInput, 3);
    Dim groups = groups(call);
    Dim needed = weights.get(1).times(groups);
    String mismatch = "the data %s has %s channels, but the weights %s in %s group(s) need %s";
    check(
        !Dims.conflict(data.get(1), needed), mismatch, data, data.get(1), weights, groups, needed);
    Dim filters = weights.get(0);
    check(
        Dims.divides(filters, groups),
        "%s output channels do not divide into %s groups",
        filters,
        groups);
    call.expect(bias, List.of(filters));
    return slid(data, weights, filters, (x, w) -> Window.conv(call.attributes(), x, w));
  }

  private static Dim groups(Call call) {
    long groups = call.integer("group");
    check(groups >= 1, "group must be at least 1, not %s", groups);
    return Dim.of(groups);
  }

  /** The result of sliding a window, which is made from the shapes of the data and the weights. */
  private static List<Dim> slid(
      List<Dim> data, List<Dim> weights, Dim channels, BiFunction<Shape, Shape, Window> window) {
    List<Dim> result = new ArrayList<>(List.of(data.get(0), channels));
    if (!weights.stream().skip(2).allMatch(Dim::isFixed)) {
      return Dims.join(result, Dims.unknown(data.size() - 2));
    }
    for (Window.Axis axis :
        window.apply(Dims.assuming(data, ANY_SIZE), Dims.assuming(weights, 1)).axes()) {
      Dim input = data.get(result.size());
      result.add(axis.output() == axis.input() ? input : Dims.map(input, _ -> axis.output()));
    }
    return result;
  }

  private static List<Dim> convTranspose(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    List<Dim> weights = call.dimsAtLeast(1, 3);
    Dim needed = weights.get(0);
    String mismatch = "the data %s has %s channels, but the weights %s need %s";
    check(!Dims.conflict(data.get(1), needed), mismatch, data, data.get(1), weights, needed);
    Dim channels = weights.get(1).times(groups(call));
    call.expect(2, List.of(channels));
    return slid(data, weights, channels, (x, w) -> Window.convTranspose(call.attributes(), x, w));
  }

  private static List<Dim> pool(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    return slid(data, List.of(), data.get(1), (x, _) -> Window.pool(call.attributes(), x));
  }

  private static List<Dim> unpooled(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 3);
    List<Dim> kernel = Dims.join(Dims.of(1, 1), Dims.of(call.ints("kernel_shape")));
    return slid(data, kernel, data.get(1), (x, w) -> Window.convTranspose(call.attributes(), x, w));
  }

  private static List<Dim> regions(Call call, long... size) {
    return Dims.join(List.of(call.dims(1, 2, 2).get(0), call.dims(0, 4, 4).get(1)), Dims.of(size));
  }

  private static List<Dim> col2Im(Call call) {
    List<Dim> columns = call.dims(0, 3, 3);
    Dim channels = columns.get(1).dividedBy(Dims.product(call.entries(2)));
    return Dims.join(List.of(columns.get(0), channels), call.entries(1));
  }

  private static List<Dim> globalPool(Call call) {
    return Dims.onesFrom(call.dimsAtLeast(0, 2), 2);
  }

  private static Term lpPool(Formula f) {
    f.require(!f.flag("ceil_mode"), "ceil_mode");
    Attributes window = f.attributes().without("p").with("count_include_pad", 1);
    double taps = (double) Shape.of(f.ints("kernel_shape")).elements();
    return norm(f, powers -> powers.apply("AveragePool", window).times(taps));
  }

  private static Term norm(Formula f, UnaryOperator<Term> sum) {
    f.require(f.opset() > 1, "opset 1");
    double p = (double) f.integer("p");
    return sum.apply(f.input(0).apply("Abs").pow(p)).pow(1 / p);
  }
}
