package dev.tilewright.compiler.export;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the nodes between the weights and the loss for which PopART has no gradient. */
final class GradientGaps {
  /**
   * Their classes under {@code willow/src/op} do not override getGradOps, so training would stop
   * there in silence.
   */
  private static final Set<String> WITHOUT_GRADIENT =
      Set.of("Loop", "Scan", "ScaledAdd", "NormalizeImage", "SplineBasis", "SplineWeighting");

  private GradientGaps() {}

  /** An error for each, in a converted graph whose nodes are in order. */
  static List<Problem> of(Graph graph, String loss, Model source) {
    Set<String> trained =
        graph.initializers().stream()
            .map(Initializer::name)
            .collect(Collectors.toCollection(HashSet::new));
    for (Node node : graph.nodes()) {
      if (!Definition.of(node).is(Trait.NO_GRADIENT)
          && node.reads().stream().anyMatch(trained::contains)) {
        trained.addAll(node.outputs());
      }
    }
    Set<String> needed = new HashSet<>(Set.of(loss));
    List<Problem> problems = new ArrayList<>();
    for (Node node : graph.nodes().reversed()) {
      if (node.outputs().stream()
          .anyMatch(output -> needed.contains(output) && trained.contains(output))) {
        needed.addAll(node.reads());
        if (WITHOUT_GRADIENT.contains(node.opType())) {
          problems.addFirst(
              Problem.error(
                  node + " cannot be trained through: PopART has no gradient for it",
                  "Write it with other operators.",
                  source.graph().producer(node.output(0)).stream()
                      .map(Node::id)
                      .toArray(NodeId[]::new)));
        }
      }
    }
    return problems;
  }
}
