package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.tune.Fixes;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.profiler.view.PlotView;
import java.util.List;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** From a model that does not fit to one that does. */
class TuneJourneyTest extends Journey {
  @Test
  void aFixIsAppliedAndUndoneAndThenTheTunerMakesItFit() {
    click("too-big");
    assertThat(profile().fits()).isFalse();

    click("#suggest-fixes");
    await("a fix", () -> visible(".apply-fix").isPresent());
    moveTo("#fixes");
    ListView<Fixes.Fix> fixes = lookup("#fixes").queryListView();
    List<Fixes.Fix> first = read(() -> List.copyOf(fixes.getItems()));
    awaitText("#tune-status", "Each change was compiled");
    assertThat(read(() -> List.copyOf(fixes.getItems())))
        .as("no row moves under the pointer")
        .startsWith(first.toArray(Fixes.Fix[]::new));
    moveTo("#tune-status");
    click(".apply-fix");
    assertThat(profile().fits()).isTrue();
    keys(KeyCode.CONTROL, KeyCode.Z);
    assertThat(profile().fits()).isFalse();

    fill("#tune-seconds", "600");
    click("#tune-tune");
    await(
        "a trial that fits",
        () -> ((Label) lookup("#trial-words").query()).getText().contains("Best so far: Fits:"));
    interact(() -> lookup("#tune-stop").queryButton().fire());
    await(
        "the result", () -> ((Label) lookup("#trial-words").query()).getText().contains("Best of"));
    assertThat(
            read(
                () ->
                    lookup("#trials")
                        .queryAs(PlotView.class)
                        .plot()
                        .orElseThrow()
                        .getDataset()
                        .getItemCount(3)))
        .isPositive();
    click("#tune-apply");

    assertThat(profile().fits()).isTrue();
    assertThat(read(() -> editor().document().settings().find(PlanningOptions.PRECISION)))
        .isEmpty();
    assertThat(read(() -> editor().document().nextUndo()))
        .hasValueSatisfying(title -> assertThat(title).startsWith("Apply the tuner's trial"));
  }
}
