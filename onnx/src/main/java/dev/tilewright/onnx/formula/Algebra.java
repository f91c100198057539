package dev.tilewright.onnx.formula;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;

/**
 * Applies standard operators to some kind of tensor: the one language in which graphs are
 * rewritten. Its own methods use only the forms that mean the same from opset 11 on.
 */
public interface Algebra<T> {
  /** None for a sequence, or a tensor whose shape is not fixed. */
  Optional<TensorInfo> infoOf(T x);

  /** The elements of a constant. */
  Optional<NdArray> known(T x);

  T constant(NdArray values);

  /** An operator with one result. */
  T apply(String type, Attributes attributes, List<T> operands);

  /** Its sizes moved from an attribute to an input in opset 13, so each algebra has its own. */
  List<T> split(T x, int axis, long[] sizes);

  default T apply(String type, List<T> operands) {
    return apply(type, Attributes.EMPTY, operands);
  }

  default Shape shapeOf(T x) {
    return infoOf(x).orElseThrow().shape();
  }

  default ElementType typeOf(T x) {
    return infoOf(x).orElseThrow().type();
  }

  default T longs(long... values) {
    return constant(NdArray.vector(values));
  }

  /** A scalar of another tensor's type. */
  default T number(T like, double value) {
    return constant(NdArray.scalar(typeOf(like), value));
  }

  /** A constant with each element worked out from its position in row-major order. */
  default T table(TensorInfo info, LongToDoubleFunction element) {
    NdArray values = NdArray.zeros(info);
    for (long i = 0; i < values.size(); i++) {
      values.setDouble(i, element.applyAsDouble(i));
    }
    return constant(values);
  }

  default T times(T x, double factor) {
    return factor == 1 ? x : apply("Mul", List.of(x, number(x, factor)));
  }

  default T cast(T x, ElementType type) {
    return typeOf(x) == type
        ? x
        : apply("Cast", Attributes.EMPTY.with("to", type.onnxCode()), List.of(x));
  }

  default T reshape(T x, Shape shape) {
    return reshape(x, shape.dims());
  }

  /** One size may be -1. A size of 0 means no elements. */
  default T reshape(T x, long... dims) {
    Attributes empty =
        LongStream.of(dims).anyMatch(size -> size == 0)
            ? Attributes.EMPTY.with("allowzero", 1)
            : Attributes.EMPTY;
    return infoOf(x).filter(info -> Arrays.equals(info.shape().dims(), dims)).isPresent()
        ? x
        : apply("Reshape", empty, List.of(x, longs(dims)));
  }

  default T expand(T x, Shape shape) {
    return shapeOf(x).equals(shape) ? x : apply("Expand", List.of(x, longs(shape.dims())));
  }

  default T transpose(T x, long... order) {
    return Arrays.equals(order, LongStream.range(0, order.length).toArray())
        ? x
        : apply("Transpose", Attributes.EMPTY.withInts("perm", order), List.of(x));
  }

  default T swapAxes(T x, int first, int second) {
    return transpose(
        x,
        LongStream.range(0, shapeOf(x).rank())
            .map(axis -> axis == first ? second : axis == second ? first : axis)
            .toArray());
  }

  default T slice(T x, int axis, long start, long end) {
    return infoOf(x).filter(info -> end - start == info.shape().dim(axis)).isPresent()
        ? x
        : apply("Slice", List.of(x, longs(start), longs(end), longs(axis)));
  }

  default T concat(int axis, List<T> parts) {
    return parts.size() == 1
        ? parts.getFirst()
        : apply("Concat", Attributes.EMPTY.with("axis", axis), parts);
  }

  /** Joins tensors along a new axis. */
  default T stack(int axis, List<T> parts) {
    List<T> slices = new ArrayList<>();
    for (T part : parts) {
      List<Long> dims = new ArrayList<>(shapeOf(part).toList());
      dims.add(Math.floorMod(axis, dims.size() + 1), 1L);
      slices.add(reshape(part, Shape.of(dims)));
    }
    return concat(axis, slices);
  }

  /** Zeros before and after an axis. */
  default T pad(T x, int axis, long before, long after) {
    int rank = shapeOf(x).rank();
    long[] pads = new long[2 * rank];
    pads[axis] = before;
    pads[axis + rank] = after;
    return before + after == 0 ? x : apply("Pad", List.of(x, longs(pads)));
  }

  /** Some positions along an axis, in any order. */
  default T pick(T x, int axis, LongStream positions) {
    return apply(
        "Gather", Attributes.EMPTY.with("axis", axis), List.of(x, longs(positions.toArray())));
  }

  default T reverse(T x, int axis) {
    long length = shapeOf(x).dim(axis);
    return apply(
        "Slice", List.of(x, longs(length - 1), longs(-length - 1), longs(axis), longs(-1)));
  }
}
