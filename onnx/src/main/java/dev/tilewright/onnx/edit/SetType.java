package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Declares the type and shape of an input or an output. The shapes after an input follow. */
public record SetType(String tensor, ElementType type, Optional<List<Dim>> shape) implements Edit {
  @Override
  public String title() {
    return "Make '" + tensor + "' " + typeOf(type, shape);
  }

  static TensorType typeOf(ElementType type, Optional<List<Dim>> shape) {
    return shape.map(dims -> TensorType.of(type, dims)).orElse(TensorType.unranked(type));
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(tensor);
    Graph graph = at.site().graph();
    boolean isInput = Lists.declares(graph.requiredInputs(), at.name());
    if (at.site().isFunctionBody() || (!isInput && !Lists.declares(graph.outputs(), at.name()))) {
      throw new ModelException(
          "'" + tensor + "' is not an input or an output with a declared type",
          "The type of any other tensor follows from the inputs.");
    }
    UnaryOperator<List<ValueInfo>> declare =
        values ->
            values.stream()
                .map(
                    value ->
                        value.name().equals(at.name())
                            ? value.withType(typeOf(type, shape))
                            : value)
                .toList();
    Graph declared =
        graph.withInputs(declare.apply(graph.inputs())).withOutputs(declare.apply(graph.outputs()));
    return isInput ? Declarations.refreshed(at.site(), declared) : at.site().withGraph(declared);
  }
}
