package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.Window;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** The gradients of convolutions, pooling and resizing. */
final class WindowExpansions {
  private WindowExpansions() {}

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
    long groups = r.attributes().getLong("group", 1);
    long positions = Shape.of(spatial(x)).elements();
    Term images =
        r.input(0)
            .reshape(x.dim(0), groups, w.dim(1), positions)
            .transpose(2, 1, 0, 3)
            .reshape(Window.shape(w.dim(1), groups * x.dim(0), spatial(x)));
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
    return DenseExpansions.scatterAdd(
            r.zeros(x.elements()), 0, winners.reshape(outputs), r.input(2).reshape(outputs))
        .reshape(x.dims());
  }

  static Term averagePool(Formula r) {
    Shape x = r.result(0).shape();
    long[] outputs = spatial(r.input(0).shape());
    Term shares = r.input(0).reshape(Window.shape(x.dim(0) * x.dim(1), 1, outputs));
    for (int axis = 0; axis < outputs.length; axis++) {
      Window.Axis window = axis(r, axis);
      TensorInfo along = shares.info().withShape(Broadcast.along(axis + 2, shares.shape()));
      boolean padsCount = r.flag("count_include_pad");
      shares = shares.over(r.table(along, i -> (double) Math.max(1, window.counted(i, padsCount))));
    }
    return spread(r, shares, r.ones(Window.shape(1, 1, r.ints("kernel_shape")).dims()))
        .reshape(x.dims());
  }

  /** One spatial axis of the forward op, from the result of its gradient to dy. */
  private static Window.Axis axis(Formula r, int i) {
    long[] pads = r.ints("pads");
    return new Window.Axis(
        r.result(0).shape().dim(i + 2),
        r.ints("kernel_shape")[i],
        r.ints("strides")[i],
        r.ints("dilations")[i],
        pads[i],
        pads[i + pads.length / 2],
        0,
        r.input(0).dim(i + 2));
  }

  /** Sends each output's gradient back through its window, then trims the padding off. */
  private static Term spread(Formula r, Term dy, Term kernel) {
    int rank = r.input(0).rank();
    long[] trim = new long[2 * rank];
    long[] fill = new long[2 * rank];
    for (int i = 2; i < rank; i++) {
      Window.Axis axis = axis(r, i - 2);
      long missing = axis.input() - axis.reach();
      fill[rank + i] = Math.max(0, missing);
      trim[i] = -axis.padBegin();
      trim[rank + i] = Math.min(0, missing);
    }
    Attributes geometry = r.attributes().filter(Set.of("group", "strides", "dilations")::contains);
    return dy.apply("ConvTranspose", geometry, kernel).pad(fill).pad(trim);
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
      Term factors =
          scales.length > 0
              ? r.constant(NdArray.ofFloats(Shape.of(2), scales[axis], 1))
              : r.absent();
      Term sizes = scales.length > 0 ? r.absent() : r.longs(y.dim(axis), x.dim(axis));
      Term weights = identity.apply("Resize", modes, r.absent(), factors, sizes);
      dx = dx.swap(axis, rank - 1).matMul(weights).swap(axis, rank - 1);
    }
    return dx;
  }

  private static long[] spatial(Shape shape) {
    return Arrays.copyOfRange(shape.dims(), 2, shape.rank());
  }
}
