package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.poplar.PvaScript;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Writes a model for real PopART, or for tools that know nothing of it. */
@Command(
    name = "export",
    description = "Writes what real PopART needs, or the model without its annotations.")
final class ExportCommand implements Runnable {
  private static final int HEADER_BYTES = 400;

  @Parameters(paramLabel = "MODEL", description = "An ONNX file, or example:NAME.")
  String name = "";

  @ArgGroup(multiplicity = "1")
  Form form = new Form();

  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions settings = new SettingsOptions();
  @Spec @Nullable CommandSpec spec;

  static final class Form {
    @Option(
        names = "--popart",
        paramLabel = "DIR",
        description =
            "Write the model at opset 11, a script that runs it and one that reads Poplar's profile.")
    @Nullable Path folder;

    @Option(
        names = "--check",
        description = "Only list what keeps the model from PopART; exit with 1 if anything does.")
    boolean check;

    @Option(
        names = "--strip",
        paramLabel = "OUT.onnx",
        description = "Write the model unchanged but for PopART's annotations.")
    @Nullable Path stripped;
  }

  @Override
  public void run() {
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    Settings resolved = settings.resolve(name);
    Model model = source.open(name);
    if (form.stripped != null) {
      ModelWriter.write(
          PopartExport.withoutAnnotations(model), form.stripped, source.allowedFolders);
      out.println(form.stripped);
      return;
    }
    PopartExport export = PopartExport.of(model, resolved);
    export.problems().stream()
        .filter(problem -> !problem.isError())
        .forEach(warning -> err.println("warning: " + PlainText.of(warning.toString())));
    err.flush();
    int nodes = export.model().graph().nodes().size();
    if (form.folder == null) {
      out.println("Ready for PopART: " + Units.counted(nodes, "node") + " at opset 11.");
    } else {
      PopartExport.requireOtherThan(Path.of(name), form.folder);
      requireNoStrangers(form.folder);
      export.writeTo(form.folder).forEach(out::println);
    }
  }

  /** An export replaces an earlier export, but not other files that happen to have its names. */
  private static void requireNoStrangers(Path folder) {
    boolean wasExport = mentionsTilewright(folder.resolve(PopartExport.RUN_SCRIPT));
    for (String name :
        List.of(PopartExport.MODEL_FILE, PopartExport.RUN_SCRIPT, PvaScript.FILE_NAME)) {
      Path file = folder.resolve(name);
      boolean isOurs = name.equals(PopartExport.MODEL_FILE) ? wasExport : mentionsTilewright(file);
      if (Files.exists(file) && !isOurs) {
        throw new CommandFailure(
            "The export would replace "
                + file
                + ", which is not from an earlier export; choose another folder, or remove it");
      }
    }
  }

  private static boolean mentionsTilewright(Path script) {
    if (!Files.isRegularFile(script)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(script)) {
      return new String(in.readNBytes(HEADER_BYTES), StandardCharsets.ISO_8859_1)
          .contains("Tilewright");
    } catch (IOException e) {
      throw ModelException.cannot("read", script, e);
    }
  }
}
