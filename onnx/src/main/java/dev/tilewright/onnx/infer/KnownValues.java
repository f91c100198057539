package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Graph;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The tensors of one graph, with those of the graphs around it behind them. */
final class KnownValues {
  final Map<String, Value> values;
  private final Function<String, Optional<Value>> outer;

  KnownValues(Function<String, Optional<Value>> outer) {
    this(outer, 0);
  }

  private KnownValues(Function<String, Optional<Value>> outer, int tensors) {
    this.outer = outer;
    values = LinkedHashMap.newLinkedHashMap(tensors);
  }

  /** The scope of a graph that sees no other. */
  static KnownValues of(Graph graph) {
    return new KnownValues(
        _ -> Optional.empty(), graph.nodes().size() + graph.initializers().size());
  }

  KnownValues child() {
    return new KnownValues(this::find);
  }

  Optional<Value> find(String tensor) {
    Value value = values.get(tensor);
    return value != null ? Optional.of(value) : outer.apply(tensor);
  }

  Value get(String tensor) {
    Value value = values.get(tensor);
    return value != null ? value : outer.apply(tensor).orElse(Value.UNKNOWN);
  }
}
