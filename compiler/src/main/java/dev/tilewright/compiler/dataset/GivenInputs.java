package dev.tilewright.compiler.dataset;

import dev.tilewright.onnx.edit.Overridable;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The arrays of a run, with those that override an input's default put into the model.
 *
 * @param arrays what remains to be streamed
 */
public record GivenInputs(Model original, Model model, Map<String, NdArray> arrays) {
  /** A value of the default's shape stays a constant, which the compiler may need for a shape. */
  public static GivenInputs of(Model original, Map<String, NdArray> given) {
    Map<String, NdArray> arrays = new LinkedHashMap<>(given);
    Set<String> overridden = new HashSet<>(Overridable.inputsOf(original));
    overridden.retainAll(given.keySet());
    if (overridden.isEmpty()) {
      return new GivenInputs(original, original, arrays);
    }
    List<Initializer> weights = new ArrayList<>();
    for (Initializer weight : original.graph().initializers()) {
      NdArray value = overridden.contains(weight.name()) ? given.get(weight.name()) : null;
      if (value == null) {
        weights.add(weight);
      } else if (value.info().equals(weight.info())) {
        weights.add(weight.storedInline().withValues(value));
        arrays.remove(weight.name());
      }
    }
    return new GivenInputs(
        original, original.withGraph(original.graph().withInitializers(weights)), arrays);
  }

  /** A checkpoint with the original's defaults again, apart from those that were trained. */
  public Model withDefaults(Model checkpoint) {
    Graph graph = checkpoint.graph();
    Map<String, Initializer> weights = new LinkedHashMap<>();
    graph.initializers().forEach(weight -> weights.put(weight.name(), weight));
    for (String name : Overridable.inputsOf(original)) {
      if (graph.initializer(name).equals(model.graph().initializer(name))) {
        weights.put(name, original.graph().initializer(name).orElseThrow());
      }
    }
    return checkpoint.withGraph(graph.withInitializers(List.copyOf(weights.values())));
  }
}
