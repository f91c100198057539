package dev.tilewright.uitests;

import java.util.stream.Stream;
import javafx.scene.AccessibleAttribute;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.ButtonBase;
import javafx.scene.control.ChoiceBox;
import javafx.scene.control.ComboBoxBase;
import javafx.scene.control.Labeled;
import javafx.scene.control.ListView;
import javafx.scene.control.Slider;
import javafx.scene.control.Spinner;
import javafx.scene.control.TabPane;
import javafx.scene.control.TableView;
import javafx.scene.control.TextInputControl;
import javafx.scene.control.TreeTableView;
import javafx.scene.control.TreeView;

/** Finds what a screen reader would have no name for. */
final class UnnamedControls {
  private UnnamedControls() {}

  /** The visible controls and charts in a node that have none. */
  static Stream<Node> in(Node node) {
    if (!node.isVisible()) {
      return Stream.empty();
    }
    boolean isLeaf =
        node instanceof ButtonBase
            || node instanceof TextInputControl
            || node instanceof ComboBoxBase
            || node instanceof ChoiceBox
            || node instanceof Slider
            || node instanceof Spinner
            || node instanceof ListView
            || node instanceof TableView
            || node instanceof TreeTableView
            || node instanceof TreeView;
    boolean needsName = isLeaf || (node.isFocusTraversable() && !(node instanceof TabPane));
    return Stream.concat(
        Stream.of(node).filter(_ -> needsName && !hasName(node)),
        !isLeaf && node instanceof Parent parent
            ? parent.getChildrenUnmodifiable().stream().flatMap(UnnamedControls::in)
            : Stream.empty());
  }

  /** A prompt such as "none" says what an empty field means, and not what the field is. */
  private static boolean hasName(Node node) {
    String own =
        node instanceof Labeled labeled
            ? labeled.getText()
            : node instanceof TextInputControl field && !"none".equals(field.getPromptText())
                ? field.getPromptText()
                : null;
    return Stream.of(node.getAccessibleText(), own)
            .anyMatch(text -> text != null && !text.isBlank())
        || node.queryAccessibleAttribute(AccessibleAttribute.LABELED_BY) != null;
  }
}
