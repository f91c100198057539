package dev.tilewright.onnx.build;

import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.SplittableRandom;

/** The values with which weights start: those that keep a signal's size from layer to layer. */
public final class InitialValues {
  private InitialValues() {}

  /** Uniform, with a variance of one over the number of inputs to each output. */
  public static NdArray uniform(TensorInfo info, long fanIn, SplittableRandom random) {
    NdArray values = NdArray.zeros(info);
    double bound = Math.sqrt(3.0 / (double) Math.max(1, fanIn));
    for (long i = 0; i < values.size(); i++) {
      values.setDouble(i, random.nextDouble(-bound, bound));
    }
    return values;
  }

  public static NdArray filled(TensorInfo info, double value) {
    NdArray values = NdArray.zeros(info);
    for (long i = 0; value != 0 && i < values.size(); i++) {
      values.setDouble(i, value);
    }
    return values;
  }

  /** The inputs to each output of a MatMul's matrix or of a convolution's kernel. */
  public static long fanIn(Shape shape) {
    return shape.rank() == 0
        ? 1
        : shape.rank() <= 2 ? shape.dim(0) : shape.slice(1, shape.rank()).elements();
  }
}
