package dev.tilewright.app.window.document;

import static java.util.stream.Collectors.joining;

import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads and writes a document: {@code NAME.onnx} and the settings files beside it. */
public final class ModelFiles {
  /**
   * What was read.
   *
   * @param warnings what was wrong with the settings, which must not stop the model from opening
   */
  public record Opened(Origin origin, Snapshot snapshot, List<String> warnings) {}

  private static final int NEW_MODEL_OPSET = 21;

  private ModelFiles() {}

  public static Opened empty() {
    Model model = Model.of(Graph.EMPTY.withName("main"), NEW_MODEL_OPSET);
    return new Opened(Origin.unsaved("untitled.onnx"), Snapshot.of(model), List.of());
  }

  /** Opens a file or an {@code example:NAME}. */
  public static Opened open(String name, List<Path> allowedFolders) throws IOException {
    if (name.startsWith(Examples.PREFIX)) {
      return example(name.substring(Examples.PREFIX.length()));
    }
    Path file = Path.of(name);
    Origin origin = Origin.of(file, allowedFolders);
    Model model = ModelReader.read(file, allowedFolders);
    var variants = new TreeMap<String, Settings>();
    var warnings = new ArrayList<String>();
    var sources = new TreeMap<>(SettingsFiles.variants(file));
    sources.put(Snapshot.DEFAULT, SettingsFiles.beside(file));
    sources.values().removeIf(source -> !Files.exists(source));
    sources.forEach(
        (variant, source) -> {
          try {
            variants.put(variant, SettingsFiles.read(source));
          } catch (SettingsException e) {
            warnings.add(
                "The settings in " + source.getFileName() + " are not used. " + e.getMessage());
          }
        });
    return new Opened(origin, new Snapshot(model, variants, Snapshot.DEFAULT), warnings);
  }

  private static Opened example(String name) {
    Example example =
        Examples.named(name)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "There is no example '"
                            + name
                            + "'. The examples are "
                            + Examples.all().stream().map(Example::name).collect(joining(", "))
                            + "."));
    var variants = new TreeMap<String, Settings>();
    variants.put(Snapshot.DEFAULT, Settings.fromToml(example.settings()));
    example.variants().forEach((variant, toml) -> variants.put(variant, Settings.fromToml(toml)));
    return new Opened(
        Origin.unsaved(name + ".onnx"),
        new Snapshot(example.model(), variants, Snapshot.DEFAULT),
        List.of());
  }

  /** Writes the model, and each set of settings that differs from what its file holds. */
  public static Origin save(Snapshot snapshot, Path file, List<Path> allowedFolders)
      throws IOException {
    boolean isNew = !Files.exists(file);
    ModelWriter.write(snapshot.model(), file, allowedFolders);
    for (Map.Entry<String, Settings> variant : snapshot.variants().entrySet()) {
      boolean isDefault = variant.getKey().equals(Snapshot.DEFAULT);
      Path target =
          isDefault ? SettingsFiles.beside(file) : SettingsFiles.variant(file, variant.getKey());
      if (Files.exists(target)
          ? differs(target, variant.getValue(), isNew)
          : !isDefault || !isEmpty(variant.getValue())) {
        SettingsFiles.write(target, variant.getValue());
      }
    }
    return Origin.of(file, allowedFolders);
  }

  /**
   * A file that was never shown is kept under another name if it is to be replaced: one that cannot
   * be read, or that was there before its model.
   */
  private static boolean differs(Path file, Settings settings, boolean modelIsNew)
      throws IOException {
    boolean differs;
    boolean wasShown = !modelIsNew;
    try {
      differs = !SettingsFiles.read(file).equals(settings);
    } catch (SettingsException unreadable) {
      differs = !isEmpty(settings);
      wasShown = false;
    }
    if (differs && !wasShown) {
      SettingsFiles.keepCopy(file);
    }
    return differs;
  }

  private static boolean isEmpty(Settings settings) {
    return settings.entries().isEmpty();
  }

  /** The folders outside the model's own that its weights lie in and that are not yet allowed. */
  public static List<Path> foreignFolders(Opened opened) {
    return opened.origin().file().stream()
        .map(file -> DataFolder.beside(file, opened.origin().allowedFolders()))
        .flatMap(
            folder ->
                opened.snapshot().model().allGraphs().stream()
                    .flatMap(graph -> graph.initializers().stream())
                    .flatMap(weight -> weight.external().stream())
                    .map(ExternalLocation::location)
                    .distinct()
                    .filter(location -> !folder.permits(location))
                    .flatMap(location -> Stream.ofNullable(folder.locate(location).getParent())))
        .distinct()
        .toList();
  }
}
