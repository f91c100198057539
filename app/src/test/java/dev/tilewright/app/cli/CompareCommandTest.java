package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

class CompareCommandTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();

  /** Three steps, of which the middle one multiplies by {@code factor}. */
  private String model(String name, float factor) {
    ModelBuilder b = new ModelBuilder(17);
    String before = b.node("Abs", b.input("x", ElementType.FLOAT32, 2, 4)).output("before");
    String scaled =
        b.node("Mul", before, b.initializer("k", NdArray.ofFloats(Shape.of(1), factor)))
            .output("scaled");
    b.output(b.node("Neg", scaled).output("after"));
    Path file = folder.resolve(name);
    ModelWriter.write(b.build(), file);
    return file.toString();
  }

  private int compare(String... words) {
    return new Cli(_ -> {})
        .run(
            new PrintWriter(out),
            new PrintWriter(new StringWriter()),
            Stream.concat(Stream.of("compare", "--random-inputs", "--json"), Stream.of(words))
                .toArray(String[]::new));
  }

  @Test
  void theFirstTensorThatDivergesIsNamedWithItsError() throws IOException {
    assertThat(compare(model("a.onnx", 2), model("b.onnx", 3))).isOne();

    JsonNode report = new ObjectMapper().readTree(out.toString());
    assertThat(report.get("firstDivergence").asString()).isEqualTo("scaled");
    assertThat(report.get("tensors").findValues("error"))
        .extracting(error -> Math.round(100 * error.asDouble()))
        .containsExactly(0L, 50L, 50L);
  }

  private static Comparison.Side decaying(float factor) {
    ModelBuilder b = new ModelBuilder(17);
    String kept =
        b.op(
            "Mul",
            b.input("past", ElementType.FLOAT32, 2),
            b.initializer("k", NdArray.ofFloats(Shape.of(1), factor)));
    b.output(b.node("Neg", kept).output("now"), b.node("Abs", kept).output("y"));
    return new Comparison.Side(b.build(), Settings.fromToml("carriedState.past = 'now'"));
  }

  @Test
  void carriedStateStartsFromTheGivenInput() {
    Comparison comparison =
        new Comparison(
            decaying(2), decaying(3), Map.of("past", NdArray.ofFloats(Shape.of(2), 1, 2)), false);

    assertThat(comparison.run(comparison.usualTolerance(), _ -> {}).rows())
        .anyMatch(Comparison.Row::diverges);
  }

  @Test
  void aDifferenceWithinTheToleranceIsNone() throws IOException {
    assertThat(compare(model("a.onnx", 2), model("b.onnx", 2.1f), "--rtol", "0.1")).isZero();

    assertThat(new ObjectMapper().readTree(out.toString()).get("firstDivergence").isNull())
        .isTrue();
  }

  @Test
  void aPipelineThatTrainsAndRecomputesIsComparedByItsForwardPass() {
    Example example = Examples.named("mlp").orElseThrow();
    var side =
        new Comparison.Side(
            example.model(),
            Settings.fromToml(
                """
                dims.batch = 2
                loss = "loss"
                ipus = 2
                virtualGraphMode = "Auto"
                enablePipelining = true
                batchesPerStep = 4
                autoRecomputation = "Pipeline"
                """));
    Comparison comparison = new Comparison(side, side, Map.of(), true);

    assertThat(comparison.run(comparison.usualTolerance(), _ -> {}).rows())
        .isNotEmpty()
        .noneMatch(Comparison.Row::diverges);
  }

  @Test
  void aMeanThatCancelsIsNoFaultOfHalfPrecision() {
    ModelBuilder b = new ModelBuilder(17);
    String x = b.input("x", ElementType.FLOAT32, 2, 64);
    String centred = b.op("Sub", x, b.node("ReduceMean", x).output("mean"));
    b.output(b.op("Add", x, b.node("ReduceMean", centred).output("nothing")));
    ModelWriter.write(b.build(), folder.resolve("m.onnx"));

    assertThat(compare(folder.resolve("m.onnx").toString(), "--set", "precision=half"))
        .as(out::toString)
        .isZero();
  }

  @Test
  void openSizesThatAreTakenAsOneAreNamed() {
    ModelBuilder b = new ModelBuilder(17);
    b.output(
        b.op(
            "Relu",
            b.input("x", TensorType.of(ElementType.FLOAT32, List.of(Dim.named("length"))))));
    Comparison.Side side = new Comparison.Side(b.build(), Settings.fromToml(""));
    Comparison comparison = new Comparison(side, side, Map.of(), true);

    assertThat(comparison.run(comparison.usualTolerance(), _ -> {}).notes())
        .singleElement()
        .asString()
        .contains("taken as 1: 'x' is float32[1]");
  }
}
