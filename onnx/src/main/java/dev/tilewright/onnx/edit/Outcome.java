package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Model;
import java.util.List;

/**
 * What an edit gives.
 *
 * @param notes sentences on what it did or left alone, where the user would not assume that
 */
public record Outcome(Model model, List<String> notes) {
  public Outcome {
    notes = List.copyOf(notes);
  }

  /** This outcome, followed by a further edit. */
  public Outcome then(Edit edit) {
    Outcome next = edit.perform(model);
    return new Outcome(next.model, Lists.plus(notes, next.notes));
  }
}
