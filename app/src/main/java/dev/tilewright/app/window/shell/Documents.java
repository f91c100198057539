package dev.tilewright.app.window.shell;

import static java.util.stream.Collectors.joining;

import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.ModelFiles;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Recovery;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.Examples;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.application.Platform;

/** Opens, saves and closes a workbench's documents, asking wherever work could be lost. */
public final class Documents {
  private final Workbench workbench;
  private final Recovery recovery;
  private final Map<Document, Path> slots = new HashMap<>();

  private final List<Opener> openers = new ArrayList<>();

  /** Opens a kind of file other than a model. The extensions have no dots. */
  public record Opener(List<String> extensions, Predicate<Path> recognises, Consumer<Path> open) {}

  Documents(Workbench workbench) {
    this.workbench = workbench;
    recovery =
        new Recovery(
            workbench.state().folder().resolve("recovery"),
            message -> Platform.runLater(() -> workbench.sheets().warn(message)));
  }

  public void create() {
    show(ModelFiles.empty(), false);
  }

  public void addOpener(Opener opener) {
    openers.add(opener);
  }

  /** Opens a tab for a model that has been read already. */
  public Editor show(ModelFiles.Opened opened) {
    show(opened, false);
    return workbench.editors().getLast();
  }

  public void chooseAndOpen() {
    Stream<String> others = openers.stream().flatMap(opener -> opener.extensions().stream());
    workbench
        .dialogs()
        .open(
            "Open a model or a profile",
            Stream.concat(Stream.of("onnx"), others).toArray(String[]::new))
        .ifPresent(file -> open(List.of(file.toString())));
  }

  /**
   * Opens files and examples. A {@code .toml} file gives the settings of the model before it in the
   * list, or of the one in front.
   */
  public void open(List<String> names) {
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      Optional<Opener> other =
          openers.stream()
              .filter(
                  opener ->
                      !name.startsWith(Examples.PREFIX) && opener.recognises().test(Path.of(name)))
              .findFirst();
      if (other.isPresent()) {
        other.get().open().accept(Path.of(name));
      } else if (isSettings(name)) {
        loadSettings(Path.of(name));
      } else {
        boolean paired = i + 1 < names.size() && isSettings(names.get(i + 1));
        open(name, paired ? Optional.of(Path.of(names.get(++i))) : Optional.empty(), List.of());
      }
    }
  }

  /** Replaces the settings in use by those of a file, as an undo step. */
  public void loadSettings(Path file) {
    workbench
        .tasks()
        .run(
            "Reading " + file.getFileName(),
            () -> SettingsFiles.read(file),
            settings ->
                workbench
                    .current()
                    .ifPresentOrElse(
                        editor ->
                            editor
                                .document()
                                .changeSettings("Load " + file.getFileName(), settings),
                        () ->
                            workbench
                                .sheets()
                                .warn(
                                    "Open a model first; "
                                        + file.getFileName()
                                        + " holds only settings.")));
  }

  /** Saves, asking for a name if the document has no file, and then carries on. */
  public void save(Editor editor, Runnable then) {
    // Leaving a field commits what was typed in it.
    editor.view().canvas().requestFocus();
    Origin origin = editor.document().origin();
    if (origin.file().isEmpty()) {
      saveAs(editor, then);
    } else if (origin.changedOnDisk() && Files.exists(origin.file().get())) {
      new Form(workbench.sheets(), origin.name() + " has changed on disk")
          .say(
              "Another program wrote the file after it was opened here. Saving replaces that version.")
          .alternative("Save as…", () -> saveAs(editor, then))
          .show("Replace", () -> write(editor, origin.file().get(), then));
    } else {
      write(editor, origin.file().get(), then);
    }
  }

  public void saveAs(Editor editor, Runnable then) {
    workbench
        .dialogs()
        .save("Save the model", editor.document().origin().name())
        .ifPresent(file -> write(editor, file, then));
  }

  /** Closes an editor, unless the user cancels at the question about its unsaved edits. */
  public void close(Editor editor, Runnable then) {
    Document document = editor.document();
    Runnable close =
        () -> {
          Optional.ofNullable(slots.remove(document)).ifPresent(recovery::discard);
          workbench.remove(editor);
          then.run();
        };
    if (!document.modified().get()) {
      close.run();
      return;
    }
    workbench.bringToFront(editor);
    new Form(workbench.sheets(), "Save the changes to " + document.origin().name() + "?")
        .say("If you do not, they will be lost.")
        .alternative("Don't save", close)
        // Edits made while the save runs are unsaved in their turn, so it asks again.
        .show("Save", () -> save(editor, () -> close(editor, then)));
  }

  /** Reads the file again, and puts this window's annotations and settings on what it finds. */
  public void reload(Editor editor) {
    Document document = editor.document();
    Origin origin = document.origin();
    workbench
        .tasks()
        .run(
            "Reloading " + origin.name(),
            () -> ModelFiles.open(origin.file().orElseThrow().toString(), origin.allowedFolders()),
            opened -> document.reload(opened.snapshot(), opened.origin()));
  }

  /** Offers the unsaved work of windows that crashed. */
  public void offerRecovery() {
    workbench
        .tasks()
        .run("Looking for unsaved work", recovery::orphans, found -> found.forEach(this::offer));
  }

  void release() {
    recovery.close();
  }

  private static boolean isSettings(String name) {
    return name.toLowerCase(Locale.ROOT).endsWith(".toml");
  }

  private void open(String name, Optional<Path> settings, List<Path> allowedFolders) {
    workbench
        .tasks()
        .run(
            "Opening " + new File(name).getName(),
            () -> {
              ModelFiles.Opened opened = ModelFiles.open(name, allowedFolders);
              Snapshot snapshot =
                  settings
                      .map(SettingsFiles::read)
                      .map(opened.snapshot()::withSettings)
                      .orElse(opened.snapshot());
              return new ModelFiles.Opened(opened.origin(), snapshot, opened.warnings());
            },
            opened -> {
              Optional<Editor> already =
                  workbench.editors().stream()
                      .filter(
                          e ->
                              opened.origin().file().isPresent()
                                  && e.document().origin().file().equals(opened.origin().file()))
                      .findFirst();
              List<Path> foreign = ModelFiles.foreignFolders(opened);
              if (already.isPresent()) {
                workbench.bringToFront(already.get());
                settings.ifPresent(this::loadSettings);
              } else if (foreign.isEmpty() || !allowedFolders.isEmpty()) {
                show(opened, false);
              } else {
                new Form(
                        workbench.sheets(),
                        opened.origin().name() + " keeps weights outside its folder")
                    .say(
                        "Allow Tilewright to read and write its data in these folders? Without it, the model can still be edited and profiled.")
                    .say(foreign.stream().map(Path::toString).collect(joining("\n")))
                    .alternative("Allow", () -> open(name, settings, foreign))
                    .show("Open without them", () -> show(opened, false));
              }
            });
  }

  private void show(ModelFiles.Opened opened, boolean unsaved) {
    show(
        new Document(opened.origin(), opened.snapshot(), unsaved),
        opened.warnings(),
        recovery.newSlot());
  }

  private void show(Document document, List<String> warnings, Path slot) {
    slots.put(document, slot);
    Runnable protect =
        () -> {
          if (document.modified().get()) {
            recovery.keep(slot, document);
          } else {
            recovery.discard(slot);
          }
        };
    document.onChange(protect);
    protect.run();
    document.origin().file().ifPresent(workbench.state()::addRecent);
    workbench.add(document);
    warnings.forEach(workbench.sheets()::warn);
  }

  private void write(Editor editor, Path file, Runnable then) {
    Document document = editor.document();
    Snapshot snapshot = document.snapshot();
    List<Path> allowed = document.origin().allowedFolders();
    record Saved(Origin origin, long errors) {}
    workbench
        .tasks()
        .runToEnd(
            "Saving " + file.getFileName(),
            () ->
                new Saved(
                    ModelFiles.save(snapshot, file, allowed),
                    ShapeInference.infer(snapshot.model()).problems().stream()
                        .filter(Problem::isError)
                        .count()),
            saved -> {
              document.markSaved(snapshot, saved.origin());
              workbench.state().addRecent(file);
              if (saved.errors() > 0) {
                workbench
                    .sheets()
                    .warn(
                        file.getFileName()
                            + " was saved, but it has "
                            + Units.counted(saved.errors(), "error")
                            + " and other tools may refuse it.");
              }
              then.run();
            });
  }

  private void offer(Recovery.Orphan orphan) {
    String when =
        DateTimeFormatter.ofPattern("d MMMM, HH:mm", Locale.ENGLISH)
            .format(orphan.written().atZone(ZoneId.systemDefault()));
    new Form(workbench.sheets(), "Recover the unsaved edits to " + orphan.name() + "?")
        .say("Tilewright stopped before they were saved. The last is from " + when + ".")
        .dismissAs("Later")
        .alternative("Discard", () -> recovery.discard(orphan.folder()))
        .show(
            "Recover",
            () ->
                workbench
                    .tasks()
                    .run(
                        "Recovering " + orphan.name(),
                        () -> Recovery.restore(orphan),
                        copy ->
                            show(
                                new Document(copy.origin(), copy.history(), true),
                                copy.warnings(),
                                orphan.folder())));
  }
}
