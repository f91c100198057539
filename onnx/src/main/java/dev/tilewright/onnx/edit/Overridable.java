package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Inputs that have an initialiser. From IR version 4 on that is only a default, so an edit may
 * neither rely on its value nor take the input away.
 */
public final class Overridable {
  static final String REMEDY = "The edit freeze-inputs makes such inputs constant.";

  private Overridable() {}

  public static Set<String> inputsOf(Model model) {
    Graph graph = model.graph();
    return model.irVersion() < 4
        ? Set.of()
        : graph.inputs().stream()
            .map(ValueInfo::name)
            .filter(name -> graph.initializer(name).isPresent())
            .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** The model with no default for these inputs, so that a caller must give them. */
  public static Model required(Model model, Set<String> inputs) {
    Graph graph = model.graph();
    return model.withGraph(
        graph.withInitializers(
            Lists.without(graph.initializers(), weight -> inputs.contains(weight.name()))));
  }

  /** Infers only what holds whatever values the caller gives. */
  static ModelShapes shapesOf(Model model) {
    return ShapeInference.infer(required(model, inputsOf(model)));
  }

  /** An edited model with those overridable inputs of the original that pruning took from it. */
  static Model restored(Model original, Model edited) {
    Graph before = original.graph();
    Graph after = edited.graph();
    List<String> lost = inputsOf(original).stream().filter(name -> !after.defines(name)).toList();
    return lost.isEmpty()
        ? edited
        : edited.withGraph(
            after
                .withInputs(before.inputs())
                .withInitializers(
                    Lists.plus(
                        after.initializers(),
                        lost.stream()
                            .flatMap(name -> before.initializer(name).stream())
                            .toList())));
  }
}
