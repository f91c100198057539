package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.schema.Schemas;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds the faults that need no shapes: cycles, undefined or repeated tensors, bad annotations. */
final class StructureCheck {
  private static final int CYCLE_NODES_NAMED = 8;

  private final List<Problem> problems = new ArrayList<>();

  private StructureCheck() {}

  static List<Problem> problems(Model model) {
    StructureCheck check = new StructureCheck();
    check.graph(model.graph(), _ -> false);
    model.functions().forEach(function -> check.graph(function.body(), _ -> false));
    if (model.opset(Domains.ONNX) > Schemas.LATEST_OPSET) {
      String remedy =
          "Its operators are read as those of opset %s, the newest known."
              .formatted(Schemas.LATEST_OPSET);
      check.problems.add(
          Problem.warning("The model imports opset " + model.opset(Domains.ONNX), remedy));
    }
    return check.problems;
  }

  private void error(String message, String remedy, NodeId... nodes) {
    problems.add(Problem.error(message, remedy, nodes));
  }

  private void graph(Graph graph, Predicate<String> outer) {
    Predicate<String> visible = tensor -> graph.defines(tensor) || outer.test(tensor);
    if (!graph.captures().stream().allMatch(outer)) {
      undefinedReads(graph, visible);
    }
    if (!graph.definesEachOnce()) {
      repeatedWrites(graph);
    }
    for (Node node : graph.nodes()) {
      if (!node.attributes().isEmpty()) {
        problems.addAll(Annotations.problems(node));
        node.attributes().subgraphs().values().forEach(subgraph -> graph(subgraph, visible));
      }
    }
    for (ValueInfo output : graph.outputs()) {
      if (!visible.test(output.name())) {
        error(
            "The graph's output '" + output.name() + "' is undefined: no node writes it",
            "Connect it or remove it.");
      }
    }
    cycle(TopologicalOrder.of(graph).cycle());
  }

  private void undefinedReads(Graph graph, Predicate<String> visible) {
    for (Node node : graph.nodes()) {
      for (String input : node.inputs()) {
        if (!input.isEmpty() && !visible.test(input)) {
          error(
              node + " reads the undefined tensor '" + input + "'",
              "Connect that input, or add the tensor as an input of the graph.",
              node.id());
        }
      }
    }
  }

  private void repeatedWrites(Graph graph) {
    Set<String> defined = new HashSet<>();
    graph.inputs().forEach(input -> defined.add(input.name()));
    graph.initializers().forEach(weight -> defined.add(weight.name()));
    for (Node node : graph.nodes()) {
      for (String output : node.outputs()) {
        if (!output.isEmpty() && !defined.add(output)) {
          error(
              node + " writes the tensor '" + output + "', which is defined already",
              "Give each tensor a name of its own.",
              node.id());
        }
      }
    }
  }

  private void cycle(List<Node> nodes) {
    if (nodes.isEmpty()) {
      return;
    }
    String path =
        nodes.stream()
            .limit(CYCLE_NODES_NAMED)
            .map(Node::toString)
            .collect(Collectors.joining(" -> "));
    String back = nodes.size() > CYCLE_NODES_NAMED ? " -> ... -> " : " -> ";
    NodeId[] ids = nodes.stream().map(Node::id).toArray(NodeId[]::new);
    error(
        "The graph has a cycle: " + path + back + nodes.getFirst(),
        "Disconnect one of these edges.",
        ids);
  }
}
