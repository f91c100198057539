package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.lesson.LessonFolder;
import dev.tilewright.app.lesson.Question;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LessonCommandTest {
  private static final String START =
      "title: Mine\nmodel: example:matmul\nset: target = toy\nset: tilesPerIpu = 4\ntask: Go faster\n";

  @TempDir Path folder;
  private final StringWriter out = new StringWriter();

  private int check(String... folders) {
    return new Cli(_ -> {})
        .run(
            new PrintWriter(out),
            new PrintWriter(out),
            Stream.concat(Stream.of("lesson", "check"), Stream.of(folders)).toArray(String[]::new));
  }

  private Path write(String name, String header, String text) throws IOException {
    return Files.writeString(
        folder.resolve(name), "---\n" + header.replace(";", "\n") + "\n---\n" + text);
  }

  @Test
  void everyBundledLessonIsProven() {
    assertThat(check()).as(out.toString()).isZero();
    assertThat(out.toString().lines().toList().getLast())
        .isEqualTo(Lesson.bundled().size() + " proven");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      check: cycles.compute < 0.5 x start;solution: tilesPerIpu = 16     | text             | 0 | passes with its solution
      check: ops[MatMul].cycles < 0.9 x start;control: tilesPerIpu = 4, 16 | text           | 0 | passes with {tilesPerIpu=16}
      check: cycles < 0.5 x start                                        | text             | 0 | unproven
      check: cycles < 0.5 x start;solution: tilesPerIpu = 4              | text             | 1 | The solution does not pass. Cycles
      check: tiles = 4                                                   | text             | 1 | solved before
      check: cycles.waiting < 5                                          | text             | 1 | no figure 'cycles.waiting'
      check: speed > 5                                                   | text             | 1 | no figure 'speed'
      check: tiles = 9                                                   | ![a](lost.png)   | 1 | The picture lost.png
      check: tiles = 9                                                   | [a](node:none)   | 1 | node:none leads nowhere
      check: tiles = 9;question: a;question: b;correct: x;correct: y     | text             | 1 | The question 'a' needs
      """)
  void aLessonIsProvenOrItsFaultIsNamed(String header, String text, int code, String message)
      throws IOException {
    write("a.md", START + header, text);
    assertThat(check(folder.toString())).as(out.toString()).isEqualTo(code);
    assertThat(out.toString()).contains("a.md", message);
  }

  @Test
  void aBadFileDoesNotBlockItsFolderAndQuestionsStayApart() throws IOException {
    ModelWriter.write(Examples.named("matmul").orElseThrow().model(), folder.resolve("own.onnx"));
    Files.writeString(
        folder.resolve("a.md"),
        "\uFEFF---\r\nTitle: Mine\r\nmodel: own.onnx\r\ntask: Fit\r\ncheck: FITS = 1\r\n"
            + "question: one\r\nanswer: a\r\ncorrect: b\r\nquestion: two\r\ncorrect: c\r\nanswer: d\r\nanswer: e\r\n---\r\nText");
    Files.writeString(folder.resolve("README.md"), "# Not a lesson");
    Path bad = write("b.md", "title: Broken", "");
    LessonFolder found = LessonFolder.read(folder);
    assertThat(found.faults()).containsOnlyKeys(bad);
    assertThat(found.lessons().getFirst().questions())
        .map(Question::answers)
        .containsExactly(List.of("a", "b"), List.of("c", "d", "e"));
    assertThat(found.lessons().getFirst().start().origin().file()).isEmpty();
  }
}
