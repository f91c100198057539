package dev.tilewright.app.window.decoder;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.FxThread;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.resources.Examples;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DecoderViewModelTest {
  private final Document document;
  private final DecoderViewModel sizing;

  DecoderViewModelTest() throws Exception {
    Snapshot decoder =
        Snapshot.of(Examples.named("decoder").orElseThrow().model())
            .withSettings(Settings.DEFAULTS.with("target", "toy"));
    document = FxThread.call(() -> new Document(Origin.unsaved("m.onnx"), decoder, false));
    sizing = FxThread.call(() -> new DecoderViewModel(document));
  }

  @AfterEach
  void close() throws Exception {
    act(
        () -> {
          sizing.close();
          document.close();
        });
  }

  private void act(Runnable action) throws Exception {
    FxThread.act(action, sizing.busy()::get);
  }

  @Test
  void theArrangementIsUsedAsOneUndoStepAndItsAnswersStay() throws Exception {
    Snapshot before = document.snapshot();
    act(() -> sizing.ask("1", "64", "8"));
    Sizing found = sizing.sizing().get().orElseThrow();

    act(sizing::use);
    assertThat(document.settings()).isEqualTo(found.chosen().settings());
    act(sizing::refresh);
    assertThat(sizing.sizing().get()).containsSame(found);
    act(document::undo);
    assertThat(document.snapshot()).isEqualTo(before);
  }

  @Test
  void aPromptLongerThanTheContextIsRefused() throws Exception {
    act(() -> sizing.ask("1", "8", "9"));
    assertThat(sizing.failure().get()).contains("prompt");
    assertThat(sizing.sizing().get()).isEmpty();
  }
}
