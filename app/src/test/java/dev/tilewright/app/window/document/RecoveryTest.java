package dev.tilewright.app.window.document;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.FxThread;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.edit.SetDoc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecoveryTest {
  @TempDir Path folder;

  /** A copy with two edits and a change of settings, the last edit undone. */
  private Recovery.Orphan orphan() throws Exception {
    Recovery recovery = new Recovery(folder, _ -> {});
    Path slot = recovery.newSlot();
    FxThread.call(
        () -> {
          try (var document =
              new Document(
                  Origin.unsaved("m.onnx"),
                  ModelFiles.open("example:matmul", List.of()).snapshot(),
                  false)) {
            document.apply(new RenameTensor("y", "z"));
            document.changeSettings("Use half", document.settings().with("precision", "half"));
            document.apply(new SetDoc("undone"));
            document.undo();
            recovery.keep(slot, document);
          }
          return slot;
        });
    recovery.close();
    return new Recovery.Orphan(slot, "m.onnx", Instant.EPOCH);
  }

  @Test
  void undoAndRedoSurviveACrash() throws Exception {
    History history = Recovery.restore(orphan()).history();
    assertThat(history.nextRedo()).contains("Edit the description");
    assertThat(history.nextUndo()).contains("Use half");
    history.undo();
    assertThat(history.current().settings().entries()).doesNotContainKey("precision");
    assertThat(history.edits()).containsExactly(new RenameTensor("y", "z"));
    history.undo();
    assertThat(history.current().model().graph().defines("y")).isTrue();
  }

  @Test
  void aCopyWithoutAHistoryOrWithADamagedOneStillGivesTheWork() throws Exception {
    Recovery.Orphan orphan = orphan();
    try (Stream<Path> files = Files.list(orphan.folder())) {
      for (Path script : files.filter(file -> file.toString().endsWith(".json")).toList()) {
        Files.writeString(script, "[]");
      }
    }
    assertThat(Recovery.restore(orphan).warnings())
        .singleElement()
        .asString()
        .contains("undo history");
    Path description = orphan.folder().resolve("document.properties");
    Files.write(
        description,
        Files.readAllLines(description).stream()
            .filter(line -> !line.startsWith("history."))
            .toList());
    Recovery.Restored restored = Recovery.restore(orphan);
    assertThat(restored.warnings()).isEmpty();
    assertThat(restored.history().current().model().graph().defines("z")).isTrue();
    assertThat(restored.history().current().settings().entries()).containsKey("precision");
  }
}
