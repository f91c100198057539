package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One use of an operator. An omitted input or output is empty. */
public record Use(
    String domain,
    String type,
    int opset,
    Attributes attributes,
    List<Optional<Value>> inputs,
    List<Optional<Value>> outputs)
    implements Attributed {
  /** The use that a node makes of its operator, whose domain is imported at a version. */
  public static Use of(
      Node node, int opset, List<Optional<Value>> inputs, List<Optional<Value>> outputs) {
    Attributes attributes = node.attributes().withoutAnnotations();
    return new Use(node.domain(), node.opType(), opset, attributes, inputs, outputs);
  }

  /** What is known of some tensors, of which the omitted ones are null. */
  public static <T> List<Optional<Value>> valuesOf(
      List<? extends @Nullable T> tensors, Function<T, Value> known) {
    return tensors.stream().map(tensor -> Optional.<T>ofNullable(tensor).map(known)).toList();
  }

  static List<Optional<Value>> valuesOf(List<Term> terms) {
    return terms.stream().map(x -> Optional.of(x.value()).filter(_ -> !x.isAbsent())).toList();
  }

  @Override
  public Attributes defaults() {
    return Schemas.nearest(domain, type, opset).map(OpSchema::defaults).orElse(Attributes.EMPTY);
  }
}
