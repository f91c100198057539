package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.profiler.view.PlotView;
import java.util.List;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** From an empty window to a trained network. */
class TrainJourneyTest extends Journey {
  private void add(String search) {
    keys(KeyCode.CONTROL, KeyCode.K);
    enter("#picker-query", search);
  }

  private void addLayer(String search, String result) {
    add(search);
    awaitText("#edit-preview", result);
    click("Add");
  }

  @Test
  void aCnnIsBuiltFromNothingAndTrainedWithoutTypingAShape() {
    click("#welcome-new");
    command("Add inputs from a data set");
    keys(KeyCode.ENTER);
    awaitText("#edit-preview", "image is now float32[batch, 3, 32, 32]");
    click("Add");
    for (int side : List.of(32, 16)) {
      addLayer("Conv", "[batch, 16, " + side);
      add("Relu");
      addLayer("MaxPool", "[batch, 16, " + side / 2);
    }
    addLayer("Dense layer", "[batch, 10]");
    assertThat(operators())
        .containsExactly("Conv", "Relu", "MaxPool", "Conv", "Relu", "MaxPool", "Flatten", "Gemm");

    command("loss");
    awaitText("#edit-preview", "SoftmaxCrossEntropyLoss");
    click("Set up");
    assertThat(profile().fits()).isTrue();
    assertThat(texts("#run-loss .list-cell")).contains("loss");
    fill("#run-epochs", "2");
    click("#run-train");
    awaitStatus("Trained. Epoch 2");
    var curve =
        read(
            () ->
                lookup("#accuracy-curve")
                    .queryAs(PlotView.class)
                    .plot()
                    .orElseThrow()
                    .getDataset());
    assertThat(curve.getYValue(0, 1)).isGreaterThan(90);
  }

  @Test
  void settingTrainingUpAgainKeepsTheOptimiser() {
    click("mlp");
    Document document = editor().document();
    Settings lamb =
        Settings.fromToml(
            "dims.batch = 8\nloss = 'loss'\noptimizer.type = 'Adam'\noptimizer.mode = 'LambNoBias'");
    interact(() -> document.changeSettings("Lamb", lamb));
    command("Set up training");
    enter("#form-batch", "4");

    assertThat(read(document::settings).entries())
        .isEqualTo(lamb.with("dims.batch", "4").entries());
  }

  @Test
  void aScalarHasNoHistogram() {
    click("mlp");
    keys(KeyCode.CONTROL, KeyCode.R);
    awaitStatus("Ran on random inputs");
    click(op("Softmax"));
    awaitText("#tensor-statistics", "[64, 10]");
    assertThat(read(() -> visible("#tensor-histogram"))).isPresent();
    click(new Part.Op(model().graph().producer("loss").orElseThrow().id()));
    awaitText("#tensor-statistics", "float32[] ");
    assertThat(read(() -> visible("#tensor-histogram"))).isEmpty();
  }
}
