package dev.tilewright.app.window.teach;

import dev.tilewright.app.lesson.Figure;
import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.lesson.LessonFolder;
import dev.tilewright.app.lesson.LessonProof;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.document.ModelFiles;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import javafx.application.Platform;
import org.kordamp.ikonli.feather.Feather;

/** The commands that open lessons and the step-through view. */
public final class TeachActions {

  private final Workbench workbench;

  private TeachActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new TeachActions(workbench);
    workbench
        .commands()
        .add(
            "Run",
            workbench
                .command("Step through the program", actions::showSteps)
                .key("F7")
                .icon(Feather.GRID));
    workbench
        .commands()
        .add(
            "Help",
            new Command("Lessons…", actions::pickFromAll).key("Shortcut+L").icon(Feather.BOOK),
            new Command("Open a folder of lessons…", actions::openFolder));
  }

  private void showSteps(Editor editor) {
    StepTab tab = editor.showBelow(StepTab.class, () -> new StepTab(editor));
    Platform.runLater(() -> workbench.focus(tab.grid()));
  }

  private void openFolder() {
    workbench
        .dialogs()
        .folder("Choose a folder of lessons")
        .ifPresent(
            folder ->
                workbench
                    .tasks()
                    .run(
                        "Reading the lessons",
                        () -> LessonFolder.read(folder),
                        found -> {
                          if (found.isEmpty()) {
                            workbench
                                .sheets()
                                .warn(
                                    "No Markdown file in "
                                        + folder
                                        + " starts with a lesson's header.");
                          } else {
                            workbench.state().setLessonFolder(folder);
                            pick(folder, found);
                          }
                        }));
  }

  /** The teacher's folder is read afresh each time. */
  private void pickFromAll() {
    workbench
        .state()
        .lessonFolder()
        .ifPresentOrElse(
            folder ->
                workbench
                    .tasks()
                    .run(
                        "Reading the lessons",
                        () -> LessonFolder.read(folder),
                        found -> pick(folder, found)),
            () -> pick(Path.of(""), new LessonFolder(List.of(), Map.of())));
  }

  private void pick(Path folder, LessonFolder own) {
    List<Picker.Choice> choices =
        new ArrayList<>(choicesOf(own.lessons(), String.valueOf(folder.getFileName())));
    own.faults()
        .forEach(
            (file, fault) ->
                choices.add(
                    new Picker.Choice(
                        String.valueOf(file.getFileName()),
                        fault,
                        "Cannot be read",
                        () -> workbench.sheets().warn(file.getFileName() + ": " + fault))));
    choices.addAll(choicesOf(Lesson.bundled(), ""));
    choices.add(
        new Picker.Choice(
            "Your own folder…", "Its lessons stay in this list", "", this::openFolder));
    Picker.show(workbench.sheets(), "Choose a lesson", choices);
  }

  private List<Picker.Choice> choicesOf(List<Lesson> lessons, String where) {
    return IntStream.range(0, lessons.size())
        .mapToObj(
            i ->
                new Picker.Choice(
                    lessons.get(i).one("title"),
                    where,
                    "Lesson " + (i + 1),
                    () -> open(lessons.get(i), lessons.subList(i + 1, lessons.size()))))
        .toList();
  }

  private void open(Lesson listed, List<Lesson> following) {
    record Start(Lesson lesson, ModelFiles.Opened opened, Figure.Source figures) {}
    workbench
        .tasks()
        .run(
            "Opening the lesson",
            () -> {
              Lesson lesson = listed.file().map(Lesson::read).orElse(listed);
              ModelFiles.Opened opened = lesson.start();
              return new Start(lesson, opened, LessonProof.startOf(lesson, opened.snapshot()));
            },
            start -> {
              Lesson lesson = start.lesson();
              Editor editor = workbench.files().show(start.opened());
              Optional<Runnable> onward =
                  following.isEmpty()
                      ? Optional.empty()
                      : Optional.of(
                          () -> open(following.getFirst(), following.subList(1, following.size())));
              var tab =
                  new LessonTab(
                      workbench,
                      editor,
                      lesson,
                      start.figures(),
                      onward,
                      other ->
                          open(other, other.file().equals(lesson.file()) ? following : List.of()));
              editor.showReading(tab);
              if (lesson.one("show").equals("steps")) {
                showSteps(editor);
              }
            });
  }
}
