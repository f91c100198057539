package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;

/** Removes the nodes, weights and functions that no output needs. The inputs stay. */
public record RemoveUnused() implements Edit {
  @Override
  public String title() {
    return "Remove unused parts";
  }

  @Override
  public Model apply(Model model) {
    if (model.graph().outputs().isEmpty()) {
      throw new ModelException(
          "The model has no outputs, so nothing would remain", "Add an output first.");
    }
    return Declarations.refreshed(
        model,
        Overridable.restored(
            model, Pruning.keepCalledFunctions(model.mapGraphs(Pruning::keepNeeded))));
  }
}
