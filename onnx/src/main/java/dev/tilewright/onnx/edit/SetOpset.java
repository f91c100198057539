package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.normal.EarlyOpsets;
import dev.tilewright.onnx.rewrite.OpsetConverter;
import dev.tilewright.onnx.schema.Schemas;
import java.util.HashMap;

/** Moves a model to another version of the standard operators, keeping its outputs. */
public record SetOpset(int version) implements Edit {
  @Override
  public String title() {
    return "Convert to opset " + version;
  }

  @Override
  public Model apply(Model model) {
    if (version < EarlyOpsets.RAISED_TO || version > Schemas.LATEST_OPSET) {
      throw new ModelException(
          "The opset must be from "
              + EarlyOpsets.RAISED_TO
              + " to "
              + Schemas.LATEST_OPSET
              + ", not "
              + version,
          "");
    }
    if (model.opset(Domains.ONNX) == version) {
      return model;
    }
    Model raised = EarlyOpsets.raised(model, new HashMap<>());
    Model converted =
        Overridable.restored(
            raised, OpsetConverter.convert(raised, Overridable.shapesOf(raised), version));
    return Declarations.checked(model, withIrVersion(converted), "at opset " + version);
  }

  private Model withIrVersion(Model model) {
    long needed = Model.of(Graph.EMPTY, version).irVersion();
    if (model.irVersion() >= needed) {
      return model;
    }
    Model raised = model.withHeader(model.header().toBuilder().setIrVersion(needed).build());
    // Before IR version 4 every weight had to be listed as an input, and was constant all the same.
    return model.irVersion() < 4 ? new FreezeInputs().apply(raised) : raised;
  }
}
