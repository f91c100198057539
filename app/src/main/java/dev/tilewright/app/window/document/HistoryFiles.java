package dev.tilewright.app.window.document;

import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.diff.ModelDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The undo history of a recovery copy: the model as it was opened, and each step as an edit script
 * with its settings. Models and scripts are written once, and named in the copy's description.
 */
final class HistoryFiles {
  private static final String PREFIX = "history-";

  private final Path slot;
  private Map<Object, String> written = new IdentityHashMap<>();
  private Map<Object, String> needed = new IdentityHashMap<>();

  HistoryFiles(Path slot) {
    this.slot = slot;
  }

  void write(History.Past past, Properties about) {
    needed = new IdentityHashMap<>();
    about.setProperty("history.done", Integer.toString(past.done()));
    for (int i = 0; i < past.steps().size(); i++) {
      History.Step step = past.steps().get(i);
      String key = "history." + i + ".";
      about.setProperty(key + "title", step.title());
      describe(step.result(), key, about);
      if (!step.edits().isEmpty()) {
        about.setProperty(
            key + "edits",
            once(
                step.edits(),
                ".json",
                file ->
                    Drafts.replace(
                        file,
                        out ->
                            out.write(
                                EditScript.toJson(step.edits())
                                    .getBytes(StandardCharsets.UTF_8)))));
      }
      Snapshot base = step.base();
      if (base != null) {
        about.setProperty(
            key + "base",
            once(base.model(), ".onnx", file -> ModelWriter.writeReferring(base.model(), file)));
      }
    }
  }

  /** Call once the description that names the present files is in place. */
  void removeStale() throws IOException {
    written = needed;
    Set<String> current = Set.copyOf(needed.values());
    try (Stream<Path> files = Files.list(slot)) {
      for (Path file : files.toList()) {
        String name = String.valueOf(file.getFileName());
        if (name.startsWith(PREFIX) && !current.contains(name)) {
          Files.deleteIfExists(file);
        }
      }
    }
  }

  private String once(Object content, String extension, Consumer<Path> write) {
    String name = written.get(content);
    if (name == null || !Files.exists(slot.resolve(name))) {
      name = PREFIX + UUID.randomUUID() + extension;
      write.accept(slot.resolve(name));
      written.put(content, name);
    }
    needed.put(content, name);
    return name;
  }

  /** Replays the steps. Empty if the copy has none, or they do not lead to its model. */
  static Optional<History> read(Path slot, Properties about, DataFolder data, Model last) {
    try {
      List<History.Step> steps = new ArrayList<>();
      Model model = last;
      for (int i = 0; about.containsKey("history." + i + ".title"); i++) {
        String key = "history." + i + ".";
        Optional<Model> base =
            Optional.ofNullable(about.getProperty(key + "base"))
                .map(name -> ModelReader.read(slot.resolve(name), data));
        List<Edit> edits =
            Optional.ofNullable(about.getProperty(key + "edits"))
                .map(name -> EditScript.read(slot.resolve(name)))
                .orElse(List.of());
        model = EditScript.apply(base.orElse(model), edits);
        Snapshot result = snapshotOf(model, key, about);
        steps.add(
            new History.Step(
                about.getProperty(key + "title"),
                result,
                edits,
                base.map(result::withModel).orElse(null)));
      }
      return steps.isEmpty()
          ? Optional.empty()
          : Optional.of(
                  new History(
                      new History.Past(steps, Integer.parseInt(about.getProperty("history.done")))))
              .filter(
                  history ->
                      ModelDiff.between(last, history.current().model(), Tolerance.EXACT)
                          .isEmpty());
    } catch (ModelException
        | SettingsException
        | IllegalArgumentException
        | IndexOutOfBoundsException damaged) {

      return Optional.empty();
    }
  }

  /** Records a snapshot's settings under keys that begin with a prefix. */
  static void describe(Snapshot snapshot, String prefix, Properties about) {
    about.setProperty(prefix + "variant", snapshot.variant());
    snapshot
        .variants()
        .forEach(
            (name, settings) -> about.setProperty(prefix + "settings." + name, settings.toToml()));
  }

  static Snapshot snapshotOf(Model model, String prefix, Properties about) {
    String start = prefix + "settings.";
    var variants = new TreeMap<String, Settings>();
    about.stringPropertyNames().stream()
        .filter(key -> key.startsWith(start))
        .forEach(
            key ->
                variants.put(
                    key.substring(start.length()), Settings.fromToml(about.getProperty(key))));
    return new Snapshot(model, variants, about.getProperty(prefix + "variant", Snapshot.DEFAULT));
  }
}
