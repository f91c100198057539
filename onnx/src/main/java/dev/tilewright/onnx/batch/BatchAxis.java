package dev.tilewright.onnx.batch;

import dev.tilewright.onnx.tensor.Shape;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where the samples lie in a tensor.
 *
 * @param inner how many neighbours along the axis belong to one sample: the number of heads in
 *     [batch × heads, ...], and 1 in [steps × batch, ...]
 */
record BatchAxis(int axis, long inner) {
  BatchAxis at(int other) {
    return new BatchAxis(other, inner);
  }

  /** The place in another shape of the same elements; none if the batch is cut across two axes. */
  Optional<BatchAxis> reshaped(Shape from, Shape to, long batch) {
    long stride = inner * from.strides()[axis];
    long[] strides = to.strides();
    return IntStream.range(0, to.rank())
        .filter(
            each ->
                strides[each] > 0
                    && stride > 0
                    && stride % strides[each] == 0
                    && to.dim(each) % (stride / strides[each] * batch) == 0)
        .mapToObj(each -> new BatchAxis(each, stride / strides[each]))
        .findFirst();
  }
}
