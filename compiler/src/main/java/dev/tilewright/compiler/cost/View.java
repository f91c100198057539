package dev.tilewright.compiler.cost;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An operator that only renames its input's elements. It moves nothing itself; a consumer that
 * needs another contiguous axis pays for the transposition.
 *
 * @param permutation for each axis of the result, the input's axis; empty for a reshape
 */
public record View(Shape from, List<Integer> permutation) {
  /** The view that keeps the order of the elements. */
  public static final View RESHAPE = new View(Shape.SCALAR, List.of());

  /** The view that {@code operator} is for this first input and output, if it is one. */
  public static Optional<View> of(Operator operator, TensorInfo input, TensorInfo output) {
    if (operator.is("Transpose")) {
      int[] order = Axes.permutation(operator.attributes(), input.shape().rank());
      return Optional.of(new View(input.shape(), IntStream.of(order).boxed().toList()));
    }
    boolean idle =
        (operator.is("Cast") || operator.is("CastLike") || operator.is("Expand"))
            && input.elements() == output.elements()
            && input.type().isFloat() == output.type().isFloat()
            && (input.type() == output.type() || input.type().bits() + output.type().bits() == 96);
    return operator.is(Trait.VIEW) || operator.is(InternalOp.SHARE) || idle
        ? Optional.of(RESHAPE)
        : Optional.empty();
  }

  /** The layout of the result, given that of the input. */
  public Layout apply(Layout input) {
    if (permutation.isEmpty() || from.elements() == 0) {
      return input;
    }
    int axis = input.innerAxis(from);
    long stride = Math.max(1, input.innerStride() / from.strides()[axis]);
    for (int later = permutation.size() - 1; permutation.get(later) != axis; later--) {
      stride *= from.dim(permutation.get(later));
    }
    return input.withInnerStride(stride);
  }

  /** The view that leads back from the result to the input. */
  public View inverse() {
    return permutation.isEmpty()
        ? this
        : new View(
            to(), IntStream.range(0, permutation.size()).mapToObj(permutation::indexOf).toList());
  }

  private Shape to() {
    return Shape.of(permutation.stream().mapToLong(from::dim).toArray());
  }
}
