package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Set;

/** Marks nodes to stay in float32 when the model goes to float16, or takes the mark off. */
public record KeepFloat(List<String> nodes, boolean kept) implements Edit {
  public KeepFloat {
    nodes = List.copyOf(nodes);
  }

  @Override
  public String title() {
    return (kept ? "Keep " : "No longer keep ") + Titles.of(nodes, "nodes") + " in float32";
  }

  @Override
  public Model apply(Model model) {
    Set<NodeId> ids = Addresses.in(model).ids(nodes);
    return model.mapGraphs(
        graph -> graph.mapNodes(node -> ids.contains(node.id()) ? marked(node) : node));
  }

  private Node marked(Node node) {
    return node.withAttributes(
        kept
            ? node.attributes().with(Annotations.KEEP_FLOAT, 1)
            : node.attributes().without(Annotations.KEEP_FLOAT));
  }
}
