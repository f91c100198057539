package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import java.util.Optional;

/** Sets an attribute of a node, or removes it when there is no value. */
public record SetAttribute(String node, String name, Optional<Attribute> value) implements Edit {
  @Override
  public String title() {
    return (value.isPresent() ? "Set " : "Remove ") + name + " of '" + node + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(node);
    Node target = at.producer();
    Attributes attributes =
        value
            .map(each -> Operators.typed(at.site(), target, name, each))
            .map(
                each ->
                    each instanceof Attribute.Subgraph(Graph graph)
                        ? Attribute.of(graph.mapNodes(Renaming::withFreshIds))
                        : each)
            .map(each -> target.attributes().with(name, each))
            .orElseGet(() -> target.attributes().without(name));
    return Declarations.refreshed(model, at.site().withNode(target.withAttributes(attributes)));
  }
}
