package dev.tilewright.editor.view.inspector;

import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.view.GraphEdits;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Model;
import java.util.Optional;
import javafx.scene.control.Hyperlink;

/**
 * What a page of the inspector is built from.
 *
 * @param editable absent for a graph that can only be read
 */
record PageSource(InspectorPage page, GraphViewModel graph, Optional<Inspector.Editable> editable) {
  Model model() {
    return graph.shown().subject().model();
  }

  ModelShapes shapes() {
    return graph.shown().subject().shapes();
  }

  /** For the actions of controls, which a read-only page never fires. */
  GraphEdits edits() {
    return editable.orElseThrow().edits();
  }

  WeightDialogs weights() {
    return editable.orElseThrow().weights();
  }

  Hyperlink link(String text, Part part) {
    return page.link(text, () -> graph.reveal(part));
  }
}
