package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Window;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Gradients of convolutions, pooling and resizing. */
final class WindowGradients {
  private WindowGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("Conv", WindowGradients::conv);
    rules.onnx("ConvTranspose", WindowGradients::convTranspose);
    rules.onnx(
        "MaxPool",
        b ->
            b.give(
                0,
                e ->
                    e.emit(
                        InternalOp.MAX_POOL_GRAD.with(asMaxPoolReads(b)),
                        b.x(0).info(),
                        b.x(0),
                        b.y(),
                        b.dy())));
    rules.onnx(
        "AveragePool",
        b -> b.give(0, e -> unpool(b, e, b.dy(), b.attributes().getInt("count_include_pad", 0))));
    rules.onnx("LpPool", WindowGradients::lpPool);
    rules.onnx("Resize Upsample", WindowGradients::resize);
  }

  private static void conv(Backward b) {
    Attributes geometry =
        geometry(Window.conv(b.attributes(), b.x(0).shape(), b.x(1).shape()))
            .with("group", b.attributes().getInt("group", 1));
    b.give(0, e -> e.emit(InternalOp.CONV_DATA_GRAD.with(geometry), b.x(0).info(), b.dy(), b.x(1)));
    b.give(
        1, e -> e.emit(InternalOp.CONV_WEIGHTS_GRAD.with(geometry), b.x(1).info(), b.x(0), b.dy()));
    bias(b);
  }

  /**
   * A transposed convolution is the data gradient of a convolution from its output to its input, so
   * the roles swap.
   */
  private static void convTranspose(Backward b) {
    Window window = Window.convTranspose(b.attributes(), b.x(0).shape(), b.x(1).shape());
    Attributes geometry = geometry(window).with("group", b.attributes().getInt("group", 1));
    // Output padding only adds positions that no input reaches, unless it makes up for a cut;
    // either way the window ends there.
    long[] pads = window.pads();
    IntStream.range(0, window.rank())
        .forEach(i -> pads[window.rank() + i] -= window.axes().get(i).outputPadding());
    long[] trim = new long[2 * b.y().rank()];
    IntStream.range(0, pads.length)
        .forEach(i -> trim[i + (i < window.rank() ? 2 : 4)] = Math.min(0, pads[i]));
    Tensor dy =
        LongStream.of(trim).allMatch(pad -> pad == 0)
            ? b.dy()
            : b.emit().op("Pad", b.dy(), b.emit().longs(trim));
    Attributes forward =
        geometry.withInts("pads", LongStream.of(pads).map(pad -> Math.max(0, pad)).toArray());
    b.give(0, e -> e.op("Conv", forward, dy, b.x(1)));
    b.give(1, e -> e.emit(InternalOp.CONV_WEIGHTS_GRAD.with(forward), b.x(1).info(), dy, b.x(0)));
    bias(b);
  }

  private static void bias(Backward b) {
    b.give(2, e -> e.sum(b.dy(), NormGradients.allButChannels(b.y())));
  }

  private static void lpPool(Backward b) {
    int p = b.attributes().getInt("p", 2);
    b.give(
        0,
        e -> {
          // The slope is (x / y)^(p - 1), whose two factors apply before and after spreading over
          // the windows.
          Tensor one = e.number(b.y().type(), 1);
          Tensor scaled = e.times(b.dy(), ReductionGradients.normSlope(e, one, b.y(), p));
          Attributes geometry =
              geometry(Window.pool(b.attributes(), b.x(0).shape())).with("group", b.y().dim(1));
          Shape kernel =
              Shape.of(
                  LongStream.concat(
                          LongStream.of(b.y().dim(1), 1),
                          LongStream.of(geometry.getLongs("kernel_shape")))
                      .toArray());
          Tensor spread =
              e.emit(
                  InternalOp.CONV_DATA_GRAD.with(geometry),
                  b.x(0).info(),
                  scaled,
                  e.expand(one, kernel));
          return e.times(spread, ReductionGradients.normSlope(e, b.x(0), one, p));
        });
  }

  private static Tensor unpool(Backward b, Emitter e, Tensor dy, int padsCount) {
    return e.emit(
        InternalOp.AVERAGE_POOL_GRAD.with(pooling(b).with("count_include_pad", padsCount)),
        b.x(0).info(),
        dy);
  }

  private static Attributes pooling(Backward b) {
    return geometry(Window.pool(b.attributes(), b.x(0).shape()))
        .with("ceil_mode", b.attributes().getInt("ceil_mode", 0));
  }

  /** The gradient pools again, and MaxPool takes a negative pad only from its own auto_pad. */
  private static Attributes asMaxPoolReads(Backward b) {
    Attributes explicit = pooling(b);
    return LongStream.of(explicit.getLongs("pads")).allMatch(pad -> pad >= 0)
        ? explicit
        : explicit.without("pads").with("auto_pad", b.attributes().getString("auto_pad", ""));
  }

  private static Attributes geometry(Window window) {
    return Attributes.EMPTY
        .withInts("kernel_shape", window.each(Window.Axis::kernel))
        .withInts("strides", window.each(Window.Axis::stride))
        .withInts("dilations", window.each(Window.Axis::dilation))
        .withInts("pads", window.pads());
  }

  private static void resize(Backward b) {
    boolean early = b.operator().opset() < 11;
    Attributes given = b.attributes();
    if (given.getString("coordinate_transformation_mode", "").startsWith("tf_")
        || !given.getString("keep_aspect_ratio_policy", "stretch").equals("stretch")) {
      throw b.unsupported("it crops, shifts or keeps the aspect ratio");
    }
    Attributes modes =
        early
            ? given
                .without("scales")
                .with("coordinate_transformation_mode", "asymmetric")
                .with("nearest_mode", "floor")
            : given.without("axes");
    double[] listed =
        given.has("scales")
            ? IntStream.range(0, b.y().rank())
                .mapToDouble(i -> given.getFloats("scales")[i])
                .toArray()
            : b.known(early ? 1 : 2).map(NdArray::toDoubles).orElse(new double[0]);
    float[] scales = new float[b.y().rank()];
    Arrays.fill(scales, 1);
    int[] axes =
        Axes.normalize(
            given.getLongs("axes", LongStream.range(0, scales.length).toArray()), scales.length);
    IntStream.range(0, listed.length).forEach(i -> scales[axes[i]] = (float) listed[i]);
    b.give(
        0,
        e ->
            e.emit(
                InternalOp.RESIZE_GRAD.with(
                    listed.length > 0
                        ? modes.withFloats("scales", scales)
                        : modes.withInts("sizes", b.y().shape().dims())),
                b.x(0).info(),
                b.dy()));
  }
}
