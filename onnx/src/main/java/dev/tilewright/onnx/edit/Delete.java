package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Deletes nodes, and the weights that only they read. Their readers are disconnected, and outputs
 * of the main graph that they wrote are removed.
 */
public record Delete(List<String> nodes) implements Edit {
  public Delete {
    nodes = List.copyOf(nodes);
  }

  @Override
  public String title() {
    return "Delete " + Titles.of(nodes, "nodes");
  }

  @Override
  public Model apply(Model model) {
    Set<NodeId> ids = Addresses.in(model).ids(nodes);
    Model changed = model.mapGraphs(graph -> delete(graph, ids));
    Graph main = changed.graph();
    List<ValueInfo> outputs =
        Lists.without(
            main.outputs(),
            output -> model.graph().defines(output.name()) && !main.defines(output.name()));
    return Declarations.refreshed(model, changed.withGraph(main.withOutputs(outputs)));
  }

  private static Graph delete(Graph graph, Set<NodeId> ids) {
    List<String> gone =
        graph.nodes().stream()
            .filter(node -> ids.contains(node.id()))
            .flatMap(node -> node.outputs().stream())
            .toList();
    if (gone.isEmpty()) {
      return graph;
    }
    return Pruning.dropOrphans(
        graph,
        disconnect(
            graph.withNodes(Lists.without(graph.nodes(), node -> ids.contains(node.id()))), gone));
  }

  /** Empties every input that reads one of the tensors. */
  static Graph disconnect(Graph graph, List<String> tensors) {
    Map<String, String> toNothing = new HashMap<>();
    tensors.stream()
        .filter(tensor -> !tensor.isEmpty())
        .forEach(tensor -> toNothing.put(tensor, ""));
    return graph.mapNodes(node -> Renaming.reads(node, toNothing));
  }
}
