package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.edit.Outcome;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.PlainText;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The {@code edit} command. */
@Command(
    name = "edit",
    description = "Applies an edit script, all of it or none, and saves the result.")
final class EditCommand implements Runnable {
  private static final int ERRORS_SHOWN = 5;

  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();

  @Parameters(paramLabel = "MODEL", description = "A model file, or example:NAME.")
  String name = "";

  @Option(
      names = "--script",
      required = true,
      paramLabel = "EDITS.json",
      description = "A JSON array of edits.")
  Path script = Path.of("");

  @Option(
      names = {"-o", "--output"},
      required = true,
      paramLabel = "OUT.onnx",
      description = "Where to save; may be the model itself.")
  Path output = Path.of("");

  @Override
  public void run() {
    Outcome outcome = EditScript.perform(source.open(name), EditScript.read(script));
    Model edited = outcome.model();
    List<Problem> errors =
        ShapeInference.infer(edited).problems().stream().filter(Problem::isError).toList();
    ModelWriter.write(edited, output, source.allowedFolders);
    PrintWriter err = requireNonNull(spec).commandLine().getErr();
    outcome.notes().forEach(note -> err.println(PlainText.of(note)));
    if (!errors.isEmpty()) {
      err.println("warning: " + output + " was saved, but is not a valid model:");
      errors.stream()
          .limit(ERRORS_SHOWN)
          .forEach(error -> err.println("  " + PlainText.of(error.toString())));
    }
    StoredTensors.of(edited).stream()
        .flatMap(tensor -> tensor.payload().dataFile().stream())
        .distinct()
        .filter(file -> !file.tryOpen())
        .forEach(
            file ->
                err.println(
                    "warning: the data file '"
                        + PlainText.of(file.location())
                        + "' is missing or outside the model's folder; the references to it were kept"));
  }
}
