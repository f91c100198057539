package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.Externalize;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputGuardTest {
  @TempDir Path folder;
  private final StringWriter err = new StringWriter();

  private int run(Writer out, String line) {
    return new Cli(_ -> {})
        .run(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.of(line.split(" "))
                .map(word -> word.replace("@", folder + "/"))
                .toArray(String[]::new));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      run @m.onnx --inputs @in.npz --outputs @in.npz             | in.npz      | reads as --inputs
      run @m.onnx --inputs x=@in.npz --save-model @in.npz        | in.npz      | reads as --inputs
      run @m.onnx --random-inputs --outputs @weights.pb          | weights.pb  | holds the weights
      edit @m.onnx --script @e.json -o @e.json                   | e.json      | reads as --script
      edit @m.onnx --script @e.json -o @weights.pb               | weights.pb  | holds the weights
      tune @m.onnx --config @t.toml -o @t.onnx                   | t.toml      | reads as --config
      tune @m.onnx -o @t.onnx --save-config @m.onnx              | m.onnx      | reads as MODEL
      tune @m.onnx -o @m.onnx --save-config @m.onnx              | m.onnx      | would both write
      export @m.onnx --strip @weights.pb                         | weights.pb  | holds the weights
      """)
  void aCommandKeepsWhatItReads(String line, String spared, String reason) throws IOException {
    ModelBuilder b = new ModelBuilder(17);
    b.output(b.op("MatMul", b.input("x", ElementType.FLOAT32, 1, 2), b.randomWeight("w", 2, 2)));
    ModelWriter.write(
        new Externalize(List.of("w"), "weights.pb").apply(b.build()), folder.resolve("m.onnx"));
    TensorFiles.write(
        folder.resolve("in.npz"), Map.of("x", NdArray.ofFloats(Shape.of(1, 2), 1, 2)));
    Files.writeString(folder.resolve("e.json"), "[]");
    Files.writeString(folder.resolve("t.toml"), "# mine");
    byte[] before = Files.readAllBytes(folder.resolve(spared));
    assertThat(run(new StringWriter(), line)).isEqualTo(2);
    assertThat(err.toString()).contains(reason);
    assertThat(folder.resolve(spared)).hasBinaryContent(before);
  }

  @Test
  void aResultThatCannotBePrintedIsAFailure() throws IOException {
    Writer closed = Writer.nullWriter();
    closed.close();
    assertThat(run(closed, "inspect example:mlp")).isOne();
    assertThat(err.toString()).contains("standard output");
  }

  @Test
  void anExportReplacesOnlyAnEarlierExport() throws IOException {
    assertThat(run(new StringWriter(), "export example:mlp --popart @out")).isZero();
    assertThat(run(new StringWriter(), "export example:cnn --popart @out")).isZero();

    Files.writeString(folder.resolve("model.onnx"), "somebody's model");

    assertThat(run(new StringWriter(), "export example:mlp --popart @")).isOne();
    assertThat(err.toString()).contains("model.onnx, which is not from an earlier export");
    assertThat(folder.resolve("model.onnx")).hasContent("somebody's model");
  }
}
