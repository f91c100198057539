package dev.tilewright.app.window.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.app.window.FxThread;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SweepViewModelTest {
  private static final String KEY = "batchesPerStep";

  private final Document document;
  private final SweepViewModel sweeping;

  SweepViewModelTest() throws Exception {
    ModelBuilder b = new ModelBuilder(11);
    b.output(b.op("MatMul", b.input("x", ElementType.FLOAT32, 4, 16), b.randomWeight("w", 16, 16)));
    Snapshot small = Snapshot.of(b.build()).withSettings(Settings.DEFAULTS.with("target", "toy"));
    document = FxThread.call(() -> new Document(Origin.unsaved("m.onnx"), small, false));
    sweeping = FxThread.call(() -> new SweepViewModel(document));
  }

  @AfterEach
  void close() throws Exception {
    act(
        () -> {
          sweeping.close();
          document.close();
        });
  }

  private void act(Runnable action) throws Exception {
    FxThread.act(action, sweeping.busy()::get);
  }

  private void sweep() throws Exception {
    act(() -> sweeping.run(new Sweep(List.of(Sweep.Axis.of(KEY, "2,4,8")))));
  }

  @Test
  void onePointAfterAnotherCanBeAdoptedAndUndone() throws Exception {
    Snapshot before = document.snapshot();
    sweep();
    assertThat(sweeping.points).hasSize(3);
    for (int point : new int[] {0, 2}) {
      act(() -> sweeping.adopt(sweeping.points.get(point)));
      assertThat(document.settings().entries()).containsEntry(KEY, point == 0 ? "2" : "8");
      assertThat(sweeping.stale.get()).isFalse();
    }
    act(document::undo);
    act(document::undo);
    assertThat(document.snapshot()).isEqualTo(before);
  }

  @Test
  void pointsAreRefusedOnceTheDocumentHasChanged() throws Exception {
    sweep();
    act(() -> document.changeSettings("Change", document.settings().with("precision", "half")));
    assertThat(sweeping.status.get()).startsWith("Out of date");
    assertThatThrownBy(() -> sweeping.adopt(sweeping.points.getFirst()))
        .hasMessageContaining("has changed");
    act(document::undo);
    assertThat(sweeping.stale.get()).isFalse();
  }

  @Test
  void aSweepOfWhichNothingCompilesSaysWhy() throws Exception {
    act(() -> document.changeSettings("Change", document.settings().with("loss", "nowhere")));
    sweep();
    assertThat(sweeping.status.get()).startsWith("Refused").contains("nowhere");
  }
}
