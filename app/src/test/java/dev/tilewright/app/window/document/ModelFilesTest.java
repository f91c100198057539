package dev.tilewright.app.window.document;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelFilesTest {
  @TempDir Path folder;

  private Path saved() throws IOException {
    Path file = folder.resolve("net.onnx");
    ModelFiles.save(ModelFiles.open("example:mlp", List.of()).snapshot(), file, List.of());
    return file;
  }

  @Test
  void savingLeavesAnUnchangedSettingsFileAsItWasWritten() throws IOException {
    Path file = saved();
    Path settings = Files.writeString(folder.resolve("net.toml"), "# mine\ndims.batch = 8\n");

    ModelFiles.save(ModelFiles.open(file.toString(), List.of()).snapshot(), file, List.of());

    assertThat(settings).content().startsWith("# mine");
  }

  @Test
  void brokenSettingsDoNotStopTheModelOpeningAndAreNeverLost() throws IOException {
    Path file = saved();
    Files.writeString(folder.resolve("net.toml"), "tagret = 'mk1'");

    ModelFiles.Opened opened = ModelFiles.open(file.toString(), List.of());
    ModelFiles.save(opened.snapshot().withSettings(Settings.fromToml("ipus = 2")), file, List.of());

    assertThat(opened.warnings()).singleElement().asString().contains("tagret");
    assertThat(opened.snapshot().variants()).containsKey("train");
    assertThat(folder.resolve("net.toml.bak")).hasContent("tagret = 'mk1'");
  }

  @Test
  void theCopiesOfARunningWindowAreNotOfferedForRecovery() throws IOException {
    ModelFiles.Opened opened = ModelFiles.open("example:matmul", List.of());
    var recovery = new Recovery(folder, _ -> {});
    Path slot = recovery.newSlot();
    recovery.keep(slot, opened.origin(), new History(opened.snapshot()));
    recovery.close();

    assertThat(recovery.orphans()).isEmpty();
    assertThat(
            Recovery.restore(new Recovery.Orphan(slot, "matmul.onnx", Instant.EPOCH))
                .history()
                .current())
        .isEqualTo(opened.snapshot());
  }

  @Test
  void settingsThatLieWhereAModelIsFirstSavedAreKept() throws IOException {
    Files.writeString(folder.resolve("new.toml"), "target = 'mk1'");
    Files.writeString(folder.resolve("new.toml.bak"), "older");

    ModelFiles.save(
        ModelFiles.open("example:mlp", List.of()).snapshot(),
        folder.resolve("new.onnx"),
        List.of());

    assertThat(folder.resolve("new.toml.bak")).hasContent("older");
    assertThat(folder.resolve("new.toml.bak2")).hasContent("target = 'mk1'");
  }
}
