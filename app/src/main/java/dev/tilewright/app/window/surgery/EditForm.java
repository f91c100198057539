package dev.tilewright.app.window.surgery;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.background.Latest;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.diff.ChangeSummary;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Outcome;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/** A form that shows what its edit would change, afresh after each change of a field. */
public final class EditForm {
  private static final int MOST_PROBLEMS = 3;

  /** {@code outcome} is what the edit makes of {@code before}. */
  private record Preview(
      Model before, Edit edit, Outcome outcome, List<String> lines, boolean changes) {}

  private final Workbench workbench;
  private final Editor editor;
  private final Form form;
  private final Label preview = new Label();
  private final Latest worker = new Latest();
  private Supplier<Edit> make = () -> new Batch("", List.of());
  private @Nullable Preview ready;
  private boolean isShown;

  public EditForm(Workbench workbench, Editor editor, String title) {
    this.workbench = workbench;
    this.editor = editor;
    form = new Form(workbench.sheets(), title);
    form.setPrefWidth(560);
    preview.setId("edit-preview");
    preview.setWrapText(true);
    preview.setMinHeight(Region.USE_PREF_SIZE);
    preview.setMaxWidth(Double.MAX_VALUE);
  }

  public Form form() {
    return form;
  }

  public TextField text(String label, String value) {
    TextField field = form.text(label, value);
    field.textProperty().subscribe(this::refresh);
    return field;
  }

  public <T> ComboBox<T> choice(String label, List<T> items, T value) {
    ComboBox<T> box = form.field(label, new ComboBox<>(FXCollections.observableArrayList(items)));
    box.setValue(value);
    box.valueProperty().subscribe(this::refresh);
    return box;
  }

  public CheckBox flag(String label, String meaning, boolean value) {
    CheckBox box = form.field(label, new CheckBox(meaning));
    box.setMnemonicParsing(false);
    box.setSelected(value);
    box.selectedProperty().subscribe(this::refresh);
    return box;
  }

  /** A field's whole number, or an {@link IllegalArgumentException} that says why it has none. */
  public static int whole(TextField field) {
    long number = Units.parseWhole(field.getText());
    if (number != (int) number) {
      throw new IllegalArgumentException(field.getText().strip() + " is too large.");
    }
    return (int) number;
  }

  /** Shows the form, whose main button applies the edit as one undo step. */
  public void show(String button, Supplier<Edit> edit) {
    show(button, edit, editor.document()::accept);
  }

  /** As {@link #show(String, Supplier)}; {@code accept} records the edit with its result. */
  public void show(String button, Supplier<Edit> edit, BiConsumer<Edit, Model> accept) {
    make = edit;
    isShown = true;
    form.sceneProperty()
        .addListener(
            (_, _, scene) -> {
              if (scene == null) {
                worker.close();
              }
            });
    form.add(preview).show(button, () -> apply(accept));
    refresh();
  }

  /** Works the preview out again, after something that the form does not follow has changed. */
  public void refresh() {
    if (!isShown) {
      return;
    }
    ready = null;
    try {
      Edit edit = make.get();
      Model before = editor.document().model();
      say("Working out what would change…", Styles.TEXT_MUTED);
      worker.submit(
          () -> previewOf(edit, before),
          found -> {
            ready = found;
            say(String.join("\n", found.lines()), "text");
          },
          this::refuse);
    } catch (IllegalArgumentException | ModelException | SettingsException wrong) {
      worker.cancel();
      refuse(wrong);
    }
  }

  private static Preview previewOf(Edit edit, Model before) {
    Outcome outcome = edit.perform(before);
    List<String> lines =
        Stream.concat(
                outcome.notes().stream(), ChangeSummary.between(before, outcome.model()).stream())
            .toList();
    return new Preview(
        before,
        edit,
        outcome,
        lines.isEmpty() ? List.of("The graph stays as it is.") : lines,
        !outcome.model().equals(before));
  }

  private void refuse(Throwable cause) {
    List<String> reasons =
        cause instanceof ModelException refusal
            ? refusal.problems().stream().map(Problem::toString).toList()
            : List.of(Failures.describe(cause));
    say(
        reasons.stream().limit(MOST_PROBLEMS).collect(Collectors.joining("\n"))
            + (reasons.size() > MOST_PROBLEMS
                ? "\nand " + (reasons.size() - MOST_PROBLEMS) + " more"
                : ""),
        Styles.DANGER);
  }

  private void say(String text, String style) {
    preview.setText(text);
    preview.getStyleClass().setAll("label", "edit-preview", style);
  }

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  private void apply(BiConsumer<Edit, Model> accept) {
    Model before = editor.document().model();
    Consumer<Preview> take =
        found -> {
          if (editor.document().model() != found.before()) {
            workbench
                .sheets()
                .warn(found.edit().title() + " was given up, as the model was edited meanwhile.");
          } else {
            workbench.attempt(
                () ->
                    accept.accept(
                        found.edit(), found.changes() ? found.outcome().model() : before));
          }
        };
    if (ready != null) {
      take.accept(ready);
    } else if (worker.isPending()) {
      Edit edit = make.get();
      workbench.tasks().run(edit.title(), () -> previewOf(edit, before), take);
    } else {
      throw new IllegalArgumentException("This cannot be applied as it is.");
    }
  }
}
