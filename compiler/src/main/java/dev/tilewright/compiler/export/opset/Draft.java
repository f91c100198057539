package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** The nodes of one converted graph, as they are written. */
final class Draft {
  private final Names names;
  private final boolean top;
  private final List<Node> nodes = new ArrayList<>();
  private final IdentityHashMap<Operand, String> constants = new IdentityHashMap<>();

  Draft(Names names, boolean top) {
    this.names = names;
    this.top = top;
  }

  List<Node> nodes() {
    return nodes;
  }

  /** Adds a node, and gives its results fresh names that are like a label. */
  List<Operand> add(
      String domain,
      String type,
      Attributes attributes,
      List<String> inputs,
      String label,
      List<Value> values) {
    List<Operand> results =
        values.stream().map(value -> Operand.defined(fresh(label), value)).toList();
    nodes.add(
        Node.of(domain, type, inputs, results.stream().map(Operand::name).toList(), attributes));
    return results;
  }

  String fresh(String wanted) {
    return names.fresh(wanted);
  }

  /**
   * The name under which this graph reads an operand. Constants become nodes rather than
   * initialisers, because PopART would train an initialiser.
   */
  String read(Operand operand) {
    return operand
        .literal()
        .map(stored -> constants.computeIfAbsent(operand, _ -> define(operand.name(), stored)))
        .orElse(operand.name());
  }

  private String define(String wanted, Initializer stored) {
    String name = top ? wanted : fresh(wanted);
    nodes.add(Constants.node(stored.withName(name)));
    return name;
  }
}
