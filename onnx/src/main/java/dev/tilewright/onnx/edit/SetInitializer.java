package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * Adds a weight, or gives an initialiser or a Constant node other values. The values are saved in
 * the model file, so a data file that other models share is left alone.
 */
public record SetInitializer(String name, NdArray value, @Omissible String graph) implements Edit {
  @Override
  public String title() {
    return "Set the values of '" + name + "'";
  }

  @Override
  public Model apply(Model model) {
    Site site = Addresses.in(model).graph(graph);
    Graph old = site.graph();
    Optional<Node> constant = old.producer(name).filter(node -> node.is("Constant"));
    if (constant.isPresent()) {
      Node node = constant.get();
      return Declarations.refreshed(
          model,
          site.withNode(
              node.withAttributes(node.annotations().only().with("value", Attribute.of(value)))));
    }
    if (old.initializer(name).isPresent()) {
      return Declarations.refreshed(
          site,
          old.withInitializers(
                  old.initializers().stream()
                      .map(
                          weight ->
                              weight.name().equals(name)
                                  ? weight.storedInline().withValues(value)
                                  : weight)
                      .toList())
              .withInputs(
                  old.inputs().stream()
                      .map(
                          input ->
                              input.name().equals(name)
                                  ? input.withType(TensorType.of(value.info()))
                                  : input)
                      .toList()));
    }
    site.requireFree(List.of(name));
    return site.withGraph(Weights.add(site, old, List.of(Initializer.of(name, value))));
  }
}
