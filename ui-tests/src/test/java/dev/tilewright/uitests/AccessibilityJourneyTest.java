package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.command.Commands;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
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
    interact(
        () ->
            UnnamedControls.in(stage.getScene().getRoot())
                .filter(node -> node.getProperties().put("reported", true) == null)
                .forEach(node -> unnamed.add(node + " in " + where)));
  }
}
