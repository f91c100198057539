package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds an output's element type from an attribute that names it, or else from the schema. */
public final class OutputTypes {
  private static final List<String> TYPE_ATTRIBUTES =
      List.of("to", "dtype", "output_dtype", "output_datatype");

  private OutputTypes() {}

  public static ElementType of(Call call, int index) {
    Optional<OpSchema.Port> port = call.schema().output(index);
    if (port.isEmpty()) {
      return ElementType.UNDEFINED;
    }
    return named(call)
        .or(() -> sharedWithInput(call, port.get()))
        .orElseGet(() -> implied(call, port.get()));
  }

  private static Optional<ElementType> named(Call call) {
    if (call.attributes().isEmpty()) {
      return Optional.empty();
    }
    for (String name : TYPE_ATTRIBUTES) {
      switch (call.attributes().get(name).orElse(null)) {
        case Attribute.Int(long code) when code != 0 -> {
          return Optional.of(ElementType.fromOnnxCode(code));
        }
        case Attribute.Text(String label) -> {
          return ElementType.fromLabel(label);
        }
        case null, default -> {}
      }
    }
    return call.schema().name().equals("MatMul")
        ? new Annotations(call.attributes()).outputType()
        : Optional.empty();
  }

  private static Optional<ElementType> sharedWithInput(Call call, OpSchema.Port output) {
    for (int i = 0; i < call.inputs().size(); i++) {
      if (call.has(i)
          && call.type(i).type() != ElementType.UNDEFINED
          && call.schema().input(i).filter(port -> port.type().equals(output.type())).isPresent()) {
        return Optional.of(call.type(i).type());
      }
    }
    return Optional.empty();
  }

  private static ElementType implied(Call call, OpSchema.Port output) {
    Set<ElementType> allowed = call.schema().allowedTypes(output);
    if (allowed.size() == 1) {
      return allowed.iterator().next();
    }
    return switch (call.schema().name()) {
      case "Bernoulli", "EyeLike", "RandomNormalLike", "RandomUniformLike" -> call.type(0).type();
      case "DequantizeLinear" -> call.type(1).type();
      case "QuantizeLinear" -> ElementType.UINT8;
      case "Multinomial" -> ElementType.INT32;
      case "LayerNormalization" ->
          output.type().equals("U")
              ? ElementType.fromOnnxCode(call.integer("stash_type"))
              : ElementType.UNDEFINED;
      case "ConstantOfShape" ->
          call.attributes().has("value")
              ? call.attributes().getTensor("value").info().type()
              : ElementType.FLOAT32;
      case "RandomNormal", "RandomUniform", "SequenceEmpty" -> ElementType.FLOAT32;
      case "BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix" ->
          ElementType.FLOAT32;
      default -> ElementType.UNDEFINED;
    };
  }
}
