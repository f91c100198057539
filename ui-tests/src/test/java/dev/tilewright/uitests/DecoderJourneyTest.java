package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.nio.file.Files;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** A language model is opened as it was downloaded, and sized. */
class DecoderJourneyTest extends Journey {
  private void openDecoder() throws IOException {
    Files.writeString(folder.resolve("model.toml"), "target = \"toy\"\n");
    open(Examples.named("decoder").orElseThrow().model(), "model.onnx");
  }

  @Test
  void aDecoderNeedsMoreIpusAndThenReachesItsTokensASecond() throws IOException {
    openDecoder();
    click("#use-sizes");
    assertThat(text("#verdict")).startsWith("Does not fit");

    click("#size-decoder");
    await("the sizing", () -> visible("#decoder-speed").isPresent());
    assertThat(texts(".decoder-answer").getFirst()).matches("4 IPUs.*tokens/s");
    assertThat(texts(".decoder-answer"))
        .anyMatch(answer -> answer.matches("weights .*, cache 8 MiB, rest .*"));

    enter("#decoder-batch", "0");
    assertThat(texts(".decoder-answer").getFirst()).contains("the batch must be at least 1");
    enter("#decoder-batch", "2");
    await("the sizing", () -> visible("#decoder-speed").isPresent());
    String promised = texts(".decoder-answer").get(1);
    click("#decoder-use");
    assertThat(text("#verdict")).startsWith("Fits");
    assertThat(promised).startsWith(Units.count(profile().samplesPerSecond()) + " tokens/s");
    Editor editor = editor();
    assertThat(read(() -> editor.document().snapshot().variants()))
        .containsKeys("prefill", "decode");

    keys(KeyCode.CONTROL, KeyCode.Z);
    assertThat(text("#verdict")).startsWith("Does not fit");
  }

  @Test
  void trainingIsOfferedOnTheLogitsAndNotOnACache() throws IOException {
    openDecoder();
    command("Set up training");

    assertThat(lookup("#form-output").queryComboBox().getValue()).isEqualTo("logits");
  }

  @Test
  void aCacheThatPairsUpByNameCanStayOnTheDevice() throws IOException {
    openDecoder();
    click("#use-sizes");
    long streamed = profile().cycles().io();
    click("#carry-state");
    assertThat(profile().cycles().io()).isLessThan(streamed / 10);
    assertThat(read(() -> visible("#state-banner"))).isEmpty();
  }
}
