package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class DecoderCommandTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(String... args) {
    out.getBuffer().setLength(0);
    return new Cli(_ -> {}).run(new PrintWriter(out), new PrintWriter(err), args);
  }

  private JsonNode json() throws IOException {
    return JsonMapper.shared().readTree(out.toString());
  }

  @Test
  void theSavedVariantProfilesAsPromisedAndIsNotReplaced() throws IOException {
    Path model = folder.resolve("net.onnx");
    ModelWriter.write(Examples.named("decoder").orElseThrow().model(), model);
    String[] size = {
      "decoder",
      model.toString(),
      "--set",
      "target=toy",
      "--context",
      "64",
      "--json",
      "--save-variants"
    };

    assertThat(run(size)).isZero();
    JsonNode chosen = json().get("chosen");
    assertThat(chosen.get("ipus").asInt()).isEqualTo(2);
    assertThat(chosen.at("/bytes/cache").asLong()).isEqualTo(512 * 1024);

    assertThat(run("profile", model.toString(), "--variant", "decode", "--json", "--require-fit"))
        .isZero();
    assertThat(json().get("samplesPerSecond").asDouble())
        .isCloseTo(chosen.get("tokensPerSecond").asDouble(), withinPercentage(0.01));
    assertThat(run(size)).isEqualTo(2);
    assertThat(err.toString()).contains("exists");
  }

  @Test
  void refusesAnotherKindOfModelAndAPromptLongerThanTheContext() {
    assertThat(run("decoder", "example:cnn")).isEqualTo(1);
    assertThat(run("decoder", "example:decoder", "--context", "8", "--prompt", "9")).isEqualTo(2);
    assertThat(err.toString())
        .contains("is not a decoder", "the prompt from 1 token to the context");
  }

  @Test
  void aTensorParallelProfileOpensAsItWasSaved() {
    String file = folder.resolve("split.twprofile").toString();
    assertThat(run("profile", "example:decoder", "--variant", "tensor-parallel", "-o", file))
        .isZero();
    String saved = out.toString();

    assertThat(run("profile", file)).isZero();
    assertThat(out.toString())
        .isEqualTo(saved.replace("example:decoder", file))
        .contains("Carried state")
        .doesNotContainPattern("\n +3 +0 ");
  }
}
