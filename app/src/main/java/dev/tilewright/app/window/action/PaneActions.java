package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.FocusStops;
import dev.tilewright.app.window.shell.Dock;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import java.util.List;
import javafx.scene.Node;
import javafx.scene.control.Button;
import org.kordamp.ikonli.feather.Feather;

/** Folding the panes away, and moving among them and the profiler's views with the keyboard. */
public final class PaneActions {
  private static final List<String> VIEWS =
      List.of(
          "Summary",
          "Cycles",
          "Timeline",
          "Memory",
          "Liveness",
          "Proportion",
          "Roofline",
          "Blocks",
          "Operations",
          "Program",
          "Problems");

  private final Workbench workbench;

  /** In the order in which the focus goes round them, after the graph. */
  private final List<Dock> docks;

  private List<Dock> folded = List.of();

  private PaneActions(Workbench workbench) {
    this.workbench = workbench;
    docks = List.of(workbench.inspectorDock(), workbench.profilerDock(), workbench.navigatorDock());
  }

  public static void install(Workbench workbench) {
    var actions = new PaneActions(workbench);
    workbench
        .commands()
        .add(
            "View",
            actions.pane("Outline pane", workbench.navigatorDock(), 0).key("Alt+1"),
            actions.pane("Profiler pane", workbench.profilerDock(), -90).key("Alt+3"),
            actions.pane("Inspector pane", workbench.inspectorDock(), 180).key("Alt+2"),
            workbench
                .command("Graph only", _ -> actions.toggleAll())
                .ticked(() -> actions.docks.stream().noneMatch(Dock::isShown))
                .key("Alt+0"),
            workbench
                .command("Go to the next pane", editor -> actions.moveFocus(editor, 1))
                .key("F6"),
            workbench
                .command("Go to the previous pane", editor -> actions.moveFocus(editor, -1))
                .key("Shift+F6"),
            new Command("Dismiss the notices", workbench.sheets()::dismissNotices)
                .key("Shift+Esc"));
    workbench
        .commands()
        .add("Profile/Show", VIEWS.stream().map(actions::view).toArray(Command[]::new));
  }

  /** Its button has the icon of a left pane, turned to the pane's side. */
  private Command pane(String title, Dock dock, double degrees) {
    Command command =
        workbench
            .command(title, _ -> dock.setShown(!dock.isShown()))
            .ticked(dock::isShown)
            .icon(Feather.SIDEBAR);
    Button button = command.button();
    button.getGraphic().setRotate(degrees);
    workbench.addToToolbarEnd(button);
    return command;
  }

  private Command view(String title) {
    return workbench.command(
        "Show " + title,
        editor -> {
          editor.profiler().getTabs().stream()
              .filter(tab -> tab.getText().startsWith(title))
              .findFirst()
              .ifPresent(editor::showBelow);
          workbench.focus(editor.profiler());
        });
  }

  private void toggleAll() {
    List<Dock> shown = docks.stream().filter(Dock::isShown).toList();
    if (shown.isEmpty()) {
      (folded.isEmpty() ? docks : folded).forEach(dock -> dock.setShown(true));
    } else {
      folded = shown;
      shown.forEach(dock -> dock.setShown(false));
    }
  }

  private void moveFocus(Editor editor, int direction) {
    List<Dock> shown = docks.stream().filter(Dock::isShown).toList();
    int now =
        shown.stream().filter(Dock::hasFocus).findFirst().map(shown::indexOf).orElse(shown.size());
    int next = Math.floorMod(now + direction, shown.size() + 1);
    if (next == shown.size()) {
      workbench.focus(editor.view().canvas());
    } else {
      shown
          .get(next)
          .content()
          .flatMap(pane -> FocusStops.in(pane).findFirst())
          .ifPresent(Node::requestFocus);
    }
  }
}
