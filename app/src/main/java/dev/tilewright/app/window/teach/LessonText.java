package dev.tilewright.app.window.teach;

import javafx.scene.control.Label;
import javafx.scene.layout.Region;

/** The labels of a lesson's panel. */
final class LessonText {
  private LessonText() {}

  /** It wraps, and takes no room while it is empty. */
  static Label of(String text, String style) {
    var label = new Label(text);
    label.getStyleClass().add(style);
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    label.managedProperty().bind(label.textProperty().isNotEmpty());
    return label;
  }
}
