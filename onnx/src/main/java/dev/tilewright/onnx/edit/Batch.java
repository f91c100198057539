package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Model;
import java.util.List;

/** Several edits as one undo step. */
public record Batch(String title, List<Edit> edits) implements Edit {
  public Batch {
    edits = List.copyOf(edits);
  }

  @Override
  public Model apply(Model model) {
    return perform(model).model();
  }

  @Override
  public Outcome perform(Model model) {
    Outcome result = new Outcome(model, List.of());
    for (Edit edit : edits) {
      result = result.then(edit);
    }
    return result;
  }
}
