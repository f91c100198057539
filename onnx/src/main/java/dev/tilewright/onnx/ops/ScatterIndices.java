package dev.tilewright.onnx.ops;

import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;

/** How the indices of ai.graphcore's ScatterReduce line up with its data. */
public final class ScatterIndices {
  private ScatterIndices() {}

  /**
   * The indices' shape at the data's rank: a vector lies along the axis, anything else along the
   * leading axes.
   */
  public static Shape aligned(Shape indices, Shape data, int axis) {
    long[] dims = new long[data.rank()];
    Arrays.fill(dims, 1);
    System.arraycopy(indices.dims(), 0, dims, indices.rank() == 1 ? axis : 0, indices.rank());
    return Shape.of(dims);
  }
}
