package dev.tilewright.onnx.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.edit.Externalize;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A save never changes bytes that another model reads. */
class SharedDataTest {
  private static final NdArray UNTRAINED = Samples.floats(1, 2, 3);
  private static final NdArray TRAINED = Samples.floats(7, 8, 9);

  @TempDir Path folder;

  private Path source(String name) {
    Path file = folder.resolve(name);
    ModelWriter.write(
        new Externalize(List.of("w", "bias"), "weights.bin").apply(Samples.chain()), file);
    return file;
  }

  private static Model trained(Path file) {
    return Checkpoints.withValues(ModelReader.read(file), Map.of("bias", TRAINED), Map.of());
  }

  private static NdArray biasOf(Path file) {
    return ModelReader.read(file).graph().initializer("bias").orElseThrow().load();
  }

  @Test
  void aCheckpointUnderAnotherNameGetsOneDataFileOfItsOwn() {
    Path source = source("model.onnx");
    for (int save = 0; save < 2; save++) {
      ModelWriter.write(trained(source), folder.resolve("trained.onnx"));
    }
    assertThat(biasOf(source)).isEqualTo(UNTRAINED);
    assertThat(biasOf(folder.resolve("trained.onnx"))).isEqualTo(TRAINED);
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder(
            "model.onnx", "weights.bin", "trained.onnx", "trained.onnx.data");
  }

  @Test
  void aCheckpointInPlaceSparesAModelOfAnyNameThatSharesTheData() {
    Path source = source("model.backup");
    Path copy = folder.resolve("copy.onnx");
    ModelWriter.write(ModelReader.read(source), copy);
    ModelWriter.write(trained(copy), copy);
    assertThat(biasOf(source)).isEqualTo(UNTRAINED);
    assertThat(biasOf(copy)).isEqualTo(TRAINED);
  }

  @Test
  void neitherAModelNorNewDataGoesWhereAnotherModelsWeightsAre() {
    Path source = source("model.onnx");
    assertThatThrownBy(
            () ->
                ModelWriter.write(
                    new Externalize(List.of("bias"), "weights.bin").apply(Samples.chain()),
                    folder.resolve("other.onnx")))
        .hasMessageContainingAll("holds the weights of", "model.onnx");
    assertThatThrownBy(() -> ModelWriter.write(Samples.chain(), folder.resolve("weights.bin")))
        .hasMessageContainingAll("holds the weights of", "model.onnx");
    assertThat(biasOf(source)).isEqualTo(UNTRAINED);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void theBlobsOfADownloadCacheAreNeverWritten() throws IOException {
    source("model.onnx");
    Path blobs = Files.createDirectory(folder.resolve("blobs"));
    for (String name : List.of("model.onnx", "weights.bin")) {
      Path blob = Files.move(folder.resolve(name), blobs.resolve("blob" + name.length()));
      for (String revision : List.of("one", "two")) {
        Files.createSymbolicLink(
            Files.createDirectories(folder.resolve(revision)).resolve(name), blob);
      }
    }
    Path linked = folder.resolve("one/model.onnx");
    ModelWriter.write(ModelReader.read(linked), folder.resolve("one/copy.onnx"));
    ModelWriter.write(trained(linked), folder.resolve("one/trained.onnx"));
    ModelWriter.write(trained(linked), linked);
    assertThat(biasOf(folder.resolve("two/model.onnx"))).isEqualTo(UNTRAINED);
    assertThat(biasOf(folder.resolve("one/copy.onnx"))).isEqualTo(UNTRAINED);
    assertThat(biasOf(folder.resolve("one/trained.onnx"))).isEqualTo(TRAINED);
    assertThat(biasOf(linked)).isEqualTo(TRAINED);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void noFileHasTwoNamesAtAnyStepOfASave() throws IOException {
    Path source = source("model.onnx");
    List<Object> links = new ArrayList<>();
    Runnable count =
        () -> {
          try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
              links.add(Files.getAttribute(file, "unix:nlink"));
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    new Save(trained(source), source, List.of(), count).run();
    assertThat(links).containsOnly(1);
  }
}
