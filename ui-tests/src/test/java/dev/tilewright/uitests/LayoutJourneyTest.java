package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.app.window.WorkbenchLauncher;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Dock;
import dev.tilewright.app.window.shell.Workbench;
import java.util.List;
import java.util.stream.Stream;
import javafx.geometry.Point2D;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.control.ComboBox;
import javafx.scene.control.MenuItem;
import javafx.scene.input.KeyCode;
import javafx.stage.Stage;
import org.junit.jupiter.api.Test;

/** The window on a laptop, on a projector and without a mouse. */
class LayoutJourneyTest extends Journey {
  @Test
  void panesFoldAwayAndComeBackInTheNextRun() {
    click("mlp");
    double before = canvasWidth();
    click("#inspector-pane");
    assertThat(canvasWidth()).isGreaterThan(before + 200);
    keys(KeyCode.ALT, KeyCode.DIGIT0);
    assertThat(shownDocks(workbench)).containsExactly(false, false, false);
    keys(KeyCode.ALT, KeyCode.DIGIT0);
    assertThat(shownDocks(workbench)).containsExactly(true, false, true);

    command("Presentation mode");
    assertThat(shownDocks(workbench)).containsExactly(false, false, true);
    assertThat(read(() -> lookup(".summary .note").queryLabeled().getFont().getSize()))
        .isGreaterThan(15);
    interact(stage::hide);
    Workbench next =
        read(
            () -> {
              Stage again = new Stage();
              return WorkbenchLauncher.assemble(
                  again, new UserState(folder.resolve("state")), FileDialogs.system(again));
            });
    assertThat(shownDocks(next)).containsExactly(true, false, true);
  }

  @Test
  void onALaptopThePanesKeepTheirSharesAndALessonsQuestionIsInSight() {
    click("mlp");
    Point2D divider = point(".profiler-pane").atPosition(Pos.TOP_CENTER).query().subtract(0, 1);
    dragBetween(divider, divider.add(0, 60));
    double share = read(workbench.profilerDock()::share);
    assertThat(share).isBetween(0.22, 0.28);
    interact(
        () -> {
          stage.setHeight(720);
          stage.setWidth(1280);
        });
    keys(KeyCode.ALT, KeyCode.DIGIT1);
    assertThat(read(() -> editor().profiler().getHeight())).isCloseTo(share * 630, within(12.0));
    assertThat(canvasWidth()).isGreaterThan(900);
    assertThat(read(() -> editor().view().canvas().getHeight())).isGreaterThan(380);

    keys(KeyCode.CONTROL, KeyCode.L);
    keys(KeyCode.ENTER);
    settle();
    Node button = lookup("Check my prediction").query();
    Node pane = editor().navigator();
    assertThat(read(() -> pane.getLayoutBounds().getHeight())).isGreaterThan(600);
    assertThat(read(() -> button.localToScene(button.getLayoutBounds()).getMaxY()))
        .isLessThan(read(() -> pane.localToScene(pane.getLayoutBounds()).getMaxY()));
  }

  @Test
  void theRunMenuStartsWithRun() {
    assertThat(
            read(
                () ->
                    workbench.commands().menu("Run").getItems().stream()
                        .map(MenuItem::getText)
                        .toList()))
        .startsWith("Run")
        .doesNotContain("Measure with Poplar");
  }

  @Test
  void f6GoesRoundThePanes() {
    click("mlp");
    for (Dock dock :
        List.of(workbench.inspectorDock(), workbench.profilerDock(), workbench.navigatorDock())) {
      keys(KeyCode.F6);
      assertThat(read(dock::hasFocus)).isTrue();
    }
    keys(KeyCode.F6);
    assertThat(read(() -> editor().view().canvas().isFocused())).isTrue();
  }

  @Test
  void settingsHaveLabelsAndThoseThatApplyComeFirst() {
    click("mlp");
    keys(KeyCode.CONTROL, KeyCode.COMMA);
    fill("#settings-search", "virtualGraph");
    assertThat(texts(".setting-key"))
        .startsWith("virtualGraphMode")
        .contains("virtualGraphSplitRatios");
    assertThat(texts(".form .strong")).startsWith("Placement");
    assertThat(texts(".setting-idle")).contains("No effect unless virtualGraphMode is Auto.");
    ComboBox<String> mode = lookup("#setting-virtualGraphMode").query();
    assertThat(mode.getItems()).contains("Not set", "Auto").doesNotContain("Automatic");
    interact(() -> mode.setValue("Auto"));
    assertThat(texts(".setting-idle")).doesNotContain("No effect unless virtualGraphMode is Auto.");
  }

  private double canvasWidth() {
    settle();
    return read(() -> editor().view().canvas().getWidth());
  }

  private List<Boolean> shownDocks(Workbench window) {
    return read(
        () ->
            Stream.of(window.navigatorDock(), window.inspectorDock(), window.profilerDock())
                .map(Dock::isShown)
                .toList());
  }
}
