package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.FrozenWeights;
import dev.tilewright.onnx.graph.FunctionInliner;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Set;

/** Keeps training from changing the weights that some nodes read, or lets it again. */
public record FreezeWeights(List<String> nodes, boolean frozen) implements Edit {
  public FreezeWeights {
    nodes = List.copyOf(nodes);
  }

  @Override
  public String title() {
    return (frozen ? "Freeze" : "Unfreeze") + " the weights of " + Titles.of(nodes, "nodes");
  }

  @Override
  public Model apply(Model model) {
    Set<NodeId> ids = Addresses.in(model).ids(nodes);
    return model.mapGraphs(
        graph ->
            graph.mapNodes(
                node ->
                    !ids.contains(node.id())
                        ? node
                        : node.withAttributes(
                            frozen
                                ? node.attributes().with(FrozenWeights.ANNOTATION, 1)
                                : node.attributes().without(FrozenWeights.ANNOTATION))));
  }

  @Override
  public Outcome perform(Model model) {
    Model result = apply(model);
    Graph graph = FunctionInliner.inline(result).model().graph();
    Set<String> names = FrozenWeights.of(graph);
    long count =
        graph.initializers().stream()
            .filter(weight -> weight.info().type().isFloat() && names.contains(weight.name()))
            .count();
    return new Outcome(
        result, List.of("The model now has " + Units.counted(count, "frozen weight") + "."));
  }
}
