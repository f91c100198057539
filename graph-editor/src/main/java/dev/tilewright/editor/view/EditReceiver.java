package dev.tilewright.editor.view;

import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.model.Model;

/** Where the editor's views send their edits. */
public interface EditReceiver {
  /** The model as it is now, which may be a step ahead of the picture. */
  Model model();

  /**
   * Applies an edit as one undo step.
   *
   * @throws dev.tilewright.onnx.model.ModelException if the edit is refused
   */
  void apply(Edit edit);
}
