package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.command.Commands;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.shell.DifferencesTab;
import dev.tilewright.app.window.shell.Documents;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.paint.Marks;
import dev.tilewright.editor.paint.PictureFiles;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.diff.ModelDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.resources.Examples;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Supplier;
import org.kordamp.ikonli.feather.Feather;

/** The File menu. */
public final class FileActions {
  private FileActions() {}

  public static void install(Workbench workbench) {
    Commands commands = workbench.commands();
    Documents files = workbench.files();
    Command open =
        new Command("Open…", files::chooseAndOpen).key("Shortcut+O").icon(Feather.FOLDER);
    Command save =
        workbench
            .command("Save", editor -> files.save(editor, () -> {}))
            .key("Shortcut+S")
            .icon(Feather.SAVE);
    commands.add(
        "File",
        new Command("New model", files::create).key("Shortcut+N").icon(Feather.FILE_PLUS),
        open,
        new Command("Open recent…", () -> pickRecent(workbench)).key("Shortcut+E"),
        new Command("Open example…", () -> pickExample(workbench)));
    commands.add(
        "File",
        save,
        workbench
            .command("Save as…", editor -> files.saveAs(editor, () -> {}))
            .key("Shortcut+Shift+S"),
        workbench.command(
            "Reload, keeping annotations",
            editor -> editor.document().origin().file().isPresent(),
            files::reload));
    commands.add(
        "File",
        workbench
            .command("Compare with the saved model", editor -> compareWithSaved(workbench, editor))
            .icon(Feather.GIT_PULL_REQUEST),
        workbench.command(
            "Compare with another model…", editor -> compareWithFile(workbench, editor)));
    commands.add(
        "File",
        workbench.command(
            "Export graph as SVG…", editor -> exportPicture(workbench, editor, ".svg")),
        workbench.command(
            "Export graph as PNG…", editor -> exportPicture(workbench, editor, ".png")),
        workbench.command("Export edits as a script…", editor -> exportScript(workbench, editor)),
        workbench.command("Apply an edit script…", editor -> applyScript(workbench, editor)));
    commands.add(
        "File",
        new Command(
                "Close",
                () ->
                    workbench
                        .current()
                        .ifPresentOrElse(
                            editor -> files.close(editor, () -> {}), workbench::closePage))
            .when(() -> workbench.current().isPresent() || workbench.currentPage().isPresent())
            .key("Shortcut+W"),
        new Command("Quit", workbench::quit).key("Shortcut+Q"));
    workbench.addToToolbar(open.button(), save.button());
  }

  private static void pickRecent(Workbench workbench) {
    Picker.show(
        workbench.sheets(),
        "Open a recent file",
        workbench.state().recentFiles().stream()
            .map(
                file ->
                    new Picker.Choice(
                        String.valueOf(file.getFileName()),
                        String.valueOf(file.getParent()),
                        "",
                        () -> workbench.files().open(List.of(file.toString()))))
            .toList());
  }

  private static void pickExample(Workbench workbench) {
    Picker.show(
        workbench.sheets(),
        "Open an example",
        Examples.all().stream()
            .map(
                example ->
                    new Picker.Choice(
                        example.name(),
                        example.description(),
                        "",
                        () -> workbench.files().open(List.of(Examples.PREFIX + example.name()))))
            .toList());
  }

  private static void compareWithSaved(Workbench workbench, Editor editor) {
    Model saved = editor.document().savedModel();
    compare(workbench, editor, "the saved model", () -> saved);
  }

  private static void compareWithFile(Workbench workbench, Editor editor) {
    workbench
        .dialogs()
        .open("Compare with", "onnx")
        .ifPresent(
            file ->
                compare(
                    workbench,
                    editor,
                    String.valueOf(file.getFileName()),
                    () -> ModelReader.read(file)));
  }

  private static void compare(
      Workbench workbench, Editor editor, String against, Supplier<Model> other) {
    Model current = editor.document().model();
    workbench
        .tasks()
        .run(
            "Comparing with " + against,
            () -> ModelDiff.between(other.get(), current, Tolerance.EXACT),
            differences -> DifferencesTab.show(editor, against, differences));
  }

  /** The file gets marks of its own, since those on screen belong to the JavaFX thread. */
  private static void exportPicture(Workbench workbench, Editor editor, String extension) {
    GraphViewModel graph = editor.graph();
    var marks =
        new Marks(
            graph.picture(),
            graph.overlay().get(),
            graph.problems().get(),
            graph.palette().get(),
            graph.halved().get());
    workbench.export(
        "Export the graph",
        editor.document().origin().stem() + extension,
        file -> PictureFiles.write(marks, file));
  }

  private static void exportScript(Workbench workbench, Editor editor) {
    List<Edit> edits = editor.document().edits();
    if (edits.isEmpty()) {
      throw new IllegalArgumentException(
          "The model has not been edited. Settings are not part of a script; they are saved beside the model.");
    }
    workbench.export(
        "Export the edits",
        editor.document().origin().stem() + ".edits.json",
        file ->
            Drafts.replace(
                file, out -> out.write(EditScript.toJson(edits).getBytes(StandardCharsets.UTF_8))));
  }

  private static void applyScript(Workbench workbench, Editor editor) {
    workbench
        .dialogs()
        .open("Apply an edit script", "json")
        .ifPresent(
            file ->
                editor.applyInBackground(
                    "Applying " + file.getFileName(),
                    () -> new Batch("Apply " + file.getFileName(), EditScript.read(file))));
  }
}
