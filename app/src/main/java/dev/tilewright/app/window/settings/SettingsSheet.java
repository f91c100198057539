package dev.tilewright.app.window.settings;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.front.OpenSize;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.geometry.Insets;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Control;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;

/**
 * Every option with its meaning. Values are checked as they are typed, and the whole is compiled to
 * check it against the model.
 */
public final class SettingsSheet extends BorderPane {
  private static final double FIELD_WIDTH = 190;

  private final SettingsDraft draft;
  private final Model model;
  private final ListView<String> pages =
      new ListView<>(FXCollections.observableList(SettingsDraft.pages()));
  private final TextField search = new TextField();
  private final VBox lines = new VBox(12);
  private final Label verdict = new Label();

  /** Each brings one line's note on whether it applies up to date. */
  private final List<Runnable> notes = new ArrayList<>();

  private final Latest checker = new Latest();

  private SettingsSheet(Model model, SettingsDraft draft) {
    this.model = model;
    this.draft = draft;
    pages.setId("settings-pages");

    pages.setAccessibleText("Groups of options");
    pages.getStyleClass().add(Styles.DENSE);
    pages.getSelectionModel().select(draft.lines(SettingsDraft.CHANGED, "").isEmpty() ? 1 : 0);
    pages
        .getSelectionModel()
        .selectedItemProperty()
        .addListener(
            _ -> {
              search.clear();
              fill();
            });
    search.setId("settings-search");
    search.setPromptText("Search all options");
    search.textProperty().addListener(_ -> fill());
    lines.setPadding(new Insets(2, 12, 2, 14));
    ScrollPane scroll = new ScrollPane(lines);
    scroll.setFitToWidth(true);
    verdict.setId("settings-verdict");
    verdict.setWrapText(true);
    verdict.setMinHeight(40);
    verdict.setMaxHeight(58);
    setTop(search);
    setLeft(pages);
    setCenter(scroll);
    setBottom(verdict);
    setMargin(search, new Insets(0, 0, 10, 0));
    sceneProperty()
        .addListener(
            (_, _, scene) -> {
              if (scene == null) {
                checker.close();
              }
            });
    fill();
    check();
  }

  public static void install(Workbench workbench) {
    Command edit =
        workbench
            .command("Settings…", editor -> show(workbench, editor.document()))
            .key("Shortcut+Comma")
            .icon(Feather.SETTINGS);
    workbench
        .commands()
        .add(
            "IPU/Settings",
            edit,
            workbench.command(
                "Set the input sizes…",
                editor -> !editor.document().openSizes().isEmpty(),
                Editor::askForSizes));
    workbench.addToToolbar(edit.button());
  }

  private static void show(Workbench workbench, Document document) {
    SettingsDraft draft =
        new SettingsDraft(
            document.model(),
            document.settings(),
            document.openSizes().stream().map(OpenSize::key).toList());
    SettingsSheet sheet = new SettingsSheet(document.model(), draft);
    sheet.setPrefHeight(Math.clamp(workbench.sheets().root().getHeight() - 260, 260, 620));
    Form form = new Form(workbench.sheets(), "Settings");
    form.setPrefWidth(920);
    form.add(sheet).show("Apply", () -> document.changeSettings("Change settings", draft.result()));
    sheet.search.requestFocus();
  }

  private void fill() {
    List<SettingsDraft.Line> shown =
        draft.lines(
            Objects.requireNonNullElse(
                pages.getSelectionModel().getSelectedItem(), SettingsDraft.CHANGED),
            search.getText());
    notes.clear();
    lines
        .getChildren()
        .setAll(
            shown.stream().map(line -> line.addsMember() ? adder(line) : editor(line)).toList());
    if (shown.isEmpty()) {
      lines
          .getChildren()
          .add(
              note(
                  search.getText().isBlank()
                      ? "Every option has its default."
                      : "No option mentions that.",
                  Styles.TEXT_MUTED));
    }
  }

  private Region editor(SettingsDraft.Line line) {
    Option<?> option = line.option();
    Label error = note(draft.error(line.key()), Styles.DANGER);
    error.managedProperty().bind(error.textProperty().isNotEmpty());
    Consumer<String> typed =
        text -> {
          draft.type(line.key(), text);
          error.setText(draft.error(line.key()));
          notes.forEach(Runnable::run);
          check();
        };
    Control field =
        option.kind().choices().isEmpty() ? textField(line, typed) : choices(line, typed);
    field.setId("setting-" + line.key().replaceAll("\\W", "-"));
    field.setAccessibleText(label(line));
    field.setAccessibleHelp(option.meaning());
    field.setMinWidth(FIELD_WIDTH);
    field.setMaxWidth(FIELD_WIDTH);
    return row(line, error, field);
  }

  private static String label(SettingsDraft.Line line) {
    Option<?> option = line.option();
    return line.addsMember() ? option.label() : option.labelFor(line.key());
  }

  private Control textField(SettingsDraft.Line line, Consumer<String> typed) {
    TextField field = new TextField(draft.text(line.key()));
    field.setPromptText(line.option().fallbackText());
    field.textProperty().addListener((_, _, text) -> typed.accept(text));
    return field;
  }

  private Control choices(SettingsDraft.Line line, Consumer<String> typed) {
    String unset =
        line.option().fallbackText().isEmpty()
            ? "Not set"
            : "Default (" + line.option().fallbackText() + ")";
    ComboBox<String> box = new ComboBox<>();
    box.getItems().add(unset);
    box.getItems().addAll(line.option().kind().choices());
    box.setValue(draft.text(line.key()).isEmpty() ? unset : draft.text(line.key()));
    box.valueProperty()
        .addListener((_, _, choice) -> typed.accept(choice.equals(unset) ? "" : choice));
    return box;
  }

  private Region adder(SettingsDraft.Line line) {
    Option<?> family = line.option();
    TextField name = new TextField();
    TextField value = new TextField();
    name.setPromptText("NAME");
    name.setAccessibleText(family.label() + ": name");
    value.setAccessibleText(family.label() + ": value");
    value.setPromptText(
        family.kind().choices().isEmpty() ? "value" : family.kind().choices().getLast());
    value.setTooltip(new Tooltip(family.kind().expected()));
    Stream.of(name, value)
        .forEach(
            field -> {
              field.setMinWidth(100);
              field.setPrefWidth(100);
            });
    Button add = new Button("Add");
    add.setMinWidth(USE_PREF_SIZE);
    add.disableProperty().bind(name.textProperty().isEmpty().or(value.textProperty().isEmpty()));
    add.setOnAction(
        _ -> {
          draft.type(family.keyFor(name.getText().strip()), value.getText());
          fill();
          check();
        });
    return row(line, null, new HBox(6, name, value, add));
  }

  private Region row(SettingsDraft.Line line, @Nullable Label error, Region field) {
    Option<?> option = line.option();
    Label key = new Label(line.addsMember() ? option.keyFor("NAME") : line.key());
    key.getStyleClass().addAll("code", "setting-key");
    key.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
    key.setTooltip(new Tooltip(key.getText()));
    Label title = note(label(line), "strong");
    Label idle = note("", "setting-idle");
    idle.managedProperty().bind(idle.textProperty().isNotEmpty());
    notes.add(
        () -> {
          idle.setText(draft.whyIdle(option));
          title.setOpacity(idle.getText().isEmpty() ? 1 : 0.6);
        });
    notes.getLast().run();
    VBox words = new VBox(1, title, note(option.meaning(), Styles.TEXT_MUTED), key, idle);
    words.setMinWidth(0);
    Optional.ofNullable(error).ifPresent(words.getChildren()::add);
    BorderPane.setMargin(field, new Insets(0, 0, 0, 12));
    return new BorderPane(words, null, field, null, null);
  }

  private static Label note(String text, String style) {
    Label label = new Label(text);
    label.setWrapText(true);
    label.setMinHeight(USE_PREF_SIZE);
    label.getStyleClass().add(style);
    return label;
  }

  private void check() {
    Settings settings = draft.current();
    checker.submit(
        () -> Verdicts.headline(Compiler.compile(model, settings).profile()),
        headline -> say(headline, false),
        failure -> say(Failures.describe(failure), true));
  }

  private void say(String text, boolean wrong) {
    verdict.setText(text);
    verdict.getStyleClass().setAll("label", wrong ? Styles.DANGER : Styles.TEXT_MUTED);
  }
}
