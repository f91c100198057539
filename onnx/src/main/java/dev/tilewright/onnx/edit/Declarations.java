package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What every edit of the wiring owes the file: nodes in order, and declared shapes that are still
 * true. Other tools reject a model whose declarations are stale.
 */
final class Declarations {
  private final Model original;
  private final ModelShapes after;
  private @Nullable ModelShapes before;

  private Declarations(Model before, Model after) {
    this.original = before;
    this.after = ShapeInference.infer(undeclared(after));
  }

  /** Finishes an edit that changed one graph. */
  static Model refreshed(Site site, Graph changed) {
    return refreshed(site.model(), site.withGraph(changed));
  }

  /** Finishes an edit. Only the declarations whose inferred type it changed are rewritten. */
  static Model refreshed(Model before, Model edited) {
    Model sorted = TopologicalOrder.sort(edited);
    Declarations declarations = new Declarations(before, sorted);
    Graph main = sorted.graph().mapNestedGraphs(graph -> declarations.refresh(graph, false));
    // A function may be called with many shapes, so its declarations can only be dropped.
    return sorted
        .withGraph(declarations.refresh(main, true))
        .withFunctions(
            sorted.functions().stream()
                .map(
                    function ->
                        function.withBody(
                            function.body().mapGraphs(graph -> declarations.dropChanged(graph))))
                .toList());
  }

  /**
   * As {@link #refreshed}, for an edit that must not break a sound model.
   *
   * @param circumstance ends the sentence "The model would not work"
   */
  static Model checked(Model before, Model edited, String circumstance) {
    Model result = refreshed(before, edited);
    List<Problem> errors =
        ShapeInference.infer(result).problems().stream().filter(Problem::isError).toList();
    if (!errors.isEmpty() && !ShapeInference.infer(before).hasErrors()) {
      throw new ModelException(
          errors.stream()
              .map(
                  error ->
                      new Problem(
                          error.severity(),
                          "The model would not work " + circumstance + ": " + error.message(),
                          "",
                          error.nodes()))
              .toList());
    }
    return result;
  }

  /** The model without the declarations that inference can do without. */
  private static Model undeclared(Model model) {
    return model.mapGraphs(
        graph -> {
          Predicate<ValueInfo> isNeeded =
              value ->
                  graph.producer(value.name()).filter(node -> isOpaque(model, node)).isPresent();
          return graph
              .withValueInfos(graph.valueInfos().stream().filter(isNeeded).toList())
              .withOutputs(
                  graph.outputs().stream()
                      .map(
                          output ->
                              isNeeded.test(output) ? output : output.withType(ValueType.UNKNOWN))
                      .toList());
        });
  }

  /** Whether only the file's declarations can say what a node gives. */
  static boolean isOpaque(Model model, Node node) {
    return model.function(node).isEmpty()
        && Schemas.versions(node.domain(), node.opType()).isEmpty();
  }

  /** Whether a node has subgraphs whose meaning only another domain defines. */
  static boolean hasForeignSubgraphs(Node node) {
    return !node.domain().isEmpty() && !node.attributes().subgraphs().isEmpty();
  }

  /**
   * Transforms a graph and its branches and loop bodies, innermost first, but no foreign subgraph.
   */
  static Graph mapKnownGraphs(Graph graph, UnaryOperator<Graph> change) {
    return change.apply(
        graph.mapNodes(
            node ->
                hasForeignSubgraphs(node)
                    ? node
                    : node.mapSubgraphs(inner -> mapKnownGraphs(inner, change))));
  }

  /**
   * As {@link #mapKnownGraphs(Graph, UnaryOperator)}, for the functions too, with the names that
   * are free in each.
   */
  static Model mapKnownGraphs(Model model, BiFunction<Graph, Names, Graph> change) {
    UnaryOperator<Graph> whole =
        outermost -> {
          Names names = Names.in(outermost);
          return mapKnownGraphs(outermost, graph -> change.apply(graph, names));
        };
    return model
        .withGraph(whole.apply(model.graph()))
        .withFunctions(
            model.functions().stream()
                .map(function -> function.withBody(whole.apply(function.body())))
                .toList());
  }

  private Graph refresh(Graph graph, boolean isMain) {
    List<Node> body = isMain ? List.of() : graph.nodes();
    List<ValueInfo> outputs = new ArrayList<>();
    for (ValueInfo output : graph.outputs()) {
      ValueType now = typeIn(after, body, output.name());
      boolean isStale = (isMain && !isRanked(output.type())) || isStale(body, output);
      // While the model is broken nothing is known, and the old declaration is the best guess.
      boolean isKnown = isRanked(now) || (output.type() instanceof ValueType.Unknown && isMain);
      outputs.add(
          isStale
                  && isKnown
                  && (isMain || (graph.defines(output.name()) && isRanked(output.type())))
              ? output.withType(now)
              : output);
    }
    List<ValueInfo> inner = new ArrayList<>();
    for (ValueInfo value : graph.valueInfos()) {
      // A subgraph may declare what it reads from outside, and some runtimes need it to.
      if (graph.defines(value.name()) || (!isMain && graph.captures().contains(value.name()))) {
        ValueType now = typeIn(after, body, value.name());
        if (!isStale(body, value)) {
          inner.add(value);
        } else if (isRanked(now)) {
          inner.add(value.withType(now));
        }
      }
    }
    Graph refreshed = graph.withOutputs(outputs).withValueInfos(inner);
    return isMain
        ? refreshed
        : refreshed.withInputs(
            graph.inputs().stream().map(input -> refreshArgument(body, input)).toList());
  }

  /** A loop body declares the shapes that its loop hands it. */
  private ValueInfo refreshArgument(List<Node> body, ValueInfo input) {
    ValueType now = typeIn(after, body, input.name());
    return isRanked(input.type()) && isRanked(now) && isStale(body, input)
        ? input.withType(now)
        : input;
  }

  private Graph dropChanged(Graph graph) {
    return graph.withValueInfos(
        graph.valueInfos().stream()
            .filter(value -> graph.defines(value.name()) && !isStale(graph.nodes(), value))
            .toList());
  }

  /** A declaration that disagreed with inference before the edit is not the edit's to change. */
  private boolean isStale(List<Node> body, ValueInfo declared) {
    ValueType now = typeIn(after, body, declared.name());
    if (now.equals(declared.type())) {
      return false;
    }
    if (before == null) {
      before = ShapeInference.infer(undeclared(original));
    }
    return !now.equals(typeIn(before, body, declared.name()));
  }

  /** A tensor's type as the nodes of a body see it, or as the main graph does if there are none. */
  private static ValueType typeIn(ModelShapes shapes, List<Node> body, String tensor) {
    // Any node of a body sees its tensors, but a new node is unknown to the earlier inference.
    for (Node node : body) {
      if (shapes.reachedInBody(node.id())) {
        return shapes.valueAt(node.id(), tensor).type();
      }
    }
    return shapes.type(tensor);
  }

  private static boolean isRanked(ValueType type) {
    return type instanceof TensorType tensor
        ? tensor.hasRank() && tensor.type() != ElementType.UNDEFINED
        : !(type instanceof ValueType.Unknown);
  }
}
