package dev.tilewright.compiler.gradient;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Resizing;
import dev.tilewright.onnx.ops.Window;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Gradients of convolutions, pooling and resizing. */
final class WindowGradients {
  private WindowGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("Conv", WindowGradients::conv);
    rules.onnx("ConvTranspose", WindowGradients::convTranspose);
    rules.unary(
        "MaxPool", b -> b.dx(InternalOp.MAX_POOL_GRAD, asMaxPoolReads(b), b.x(), b.y(), b.dy()));
    rules.unary("AveragePool", WindowGradients::averagePool);
    rules.unary("LpPool", WindowGradients::lpPool);
    rules.unary("Resize Upsample", WindowGradients::resize);
  }

  private static void conv(Backward b) {
    Attributes geometry =
        grouped(b, Window.conv(b.attributes(), b.x().shape(), b.input(1).shape()));
    b.give(0, () -> b.dx(InternalOp.CONV_DATA_GRAD, geometry, b.dy(), b.input(1)));
    weightsAndBias(b, geometry, b.x(), b.dy());
  }

  /**
   * A transposed convolution is the data gradient of a convolution from its output to its input, so
   * the roles swap.
   */
  private static void convTranspose(Backward b) {
    Window window = Window.convTranspose(b.attributes(), b.x().shape(), b.input(1).shape());
    // Output padding only adds positions that no input reaches, unless it makes up for a cut;
    // either way the window ends there.
    long[] pads = window.pads();
    IntStream.range(0, window.rank())
        .forEach(i -> pads[window.rank() + i] -= window.axes().get(i).outputPadding());
    long[] trim = new long[2 * b.y().rank()];
    IntStream.range(0, pads.length)
        .forEach(i -> trim[i + (i < window.rank() ? 2 : 4)] = Math.min(0, pads[i]));
    Term dy = b.dy().pad(trim);
    Attributes forward =
        grouped(b, window)
            .withInts("pads", LongStream.of(pads).map(pad -> Math.max(0, pad)).toArray());
    b.give(0, () -> dy.apply("Conv", forward, b.input(1)));
    weightsAndBias(b, forward, dy, b.x());
  }

  private static void weightsAndBias(Backward b, Attributes geometry, Term images, Term results) {
    b.give(
        1,
        () ->
            b.emit(
                InternalOp.CONV_WEIGHTS_GRAD.with(geometry), b.input(1).info(), images, results));
    b.give(2, () -> b.dy().sum(b.y().axesBut(1)));
  }

  /**
   * The slope is (x / y)^(p - 1), whose two factors apply before and after spreading over the
   * windows.
   */
  private static Term lpPool(Backward b) {
    int p = b.attributes().getInt("p", 2);
    Term one = b.y().number(1);
    Term scaled = b.dy().times(ReductionGradients.normSlope(one, b.y(), p));
    Attributes geometry = Window.pool(b.attributes(), b.x().shape()).attributes();
    Term kernel = one.expand(Window.shape(b.y().dim(1), 1, geometry.getLongs("kernel_shape")));
    return b.dx(InternalOp.CONV_DATA_GRAD, geometry.with("group", b.y().dim(1)), scaled, kernel)
        .times(ReductionGradients.normSlope(b.x(), one, p));
  }

  private static Term averagePool(Backward b) {
    int padsCount = b.attributes().getInt("count_include_pad", 0);
    return b.dx(
        InternalOp.AVERAGE_POOL_GRAD, pooling(b).with("count_include_pad", padsCount), b.dy());
  }

  private static Attributes grouped(Backward b, Window window) {
    return window.attributes().with("group", b.attributes().getInt("group", 1));
  }

  private static Attributes pooling(Backward b) {
    return Window.pool(b.attributes(), b.x().shape())
        .attributes()
        .with("ceil_mode", b.attributes().getInt("ceil_mode", 0));
  }

  /** The gradient pools again, and MaxPool takes a negative pad only from its own auto_pad. */
  private static Attributes asMaxPoolReads(Backward b) {
    Attributes explicit = pooling(b);
    return LongStream.of(explicit.getLongs("pads")).allMatch(pad -> pad >= 0)
        ? explicit
        : explicit.without("pads").with("auto_pad", b.attributes().getString("auto_pad", ""));
  }

  private static Term resize(Backward b) {
    Attributes modes = Resizing.modes(b);
    if (modes.getString(Resizing.COORDINATES, "").startsWith("tf_") || !Resizing.stretches(modes)) {
      throw b.unsupported("it crops, shifts or keeps the aspect ratio");
    }
    float[] scales = new float[b.y().rank()];
    Arrays.fill(scales, 1);
    Map<Integer, Float> given = Resizing.scales(b);
    given.forEach((axis, scale) -> scales[axis] = scale);
    Attributes attributes =
        given.isEmpty()
            ? modes.withInts("sizes", b.y().shape().dims())
            : modes.withFloats("scales", scales);
    return b.dx(InternalOp.RESIZE_GRAD, attributes, b.dy());
  }
}
