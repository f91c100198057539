package dev.tilewright.onnx.graph;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/** The weights that training leaves alone: those that a node with {@link #ANNOTATION} reads. */
public final class FrozenWeights {
  public static final String ANNOTATION = "__frozen";

  /** Exporters put these between a weight and the layer that it belongs to. */
  private static final Set<String> IN_BETWEEN =
      Set.of("Identity", "Transpose", "Cast", "Reshape", "Unsqueeze", "Squeeze", "Slice", "Expand");

  private FrozenWeights() {}

  public static boolean isFrozen(Node node) {
    return node.attributes()
        .get(ANNOTATION)
        .filter(value -> !value.equals(Attribute.of(0)))
        .isPresent();
  }

  /** The frozen initialisers of a main graph. */
  public static Set<String> of(Graph graph) {
    Set<String> frozen = new HashSet<>();
    Set<String> seen = new HashSet<>();
    Deque<String> open = new ArrayDeque<>();
    graph
        .withNestedGraphs()
        .forEach(
            each ->
                each.nodes().stream()
                    .filter(FrozenWeights::isFrozen)
                    .forEach(node -> open.addAll(node.reads())));
    while (!open.isEmpty()) {
      String tensor = open.pop();
      if (seen.add(tensor)) {
        graph.initializer(tensor).ifPresent(_ -> frozen.add(tensor));
        graph
            .producer(tensor)
            .filter(node -> IN_BETWEEN.contains(node.opType()))
            .ifPresent(node -> open.push(node.input(0)));
      }
    }
    return frozen;
  }
}
