package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.profiler.view.PlotView;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javafx.scene.control.Label;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Running, training and the settings editor. */
class RunJourneyTest extends Journey {

  @Test
  void trainingAnExampleLowersItsLossAndSavesACheckpoint() {
    click("mlp");
    keys(KeyCode.CONTROL, KeyCode.R);
    awaitStatus("Ran on random inputs");
    choose("#run-loss", "loss");
    choose("#run-optimizer", "Adam");
    enter("#run-rate", "0,001");
    fill("#run-steps", "12");
    assertThat(profile().ops())
        .extracting(OpProfile::pass)
        .contains(Pass.FORWARD, Pass.BACKWARD, Pass.UPDATE);

    click("#run-train");
    awaitStatus("Loss");
    click("#run-train");
    await(
        "both rounds",
        () -> ((Label) lookup("#run-status").query()).getText().contains("24 updates"));

    var curve =
        read(() -> lookup("#loss-curve").queryAs(PlotView.class).plot().orElseThrow().getDataset());
    assertThat(curve.getItemCount(0)).isEqualTo(24);
    assertThat(curve.getYValue(0, 23))
        .isLessThan(curve.getYValue(0, 11))
        .isLessThan(curve.getYValue(0, 0) / 2);

    Path file = folder.resolve("trained.onnx");
    chosenFiles.add(file);
    click("#run-save");
    await("the checkpoint", () -> Files.exists(SettingsFiles.beside(file)));
    assertThat(ModelReader.read(file).graph().initializers())
        .filteredOn(tensor -> tensor.name().startsWith("Step___"))
        .isNotEmpty()
        .allMatch(step -> step.load().getDouble(0) == 24);
  }

  @Test
  void aRunOnAFileShowsEveryTensorAndTheFirstNan() {
    ModelBuilder b = new ModelBuilder(17);
    String root =
        b.node("Sqrt", b.node("Neg", b.input("x", ElementType.FLOAT32, 4)).output("negated"))
            .named("root")
            .output();
    b.output(b.op("Tanh", root));
    open(b.build(), "nan.onnx");
    Path inputs = folder.resolve("x.npy");
    TensorFiles.write(inputs, Map.of("x", NdArray.ofFloats(Shape.of(4), -4, -1, 2, -9)));

    chosenFiles.add(inputs);
    command("Run on input files");
    awaitStatus("Ran on 1 input file");
    click(op("Neg"));
    await(
        "the statistics",
        () ->
            ((Label) lookup("#tensor-statistics").query())
                .getText()
                .contains("min -2.00000, mean 3.00000, max 9.00000"));

    assertThat(text(".non-finite")).isEqualTo("NaN first at Sqrt root");
    click(".non-finite");
    assertThat(read(() -> editor().graph().selectedNodes()))
        .extracting(Node::name)
        .containsExactly("root");
    await(
        "the NaN count",
        () -> ((Label) lookup("#tensor-statistics").query()).getText().contains("1 NaN"));
  }

  @Test
  void theSettingsEditorExplainsChecksAndApplies() {
    click("mlp");
    keys(KeyCode.CONTROL, KeyCode.COMMA);
    fill("#settings-search", "availableMemoryProportion");
    fill("#setting-availableMemoryProportion", "1.5");
    assertThat(texts(".danger")).anyMatch(error -> error.contains("must be in (0,1]"));
    click("Apply");
    assertThat(text(".form-error")).contains("availableMemoryProportion");

    fill("#setting-availableMemoryProportion", "0,3");
    fill("#settings-search", "numIOTiles");
    fill("#setting-numIOTiles", "64");
    await(
        "the check",
        () ->
            ((Label) lookup("#settings-verdict").query())
                .getText()
                .contains("IO tiles need virtual graphs"));
    fill("#setting-numIOTiles", "0");
    click("Apply");

    assertThat(
            read(
                () ->
                    editor()
                        .document()
                        .settings()
                        .get(PlanningOptions.AVAILABLE_MEMORY_PROPORTION)))
        .isEqualTo(0.3);
    keys(KeyCode.CONTROL, KeyCode.COMMA);
    assertThat(text("#setting-availableMemoryProportion")).isEqualTo("0.3");
  }
}
