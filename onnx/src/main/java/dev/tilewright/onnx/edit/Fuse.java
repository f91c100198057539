package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.rewrite.Fuser;

/**
 * Turns decomposed layer norms, RMS norms, GELUs and attention into one operator each, where the
 * model's opset has it, and folds batch norms into convolutions.
 */
public record Fuse() implements Edit {
  /** The first opset that has every operator that this edit makes. */
  public static final int OPSET = 23;

  @Override
  public String title() {
    return "Fuse operators";
  }

  @Override
  public Model apply(Model model) {
    return perform(model).model();
  }

  @Override
  public Outcome perform(Model model) {
    Fuser fuser =
        new Fuser(model, Overridable.shapesOf(model).orThrow(), Overridable.inputsOf(model));
    // A function's constants may differ from call to call, so only the main graph is known well
    // enough.
    Names names = Names.in(model.graph());
    Model fused =
        model.withGraph(
            Declarations.mapKnownGraphs(model.graph(), graph -> fuser.fuse(graph, names)));
    return new Outcome(
        Declarations.checked(model, Overridable.restored(model, fused), "fused"), fuser.notes());
  }
}
