package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Combines what two sources say about a type. */
public final class Types {
  private Types() {}

  /** What holds of a value that has one of two types, such as the result of an If. */
  public static ValueType either(ValueType a, ValueType b) {
    if (a instanceof TensorType x && b instanceof TensorType y) {
      ElementType element = x.type() == ElementType.UNDEFINED ? y.type() : x.type();
      if (!x.hasRank() || !y.hasRank() || x.rank() != y.rank()) {
        return TensorType.unranked(element);
      }
      return TensorType.of(
          element,
          IntStream.range(0, x.rank())
              .mapToObj(axis -> x.dim(axis).equals(y.dim(axis)) ? x.dim(axis) : Dim.unknown())
              .toList());
    }
    if (a instanceof ValueType.SequenceOf x && b instanceof ValueType.SequenceOf y) {
      return new ValueType.SequenceOf(either(x.element(), y.element()));
    }
    if (a instanceof ValueType.OptionalOf x && b instanceof ValueType.OptionalOf y) {
      return new ValueType.OptionalOf(either(x.element(), y.element()));
    }
    return ValueType.UNKNOWN;
  }

  /** The inferred type, with its gaps filled from the declared one. Inference wins a conflict. */
  public static ValueType fill(ValueType inferred, ValueType declared) {
    if (!(inferred instanceof TensorType x && declared instanceof TensorType y)) {
      return inferred instanceof ValueType.Unknown ? declared : inferred;
    }
    ElementType element = x.type() == ElementType.UNDEFINED ? y.type() : x.type();
    if (!x.hasRank()) {
      return y.withType(element);
    }
    if (!y.hasRank() || Dims.conflict(x.dims(), y.dims())) {
      return x.withType(element);
    }
    return TensorType.of(
        element,
        IntStream.range(0, x.rank())
            .mapToObj(axis -> x.dim(axis) instanceof Dim.Unknown ? y.dim(axis) : x.dim(axis))
            .toList());
  }

  /** Whether two types cannot describe the same tensor. */
  public static boolean conflict(ValueType a, ValueType b) {
    return a instanceof TensorType x
        && b instanceof TensorType y
        && ((x.type() != y.type()
                && x.type() != ElementType.UNDEFINED
                && y.type() != ElementType.UNDEFINED)
            || (x.hasRank() && y.hasRank() && Dims.conflict(x.dims(), y.dims())));
  }

  /** What a sequence or an optional holds. */
  public static ValueType elementOf(ValueType container) {
    return switch (container) {
      case ValueType.SequenceOf(ValueType element) -> element;
      case ValueType.OptionalOf(ValueType element) -> element;
      default -> ValueType.UNKNOWN;
    };
  }

  /** A type with numbers in place of the named sizes that have one. */
  public static ValueType substitute(ValueType type, Map<String, Long> sizes) {
    if (sizes.isEmpty() || !(type instanceof TensorType tensor) || !tensor.hasRank()) {
      return type;
    }
    List<Dim> dims = new ArrayList<>(tensor.dims());
    dims.replaceAll(
        dim -> {
          Long size = dim instanceof Dim.Symbolic ? sizes.get(dim.toString()) : null;
          return size == null ? dim : Dim.of(size);
        });
    return tensor.withDims(dims);
  }
}
