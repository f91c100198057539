package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Collects the nodes that take one node's place, and infers their results as it goes. */
public final class NodeWriter {
  private final Node served;
  private final Names names;
  private final Function<String, Value> outer;
  private final Map<String, Value> known = new HashMap<>();
  private final List<Node> nodes = new ArrayList<>();

  /**
   * Starts with no nodes.
   *
   * @param served gives the new nodes their annotations, and their tensors the start of their names
   * @param outer what is known of the tensors that exist already
   */
  public NodeWriter(Node served, Names names, Function<String, Value> outer) {
    this.served = served;
    this.names = names;
    this.outer = outer;
  }

  public Value value(String tensor) {
    Value own = known.get(tensor);
    return own != null ? own : outer.apply(tensor);
  }

  public String fresh(String kind) {
    return names.fresh(served.firstOutput().orElse(served.opType()) + "/" + kind);
  }

  /** A Constant node: unlike an initialiser, it may stand in any graph and is never trained. */
  public String constant(NdArray values) {
    String name = fresh("constant");
    nodes.add(Constants.node(Initializer.of(name, values)));
    known.put(name, Value.of(values));
    return name;
  }

  public String longs(long... values) {
    return constant(NdArray.vector(values));
  }

  /** A standard node with one new output, which is not added yet. */
  public Node draft(String type, Attributes attributes, String... inputs) {
    return Node.of(Domains.ONNX, type, List.of(inputs), List.of(fresh(type)), attributes);
  }

  /** Says what a node, as of some opset, gives to the nodes after it. */
  void infer(Node node, int opset) {
    List<Value> outputs =
        NodeInference.infer(node, Map.of(node.domain(), opset), name -> Optional.of(value(name)))
            .orUnknown(0);
    for (int i = 0; i < Math.min(outputs.size(), node.outputs().size()); i++) {
      known.put(node.output(i), outputs.get(i));
    }
  }

  /** Adds a node as it is, and gives its first output. */
  public String add(Node node) {
    nodes.add(node.inheriting(served.annotations()));
    return node.output(0);
  }

  /** The nodes in order. The one that writes the served node's output takes over its identity. */
  public List<Node> nodes() {
    String output = served.firstOutput().orElse("");
    return nodes.stream()
        .map(
            node ->
                node.outputs().contains(output)
                    ? node.withId(served.id()).withName(served.name())
                    : node)
        .toList();
  }
}
