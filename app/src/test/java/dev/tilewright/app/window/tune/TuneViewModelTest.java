package dev.tilewright.app.window.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.app.window.FxThread;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.OptionalDouble;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TuneViewModelTest {
  private final Document document;
  private final TuneViewModel tuning;

  TuneViewModelTest() throws Exception {
    ModelBuilder b = new ModelBuilder(11);
    String h = b.input("x", ElementType.FLOAT32, 64, 384);
    for (int i = 0; i < 4; i++) {
      h = b.op("Tanh", b.op("MatMul", h, b.randomWeight("w" + i, 384, 384)));
    }
    b.output(h);
    Snapshot tooBig =
        Snapshot.of(b.build())
            .withSettings(Settings.DEFAULTS.with("tilesPerIpu", "4").with("ipus", "2"));
    document = FxThread.call(() -> new Document(Origin.unsaved("m.onnx"), tooBig, false));
    tuning = FxThread.call(() -> new TuneViewModel(document));
  }

  @AfterEach
  void close() throws Exception {
    act(
        () -> {
          tuning.close();
          document.close();
        });
  }

  private void act(Runnable action) throws Exception {
    FxThread.act(action, tuning.busy()::get);
  }

  private boolean fits() {
    return Compiler.compile(document.model(), document.settings()).profile().fits();
  }

  @Test
  void theBestTrialIsChosenAndAppliedAsOneUndoStep() throws Exception {
    Snapshot before = document.snapshot();
    assertThat(fits()).isFalse();
    act(() -> tuning.tune(Goal.DEFAULT.withTrials(12)));
    assertThat(tuning.trials).hasSize(12);
    assertThat(tuning.chosen.get()).isPresent().isEqualTo(tuning.best.get());
    assertThat(tuning.status.get()).startsWith("12 trials");

    act(() -> tuning.apply(tuning.chosen.get().orElseThrow(), "Tune"));
    assertThat(fits()).isTrue();
    act(document::undo);
    assertThat(document.snapshot()).isEqualTo(before);
  }

  @Test
  void whatWasFoundDoesNotApplyOnceTheDocumentHasChanged() throws Exception {
    act(() -> tuning.findFixes(OptionalDouble.empty()));
    Trial fix = tuning.fixes.getFirst().trial();
    act(() -> document.changeSettings("Change", document.settings().with("batchesPerStep", "3")));
    assertThat(tuning.stale.get()).isTrue();
    assertThatThrownBy(() -> tuning.apply(fix, "Fix")).hasMessageContaining("has changed");

    act(document::undo);
    act(() -> tuning.apply(fix, "Fix"));
    assertThat(fits()).isTrue();
  }

  @Test
  void stoppingKeepsTheBestSoFarAndANewSearchForgetsTheOld() throws Exception {
    act(
        () -> {
          tuning.tune(Goal.DEFAULT.withTrials(5000));
          tuning.stop();
        });
    assertThat(tuning.trials).hasSizeBetween(1, 10);
    assertThat(tuning.chosen.get()).isPresent();

    act(() -> tuning.findFixes(OptionalDouble.empty()));
    assertThat(tuning.trials).isEmpty();
    assertThat(tuning.chosen.get()).isEmpty();
    assertThat(tuning.fixes).isNotEmpty();
  }

  @Test
  void aFailureIsShown() throws Exception {
    act(() -> document.changeSettings("Change", document.settings().with("loss", "nowhere")));
    act(() -> tuning.tune(Goal.DEFAULT.withTrials(3)));
    assertThat(tuning.failure.get()).contains("nowhere");
    assertThat(tuning.chosen.get()).isEmpty();
  }
}
