package dev.tilewright.onnx.rewrite;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.diff.TensorDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the places where a graph computes what a small model computes, node for node. The pattern's
 * inputs stand for any tensor, and its constants for constants of the same values.
 */
public final class PatternMatcher {
  private static final int MOST_NODES = 500;
  private static final Set<String> COMMUTATIVE =
      Set.of(
          "Add",
          "Mul",
          "And",
          "Or",
          "Xor",
          "Equal",
          "Min",
          "Max",
          "Sum",
          "Mean",
          "BitwiseAnd",
          "BitwiseOr",
          "BitwiseXor");
  private static final Tolerance SAME_CONSTANT = new Tolerance(1e-6, 0);

  /** One place: its nodes, and its tensors for the pattern's inputs and outputs. */
  public record Match(List<Node> nodes, List<String> inputs, List<String> outputs) {}

  private final Model pattern;
  private final Graph wanted;
  private final List<Node> order = new ArrayList<>();

  /**
   * @throws ModelException if the pattern has no nodes, too many, or parts that do not touch
   */
  public PatternMatcher(Model pattern) {
    this.pattern = pattern;
    this.wanted = pattern.graph();
    List<Node> open =
        new ArrayList<>(wanted.nodes().stream().filter(node -> !node.is("Constant")).toList());
    if (open.isEmpty() || open.size() > MOST_NODES || wanted.outputs().isEmpty()) {
      throw new ModelException(
          "What is to be found needs an output and from 1 to " + MOST_NODES + " nodes", "");
    }
    Set<String> reached = new HashSet<>();
    while (!open.isEmpty()) {
      Node next =
          open.stream()
              .filter(node -> order.isEmpty() || tensorsOf(node).anyMatch(reached::contains))
              .findFirst()
              .orElseThrow(
                  () ->
                      new ModelException(
                          "The nodes that are to be found must be connected to each other", ""));
      open.removeIf(node -> node.id().equals(next.id()));
      order.add(next);
      tensorsOf(next).filter(name -> constantOf(wanted, name).isEmpty()).forEach(reached::add);
    }
    for (ValueInfo port :
        Stream.concat(wanted.requiredInputs().stream(), wanted.outputs().stream()).toList()) {
      if (!reached.contains(port.name())) {
        throw new ModelException(
            "In what is to be found, no node reads or writes '" + port.name() + "'", "");
      }
    }
  }

  private static Stream<String> tensorsOf(Node node) {
    return Stream.concat(node.inputs().stream(), node.outputs().stream())
        .filter(name -> !name.isEmpty());
  }

  private static Optional<Initializer> constantOf(Graph graph, String tensor) {
    return graph.initializer(tensor).or(() -> graph.producer(tensor).flatMap(Constants::of));
  }

  /**
   * The matches in a graph, in order and with no node in two of them.
   *
   * @param outer the constant of a name that the graph takes from around it; none if it may vary
   * @param overridable the initialisers that are not constant
   */
  public List<Match> in(
      Graph graph, Function<String, Optional<Initializer>> outer, Set<String> overridable) {
    Search search =
        new Search(
            graph,
            name ->
                (graph.defines(name) ? constantOf(graph, name) : outer.apply(name))
                    .filter(_ -> !overridable.contains(name)));
    List<Match> matches = new ArrayList<>();
    for (Node start : graph.nodes()) {
      search
          .place(start, new ArrayList<>(), Map.of())
          .ifPresent(
              match -> {
                match.nodes().forEach(node -> search.claimed.add(node.id()));
                matches.add(match);
              });
    }
    return matches;
  }

  private final class Search {
    private final Graph graph;
    private final Function<String, Optional<Initializer>> constants;
    private final Set<String> results;
    private final Set<NodeId> claimed = new HashSet<>();

    Search(Graph graph, Function<String, Optional<Initializer>> constants) {
      this.graph = graph;
      this.constants = constants;
      this.results = graph.outputs().stream().map(ValueInfo::name).collect(Collectors.toSet());
    }

    /** Tries a node as the pattern's next, and goes on from there. */
    Optional<Match> place(Node node, List<Node> placed, Map<String, String> tensors) {
      Node model = order.get(placed.size());
      if (!node.operator().equals(model.operator())
          || claimed.contains(node.id())
          || placed.stream().anyMatch(other -> other.id().equals(node.id()))
          || !attributesOf(node).equals(attributesOf(model))) {
        return Optional.empty();
      }
      boolean commutes =
          node.domain().isEmpty()
              && COMMUTATIVE.contains(node.opType())
              && node.inputs().size() == 2;
      for (List<String> inputs :
          commutes ? List.of(node.inputs(), node.inputs().reversed()) : List.of(node.inputs())) {
        Map<String, String> bound = new HashMap<>(tensors);
        if (bind(model.inputs(), inputs, bound) && bind(model.outputs(), node.outputs(), bound)) {
          List<Node> longer = Stream.concat(placed.stream(), Stream.of(node)).toList();
          Optional<Match> match =
              longer.size() == order.size()
                  ? finish(longer, bound)
                  : candidates(order.get(longer.size()), bound).stream()
                      .flatMap(next -> place(next, longer, bound).stream())
                      .findFirst();
          if (match.isPresent()) {
            return match;
          }
        }
      }
      return Optional.empty();
    }

    private Attributes attributesOf(Node node) {
      Attributes all = node.attributes().withoutAnnotations();
      for (OpSchema.AttributeSpec spec :
          Schemas.find(node.domain(), node.opType(), pattern.opset(node.domain()))
              .map(OpSchema::attributes)
              .orElse(List.of())) {
        if (!all.has(spec.name()) && spec.defaultValue().isPresent()) {
          all = all.with(spec.name(), spec.defaultValue().get());
        }
      }
      return all;
    }

    private boolean bind(List<String> names, List<String> tensors, Map<String, String> bound) {
      for (int i = 0; i < Math.max(names.size(), tensors.size()); i++) {
        String name = i < names.size() ? names.get(i) : "";
        String tensor = i < tensors.size() ? tensors.get(i) : "";
        Optional<Initializer> constant = constantOf(wanted, name);
        boolean agrees =
            (name.isEmpty() || tensor.isEmpty())
                ? name.equals(tensor)
                : constant.isPresent()
                    ? constants
                        .apply(tensor)
                        .filter(found -> isSame(found, constant.get()))
                        .isPresent()
                    : bound.computeIfAbsent(name, _ -> tensor).equals(tensor);
        if (!agrees) {
          return false;
        }
      }
      return true;
    }

    private static boolean isSame(Initializer found, Initializer constant) {
      return found.info().equals(constant.info())
          && found.isAvailable()
          && TensorDiff.compare(found.load(), constant.load(), SAME_CONSTANT).isEmpty();
    }

    private List<Node> candidates(Node model, Map<String, String> bound) {
      return model.outputs().stream()
          .flatMap(name -> Stream.ofNullable(bound.get(name)))
          .findFirst()
          .map(tensor -> graph.producer(tensor).stream().toList())
          .orElseGet(
              () ->
                  graph.consumers(
                      model.inputs().stream()
                          .flatMap(name -> Stream.ofNullable(bound.get(name)))
                          .findFirst()
                          .orElseThrow()));
    }

    /** A place does not count if something else needs a tensor from inside it. */
    private Optional<Match> finish(List<Node> nodes, Map<String, String> bound) {
      Function<List<ValueInfo>, List<String>> tensors =
          ports -> ports.stream().map(port -> requireNonNull(bound.get(port.name()))).toList();
      Match match =
          new Match(nodes, tensors.apply(wanted.requiredInputs()), tensors.apply(wanted.outputs()));
      Set<NodeId> ids = nodes.stream().map(Node::id).collect(Collectors.toSet());
      boolean isClosed =
          nodes.stream()
              .flatMap(node -> node.outputs().stream())
              .filter(name -> !name.isEmpty())
              .allMatch(
                  name ->
                      !match.inputs().contains(name)
                          && (match.outputs().contains(name)
                              || (!results.contains(name)
                                  && graph.consumers(name).stream()
                                      .allMatch(reader -> ids.contains(reader.id())))));
      return isClosed ? Optional.of(match) : Optional.empty();
    }
  }
}
