package dev.tilewright.app.window.compare;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.window.compare.Request.Sides;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.run.RunTab;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.compiler.dataset.Forward;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.scene.control.ComboBox;
import javafx.scene.control.TextField;
import org.kordamp.ikonli.feather.Feather;

/** Asks what the open model is to be compared with, and starts the comparison. */
public final class CompareSheet {
  private static final String RANDOM = "Random values";
  private static final String FILE = "A file…";

  private CompareSheet() {}

  public static void install(Workbench workbench) {
    workbench
        .commands()
        .add(
            "Run",
            workbench
                .command("Compare tensors…", editor -> show(workbench, editor))
                .icon(Feather.GIT_COMMIT));
  }

  private static void show(Workbench workbench, Editor editor) {
    Snapshot now = editor.document().snapshot();
    Snapshot opened = editor.document().opened();
    Map<String, Function<Model, Sides>> choices = new LinkedHashMap<>();
    choices.put(
        "Half precision against the model's own",
        bothOf(
            now.settings().with(PlanningOptions.PRECISION, Choices.Precision.MODEL),
            now.settings().with(PlanningOptions.PRECISION, Choices.Precision.HALF)));
    choices.put(
        "This model against it as it was opened",
        model ->
            new Sides(
                new Comparison.Side(opened.model(), opened.settings()),
                new Comparison.Side(model, now.settings())));
    choices.put(
        "These settings against none", bothOf(Forward.plain(now.settings()), now.settings()));
    now.variants()
        .forEach(
            (name, settings) -> {
              if (!name.equals(now.variant())) {
                choices.put(
                    "These settings against "
                        + (name.isEmpty() ? "the default ones" : "the variant " + name),
                    bothOf(settings, now.settings()));
              }
            });
    String other = "This model against another file…";
    var form = new Form(workbench.sheets(), "Compare tensors");
    form.say("Runs both on the same inputs, and finds the first tensor that differs.");
    ComboBox<String> what =
        choice(
            form, "Compare", Stream.concat(choices.keySet().stream(), Stream.of(other)).toList());
    List<String> ofRuns = RunTab.filesOf(editor);
    ComboBox<String> inputs =
        choice(
            form,
            "Inputs",
            ofRuns.isEmpty()
                ? List.of(RANDOM, FILE)
                : List.of("Those of the Run tab", RANDOM, FILE));
    TextField tolerance = form.text("Tolerance", "");
    tolerance.setPromptText("0.001 of a tensor's range; 0.02 with half precision");
    form.show(
        "Compare",
        () -> {
          Optional<Double> relative =
              Optional.of(tolerance.getText())
                  .filter(text -> !text.isBlank())
                  .map(text -> new Tolerance(Units.parse(text), 0).relative());
          Function<Model, Sides> sides =
              what.getValue().equals(other)
                  ? against(ask(workbench, "Compare with", "onnx"), now.settings())
                  : requireNonNull(choices.get(what.getValue()));
          List<String> files =
              inputs.getValue().equals(RANDOM)
                  ? List.of()
                  : inputs.getValue().equals(FILE)
                      ? List.of(ask(workbench, "Inputs", "npz", "npy", "pb").toString())
                      : ofRuns;
          editor
              .showBelow(CompareTab.class, () -> new CompareTab(workbench, editor))
              .start(new Request(sides, files, relative));
        });
  }

  private static Function<Model, Sides> bothOf(Settings first, Settings second) {
    return model ->
        new Sides(new Comparison.Side(model, first), new Comparison.Side(model, second));
  }

  /** A file without settings of its own takes the open model's input sizes. */
  private static Function<Model, Sides> against(Path file, Settings current) {
    return model -> {
      Settings own = SettingsFiles.readBeside(file);
      return new Sides(
          new Comparison.Side(
              ModelReader.read(file), own.entries().isEmpty() ? Forward.plain(current) : own),
          new Comparison.Side(model, current));
    };
  }

  private static Path ask(Workbench workbench, String title, String... extensions) {
    return workbench
        .dialogs()
        .open(title, extensions)
        .orElseThrow(() -> new IllegalArgumentException("No file was chosen."));
  }

  private static ComboBox<String> choice(Form form, String label, List<String> items) {
    ComboBox<String> box =
        form.field(label, new ComboBox<>(FXCollections.observableArrayList(items)));
    box.setValue(items.getFirst());
    return box;
  }
}
