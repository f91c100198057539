package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunAndTuneCommandTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(Object... args) {
    return new Cli(_ -> {})
        .run(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.of(args).map(Object::toString).toArray(String[]::new));
  }

  @Test
  void aSweepIsPrintedAndWrittenAsATableAndAsPictures() throws IOException {
    Path csv = folder.resolve("s.csv");
    Path svg = folder.resolve("s.svg");
    Path png = folder.resolve("s.png");
    assertThat(
            run(
                "sweep",
                "example:mlp",
                "--over",
                "batch=1,8",
                "--over",
                "ipus=1,2",
                "-o",
                csv,
                "-o",
                svg,
                "-o",
                png))
        .isZero();
    assertThat(out.toString()).contains("Best that fits: batch = 8, ipus = 2", "estimated");
    assertThat(Files.readAllLines(csv))
        .hasSize(5)
        .first()
        .asString()
        .startsWith("batch,ipus,samplesPerSecond");
    assertThat(svg).content().contains("<svg", "Estimated throughput against batch and ipus");
    assertThat(ImageIO.read(png.toFile()).getWidth()).isEqualTo(1800);

    assertThat(run("sweep", "example:mlp", "--over", "batch")).isNotZero();
    assertThat(err.toString()).contains("KEY=A,B,C");
  }

  private Path difference() {
    ModelBuilder b = new ModelBuilder(17);
    b.output(
        b.node("Sub", b.input("a", ElementType.FLOAT32, 2), b.input("b", ElementType.FLOAT32, 2))
            .output("y"));
    ModelWriter.write(b.build(), folder.resolve("model.onnx"));
    return folder.resolve("model.onnx");
  }

  private Path tensor(String file, float... values) {
    TensorFiles.write(
        folder.resolve(file), Map.of("values", NdArray.ofFloats(Shape.of(values.length), values)));
    return folder.resolve(file);
  }

  @Test
  void loneTensorsGoToTheirNamedInputOrTheNext() {
    Path outputs = folder.resolve("out.npz");
    assertThat(
            run(
                "run",
                difference(),
                "--inputs",
                tensor("first.npy", 1, 2),
                "--inputs",
                "a=" + tensor("second.pb", 5, 5),
                "--outputs",
                outputs))
        .isZero();
    assertThat(TensorFiles.read(outputs).get("y").toDoubles()).containsExactly(4, 3);
  }

  @Test
  void failuresHaveTheirExitCodesAndNoStackTrace() {
    assertThat(run("run", difference(), "--inputs", tensor("a.npy", 1, 2, 3))).isOne();
    assertThat(run("run", difference(), "--set", "batchPerStep=2")).isEqualTo(2);
    assertThat(run("run", difference(), "--outputs", "out.txt")).isEqualTo(2);
    assertThat(run("proflie")).isEqualTo(2);
    assertThat(err.toString())
        .contains(
            "should be float32[2], but is float32[3]",
            "'b' of float32[2] is missing",
            "did you mean 'batchesPerStep'")
        .doesNotContain("\tat ");
  }

  @Test
  void aModelThatDoesNotFitRunsWithAWarning() throws IOException {
    assertThat(
            run(
                "run",
                "example:mlp",
                "--random-inputs",
                "--set",
                "target=" + Files.writeString(folder.resolve("small.toml"), "bytesPerTile = 4096")))
        .isZero();
    assertThat(err.toString()).contains("does not fit");
    assertThat(out.toString()).contains("probabilities", "cycles (estimated)");
  }

  @Test
  void verifyRejectsAnOutputThatIsOff() throws IOException {
    difference();
    Files.createDirectory(folder.resolve("test_data_set_0"));
    tensor("test_data_set_0/input_0.pb", 3, 3);
    tensor("test_data_set_0/input_1.pb", 1, 2);
    tensor("test_data_set_0/output_0.pb", 2, 1);
    assertThat(run("verify", folder, "--json")).isZero();
    tensor("test_data_set_0/output_0.pb", 2, 1.01f);
    assertThat(run("verify", folder, "--json")).isOne();
    assertThat(out.toString().lines())
        .satisfiesExactly(
            first -> assertThat(first).contains("\"passed\":true"),
            second -> assertThat(second).contains("\"passed\":false", "'y'"));
  }

  @Test
  void tunedAndFixedFilesReproduceTheirResults() throws IOException {
    Files.writeString(folder.resolve("fixed.toml"), "# mine");
    assertThat(run("profile", "example:too-big", "--require-fit")).isOne();
    assertThat(err.toString()).contains("tilewright fixes");
    assertThat(
            run(
                "tune",
                "example:too-big",
                "--trials",
                15,
                "-o",
                folder.resolve("tuned.onnx"),
                "--save-config",
                folder.resolve("other.toml")))
        .isZero();
    assertThat(
            run(
                "profile",
                folder.resolve("tuned.onnx"),
                "--config",
                folder.resolve("other.toml"),
                "--require-fit"))
        .isZero();
    assertThat(run("fixes", "example:too-big", "--apply", 1, "-o", folder.resolve("fixed.onnx")))
        .isZero();
    assertThat(run("profile", folder.resolve("fixed.onnx"), "--require-fit")).isZero();
    assertThat(folder.resolve("fixed.toml.bak")).hasContent("# mine");
  }
}
