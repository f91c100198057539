package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.Examples;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TreeTableView;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Each of the window's jobs, without a mouse. */
class KeyboardJobsTest extends KeyboardJourney {
  @Test
  void aModelIsMadeToFit() {
    openExample("too-big");
    long start = profile().memory().maxTileBytes();
    keys(KeyCode.CONTROL, KeyCode.P);
    activate(".show-finding");
    activate("Peaks at");
    activate("expand/matmul:0");
    assertThat(selectedNames()).containsExactly("expand/matmul");

    tabTo("#proportion-slider");
    keys(KeyCode.LEFT);
    assertThat(text("#proportion")).isEqualTo("0.55");
    command("Show Proportion");
    tabTo("#staircase");
    keys(KeyCode.RIGHT);
    assertThat(read(() -> focused().getAccessibleText())).contains("sets the proportion to");
    keys(KeyCode.ENTER);
    assertThat(Double.parseDouble(text("#proportion"))).isLessThan(0.1);

    keys(KeyCode.CONTROL, KeyCode.PERIOD);
    awaitText("#tune-status", "Each change was compiled");
    tabTo("#fixes");
    keys(KeyCode.HOME);
    keys(KeyCode.ENTER);
    assertThat(profile().fits()).isTrue();
    for (int edit = 0; edit < 3; edit++) {
      keys(KeyCode.CONTROL, KeyCode.Z);
    }
    assertThat(profile().memory().maxTileBytes()).isEqualTo(start);
  }

  @Test
  void aModelIsSplitOverFourIpusAndPipelined() {
    open(Models.stack(5), "stack.onnx");
    command("Collapse all");
    tabTo(".outline");
    keys(KeyCode.HOME);
    keys(KeyCode.DOWN);
    keys(KeyCode.SHIFT, KeyCode.DOWN);
    keys(KeyCode.DIGIT0);
    find("layer.2");
    keys(KeyCode.DIGIT1);
    keys(KeyCode.DOWN);
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.DOWN);
    keys(KeyCode.DIGIT3);
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.F);
    submit("#form-pattern", "layer.3");
    keys(KeyCode.DIGIT2);
    assertThat(profile().ops().stream().filter(op -> op.type().equals("MatMul")))
        .extracting(OpProfile::ipu)
        .containsExactly(0, 0, 1, 2, 3);

    double serial = profile().samplesPerSecond();
    command("Pipelining");
    keys(KeyCode.ENTER);
    assertThat(profile().samplesPerSecond()).isGreaterThan(serial);
    command("Show Timeline");
    tabTo("#timeline-chart");
    keys(KeyCode.RIGHT);
    assertThat(details()).anyMatch(line -> line.contains(" cycles from "));
  }

  @Test
  void aModelIsPreparedForDeployment() {
    Model original = Models.stack(2);
    open(original, "stack.onnx");
    find("layer.1");
    command("Extract a sub-model");
    activate("Extract");
    command("Change the batch size");
    submit("#form-size", "6");
    find("out0");
    submit("#tensor-name", "features");
    command("Check outputs");
    assertThat(text(".form > .heading")).isEqualTo("The outputs agree");
    keys(KeyCode.ESCAPE);
    command("Compare with the saved");
    tabTo("#differences");
    keys(KeyCode.CONTROL, KeyCode.S);
    chosenFiles.add(folder.resolve("edits.json"));
    command("Export edits");
    keys(KeyCode.SHIFT, KeyCode.ESCAPE);

    assertThat(notices()).isEmpty();
    Model saved = ModelReader.read(folder.resolve("stack.onnx"));
    assertThat(saved.graph().inputs()).singleElement().hasToString("features: float32[6, 32]");
    assertThat(new Batch("Replay", EditScript.read(folder.resolve("edits.json"))).apply(original))
        .isEqualTo(saved);
  }

  @Test
  void theSlowOpIsFoundAndChanged() {
    openExample("mlp");
    command("Colour by Cycles");
    command("Show Operations");
    activate("#operations-sort");
    int place =
        read(
            () ->
                ((MenuButton) focused())
                    .getItems().stream().map(MenuItem::getText).toList().indexOf("Of peak"));
    for (int item = 0; item <= place; item++) {
      push(KeyCode.DOWN);
    }
    keys(KeyCode.ENTER);
    tabTo("#operations-table");
    keys(KeyCode.HOME);
    assertThat(read(() -> ((TreeTableView<?>) focused()).getSortOrder().getFirst().getText()))
        .isEqualTo("Of peak");
    assertThat(details()).anyMatch(line -> line.startsWith("Plan: "));

    keys(KeyCode.CONTROL, KeyCode.P);
    submit("#proportion", "0.001");
    command("Show Summary");
    assertThat(details().getFirst()).matches("[1-9].* changed from profile 1");
    command("Profile history");
    tabTo("#history");
    keys(KeyCode.END);
    keys(KeyCode.ENTER);
    assertThat(text("#pinned")).isEqualTo("vs profile 2");
  }

  @Test
  void aLessonIsTaken() {
    keys(KeyCode.CONTROL, KeyCode.L);
    keys(KeyCode.ENTER);
    awaitText("#moment", "1 of");
    keys(KeyCode.RIGHT);
    assertThat(text("#moment")).startsWith("2 of");

    activate(".lesson .radio-button");
    keys(KeyCode.DOWN);
    activate("Check my prediction");
    assertThat(text("#lesson-reply")).isNotBlank();
    activate("To the task");
    activate("#choice-16");
    assertThat(text("#lesson-verdict")).isEqualTo("Solved.");
  }

  @Test
  void trainingIsSetUpTunedSweptAndExported() {
    openExample("mlp");
    command("Set up training");
    awaitText("#edit-preview", "stays as it is");
    keys(KeyCode.ENTER);
    command("2 IPUs");
    activate("Only set the number");
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.T);
    typeInto("#tune-global-batch", "256");
    activate("#tune-hold");
    keys(KeyCode.DOWN);
    keys(KeyCode.ENTER);
    assertThat(text("#tune-hold")).isEqualTo("Hold (1)");
    typeInto("#tune-seconds", "0.5");
    activate("#tune-tune");
    awaitText("#trial-words", "Best of");
    tabTo("#trials");
    keys(KeyCode.RIGHT);
    keys(KeyCode.ENTER);
    assertThat(text("#trial-words")).startsWith("Trial ");
    activate("#tune-apply");
    assertThat(read(editor().document()::nextUndo))
        .get()
        .asString()
        .startsWith("Apply the tuner's trial");
    assertThat(read(editor().document()::settings).get(PlacementOptions.PIPELINING))
        .as("held")
        .isFalse();

    command("Sweep a setting");
    submit("#sweep-values", "2, 4");
    awaitText("#sweep-status", "Best estimated");
    tabTo("#sweep-chart");
    keys(KeyCode.RIGHT);
    keys(KeyCode.ENTER);
    assertThat(profile().run().batchSize()).isEqualTo(2);
    tabTo("#sweep-table");
    keys(KeyCode.END);
    keys(KeyCode.ENTER);
    assertThat(profile().run().batchSize()).isEqualTo(4);

    command("Export for PopART");
    chosenFiles.add(folder.resolve("out"));
    activate("#export-popart");
    assertThat(folder.resolve("out/run.py")).exists();
  }

  @Test
  void aLanguageModelIsSized() {
    open(Examples.named("decoder").orElseThrow().model(), "model.onnx");
    activate("#use-sizes");
    command("Size this language model");
    submit("#decoder-batch", "2");
    awaitText("#decoder-status", "estimated");
    tabTo("#decoder-speed");
    keys(KeyCode.RIGHT);
    assertThat(read(() -> focused().getAccessibleText())).contains("tokens/s");
    String promised = texts(".decoder-answer").get(1);
    activate("#decoder-use");
    assertThat(promised).startsWith(Units.count(profile().samplesPerSecond()) + " tokens/s");
  }

  @Test
  void theOperatorThatDivergesIsKeptInFloat32() {
    open(Models.overflowing(), "overflow.onnx");
    command("Compare tensors");
    keys(KeyCode.ENTER);
    awaitText("#compare-verdict", "The first tensor that diverges is 'square'");
    assertThat(selectedNames()).containsExactly("culprit");

    activate("#compare-keep");
    awaitText("#compare-verdict", "in float32 changes the cycles by +");
    assertThat(text("#compare-verdict")).doesNotContain("diverges is");
    find("culprit");
    command("Keep in float32");
    assertThat(model().graph().nodes()).noneMatch(node -> node.annotations().keepsFloat());
  }

  @Test
  void tabStaysInASheetAndTheManualScrolls() {
    keys(KeyCode.F1);
    keys(KeyCode.PAGE_DOWN);
    assertThat(read(() -> ((ScrollPane) focused()).getVvalue())).isPositive();
    keys(KeyCode.TAB);
    keys(KeyCode.TAB);
    assertThat(read(this::focused)).isInstanceOf(ScrollPane.class);
    keys(KeyCode.SHIFT, KeyCode.TAB);
    keys(KeyCode.SPACE);
    assertThat(read(workbench.sheets()::isOpen)).isFalse();
  }
}
