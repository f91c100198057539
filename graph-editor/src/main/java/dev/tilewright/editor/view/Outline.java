package dev.tilewright.editor.view;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.paint.Palette;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javafx.event.Event;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.SelectionMode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.StackPane;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The graph as an indented list, folded as the canvas is and sharing its selection. */
public final class Outline extends ListView<Outline.Line> {
  private static final double INDENT = 12;

  /** A list's selection model takes quadratic time over many more rows. */
  private static final int MOST_MARKED = 1000;

  /** A block or a card, and how many open blocks are round it. */
  public record Line(int depth, @Nullable Block block, int card) {}

  private final GraphViewModel model;
  private GraphViewModel.Shown listed;
  private boolean following;

  public Outline(GraphViewModel model) {
    this.model = model;
    listed = model.shown();
    getStyleClass().add("outline");
    setAccessibleText("Nodes");

    setPlaceholder(new Label("No nodes"));
    setCellFactory(_ -> new LineCell());
    addEventFilter(KeyEvent.KEY_PRESSED, this::leaveShortcutsToTheMenus);
    model.afterDrawing(this::catchUp);
    fill();
    getSelectionModel().setSelectionMode(SelectionMode.MULTIPLE);
    getSelectionModel().getSelectedItems().subscribe(this::shareSelection);
  }

  private void shareSelection() {
    Set<Part> parts = selectedParts();
    if (following || parts.isEmpty()) {
      return;
    }
    if (parts.size() == 1) {
      model.reveal(parts.iterator().next());
    } else {
      model.selection().set(parts);
    }
  }

  private Set<Part> selectedParts() {
    return getSelectionModel().getSelectedItems().stream()
        .map(this::partOf)
        .collect(Collectors.toSet());
  }

  /** A list takes Ctrl+A and Ctrl+Shift+arrows for itself, but here they select in the graph. */
  private void leaveShortcutsToTheMenus(KeyEvent event) {
    if (event.isShortcutDown()) {
      Event.fireEvent(getParent(), event.copyFor(getParent(), getParent()));
      event.consume();
    }
  }

  private Part partOf(Line line) {
    return line.block() != null ? line.block().part() : diagram().cards().get(line.card()).part();
  }

  private Diagram diagram() {
    return listed.picture().diagram();
  }

  private void catchUp() {
    if (listed.picture().equals(model.picture())) {
      followSelection();
    } else {
      fill();
    }
  }

  private void fill() {
    listed = model.shown();
    var lines = new ArrayList<Line>();
    list(diagram().root(), 0, lines);
    following = true;
    getSelectionModel().clearSelection();
    getItems().setAll(lines);
    following = false;
    followSelection();
  }

  private void list(Block parent, int depth, List<Line> lines) {
    int card = parent.first();
    for (Block block : parent.children()) {
      while (card < block.first()) {
        lines.add(new Line(depth, null, card++));
      }
      lines.add(new Line(depth, block, card));
      if (listed.folding().isOpen(block)) {
        list(block, depth + 1, lines);
      }
      card = block.end();
    }
    while (card < parent.end()) {
      lines.add(new Line(depth, null, card++));
    }
  }

  private void followSelection() {
    Set<Part> parts = model.selection().get();
    if (parts.equals(selectedParts())) {
      return;
    }
    following = true;
    getSelectionModel().clearSelection();
    int[] rows =
        IntStream.range(0, getItems().size())
            .filter(row -> parts.contains(partOf(getItems().get(row))))
            .limit(MOST_MARKED)
            .toArray();
    if (rows.length > 0) {
      getSelectionModel().selectIndices(rows[0], Arrays.copyOfRange(rows, 1, rows.length));
      if (!isHover()) {
        scrollTo(Math.max(0, rows[0] - 4));
      }
    }
    following = false;
  }

  private final class LineCell extends ListCell<Line> {
    private final FontIcon fold = new FontIcon(Feather.CHEVRON_RIGHT);
    private final StackPane handle = new StackPane(fold);
    private final Rectangle swatch = new Rectangle(8, 8);
    private final Label title = new Label();
    private final Label name = new Label();
    private final HBox content = new HBox(5, handle, title, name);

    LineCell() {
      handle.getChildren().add(swatch);
      handle.setMinWidth(16);
      handle.setOnMousePressed(
          event -> {
            Block block = getItem() == null ? null : getItem().block();
            if (block != null) {
              model.toggle(block);
              event.consume();
            }
          });
      setOnMouseClicked(
          event -> {
            if (event.getClickCount() == 2 && getItem() != null) {
              model.enter(partOf(getItem()));
            }
          });
      swatch.setArcWidth(3);
      swatch.setArcHeight(3);
      name.getStyleClass().add(Styles.TEXT_MUTED);
      name.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
      name.setMinWidth(0);
      name.setPrefWidth(0);
      name.setMaxWidth(Double.MAX_VALUE);
      HBox.setHgrow(name, Priority.ALWAYS);
      content.setAlignment(Pos.CENTER_LEFT);
      setPrefWidth(0);
    }

    @Override
    protected void updateItem(@Nullable Line line, boolean empty) {
      super.updateItem(line, empty);
      if (line == null || line.card() >= diagram().cards().size()) {
        setGraphic(null);
        return;
      }
      Block block = line.block();
      Card card = diagram().cards().get(line.card());
      fold.setVisible(block != null);
      swatch.setVisible(block == null);
      if (block != null) {
        fold.setRotate(listed.folding().isOpen(block) ? 90 : 0);
        title.setText(block.title());
        name.setText(Integer.toString(block.size()));
      } else {
        Palette palette = model.palette().get();
        swatch.setFill(
            CanvasPainter.colour(
                card.node() == null ? palette.border() : palette.of(card.family())));
        title.setText(card.title());
        name.setText(
            card.node() != null
                ? card.node().label()
                : card.outlets().isEmpty() ? "output" : "input");
      }
      content.setPadding(new Insets(0, 0, 0, line.depth() * INDENT));
      setGraphic(content);
    }
  }
}
