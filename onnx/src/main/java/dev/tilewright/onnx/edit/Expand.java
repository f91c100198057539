package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.rewrite.NodeWriter;
import dev.tilewright.onnx.rewrite.OpsetConverter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Replaces operators by their decompositions: the inverse of {@link Fuse}.
 *
 * @param nodes the nodes to expand, which must all have a decomposition
 * @param ops operators, each of whose nodes is expanded; with neither, those that {@link Fuse}
 *     makes
 */
public record Expand(@Omissible List<String> nodes, @Omissible List<String> ops) implements Edit {
  private static final List<String> FUSED =
      List.of("LayerNormalization", "RMSNormalization", "Gelu", "Attention");

  public Expand {
    nodes = List.copyOf(nodes);
    ops = List.copyOf(ops);
  }

  @Override
  public String title() {
    return "Expand "
        + (!nodes.isEmpty()
            ? Titles.of(nodes, "nodes")
            : ops.isEmpty() ? "fused operators" : Titles.of(ops, "operators"));
  }

  @Override
  public Model apply(Model model) {
    Set<NodeId> ids = Addresses.in(model).ids(nodes);
    List<String> types = nodes.isEmpty() && ops.isEmpty() ? FUSED : ops;
    for (String op : ops) {
      if (model.allGraphs().stream()
          .flatMap(graph -> graph.nodes().stream())
          .noneMatch(node -> node.opType().equals(op))) {
        throw new ModelException("The model has no " + op, "");
      }
    }
    ModelShapes shapes = Overridable.shapesOf(model);
    List<Problem> problems = new ArrayList<>();
    Model expanded =
        Declarations.mapKnownGraphs(
            model,
            (graph, names) -> {
              List<Node> written = new ArrayList<>();
              for (Node node : graph.nodes()) {
                if (!ids.contains(node.id()) && !types.contains(node.opType())) {
                  written.add(node);
                  continue;
                }
                if (Definition.of(node).is(Trait.STOPS_GRADIENT)) {
                  problems.add(
                      Problem.error(
                          node + " cannot be expanded: no standard operator stops a gradient",
                          "Bypass it, if what comes before it may be trained.",
                          node.id()));
                  continue;
                }
                NodeWriter out =
                    new NodeWriter(node, names, name -> shapes.valueAt(node.id(), name));
                try {
                  new OpsetConverter(out, model.opset(Domains.ONNX))
                      .addExpanded(node, model.opset(node.domain()));
                  written.addAll(out.nodes());
                } catch (ModelException refusal) {
                  problems.addAll(refusal.problems());
                }
              }
              return Pruning.dropOrphans(graph, graph.withNodes(written));
            });
    if (!problems.isEmpty()) {
      throw new ModelException(problems);
    }
    return Declarations.checked(model, Overridable.restored(model, expanded), "expanded");
  }
}
