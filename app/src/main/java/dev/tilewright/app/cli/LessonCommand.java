package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.lesson.LessonFolder;
import dev.tilewright.app.lesson.LessonProof;
import dev.tilewright.onnx.report.PlainText;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The commands for those who write lessons. */
@Command(
    name = "lesson",
    description = "For writing lessons.",
    subcommands = LessonCommand.CheckCommand.class)
final class LessonCommand {
  @Command(
      name = "check",
      description =
          "Checks that lessons read, and that each task fails at the start and passes with its solution.")
  static final class CheckCommand implements Callable<Integer> {
    @Spec @Nullable CommandSpec spec;

    @Parameters(
        arity = "0..1",
        paramLabel = "FOLDER",
        description = "A folder of lessons; by default the bundled ones.")
    @Nullable Path folder;

    @Override
    public Integer call() throws IOException {
      if (folder != null && !Files.isDirectory(folder)) {
        throw new CommandFailure(folder + " is not a folder");
      }
      LessonFolder found =
          folder == null ? new LessonFolder(Lesson.bundled(), Map.of()) : LessonFolder.read(folder);
      if (found.isEmpty()) {
        throw new CommandFailure(
            "no Markdown file in " + folder + " starts with a lesson's header");
      }
      PrintWriter out = requireNonNull(spec).commandLine().getOut();
      Map<LessonProof.Verdict, Integer> counts = new EnumMap<>(LessonProof.Verdict.class);
      BiConsumer<String, LessonProof> report =
          (name, proof) -> {
            counts.merge(proof.verdict(), 1, Integer::sum);
            out.printf(
                "%-9s %s%n",
                proof.verdict().name().toLowerCase(Locale.ROOT),
                PlainText.of(name + ": " + proof.reason()));
          };
      found
          .faults()
          .forEach(
              (file, fault) ->
                  report.accept(
                      String.valueOf(file.getFileName()),
                      new LessonProof(LessonProof.Verdict.FAULTY, fault)));
      found
          .lessons()
          .forEach(
              lesson ->
                  report.accept(
                      lesson
                          .file()
                          .map(Path::getFileName)
                          .map(Path::toString)
                          .orElse(lesson.one("title")),
                      LessonProof.of(lesson)));
      out.println(
          counts.entrySet().stream()
              .map(count -> count.getValue() + " " + count.getKey().name().toLowerCase(Locale.ROOT))
              .collect(Collectors.joining(", ")));
      return counts.containsKey(LessonProof.Verdict.FAULTY) ? 1 : 0;
    }
  }
}
