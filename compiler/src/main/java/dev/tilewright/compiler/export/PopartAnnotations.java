package dev.tilewright.compiler.export;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * Spells a node's annotations as PopART reads them, without those that the estimate does not apply.
 */
final class PopartAnnotations {
  private static final Set<String> OF_MATMUL =
      Set.of(
          Annotations.SERIALIZE_MODE,
          Annotations.SERIALIZE_FACTOR,
          Annotations.SERIALIZE_PRECISION,
          Annotations.OUTPUT_TYPE);

  private PopartAnnotations() {}

  static Attributes of(Node node, boolean training) {
    Annotations given = node.annotations();
    // PopART turns a Gemm into a MatMul, which would then obey these.
    Attributes kept =
        given
            .only()
            .filter(
                name ->
                    !(node.is("Gemm") && OF_MATMUL.contains(name))
                        && (training || !name.equals(Annotations.RECOMPUTE)));
    if (given.matMulSerialization().isEmpty()) {
      kept = kept.filter(name -> !name.startsWith("__serialize_matmul"));
    }
    Optional<ElementType> outputType = given.outputType();
    if (kept.has(Annotations.OUTPUT_TYPE) && outputType.isPresent()) {
      kept =
          kept.with(
              Annotations.OUTPUT_TYPE,
              outputType.get() == ElementType.FLOAT32 ? "FLOAT" : outputType.get().name());
    }
    return kept.get(Annotations.PARTIALS_TYPE).orElse(null) instanceof Attribute.Text(String name)
        ? kept.with(Annotations.PARTIALS_TYPE, name.toLowerCase(Locale.ROOT))
        : kept;
  }
}
