package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** What inference found out about every tensor of a model, and every problem it met. */
public final class ModelShapes {
  private final Map<String, Value> main;
  private final Map<NodeId, Namespace<Value>> scopes;
  private final List<Problem> problems;

  ModelShapes(
      Map<String, Value> main, Map<NodeId, Namespace<Value>> scopes, List<Problem> problems) {
    this.main = main;
    this.scopes = scopes;
    this.problems = List.copyOf(problems);
  }

  /** Every tensor of the main graph: the inputs, the initialisers, then the nodes' outputs. */
  public Map<String, Value> values() {
    return Collections.unmodifiableMap(main);
  }

  /** A tensor of the main graph; {@link Value#UNKNOWN} when there is none of that name. */
  public Value value(String tensor) {
    return main.getOrDefault(tensor, Value.UNKNOWN);
  }

  /** A tensor as a node sees it, also in a subgraph; in a function, as of its last call. */
  public Value valueAt(NodeId node, String tensor) {
    Namespace<Value> scope = scopes.get(node);
    return scope == null ? value(tensor) : scope.find(tensor).orElse(Value.UNKNOWN);
  }

  /**
   * Whether inference reached a node of a body. It does not enter functions that are never called.
   */
  public boolean reachedInBody(NodeId node) {
    return scopes.containsKey(node);
  }

  public ValueType type(String tensor) {
    return value(tensor).type();
  }

  /** Errors first, then warnings. */
  public List<Problem> problems() {
    return problems;
  }

  public boolean hasErrors() {
    return problems.stream().anyMatch(Problem::isError);
  }

  /** Fails with a {@link ModelException} that lists the errors, if there are any. */
  public ModelShapes orThrow() {
    if (hasErrors()) {
      throw new ModelException(problems.stream().filter(Problem::isError).toList());
    }
    return this;
  }
}
