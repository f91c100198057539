package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** The gradients of convolutions, pooling and resizing. */
final class WindowGradients {
  private WindowGradients() {}

  static Term convData(Formula r) {
    return spread(r, r.input(0), r.input(1));
  }

  /**
   * A convolution of the input by dy in which batch and channels, and strides and dilations, change
   * places.
   */
  static Term convWeights(Formula r) {
    Shape x = r.input(0).shape();
    Shape w = r.result(0).shape();
    int rank = x.rank();
    long groups = r.attributes().getInt("group", 1);
    long positions = Shape.of(spatial(x)).elements();
    Term images =
        r.input(0)
            .reshape(x.dim(0), groups, w.dim(1), positions)
            .transpose(2, 1, 0, 3)
            .reshape(withLeading(w.dim(1), groups * x.dim(0), spatial(x)));
    Attributes swapped =
        Attributes.EMPTY
            .with("group", groups)
            .withInts("pads", r.ints("pads"))
            .withInts("strides", r.ints("dilations"))
            .withInts("dilations", r.ints("strides"));
    Term wide = images.apply("Conv", swapped, r.input(1).swap(0, 1)).swap(0, 1);
    return wide.apply("Slice", r.longs(new long[rank]), r.longs(w.dims()));
  }

  static Term maxPool(Formula r) {
    Shape x = r.input(0).shape();
    long outputs = r.input(2).shape().elements();
    Term winners = r.node("MaxPool", r.attributes(), 2, List.of(r.input(0))).get(1);
    return DenseGradients.scatterAdd(
            r.zeros(x.elements()), 0, winners.reshape(outputs), r.input(2).reshape(outputs))
        .reshape(x.dims());
  }

  static Term averagePool(Formula r) {
    Shape x = r.result(0).shape();
    long[] outputs = spatial(r.input(0).shape());
    Term shares = r.input(0).reshape(withLeading(x.dim(0) * x.dim(1), 1, outputs));
    for (int axis = 0; axis < outputs.length; axis++) {
      long[] dims = new long[outputs.length - axis];
      Arrays.fill(dims, 1);
      dims[0] = outputs[axis];
      shares =
          shares.over(
              r.constant(
                  NdArray.ofFloats(
                      Shape.of(dims), divisors(r, axis, x.dim(axis + 2), (int) outputs[axis]))));
    }
    return spread(r, shares, r.ones(withLeading(1, 1, r.ints("kernel_shape")))).reshape(x.dims());
  }

  /** How many taps of each window along one axis count towards its mean. */
  private static float[] divisors(Formula r, int axis, long length, int outputs) {
    long[] pads = r.ints("pads");
    boolean padsCount = r.flag("count_include_pad");
    long low = padsCount ? -pads[axis] : 0;
    long high = length + (padsCount ? pads[axis + pads.length / 2] : 0);
    long dilation = r.ints("dilations")[axis];
    float[] divisors = new float[outputs];
    for (int i = 0; i < outputs; i++) {
      long start = i * r.ints("strides")[axis] - pads[axis];
      divisors[i] =
          Math.max(
              1,
              LongStream.range(0, r.ints("kernel_shape")[axis])
                  .map(tap -> start + tap * dilation)
                  .filter(at -> at >= low && at < high)
                  .count());
    }
    return divisors;
  }

  /** Sends each output's gradient back through its window, then trims the padding off. */
  private static Term spread(Formula r, Term dy, Term kernel) {
    long[] inputs = spatial(r.result(0).shape());
    long[] outputs = spatial(r.input(0).shape());
    int rank = inputs.length + 2;
    long[] trim = new long[2 * rank];
    long[] fill = new long[2 * rank];
    for (int i = 0; i < inputs.length; i++) {
      long reached =
          (outputs[i] - 1) * r.ints("strides")[i]
              + (r.ints("kernel_shape")[i] - 1) * r.ints("dilations")[i]
              + 1;
      long missing = inputs[i] + r.ints("pads")[i] - reached;
      fill[rank + i + 2] = Math.max(0, missing);
      trim[i + 2] = -r.ints("pads")[i];
      trim[rank + i + 2] = Math.min(0, missing);
    }
    Attributes geometry =
        Attributes.EMPTY
            .with("group", r.attributes().getInt("group", 1))
            .withInts("strides", r.ints("strides"))
            .withInts("dilations", r.ints("dilations"));
    return dy.apply("ConvTranspose", geometry, kernel)
        .apply("Pad", r.longs(fill))
        .apply("Pad", r.longs(trim));
  }

  /**
   * Resizing is linear and works axis by axis, so resizing an identity matrix yields an axis's
   * weights, whatever the mode. The gradient multiplies by their transpose.
   */
  static Term resize(Formula r) {
    Shape x = r.result(0).shape();
    Shape y = r.input(0).shape();
    int rank = x.rank();
    Attributes modes = r.attributes().without("scales").without("sizes");
    float[] scales = r.attributes().getFloats("scales");
    Term dx = r.input(0);
    for (int axis = 0; axis < rank; axis++) {
      if (x.dim(axis) == y.dim(axis) && (scales.length == 0 || scales[axis] == 1)) {
        continue;
      }
      Term identity = r.zeros(x.dim(axis), x.dim(axis)).apply("EyeLike");
      Term weights =
          scales.length > 0
              ? identity.apply(
                  "Resize",
                  modes,
                  r.absent(),
                  r.constant(NdArray.ofFloats(Shape.of(2), scales[axis], 1)))
              : identity.apply(
                  "Resize", modes, r.absent(), r.absent(), r.longs(y.dim(axis), x.dim(axis)));
      dx = dx.swap(axis, rank - 1).matMul(weights).swap(axis, rank - 1);
    }
    return dx;
  }

  private static long[] spatial(Shape shape) {
    return Arrays.copyOfRange(shape.dims(), 2, shape.rank());
  }

  private static long[] withLeading(long first, long second, long[] rest) {
    return LongStream.concat(LongStream.of(first, second), LongStream.of(rest)).toArray();
  }
}
