package dev.tilewright.onnx.ops;

import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** NumPy's broadcasting: shapes align at their last axes, and an axis of size 1 stretches. */
public final class Broadcast {
  private Broadcast() {}

  public static Shape of(Shape... shapes) {
    List<Dim> result = List.of();
    for (Shape shape : shapes) {
      result = of(result, Arrays.stream(shape.dims()).mapToObj(Dim::of).toList());
    }
    return Shape.of(result.stream().map(Dim::size).toList());
  }

  public static List<Dim> of(List<Dim> a, List<Dim> b) {
    if (a.equals(b)) {
      return a;
    }
    int rank = Math.max(a.size(), b.size());
    List<Dim> result = new ArrayList<>(rank);
    for (int fromEnd = rank; fromEnd > 0; fromEnd--) {
      Dim x = fromEnd <= a.size() ? a.get(a.size() - fromEnd) : Dim.of(1);
      Dim y = fromEnd <= b.size() ? b.get(b.size() - fromEnd) : Dim.of(1);
      if (x.is(1) || x.equals(y)) {
        result.add(y);
      } else if (y.is(1)) {
        result.add(x);
      } else if (x.isFixed() && y.isFixed()) {
        throw new IllegalArgumentException("the shapes " + a + " and " + b + " do not broadcast");
      } else {
        // Either size could turn out to be 1, so only a number decides the result.
        result.add(x.isFixed() ? x : y.isFixed() ? y : Dim.unknown());
      }
    }
    return result;
  }

  /** The operand's strides along the axes of {@code result}; 0 where it is repeated. */
  public static long[] strides(Shape operand, Shape result) {
    long[] own = operand.strides();
    long[] strides = new long[result.rank()];
    for (int axis = 0; axis < own.length; axis++) {
      strides[axis + strides.length - own.length] = operand.dim(axis) == 1 ? 0 : own[axis];
    }
    return strides;
  }

  /** A shape with leading ones, up to a rank. */
  public static Shape padded(Shape shape, int rank) {
    long[] dims = new long[Math.max(rank, shape.rank())];
    Arrays.fill(dims, 1);
    System.arraycopy(shape.dims(), 0, dims, dims.length - shape.rank(), shape.rank());
    return Shape.of(dims);
  }

  /** The shape of a vector that lies along one axis of a shape, and stretches along the others. */
  public static Shape along(int axis, Shape shape) {
    return along(axis, shape.rank(), shape.dim(axis));
  }

  public static Shape along(int axis, int rank, long length) {
    return padded(Shape.SCALAR, rank).withDim(axis, length);
  }

  /** For each element of a shape in order, its position in an array with the given strides. */
  public static long[] positions(Shape shape, long start, long[] strides) {
    long[] positions = new long[Math.toIntExact(shape.elements())];
    long[] index = new long[shape.rank()];
    long position = start;
    for (int i = 0; i < positions.length; i++) {
      positions[i] = position;
      for (int axis = index.length - 1; axis >= 0; axis--) {
        position += strides[axis];
        if (++index[axis] < shape.dim(axis)) {
          break;
        }
        position -= strides[axis] * index[axis];
        index[axis] = 0;
      }
    }
    return positions;
  }

  /** For each element of {@code result}, the position of the operand's element broadcast to it. */
  public static long[] positions(Shape operand, Shape result) {
    return positions(result, 0, strides(operand, result));
  }
}
