package dev.tilewright.app.window.teach;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.lesson.Figure;
import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.lesson.LessonLink;
import dev.tilewright.app.lesson.Question;
import dev.tilewright.app.lesson.StudentWork;
import dev.tilewright.app.window.dialog.Manual;
import dev.tilewright.app.window.dialog.MarkdownPane;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.edit.Addresses;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.animation.KeyFrame;
import javafx.animation.Timeline;
import javafx.beans.binding.Bindings;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tab;
import javafx.scene.control.ToggleButton;
import javafx.scene.input.Clipboard;
import javafx.scene.input.ClipboardContent;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/**
 * A lesson beside its model. The text scrolls above, and the predictions and the task take turns
 * below it, so that what the student is to do is always in sight. A teacher's lesson follows its
 * file.
 */
final class LessonTab extends Tab implements MarkdownPane.Targets {
  /** The most of the panel that a question or the task may take from the text. */
  private static final double MOST_FOR_STEPS = 0.68;

  private final Workbench workbench;
  private final Editor editor;
  private final Figure.Source start;
  private final Optional<Runnable> onward;
  private final Consumer<Lesson> open;
  private final Lesson opened;
  private final Map<String, String> answers = new HashMap<>();
  private final BorderPane page = new BorderPane();
  private final VBox heading = new VBox(6);
  private final ScrollPane reading = new ScrollPane();
  private final ScrollPane doing = new ScrollPane();
  private final Label fault = LessonText.of("", Styles.DANGER);
  private Lesson lesson;
  private TaskPane task;
  private int step;
  private long modified;

  /** {@code open} starts a lesson afresh, in another tab. */
  LessonTab(
      Workbench workbench,
      Editor editor,
      Lesson lesson,
      Figure.Source start,
      Optional<Runnable> onward,
      Consumer<Lesson> open) {
    super("Lesson");
    this.workbench = workbench;
    this.editor = editor;
    this.lesson = lesson;
    this.opened = lesson;
    this.start = start;
    this.onward = onward;
    this.open = open;
    task = newTask();
    setId("lesson-tab");
    fault.setId("lesson-fault");
    heading.getStyleClass().add("lesson");
    reading.setMinHeight(0);
    reading.setFocusTraversable(true);
    reading.setAccessibleText("The lesson's text");
    Stream.of(reading, doing).forEach(scroll -> scroll.setFitToWidth(true));
    doing.setStyle("-fx-border-color: -color-border-muted; -fx-border-width: 1 0 0 0");
    page.setTop(heading);
    page.setCenter(reading);
    page.setBottom(doing);
    page.setMinHeight(0);
    setContent(page);
    fill();
    Document document = editor.document();
    document.profiling().stale().subscribe(() -> task.refresh());
    document.profiling().outcome().subscribe(() -> task.refresh());
    document.onChange(() -> task.refresh());
    lesson.file().ifPresent(this::watch);
  }

  private TaskPane newTask() {
    return new TaskPane(workbench, lesson, editor.document(), start, onward, this::export);
  }

  private void fill() {
    heading.getChildren().setAll(LessonText.of(lesson.one("title"), "heading"), fault);
    if (!lesson.startsAs(opened)) {
      var again = new Button("The start has changed: open it again");
      again.setWrapText(true);
      again.setOnAction(_ -> open.accept(lesson));
      heading.getChildren().add(again);
    }
    var body = new MarkdownPane(lesson.text(), lesson.terms(), this);
    var text = new VBox(9, body);
    text.getStyleClass().add("lesson");
    text.setStyle("-fx-padding: 0 12 12 12");
    // The same meanings as on hover, for those who use the keyboard.
    if (!body.termsUsed().isEmpty()) {
      text.getChildren().add(LessonText.of("Terms", "section-title"));
    }
    body.termsUsed()
        .forEach(
            (term, meaning) ->
                text.getChildren().add(LessonText.of(term + ": " + meaning, Styles.TEXT_MUTED)));
    reading.setContent(text);
    showStep(Math.min(step, lesson.questions().size()));
  }

  private void showStep(int index) {
    step = index;
    List<Question> questions = lesson.questions();
    var steps = new FlowPane(4, 4);
    for (int i = 0; i <= questions.size(); i++) {
      int target = i;
      var button =
          new ToggleButton(
              i == questions.size()
                  ? "Task"
                  : questions.size() == 1 ? "Predict" : "Predict " + (i + 1));
      button.setId(i == questions.size() ? "lesson-task" : "lesson-question-" + (i + 1));
      button.getStyleClass().add(Styles.SMALL);
      button.setSelected(i == index);
      button.setOnAction(_ -> showStep(target));
      steps.getChildren().add(button);
    }
    boolean hadFocus = doing.isFocusWithin();
    var content =
        new VBox(
            8,
            steps,
            index == questions.size()
                ? task
                : new QuestionPane(
                    questions.get(index),
                    answers,
                    index + 1 < questions.size() ? "Next question" : "To the task",
                    () -> showStep(index + 1)));
    content.getStyleClass().add("lesson");
    doing.setContent(content);
    doing.setVvalue(0);
    doing
        .prefHeightProperty()
        .bind(
            Bindings.min(
                content.heightProperty().add(2), page.heightProperty().multiply(MOST_FOR_STEPS)));
    if (hadFocus) {
      workbench.focus((Region) steps.getChildren().get(index));
    }
  }

  private void watch(Path file) {
    modified = file.toFile().lastModified();
    var watch =
        new Timeline(
            new KeyFrame(
                javafx.util.Duration.seconds(1),
                _ -> {
                  if (file.toFile().lastModified() != modified) {
                    modified = file.toFile().lastModified();
                    reload(file);
                  }
                }));
    watch.setCycleCount(Timeline.INDEFINITE);
    watch.play();
    editor.onClose(watch::stop);
  }

  /** A file that is half written leaves the last good lesson up, under what is wrong. */
  private void reload(Path file) {
    try {
      lesson = Lesson.read(file);
      fault.setText("");
      task = newTask();
      fill();
    } catch (IllegalArgumentException wrong) {
      fault.setText(file.getFileName() + ": " + wrong.getMessage());
    }
  }

  private void export() {
    Document document = editor.document();
    Profile profile = document.profiling().outcome().get().profile();
    if (profile == null || document.profiling().isStale()) {
      throw new IllegalArgumentException(
          "The work can be exported once the model has been profiled as it is now.");
    }
    var work =
        new StudentWork(
            lesson,
            Map.copyOf(answers),
            document.settings(),
            document.edits(),
            new Figure.Source(profile),
            start);
    workbench.export(
        "Export my work",
        lesson.one("title").replaceAll("[^\\p{L}\\p{N}]+", "-").toLowerCase(Locale.ROOT)
            + ".work.json",
        work::write);
  }

  @Override
  public Optional<Path> picture(String address) {
    return Optional.of(LessonLink.of(address))
        .filter(link -> link.kind() == LessonLink.Kind.FILE)
        .map(link -> lesson.resolve(link.target()))
        .filter(Files::isRegularFile);
  }

  @Override
  public void follow(String address) {
    LessonLink link = LessonLink.of(address);
    workbench.attempt(
        () -> {
          switch (link.kind()) {
            case NODE ->
                editor.reveal(
                    List.of(Addresses.in(editor.document().model()).node(link.target()).id()));
            case MANUAL -> Manual.show(workbench.sheets(), link.target());
            case FILE -> {
              if (link.target().toLowerCase(Locale.ROOT).endsWith(".md")) {
                open.accept(Lesson.read(lesson.resolve(link.target())));
              } else {
                workbench.files().open(List.of(lesson.resolve(link.target()).toString()));
              }
            }
            case WEB -> {
              var content = new ClipboardContent();
              content.putString(link.target());
              Clipboard.getSystemClipboard().setContent(content);
              workbench.sheets().inform("Copied " + link.target() + ", to paste into a browser.");
            }
          }
        });
  }
}
