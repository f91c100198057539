package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.app.window.surgery.LayerSheet;
import dev.tilewright.editor.view.OperatorList;
import dev.tilewright.editor.view.Outline;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.event.EventHandler;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.Menu;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.input.ContextMenuEvent;
import org.kordamp.ikonli.feather.Feather;

/** The Edit menu, and the canvas's context menu. */
public final class EditActions {
  private static final List<String> IN_CONTEXT_MENU =
      List.of(
          "Add operator…",
          "Add layer…",
          "Make output",
          "",
          "Cut",
          "Copy",
          "Paste",
          "Duplicate",
          "Bypass",
          "Delete",
          "",
          "Select upstream",
          "Select downstream",
          "Select repeats of the block",
          "",
          "Extract a sub-model…",
          "Replace every match…",
          "Freeze weights…");

  private final Workbench workbench;

  private final NodeClipboard clipboard;

  private EditActions(Workbench workbench) {
    this.workbench = workbench;
    clipboard = new NodeClipboard(workbench);
  }

  public static void install(Workbench workbench) {
    var actions = new EditActions(workbench);
    actions.addUndo();
    actions.addClipboard();
    workbench.onOpen(actions::addContextMenu);
  }

  private void addUndo() {
    Command undo =
        step("Undo", Document::nextUndo, Document::undo)
            .key("Shortcut+Z")
            .icon(Feather.CORNER_UP_LEFT);
    Command redo =
        step("Redo", Document::nextRedo, Document::redo)
            .key("Shortcut+Shift+Z")
            .icon(Feather.CORNER_UP_RIGHT);
    workbench.commands().add("Edit", undo, redo);
    workbench.addToToolbar(undo.button(), redo.button());
  }

  private Command step(
      String title, Function<Document, Optional<String>> next, Consumer<Document> take) {
    return workbench
        .command(
            title,
            editor -> next.apply(editor.document()).isPresent(),
            editor -> take.accept(editor.document()))
        .about(() -> workbench.current().map(Editor::document).flatMap(next).orElse(""));
  }

  private void addClipboard() {
    Predicate<Editor> nodes = Editor::hasNodesSelected;
    workbench
        .commands()
        .add(
            "Edit",
            workbench.command("Cut", nodes, this::cut).key("Shortcut+X").icon(Feather.SCISSORS),
            workbench
                .command("Copy", nodes, editor -> clipboard.put(editor.edits().copy()))
                .key("Shortcut+C")
                .icon(Feather.COPY),
            workbench
                .command("Paste", editor -> clipboard.take(editor.edits()::paste))
                .key("Shortcut+V")
                .icon(Feather.CLIPBOARD),
            workbench
                .command("Duplicate", nodes, editor -> editor.edits().duplicate())
                .key("Shortcut+D"));
    workbench
        .commands()
        .add(
            "Edit",
            workbench
                .command("Add operator…", this::pickOperator)
                .key("Shortcut+K")
                .icon(Feather.PLUS_SQUARE),
            workbench.command("Bypass", nodes, editor -> editor.edits().bypass()).key("Shortcut+B"),
            workbench
                .command(
                    "Delete",
                    editor -> !editor.graph().selection().get().isEmpty(),
                    editor -> editor.edits().delete())
                .key("Delete")
                .icon(Feather.TRASH_2));
  }

  private void cut(Editor editor) {
    clipboard.put(editor.edits().copy());
    editor.edits().delete();
  }

  private void pickOperator(Editor editor) {
    Picker.show(
        workbench.sheets(),
        editor
            .edits()
            .selectedTensor()
            .map(tensor -> "Add an operator that reads " + tensor)
            .orElse("Add an operator"),
        Stream.concat(
                OperatorList.operatorsFor(editor.document().model()).stream()
                    .map(
                        op ->
                            new Picker.Choice(
                                op.name(),
                                op.summary(),
                                OperatorList.group(op),
                                () ->
                                    workbench.attempt(() -> editor.edits().addAfterSelection(op)))),
                LayerSheet.choices(workbench, editor).stream())
            .toList());
  }

  private void addContextMenu(Editor editor) {
    var menu = new ContextMenu();
    EventHandler<ContextMenuEvent> show =
        event -> {
          menu.getItems().setAll(editor.hasNodesSelected() ? placing() : List.of());
          IN_CONTEXT_MENU.forEach(
              title ->
                  menu.getItems()
                      .add(
                          title.isEmpty()
                              ? new SeparatorMenuItem()
                              : workbench.commands().named(title).contextItem()));
          menu.show(editor.view().getScene().getWindow(), event.getScreenX(), event.getScreenY());
        };
    editor.view().canvas().setOnContextMenuRequested(show);
    editor
        .navigator()
        .setOnContextMenuRequested(
            event -> {
              if (editor.navigator().getSelectionModel().getSelectedItem().getContent()
                  instanceof Outline) {
                show.handle(event);
              }
            });
  }

  private List<MenuItem> placing() {
    var ipus = new Menu("Put on IPU");
    workbench.commands().entries().stream()
        .filter(entry -> entry.menu().endsWith(ipus.getText()))
        .forEach(entry -> ipus.getItems().add(entry.command().contextItem()));
    return List.of(
        ipus, workbench.commands().named("Clear placement").contextItem(), new SeparatorMenuItem());
  }
}
