package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Model;

/**
 * Converts float32 weights and computation to float16. The model's inputs and outputs keep their
 * types, and so do shape arithmetic, functions, operators that have no float16 form and whatever
 * {@link dev.tilewright.onnx.precision.HalfPlan} keeps.
 */
public record ToHalf() implements Edit {
  @Override
  public String title() {
    return "Convert to float16";
  }

  @Override
  public Model apply(Model model) {
    return perform(model).model();
  }

  @Override
  public Outcome perform(Model model) {
    HalfConversion conversion = new HalfConversion(model);
    return new Outcome(
        Declarations.refreshed(model, model.withGraph(conversion.convert())), conversion.notes());
  }
}
