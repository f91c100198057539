package dev.tilewright.app.window.teach;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.lesson.Check;
import dev.tilewright.app.lesson.Figure;
import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** A lesson's task: its controls, and its checks against each new profile. */
final class TaskPane extends VBox {
  private final Lesson lesson;
  private final Document document;
  private final Figure.Source start;
  private final VBox checks = new VBox(4);
  private final Label verdict = LessonText.of("", "strong");
  private final Button next = new Button("Next lesson");
  private final List<Runnable> choices = new ArrayList<>();

  TaskPane(
      Workbench workbench,
      Lesson lesson,
      Document document,
      Figure.Source start,
      Optional<Runnable> onward,
      Runnable export) {
    super(7);
    this.lesson = lesson;
    this.document = document;
    this.start = start;
    verdict.setId("lesson-verdict");
    getChildren().addAll(LessonText.of(lesson.one("task"), "task"), verdict);
    lesson.controls().forEach((key, values) -> addControl(workbench, key, values));
    next.getStyleClass().add(Styles.ACCENT);
    next.setOnAction(_ -> onward.ifPresent(Runnable::run));
    var handIn = new Button("Export my work…");
    handIn.setOnAction(_ -> workbench.attempt(export));
    getChildren()
        .addAll(
            checks, onward.isPresent() ? new FlowPane(6, 6, next, handIn) : new FlowPane(handIn));
    refresh();
  }

  private void addControl(Workbench workbench, String key, List<String> values) {
    var row = new FlowPane(5, 5);
    String label = Settings.optionFor(key).labelFor(key);
    for (String value : values) {
      var choice = new ToggleButton(value);
      choice.setMnemonicParsing(false);
      choice.setId("choice-" + value);
      choice.setAccessibleText(label + ": " + value);
      Runnable show =
          () ->
              choice.setSelected(
                  current(document.settings(), key)
                      .equals(current(document.settings().with(key, value), key)));
      choice.setOnAction(
          _ -> {
            workbench.attempt(
                () -> document.changeSettings("Set " + key, document.settings().with(key, value)));
            show.run();
          });
      choices.add(show);
      row.getChildren().add(choice);
    }
    Label name = LessonText.of(label, Styles.TEXT_MUTED);
    name.setTooltip(new Tooltip(key));
    getChildren().addAll(name, row);
  }

  private static String current(Settings settings, String key) {
    return settings
        .entries()
        .getOrDefault(key, Settings.optionFor(key).fallbackText())
        .replace("\"", "");
  }

  /** Follows the document's settings and profile. */
  void refresh() {
    choices.forEach(Runnable::run);
    Profile profile = document.profiling().outcome().get().profile();
    boolean known = profile != null && !document.profiling().isStale();
    checks.setDisable(!known);
    next.setDisable(true);
    verdict.setText(
        document.profiling().outcome().get().failed()
            ? "The model does not compile like this; see Problems."
            : "Waiting for a profile of the model as it is now.");
    if (profile != null && known) {
      var now = new Figure.Source(profile);
      boolean solved = lesson.isSolved(now, start);
      verdict.setText(solved ? "Solved." : "Not solved yet.");
      next.setDisable(!solved);
      checks.getChildren().setAll(lesson.checks().stream().map(check -> line(check, now)).toList());
      lesson
          .measurements()
          .forEach(
              measured ->
                  checks.getChildren().add(LessonText.of(measured.describe(now), "measured")));
    }
  }

  private Label line(Check check, Figure.Source now) {
    boolean holds = check.holds(now, start);
    var mark = new FontIcon(holds ? Feather.CHECK_CIRCLE : Feather.CIRCLE);
    mark.getStyleClass().add(holds ? Styles.SUCCESS : Styles.WARNING);
    Label line = LessonText.of(check.describe(now, start), "check");
    line.setGraphic(mark);
    return line;
  }
}
