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
import java.util.Arrays;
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
      text.append(inBothPrecisions(type, builder.build()));
    }
    ModelBuilder lookup = new ModelBuilder(24);
    String table = lookup.randomWeight("table", 4096, 256);
    lookup.output(lookup.op("Gather", table, lookup.input("i", ElementType.INT32, 8, 256)));
    text.append(inBothPrecisions("Gather", lookup.build()));
    verify("operators.txt", text.toString());
  }

  /** Between them, these shapes make the planner choose each of its methods. */
  @Test
  void convolutionsAndCasts() throws IOException {
    StringBuilder text =
        new StringBuilder(
            "channels, filters, groups, kernel, stride: cycles in float, in half, on a Mk1 with half partials\n");
    for (int[] conv :
        new int[][] {
          {64, 64, 1, 3, 1},
          {64, 8, 1, 1, 1},
          {64, 64, 1, 2, 1},
          {64, 64, 64, 3, 1},
          {64, 64, 16, 5, 1},
          {256, 256, 256, 7, 4},
          {1, 64, 1, 1, 1},
          {8, 64, 1, 4, 1}
        }) {
      ModelBuilder builder = new ModelBuilder(21);
      builder.output(
          builder
              .node(
                  "Conv",
                  builder.input("x", ElementType.FLOAT32, 8, conv[0], 56, 56),
                  builder.randomWeight("w", conv[1], conv[0] / conv[2], conv[3], conv[3]))
              .set("group", conv[2])
              .setInts("strides", conv[4], conv[4])
              .output());
      Model model = builder.build();
      text.append(inBothPrecisions(Arrays.toString(conv), model).strip())
          .append(", ")
          .append(
              onTiles(
                  model,
                  Settings.DEFAULTS
                      .with("target", "mk1")
                      .with("precision", "half")
                      .with("partialsType", "half")))
          .append('\n');
    }
    for (ElementType from : List.of(ElementType.FLOAT16, ElementType.FLOAT32)) {
      ModelBuilder builder = new ModelBuilder(21);
      ElementType to = from == ElementType.FLOAT16 ? ElementType.FLOAT32 : ElementType.FLOAT16;
      builder.output(
          builder
              .node("Cast", builder.input("x", from, 8, 256, 256))
              .set("to", to.onnxCode())
              .output());
      text.append(inBothPrecisions("Cast to " + to.label(), builder.build()));
    }
    verify("convolutions.txt", text.toString());
  }

  /** Only a C600 multiplies 8-bit floats as they are. Small ones take the shortest pass. */
  @Test
  void eightBitProducts() throws IOException {
    StringBuilder text = new StringBuilder("side of two square matrices: cycles on a C600\n");
    for (int side : new int[] {512, 2048}) {
      ModelBuilder builder = new ModelBuilder(21);
      String x = builder.input("x", ElementType.FLOAT8E4M3FN, side, side);
      builder.output(
          builder.op("MatMul", x, builder.input("w", ElementType.FLOAT8E4M3FN, side, side)));
      text.append(
          "%d: %d\n"
              .formatted(side, onTiles(builder.build(), Settings.DEFAULTS.with("target", "c600"))));
    }
    verify("eight-bit.txt", text.toString());
  }

  private static String inBothPrecisions(String title, Model model) {
    return "%s: %d, %d\n"
        .formatted(
            title,
            onTiles(model, Settings.DEFAULTS),
            onTiles(model, Settings.DEFAULTS.with("precision", "half")));
  }

  private static long onTiles(Model model, Settings settings) {
    CycleSplit cycles = Compiler.compile(model, settings).profile().cycles();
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
