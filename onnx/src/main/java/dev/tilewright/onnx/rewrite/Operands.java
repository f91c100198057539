package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Looks back from a tensor of one graph, through Identity and casts that change nothing. */
final class Operands {
  private final Graph graph;
  private final Function<String, Value> values;
  private final Function<String, Optional<Initializer>> weights;

  /** {@code weights} gives the initialisers that cannot be overridden. */
  Operands(
      Graph graph,
      Function<String, Value> values,
      Function<String, Optional<Initializer>> weights) {
    this.graph = graph;
    this.values = values;
    this.weights = weights;
  }

  Graph graph() {
    return graph;
  }

  Value value(String tensor) {
    return values.apply(tensor);
  }

  TensorType type(String tensor) {
    return value(tensor).tensorType();
  }

  String source(String tensor) {
    String source = tensor;
    // The count ends a cycle of copies.
    for (int steps = 0; steps < graph.nodes().size(); steps++) {
      Node copy = graph.producer(source).filter(this::isCopy).orElse(null);
      if (copy == null) {
        break;
      }
      source = copy.input(0);
    }
    return source;
  }

  private boolean isCopy(Node node) {
    ElementType from = type(node.input(0)).type();
    return node.is("Identity")
        || (node.is("Cast")
            && from != ElementType.UNDEFINED
            && from == type(node.output(0)).type());
  }

  boolean same(String first, String second) {
    return source(first).equals(source(second));
  }

  /** The node that computes a tensor, if it is this standard operator. */
  Optional<Node> from(String tensor, String type) {
    return graph.producer(source(tensor)).filter(node -> node.is(type));
  }

  /** The first result of trying the two inputs of a commutative node either way round. */
  static <T> Optional<T> eitherWay(Node node, BiFunction<String, String, Optional<T>> match) {
    return node.inputs().size() != 2
        ? Optional.empty()
        : match
            .apply(node.input(0), node.input(1))
            .or(() -> match.apply(node.input(1), node.input(0)));
  }

  /** The value of a constant of one element. */
  Optional<Double> scalar(String tensor) {
    return value(tensor)
        .constant()
        .filter(array -> array.size() == 1)
        .map(array -> array.getDouble(0));
  }

  /** An initialiser or the value of a Constant node, whether or not its data is there. */
  Optional<Initializer> stored(String tensor) {
    String source = source(tensor);
    return graph.producer(source).flatMap(Constants::of).or(() -> weights.apply(source));
  }

  /** Whether just one node reads a tensor, and the graph does not give it out. */
  boolean isPrivate(String tensor) {
    return graph.consumers(tensor).size() == 1
        && graph.outputs().stream().noneMatch(output -> output.name().equals(tensor));
  }
}
