package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Model;
import java.util.Set;

/** Takes the inputs that have a default off the model's interface, which makes them constants. */
public record FreezeInputs() implements Edit {
  @Override
  public String title() {
    return "Make inputs with defaults constant";
  }

  @Override
  public Model apply(Model model) {
    Set<String> frozen = Overridable.inputsOf(model);
    return model.withGraph(
        model
            .graph()
            .withInputs(
                Lists.without(model.graph().inputs(), input -> frozen.contains(input.name()))));
  }
}
