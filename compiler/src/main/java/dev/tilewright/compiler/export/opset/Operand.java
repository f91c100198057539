package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Optional;

/**
 * A tensor of the converted graph. Its name is its own.
 *
 * @param literal the contents of a constant, which gets a Constant node in each graph that reads it
 */
record Operand(String name, Value value, Optional<Initializer> literal) {
  /** A tensor that an input, an initialiser or a node defines. */
  static Operand defined(String name, Value value) {
    return new Operand(name, value, Optional.empty());
  }

  static Operand literal(String name, NdArray values) {
    return new Operand(name, Value.of(values), Optional.of(Initializer.of(name, values)));
  }

  static Operand literal(String name, Initializer stored) {
    return new Operand(name, NodeInference.valueOf(stored), Optional.of(stored));
  }
}
