package dev.tilewright.app.window.action;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.shell.Colouring;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Detail;
import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.view.GraphViewModel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javafx.scene.control.MenuButton;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The View menu: zoom, folding, what the cards show, their colours and the theme. */
public final class ViewActions {
  private final Workbench workbench;

  private ViewActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new ViewActions(workbench);
    actions.addZoom();
    actions.addFolding();
    actions.addColouring();
    actions.addDetail();
    PaneActions.install(workbench);
    actions.addTheme();
  }

  private void addZoom() {
    workbench
        .commands()
        .add(
            "View",
            workbench
                .command("Zoom in", editor -> editor.view().zoomIn())
                .key("Shortcut+Equals")
                .icon(Feather.ZOOM_IN),
            workbench
                .command("Zoom out", editor -> editor.view().zoomOut())
                .key("Shortcut+Minus")
                .icon(Feather.ZOOM_OUT),
            workbench
                .command("Actual size", editor -> editor.view().canvas().actualSize())
                .key("Shortcut+0"),
            workbench
                .command("Fit selection or graph", editor -> editor.view().canvas().fit())
                .key("Shortcut+9")
                .icon(Feather.MAXIMIZE));
  }

  private void addFolding() {
    Predicate<Editor> hasBlocks = editor -> !editor.graph().diagram().blocks().isEmpty();
    workbench
        .commands()
        .add(
            "View",
            workbench
                .command(
                    "Expand selected blocks",
                    editor -> !selectedBlocks(editor).isEmpty(),
                    ViewActions::expandDeeply)
                .key("Shortcut+Right"),
            workbench
                .command(
                    "Collapse enclosing block",
                    editor -> enclosing(editor).isPresent(),
                    editor -> editor.graph().toggle(enclosing(editor).orElseThrow()))
                .key("Shortcut+Left"),
            workbench
                .command("Expand all", hasBlocks, editor -> setAll(editor, true))
                .key("Shortcut+Shift+Equals"),
            workbench
                .command("Collapse all", hasBlocks, editor -> setAll(editor, false))
                .key("Shortcut+Shift+Minus"),
            workbench
                .command(
                    "Leave body",
                    editor -> !editor.graph().shown().location().steps().isEmpty(),
                    ViewActions::leave)
                .key("Alt+Up"));
  }

  private static List<Block> selectedBlocks(Editor editor) {
    return editor.graph().selection().get().stream()
        .flatMap(part -> editor.graph().diagram().block(part).stream())
        .toList();
  }

  private static void expandDeeply(Editor editor) {
    var blocks = new ArrayList<>(selectedBlocks(editor));
    for (int i = 0; i < blocks.size(); i++) {
      blocks.addAll(blocks.get(i).children());
    }
    editor.graph().setOpen(blocks, true);
  }

  /** The innermost open block that is the selection or holds it. */
  private static Optional<Block> enclosing(Editor editor) {
    GraphViewModel graph = editor.graph();
    Optional<Part> part = graph.selectedPart();
    int size = part.flatMap(graph.diagram()::block).map(Block::size).orElse(0);
    return part.stream()
        .flatMap(one -> graph.diagram().cardOf(one).stream().boxed())
        .flatMap(card -> graph.diagram().blocksAround(card).stream())
        .takeWhile(block -> block.size() >= size && graph.shown().folding().isOpen(block))
        .reduce((_, inner) -> inner);
  }

  private static void setAll(Editor editor, boolean open) {
    editor.graph().setOpen(editor.graph().diagram().blocks(), open);
  }

  private static void leave(Editor editor) {
    Location location = editor.graph().shown().location();
    editor.graph().go(location.upTo(location.steps().size() - 1));
    editor.graph().reveal(new Part.Op(location.steps().getLast().node()));
  }

  private void addColouring() {
    var chooser = new MenuButton(null, new FontIcon(Feather.DROPLET));
    chooser.setId("colouring");
    chooser.getStyleClass().add(Styles.FLAT);
    chooser.setFocusTraversable(false);
    Command[] choices =
        Stream.of(Colouring.values())
            .map(
                by ->
                    workbench
                        .command("Colour by " + by, editor -> editor.colouring().set(by))
                        .ticked(
                            () ->
                                workbench
                                    .current()
                                    .filter(editor -> editor.colouring().get() == by)
                                    .isPresent()))
            .toArray(Command[]::new);
    workbench.commands().add("View/Colour", choices);
    Runnable fill =
        () -> chooser.getItems().setAll(Stream.of(choices).map(Command::contextItem).toList());
    fill.run();
    chooser.setOnShowing(_ -> fill.run());
    workbench.onChange(
        () -> {
          chooser.setDisable(workbench.current().isEmpty());
          chooser.setText(
              "Colour by "
                  + workbench
                      .current()
                      .map(editor -> editor.colouring().get())
                      .orElse(Colouring.OPERATOR));
        });
    workbench.addToToolbar(chooser);
  }

  private void addDetail() {
    workbench
        .commands()
        .add(
            "View",
            detail(
                    "Show weights",
                    Detail::weights,
                    d -> new Detail(!d.weights(), d.attributes(), d.names()))
                .key("Shortcut+I"),
            detail(
                    "Show attributes",
                    Detail::attributes,
                    d -> new Detail(d.weights(), !d.attributes(), d.names()))
                .key("Shortcut+T"),
            detail(
                    "Show names",
                    Detail::names,
                    d -> new Detail(d.weights(), d.attributes(), !d.names()))
                .key("Shortcut+U"),
            workbench
                .command("Show compiled graph", editor -> editor.compiled().toggle())
                .ticked(
                    () ->
                        workbench
                            .current()
                            .filter(editor -> editor.compiled().isShown())
                            .isPresent())
                .key("Shortcut+G"));
  }

  private Command detail(String title, Predicate<Detail> holds, UnaryOperator<Detail> toggle) {
    return workbench
        .command(
            title,
            editor -> editor.graph().detail().set(toggle.apply(editor.graph().detail().get())))
        .ticked(
            () ->
                workbench
                    .current()
                    .filter(editor -> holds.test(editor.graph().detail().get()))
                    .isPresent());
  }

  private void addTheme() {
    Command theme =
        new Command("Dark theme", () -> workbench.dark().set(!workbench.dark().get()))
            .ticked(workbench.dark()::get)
            .icon(Feather.MOON);
    workbench.commands().add("View", theme);
    workbench.addToToolbarEnd(theme.button());
  }
}
