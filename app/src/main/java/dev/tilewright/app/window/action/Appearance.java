package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Dock;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import javafx.geometry.Rectangle2D;
import javafx.stage.Screen;
import javafx.stage.Stage;
import javafx.stage.WindowEvent;

/**
 * The size of the text, the presentation mode, and remembering it and the window's layout from one
 * run to the next.
 */
public final class Appearance {

  private static final double STEP = 0.25;
  private static final double LARGEST = 2;

  /**
   * On a screen lower than this the outline starts folded away, and a presentation is less large.
   */
  private static final double SMALL_SCREEN = 800;

  private final Workbench workbench;
  private final Map<String, Dock> docks;
  private double scale = 1;

  /** How things were before the presentation, while there is one. */
  private Optional<Map<String, Double>> beforePresenting = Optional.empty();

  private Appearance(Workbench workbench) {
    this.workbench = workbench;
    docks =
        Map.of(
            "navigator",
            workbench.navigatorDock(),
            "inspector",
            workbench.inspectorDock(),
            "profiler",
            workbench.profilerDock());
  }

  public static void install(Workbench workbench, Stage stage) {
    var appearance = new Appearance(workbench);
    workbench
        .commands()
        .add(
            "View",
            new Command("Larger text", () -> appearance.scaleTo(appearance.scale + STEP))
                .key("Shortcut+Alt+Equals")
                .when(() -> appearance.scale < LARGEST),
            new Command("Smaller text", () -> appearance.scaleTo(appearance.scale - STEP))
                .key("Shortcut+Alt+Minus")
                .when(() -> appearance.scale > 1),
            new Command("Presentation mode", () -> appearance.togglePresenting(stage))
                .key("Shift+F5")
                .ticked(() -> appearance.beforePresenting.isPresent()));
    workbench.onOpen(editor -> editor.view().canvas().setTextScale(appearance.scale));
    appearance.restore(stage);
    stage.addEventHandler(WindowEvent.WINDOW_HIDING, _ -> appearance.remember(stage));
  }

  private void scaleTo(double wanted) {
    scale = Math.clamp(wanted, 1, LARGEST);
    workbench.sheets().root().setStyle("-fx-font-size: " + Dock.USUAL_FONT_PIXELS * scale + "px");
    workbench.sheets().root().getStyleClass().remove("large-text");
    if (scale > 1) {
      workbench.sheets().root().getStyleClass().add("large-text");
    }
    workbench.editors().forEach(editor -> editor.view().canvas().setTextScale(scale));
  }

  /** Everything grows, and the side panes make room unless a lesson is in one. */
  private void togglePresenting(Stage stage) {
    if (beforePresenting.isPresent()) {
      Map<String, Double> before = beforePresenting.get();
      beforePresenting = Optional.empty();
      arrange(before::getOrDefault);
      return;
    }
    beforePresenting = Optional.of(layout());
    scaleTo(Math.max(scale, stage.getHeight() < SMALL_SCREEN ? 1 + STEP : 1 + 2 * STEP));
    workbench.inspectorDock().setShown(false);
    if (workbench.current().filter(Editor::hasReading).isEmpty()) {
      workbench.navigatorDock().setShown(false);
    }
    workbench.profilerDock().setShare(Math.max(workbench.profilerDock().share(), 0.42));
  }

  private Map<String, Double> layout() {
    Map<String, Double> numbers = new HashMap<>(Map.of("text", scale));
    docks.forEach(
        (name, dock) ->
            numbers.putAll(
                Map.of(
                    name + ".share", dock.share(), name + ".shown", dock.isShown() ? 1.0 : 0.0)));
    return numbers;
  }

  /** The source gives the number for a key, or else the fallback. */
  private void arrange(BiFunction<String, Double, Double> source) {
    scaleTo(source.apply("text", 1.0));
    docks.forEach(
        (name, dock) -> {
          dock.setShown(source.apply(name + ".shown", dock.isShown() ? 1.0 : 0.0) != 0);
          dock.setShare(Math.clamp(source.apply(name + ".share", dock.share()), 0.05, 0.9));
        });
  }

  /** The window is fitted to the screen as it is now, which a projector may have changed. */
  private void restore(Stage stage) {
    UserState state = workbench.state();
    Rectangle2D screen = Screen.getPrimary().getVisualBounds();
    workbench.navigatorDock().setShown(screen.getHeight() >= SMALL_SCREEN);
    arrange(state::number);
    double width =
        Math.min(Math.max(stage.getMinWidth(), state.number("width", 1600)), screen.getWidth());
    double height =
        Math.min(Math.max(stage.getMinHeight(), state.number("height", 1000)), screen.getHeight());
    stage.setWidth(width);
    stage.setHeight(height);
    stage.setX(screen.getMinX() + (screen.getWidth() - width) / 2);
    stage.setY(screen.getMinY() + (screen.getHeight() - height) / 2);
    stage.setMaximized(state.number("maximised", 0) != 0);
  }

  private void remember(Stage stage) {
    var numbers = new HashMap<>(beforePresenting.orElseGet(this::layout));
    numbers.put("maximised", stage.isMaximized() ? 1.0 : 0.0);
    if (!stage.isMaximized()) {
      numbers.putAll(Map.of("width", stage.getWidth(), "height", stage.getHeight()));
    }
    workbench.state().setNumbers(numbers);
  }
}
