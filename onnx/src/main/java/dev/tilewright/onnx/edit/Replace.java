package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.rewrite.PatternMatcher;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Replaces every match of one small model by another. Their inputs pair up in order, and so do
 * their outputs. Each copy has weights of its own.
 */
public record Replace(Model find, Model with) implements Edit {
  @Override
  public String title() {
    return "Replace " + nameOf(find) + " by " + nameOf(with);
  }

  private static String nameOf(Model part) {
    List<String> types =
        part.graph().nodes().stream()
            .filter(node -> !node.is("Constant"))
            .map(Node::opType)
            .toList();
    return types.isEmpty()
        ? "nothing"
        : types.size() <= 3 ? String.join("+", types) : types.size() + " nodes";
  }

  /** The nodes of each place that the edit would replace. */
  public static List<List<Node>> matches(Model model, Model find) {
    PatternMatcher matcher = new PatternMatcher(Splice.suitedTo(model, find));
    List<List<Node>> found = new ArrayList<>();
    var _ =
        Declarations.mapKnownGraphs(
            model,
            (graph, _) -> {
              matchesIn(graph, model, matcher).forEach(match -> found.add(match.nodes()));
              return graph;
            });
    return found;
  }

  private static List<PatternMatcher.Match> matchesIn(
      Graph graph, Model model, PatternMatcher matcher) {
    return matcher.in(graph, model.graph()::initializer, Overridable.inputsOf(model));
  }

  @Override
  public Model apply(Model model) {
    return perform(model).model();
  }

  @Override
  public Outcome perform(Model model) {
    requirePaired("input", find.graph().requiredInputs(), with.graph().requiredInputs());
    requirePaired("output", find.graph().outputs(), with.graph().outputs());
    PatternMatcher matcher = new PatternMatcher(Splice.suitedTo(model, find));
    Model part = Splice.suitedTo(model, with);
    List<PatternMatcher.Match> all = new ArrayList<>();
    Model replaced =
        Declarations.mapKnownGraphs(
            model,
            (graph, names) -> {
              List<PatternMatcher.Match> matches = matchesIn(graph, model, matcher);
              all.addAll(matches);
              return matches.isEmpty()
                  ? graph
                  : replace(model, graph, matches, part.graph(), names);
            });
    if (all.isEmpty()) {
      throw new ModelException(
          "The model has no " + nameOf(find) + " that can be replaced",
          "Operators, attributes and constants must agree, and no other node may read a tensor from inside the match.");
    }
    for (Map.Entry<String, Integer> opset : part.opsets().entrySet()) {
      replaced =
          replaced.opsets().containsKey(opset.getKey())
              ? replaced
              : replaced.withOpset(opset.getKey(), opset.getValue());
    }
    return new Outcome(
        Declarations.checked(model, replaced, "with the replacement"),
        List.of("Replaced " + Units.counted(all.size(), "place") + "."));
  }

  private static void requirePaired(String side, List<ValueInfo> found, List<ValueInfo> given) {
    if (found.size() != given.size()) {
      throw new ModelException(
          "What is to be found has "
              + Units.counted(found.size(), side)
              + ", but its replacement has "
              + given.size(),
          "They pair up in order.");
    }
  }

  /** Only the main graph is sure to take initialisers; the others get Constant nodes. */
  private static Graph replace(
      Model model, Graph graph, List<PatternMatcher.Match> matches, Graph part, Names names) {
    Map<NodeId, List<Node>> standIns = new HashMap<>();
    List<Initializer> weights = new ArrayList<>();
    boolean isMain = model.graph().node(graph.nodes().getFirst().id()).isPresent();
    for (PatternMatcher.Match match : matches) {
      Node last = graph.producer(match.outputs().getFirst()).orElse(match.nodes().getLast());
      Splice splice =
          Splice.of(part, match.inputs(), match.outputs(), match.outputs().getFirst() + "/", names);
      match.nodes().forEach(node -> standIns.put(node.id(), List.of()));
      standIns.put(
          last.id(),
          Lists.plus(
              isMain ? List.of() : splice.weights().stream().map(Constants::node).toList(),
              splice.nodes().stream().map(node -> node.inheriting(last.annotations())).toList()));
      weights.addAll(isMain ? splice.weights() : List.of());
    }
    Graph changed =
        graph.withNodes(
            graph.nodes().stream()
                .flatMap(node -> standIns.getOrDefault(node.id(), List.of(node)).stream())
                .toList());
    return Pruning.dropOrphans(graph, StoredTensors.add(model, changed, weights));
  }
}
