package dev.tilewright.editor.diagram;

import static java.util.stream.Collectors.joining;

import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** How types and small constants are written on cards and edges. */
public final class Captions {
  private static final int MOST_VALUES = 4;

  private Captions() {}

  /** For example {@code 1×64×56×56}; empty when not even the rank is known. */
  public static String shape(ValueType type) {
    return switch (type) {
      case TensorType tensor when !tensor.hasRank() -> "";
      case TensorType tensor when tensor.rank() == 0 -> "scalar";
      case TensorType tensor ->
          tensor.dims().stream()
              .map(Dim::toString)
              .map(size -> size.contains("+") ? "(" + size + ")" : size)
              .collect(joining("×"));
      case ValueType.SequenceOf _ -> "sequence";
      case ValueType.OptionalOf _ -> "optional";
      case ValueType.Unknown _ -> "";
    };
  }

  /** For example {@code float32 1×64×56×56}. */
  public static String type(ValueType type) {
    return type instanceof TensorType tensor
        ? (tensor.type().label() + " " + shape(type)).strip()
        : type.toString();
  }

  /** The size of some values together, if all their shapes are known. */
  public static Optional<String> bytes(List<ValueType> types) {
    List<TensorInfo> known = types.stream().flatMap(type -> type.info().stream()).toList();
    return known.size() < types.size()
        ? Optional.empty()
        : Optional.of(
            Units.bytes(
                known.stream().mapToDouble(info -> elements(info) * info.type().bits() / 8).sum()));
  }

  /** A count that cannot overflow, whatever shape a file claims. */
  public static double elements(TensorInfo info) {
    return Arrays.stream(info.shape().dims()).asDoubleStream().reduce(1, (a, b) -> a * b);
  }

  /** The values of a tiny weight, and the shape of any other. Never reads an external file. */
  static String weight(Initializer weight) {
    TensorInfo info = weight.info();
    String shape = "‹" + shape(TensorType.of(info)) + "›";
    if (info.shape().rank() > 1
        || elements(info) > MOST_VALUES
        || weight.external().isPresent()
        || !info.type().isNumeric()) {
      return shape;
    }
    try {
      NdArray values = weight.load();
      String text =
          LongStream.range(0, values.size()).mapToObj(i -> value(values, i)).collect(joining(", "));
      return info.shape().rank() == 0 ? "= " + text : "= [" + text + "]";
    } catch (ModelException noValues) {
      return shape;
    }
  }

  private static String value(NdArray values, long index) {
    if (!values.type().isFloat()) {
      long whole = values.getLong(index);
      return whole == Long.MAX_VALUE ? "max" : whole < -Long.MAX_VALUE + 2 ? "min" : "" + whole;
    }
    double real = values.getDouble(index);
    if (!Double.isFinite(real)) {
      return Double.toString(real);
    }
    var rounded = new java.math.BigDecimal(real, new java.math.MathContext(4)).stripTrailingZeros();
    return Math.abs(rounded.scale()) < 7 ? rounded.toPlainString() : rounded.toString();
  }
}
