package dev.tilewright.app.window.action;

import static java.util.stream.Collectors.toSet;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Search;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.report.Units;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;

/** The Select menu, and the toolbar's search field. */
public final class SelectActions {
  private final Workbench workbench;
  private final TextField search = new TextField();
  private final Label count = new Label();
  private int position;

  /** The folding before the search, to which each match returns, so that misses leave no trace. */
  private Runnable restoreFolding = () -> {};

  private SelectActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new SelectActions(workbench);
    actions.addSearchField();
    Predicate<Editor> selected = editor -> !editor.graph().selection().get().isEmpty();
    workbench
        .commands()
        .add(
            "Select",
            workbench
                .command("Find", _ -> actions.startSearch())
                .key("Shortcut+F")
                .icon(Feather.SEARCH),
            workbench.command("Find next", _ -> actions.step(1)).key("F3"),
            workbench.command("Find previous", _ -> actions.step(-1)).key("Shift+F3"));
    workbench
        .commands()
        .add(
            "Select",
            workbench
                .command(
                    "Select all",
                    editor ->
                        editor
                            .graph()
                            .selectCards(Search.nodesWhere(editor.graph().diagram(), _ -> true)))
                .key("Shortcut+A"),
            workbench.command("Select by name…", actions::byName).key("Shortcut+Shift+F"),
            workbench.command("Select by operator…", actions::byOperator),
            workbench.command(
                "Select nodes with no IPU",
                editor ->
                    editor
                        .graph()
                        .selectCards(
                            Search.nodesWhere(
                                editor.graph().diagram(),
                                node -> node.annotations().ipu().isEmpty()))));
    workbench
        .commands()
        .add(
            "Select",
            workbench
                .command("Select upstream", selected, editor -> actions.reach(editor, false))
                .key("Shortcut+Shift+Up"),
            workbench
                .command("Select downstream", selected, editor -> actions.reach(editor, true))
                .key("Shortcut+Shift+Down"),
            workbench.command(
                "Select repeats of the block",
                editor -> selectedBlock(editor).isPresent(),
                SelectActions::repeats));
  }

  private void addSearchField() {
    search.setId("find");
    search.setPromptText("Find  (Ctrl+F)");
    search.setPrefWidth(210);
    search.setMinWidth(70);
    search.setFocusTraversable(false);
    search
        .focusedProperty()
        .addListener(
            (_, _, focused) -> {
              restoreFolding = () -> {};
              workbench
                  .current()
                  .map(Editor::graph)
                  .filter(_ -> focused)
                  .ifPresent(
                      graph -> {
                        Folding before = graph.folding();
                        restoreFolding = () -> graph.fold(before);
                      });
            });
    search.textProperty().addListener((_, _, _) -> show(0));
    search.setOnKeyPressed(
        event -> {
          if (event.getCode() == KeyCode.ENTER) {
            step(event.isShiftDown() ? -1 : 1);
          } else if (event.getCode() == KeyCode.ESCAPE) {
            workbench.current().ifPresent(editor -> editor.view().canvas().requestFocus());
          }
        });
    count.setId("find-count");
    count.getStyleClass().add(Styles.TEXT_MUTED);
    count.setMinWidth(Region.USE_PREF_SIZE);
    count.visibleProperty().bind(search.focusedProperty());
    count.managedProperty().bind(count.visibleProperty());
    workbench.onChange(() -> search.setDisable(workbench.current().isEmpty()));
    workbench.addToToolbarEnd(count, search);
  }

  private void startSearch() {
    search.requestFocus();
    search.selectAll();
  }

  private void step(int by) {
    show(position + by);
  }

  private void show(int index) {
    count.setText("");
    if (search.getText().isBlank() || workbench.current().isEmpty()) {
      return;
    }
    GraphViewModel graph = workbench.current().get().graph();
    List<Part> found = Search.find(graph.diagram(), search.getText());
    if (found.isEmpty()) {
      count.setText("No match");
      return;
    }
    position = Math.floorMod(index, found.size());
    count.setText((position + 1) + " of " + found.size());
    restoreFolding.run();
    graph.reveal(found.get(position));
  }

  private void byName(Editor editor) {
    var form = new Form(workbench.sheets(), "Select by name");
    form.say(
        "Selects the nodes whose name, output or block holds the pattern. * stands for any text and ? for one character.");
    TextField pattern = form.text("Pattern", "");
    form.show(
        "Select",
        () -> {
          BitSet cards = Search.nodesNamed(editor.graph().diagram(), pattern.getText());
          if (cards.isEmpty()) {
            throw new IllegalArgumentException("No name holds '" + pattern.getText() + "'.");
          }
          editor.graph().selectCards(cards);
        });
  }

  private void byOperator(Editor editor) {
    Diagram diagram = editor.graph().diagram();
    var counts = new TreeMap<String, Integer>();
    diagram.cards().stream()
        .filter(card -> card.node() != null)
        .forEach(card -> counts.merge(card.title(), 1, Integer::sum));
    Picker.show(
        workbench.sheets(),
        "Select every node of an operator",
        counts.entrySet().stream()
            .map(
                op ->
                    new Picker.Choice(
                        op.getKey(),
                        "",
                        Units.counted(op.getValue(), "node"),
                        () ->
                            editor
                                .graph()
                                .selectCards(
                                    Search.nodesWhere(
                                        editor.graph().diagram(),
                                        node -> node.opType().equals(op.getKey())))))
            .toList());
  }

  private void reach(Editor editor, boolean downstream) {
    Diagram diagram = editor.graph().diagram();
    BitSet start = diagram.cardsOf(editor.graph().selection().get());
    editor
        .graph()
        .selectedPart()
        .filter(_ -> start.isEmpty())
        .ifPresent(part -> diagram.cardOf(part).ifPresent(start::set));
    BitSet reached = diagram.reach(start, downstream);
    reached.and(Search.nodesWhere(diagram, _ -> true));
    editor.graph().selectCards(reached);
  }

  private static Optional<Block> selectedBlock(Editor editor) {
    return editor.graph().selectedPart().flatMap(editor.graph().diagram()::block);
  }

  private static void repeats(Editor editor) {
    List<Block> alike = editor.graph().diagram().repeatsOf(selectedBlock(editor).orElseThrow());
    editor.graph().selection().set(alike.stream().map(Block::part).collect(toSet()));
  }
}
