package dev.tilewright.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Pins the estimates, so that any change to one shows in review. The system property {@code
 * approve} rewrites the files instead.
 */
class ApprovedFiguresTest {
  private static final Path APPROVED = Path.of("src/test/approved");
  private static final String ONE_OPERAND =
      """
      Abs Asinh Celu Erf Exp Floor Gelu HardSigmoid HardSwish IsNaN LeakyRelu Log Mish RandomUniformLike
      Reciprocal Relu Sigmoid Sin Sinh Softplus Softsign Sqrt Swish Tanh ThresholdedRelu
      ArgMax GlobalAveragePool LpNormalization ReduceMax ReduceSum Softmax DynamicQuantizeLinear""";
  private static final String TWO_OPERANDS =
      "Add Div Less Max Mod Pow MatMul LayerNormalization RMSNormalization";

  @Test
  void wholeModels() throws IOException {
    StringBuilder text = new StringBuilder();
    for (String name : List.of("mlp", "cnn", "transformer", "four-ipu", "phase-overlap")) {
      Example example = Examples.named(name).orElseThrow();
      Model model = example.model();
      Settings usual = Settings.fromToml(example.settings());
      text.append(figures(name, model, usual));
      text.append(figures(name + ", half", model, usual.with("precision", "half")));
      for (String variant : List.of("train", "pipelined")) {
        if (example.variants().containsKey(variant)) {
          text.append(
              figures(
                  name + ", " + variant,
                  model,
                  Settings.fromToml(example.variants().get(variant))));
        }
      }
    }
    verify("models.txt", text.toString());
  }

  /** A whole model hides a rate that it hardly uses. */
  @Test
  void singleOperators() throws IOException {
    StringBuilder text = new StringBuilder("operator: cycles in float, cycles in half\n");
    for (String type : (ONE_OPERAND + " " + TWO_OPERANDS).split("\\s+", -1)) {
      ModelBuilder builder = new ModelBuilder(24);
      String[] operands =
          IntStream.range(0, List.of(TWO_OPERANDS.split(" ", -1)).contains(type) ? 2 : 1)
              .mapToObj(i -> builder.input("x" + i, ElementType.FLOAT32, 8, 256, 256))
              .toArray(String[]::new);
      builder.output(builder.op(type, operands));
      Model model = builder.build();
      text.append("%s: %d, %d\n".formatted(type, onTiles(model, "model"), onTiles(model, "half")));
    }
    verify("operators.txt", text.toString());
  }

  private static long onTiles(Model model, String precision) {
    CycleSplit cycles =
        Compiler.compile(model, Settings.DEFAULTS.with("precision", precision)).profile().cycles();
    return cycles.compute() + cycles.exchange();
  }

  private static String figures(String title, Model model, Settings settings) {
    Profile profile = Compiler.compile(model, settings).profile();
    CycleSplit cycles = profile.cycles();
    StringBuilder text = new StringBuilder("== " + title + "\n");
    text.append(
        "cycles: compute %d, exchange %d, sync %d, io %d\n"
            .formatted(cycles.compute(), cycles.exchange(), cycles.sync(), cycles.io()));
    text.append(
        "bytes: total %d, fullest tile %d\n"
            .formatted(profile.memory().totalBytes(), profile.memory().maxTileBytes()));
    profile.ops().stream()
        .collect(
            Collectors.groupingBy(
                OpProfile::type, TreeMap::new, Collectors.summingLong(op -> op.cycles().total())))
        .forEach((type, sum) -> text.append("  %s %d\n".formatted(type, sum)));
    return text.toString();
  }

  private static void verify(String file, String found) throws IOException {
    if (Boolean.getBoolean("approve")) {
      Files.writeString(Files.createDirectories(APPROVED).resolve(file), found);
    }
    assertThat(APPROVED.resolve(file))
        .as("if the change is meant, rewrite %s as docs/contributing.md says", file)
        .hasContent(found);
  }
}
