package dev.tilewright.app.window.run;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.FxThread;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.onnx.edit.AddInput;
import dev.tilewright.onnx.edit.AddLayer;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.edit.SetDoc;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunViewModelTest {
  @TempDir Path folder;
  private final Document document;
  private final RunViewModel runs;

  RunViewModelTest() throws Exception {
    Model model =
        EditScript.apply(
            Model.of(Graph.EMPTY.withName("main"), 17),
            List.of(
                new AddInput(
                    "x", ElementType.FLOAT32, Optional.of(List.of(Dim.named("batch"), Dim.of(2)))),
                new AddLayer("dense", "x", "y", Map.of("width", 1))));
    document =
        FxThread.call(() -> new Document(Origin.unsaved("m.onnx"), Snapshot.of(model), false));
    runs = FxThread.call(() -> new RunViewModel(document));
  }

  @AfterEach
  void close() throws Exception {
    act(
        () -> {
          runs.close();
          document.close();
        });
  }

  private void act(Runnable action) throws Exception {
    FxThread.act(action, runs.busy()::get);
  }

  private void setUp() {
    var answers =
        new TrainingSetup(
            "y", "mse", "target", TrainingSetup.Optimiser.MOMENTUM, 0.01, Optional.of(2), 2, false);
    Edit edit = answers.edit(document.model());
    document.commit(
        edit.title(),
        document
            .snapshot()
            .withModel(edit.apply(document.model()))
            .withSettings(answers.settings(document.model(), document.settings())),
        List.of(edit));
  }

  private void useDataSet() {
    Path file = folder.resolve("data.npz");
    TensorFiles.write(
        file,
        Map.of(
            "x",
            RunInputs.random("x", TensorInfo.of(ElementType.FLOAT64, 44, 2), 1),
            "target",
            RunInputs.random("t", TensorInfo.of(ElementType.FLOAT64, 44, 1), 1)));
    runs.useDataSet(file.toString());
  }

  @Test
  void theCallForALossGoesOnceOneIsChosen() throws Exception {
    act(() -> runs.train(1));
    assertThat(runs.status.get()).startsWith("Choose a loss first");
    act(this::setUp);
    assertThat(runs.status.get()).isEmpty();
    assertThat(runs.failed.get()).isFalse();
  }

  @Test
  void stoppedTrainingGoesOnToItsGoalAndFinishedTrainingAddsEpochs() throws Exception {
    act(
        () -> {
          setUp();
          useDataSet();
          runs.train(2);
          runs.stop();
        });
    assertThat(runs.status.get()).startsWith("Stopped after 1 step.");
    act(() -> runs.train(2));
    assertThat(runs.losses).as("40 samples in steps of 2 × 2").hasSize(20);
    act(() -> runs.train(1));
    assertThat(runs.epochs).map(Trainer.Epoch::number).containsExactly(1, 2, 3);
  }

  @Test
  void anEditMakesTheResultStaleAndEndsTheTraining() throws Exception {
    act(
        () -> {
          setUp();
          runs.train(3);
        });
    assertThat(runs.checkpoint()).isPresent();
    act(() -> document.apply(new SetDoc("changed")));
    assertThat(runs.stale.get()).isTrue();
    assertThat(runs.checkpoint()).isEmpty();
    act(() -> runs.train(2));
    assertThat(runs.losses).hasSize(2);
  }

  @Test
  void aRunOnADataSetGivesARowForEverySample() throws Exception {
    act(
        () -> {
          setUp();
          useDataSet();
          runs.run(List.of());
        });
    assertThat(requireNonNull(runs.result.get().orElseThrow().tensors().get("y")).shape())
        .isEqualTo(Shape.of(44, 1));
  }
}
