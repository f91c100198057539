package dev.tilewright.onnx.graph;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Replaces every call of a local function by the function's body. An inlined node takes the
 * annotations of its call, except those that it sets itself.
 */
public final class FunctionInliner {
  /**
   * A model without functions.
   *
   * @param callers for each inlined node, the call in the original model that it came from
   */
  public record Inlined(Model model, Map<NodeId, NodeId> callers) {
    /** The node of the original model that a node of this one stands for. */
    public NodeId origin(NodeId id) {
      return callers.getOrDefault(id, id);
    }
  }

  private final Model model;
  private final Names names;
  private final Map<NodeId, NodeId> callers = new HashMap<>();

  private FunctionInliner(Model model) {
    this.model = model;
    this.names = Names.in(model.graph());
  }

  /** Fails with a {@link ModelException} on recursive functions. */
  public static Inlined inline(Model model) {
    if (model.functions().isEmpty()) {
      return new Inlined(model, Map.of());
    }
    FunctionCalls.check(model)
        .ifPresent(
            problem -> {
              throw new ModelException(problem);
            });
    FunctionInliner inliner = new FunctionInliner(model);
    Model flat = model.withFunctions(List.of()).withGraph(inliner.inline(model.graph()));
    for (LocalFunction function : model.functions()) {
      for (Map.Entry<String, Integer> opset : function.opsets().entrySet()) {
        flat =
            flat.opsets().containsKey(opset.getKey())
                ? flat
                : flat.withOpset(opset.getKey(), opset.getValue());
      }
    }
    return new Inlined(flat, Collections.unmodifiableMap(inliner.callers));
  }

  private Graph inline(Graph graph) {
    List<Node> nodes = new ArrayList<>();
    graph.nodes().forEach(node -> expand(node, nodes));
    return graph.withNodes(nodes);
  }

  private void expand(Node node, List<Node> into) {
    Optional<LocalFunction> function = model.function(node);
    if (function.isEmpty()) {
      into.add(node.mapSubgraphs(this::inline));
      return;
    }
    for (Node inner : instantiate(FunctionCalls.bodyFor(function.get(), node), node)) {

      expand(
          adopt(inner.inheriting(node.annotations()), callers.getOrDefault(node.id(), node.id())),
          into);
    }
  }

  /** The body's nodes, wired to the call's tensors and with fresh names for all others. */
  private List<Node> instantiate(Graph body, Node call) {
    Map<String, String> wiring = new HashMap<>();
    for (int i = 0; i < body.inputs().size(); i++) {
      wiring.put(body.inputs().get(i).name(), call.input(i));
    }
    List<Node> copies = new ArrayList<>();
    for (int i = 0; i < body.outputs().size(); i++) {
      // An output that is also an input or an earlier output has a name already.
      String earlier =
          call.output(i).isEmpty()
              ? null
              : wiring.putIfAbsent(body.outputs().get(i).name(), call.output(i));
      if (earlier != null) {
        copies.add(Node.identity(earlier, call.output(i)));
      }
    }
    List<Node> nodes = new ArrayList<>(rename(body, wiring, call.label() + "/").nodes());
    nodes.addAll(copies);
    return nodes;
  }

  private Graph rename(Graph graph, Map<String, String> outer, String prefix) {
    Map<String, String> wiring = new HashMap<>(outer);
    Names.definedIn(graph)
        .forEach(name -> wiring.computeIfAbsent(name, _ -> names.fresh(prefix + name)));
    Graph inner =
        graph.mapNodes(
            node ->
                node.withName(node.name().isEmpty() ? "" : prefix + node.name())
                    .mapSubgraphs(subgraph -> rename(subgraph, Map.of(), prefix)));
    return Renaming.apply(inner, wiring);
  }

  private Node adopt(Node node, NodeId caller) {
    NodeId id = NodeId.fresh();
    callers.put(id, caller);
    return node.withId(id).mapSubgraphs(graph -> graph.mapNodes(inner -> adopt(inner, caller)));
  }
}
