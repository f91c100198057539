package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.stream.Stream;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The ways in which work could be lost, and is not. */
class KeepWorkJourneyTest extends Journey {
  private Path file;

  @BeforeEach
  void openAndAnnotate() {
    file = folder.resolve("stack.onnx");
    open(Models.stack(1), "stack.onnx");
    click(op("MatMul"));
    keys(KeyCode.DIGIT1);
  }

  @Test
  void closingAsksAndCanBeCancelled() {
    keys(KeyCode.CONTROL, KeyCode.Q);
    click("Cancel");
    assertThat(read(stage::isShowing)).isTrue();

    keys(KeyCode.CONTROL, KeyCode.W);
    click("Save");

    assertThat(read(workbench::editors)).isEmpty();
    assertThat(ipuOf(ModelReader.read(file))).hasValue(1);
  }

  @Test
  void aFileChangedOnDiskIsNoticedAndReloadedWithTheAnnotations() {
    ModelWriter.write(Models.stack(2), file);

    keys(KeyCode.CONTROL, KeyCode.S);
    assertThat(text(".form > .heading")).contains("changed on disk");
    click("Cancel");
    click("#reload");

    assertThat(operators()).hasSize(8);
    assertThat(ipuOf(model())).hasValue(1);
    click("#undo");
    assertThat(operators()).hasSize(4);
  }

  @Test
  void aFailedSaveSaysWhyAndLeavesTheDocumentUnsaved() {
    chosenFiles.add(file.resolve("inside-a-file.onnx"));
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.S);

    assertThat(notices()).singleElement().asString().contains("Saving inside-a-file.onnx failed");
    assertThat(read(stage::getTitle)).contains("stack.onnx •");
    assertThat(ipuOf(ModelReader.read(file))).isEmpty();
  }

  @Test
  void anInvalidModelIsSavedWithAWarning() {
    keys(KeyCode.DELETE);
    keys(KeyCode.CONTROL, KeyCode.S);

    assertThat(notices()).singleElement().asString().contains("was saved, but");
    assertThat(ModelReader.read(file).graph().nodes()).hasSize(3);
  }

  @Test
  void editsOfAWindowThatDiedAreOfferedAtTheNextStart() throws Exception {
    interact(stage::hide);
    try (Stream<Path> files = Files.walk(folder.resolve("state"))) {
      Path description =
          files.filter(path -> path.endsWith("document.properties")).findFirst().orElseThrow();
      Files.writeString(
          description, Files.readString(description).replaceFirst("owner=.*", "owner=gone"));
    }

    openWindow();
    interact(workbench.files()::offerRecovery);
    click("Recover");

    assertThat(ipuOf(model())).hasValue(1);
    click("#undo");
    assertThat(ipuOf(model())).isEmpty();
    click("#redo");
    keys(KeyCode.CONTROL, KeyCode.S);
    assertThat(ipuOf(ModelReader.read(file))).hasValue(1);
    await("the copy to go", () -> folder.resolve("state/recovery").toFile().list().length == 0);
  }

  @Test
  void aFileThatIsNoModelIsRefusedWithTheReason() throws IOException {
    open(Files.writeString(folder.resolve("page.onnx"), "<!DOCTYPE html><html></html>"));

    assertThat(notices()).singleElement().asString().contains("page.onnx", "HTML");
    assertThat(read(workbench::editors)).hasSize(1);
  }

  private static OptionalInt ipuOf(Model model) {
    return model.graph().producer("product0").orElseThrow().annotations().ipu();
  }
}
