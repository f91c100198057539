package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.tune.Design;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command writes a model together with its settings. */
final class DesignOutput {
  @Option(
      names = "-o",
      paramLabel = "OUT.onnx",
      description = "Where to write the annotated model.")
  @Nullable Path model;

  @Option(
      names = "--save-config",
      paramLabel = "OUT.toml",
      description = "Where to write its settings. By default beside the model.")
  @Nullable Path settings;

  boolean isWanted() {
    return model != null;
  }

  void write(Design design, ModelSource source, PrintWriter out) {
    Path file = requireNonNull(model);
    Path config = settings != null ? settings : SettingsFiles.beside(file);
    // Nobody named this file, and without its model it is not the result of an earlier run.
    boolean isStranger = settings == null && Files.exists(config) && !Files.exists(file);
    ModelWriter.write(design.model(), file, source.allowedFolders);
    try {
      if (isStranger) {
        out.println("Kept the earlier " + config + " as " + SettingsFiles.keepCopy(config) + ".");
      }
      SettingsFiles.write(config, design.settings());
    } catch (IOException e) {
      throw ModelException.cannot("write", config, e);
    }
    out.println("Wrote " + file + " and " + config + ".");
  }
}
