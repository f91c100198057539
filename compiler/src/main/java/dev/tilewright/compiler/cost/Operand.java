package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a cost rule knows about an input or output.
 *
 * @param mayBeNegative whether it holds signed integers that only a run knows
 * @param layout null while nothing has decided it; the rule may then choose, at no cost
 * @param values the elements of a small constant, else empty
 */
public record Operand(
    Shape shape,
    int elementBytes,
    boolean integer,
    boolean mayBeNegative,
    @Nullable Layout layout,
    List<Double> values) {

  /** The bytes of one element on a tile. The device has no 64-bit or packed types. */
  public static int deviceBytes(ElementType type) {
    return Math.clamp(type.bits() / Byte.SIZE, 1, 4);
  }

  long elements() {
    return shape.elements();
  }

  long bytes() {
    return Math.multiplyExact(elements(), (long) elementBytes);
  }

  int rank() {
    return shape.rank();
  }

  /** The size of an axis; a negative one counts from the end. */
  long dim(int axis) {
    return shape.dim(axis(axis));
  }

  int axis(long axis) {
    return (int) (axis < 0 ? axis + rank() : axis);
  }

  /** The product of the axes from {@code from} up to {@code to}. */
  long span(int from, int to) {
    return from >= to ? 1 : shape.slice(from, to).elements();
  }

  long stride(int axis) {
    return span(axis(axis) + 1, rank());
  }

  /** The matrix unit has no integer arithmetic: bytes are widened to halves, the rest to floats. */
  Precision precision() {
    return integer && elementBytes == 1
        ? Precision.HALF
        : integer ? Precision.FLOAT : Precision.ofBytes(elementBytes);
  }
}
