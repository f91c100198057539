package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A tensor of the converted graph, told apart by identity. */
final class Operand {
  private final String name;
  private final Value value;
  private final @Nullable Initializer literal;

  private Operand(String name, Value value, @Nullable Initializer literal) {
    this.name = name;
    this.value = value;
    this.literal = literal;
  }

  /** A tensor that an input, an initialiser or a node defines. */
  static Operand defined(String name, Value value) {
    return new Operand(name, value, null);
  }

  /** A constant, which gets a Constant node in each graph that reads it. */
  static Operand literal(String name, NdArray values) {
    return new Operand(name, Value.of(values), Initializer.of(name, values));
  }

  static Operand literal(String name, Initializer stored) {
    return new Operand(name, NodeInference.valueOf(stored), stored);
  }

  String name() {
    return name;
  }

  Value value() {
    return value;
  }

  Optional<Initializer> literal() {
    return Optional.ofNullable(literal);
  }
}
