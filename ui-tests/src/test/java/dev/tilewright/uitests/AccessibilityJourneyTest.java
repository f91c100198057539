package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.command.Commands;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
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
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.control.TableView;
import javafx.scene.control.TextInputControl;
import javafx.scene.control.TreeTableView;
import javafx.scene.control.TreeView;
import org.junit.jupiter.api.Test;

/** A screen reader has a name for every control. */
class AccessibilityJourneyTest extends Journey {
  private final Set<String> unnamed = new TreeSet<>();

  @Test
  void everyControlOfEveryPaneAndSheetHasAName() {
    collect("the welcome screen");
    click("mlp");
    collect("the model");
    click(op("MatMul"));
    collect("a node");
    List<Command> commands =
        read(() -> workbench.commands().entries().stream().map(Commands.Entry::command).toList());
    for (Command command : commands) {
      boolean opensSomething =
          command.title().endsWith("…")
              || command.title().matches("Sweep .*|Profile history|Step through.*");
      if (opensSomething && read(command::isAvailable)) {
        interact(command::run);
        collect(command.title());
        interact(workbench.sheets()::close);
      }
    }
    for (TabPane pane : List.of(editor().navigator(), editor().profiler())) {
      for (Tab tab : read(() -> List.copyOf(pane.getTabs()))) {
        interact(() -> pane.getSelectionModel().select(tab));
        collect(tab.getText());
      }
    }
    assertThat(unnamed).isEmpty();
  }

  private void collect(String where) {
    settle();
    interact(() -> visit(stage.getScene().getRoot(), where));
  }

  private void visit(Node node, String where) {
    if (!node.isVisible()) {
      return;
    }
    if (node instanceof ButtonBase
        || node instanceof TextInputControl
        || node instanceof ComboBoxBase
        || node instanceof ChoiceBox
        || node instanceof Slider
        || node instanceof Spinner
        || node instanceof ListView
        || node instanceof TableView
        || node instanceof TreeTableView
        || node instanceof TreeView) {
      if (!hasName(node) && node.getProperties().put("reported", true) == null) {
        unnamed.add(node.getClass().getSimpleName() + " #" + node.getId() + " in " + where);
      }
    } else if (node instanceof Parent parent) {
      parent.getChildrenUnmodifiable().forEach(child -> visit(child, where));
    }
  }

  private static boolean hasName(Node node) {
    String own =
        node instanceof Labeled labeled
            ? labeled.getText()
            : node instanceof TextInputControl field ? field.getPromptText() : null;
    return Stream.of(node.getAccessibleText(), own)
            .anyMatch(text -> text != null && !text.isBlank())
        || node.queryAccessibleAttribute(AccessibleAttribute.LABELED_BY) != null;
  }
}
