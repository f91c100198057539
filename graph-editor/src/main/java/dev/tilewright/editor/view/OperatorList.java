package dev.tilewright.editor.view;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.diagram.Operands;
import dev.tilewright.editor.text.NameRanking;
import dev.tilewright.editor.text.OperatorHelp;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.geometry.Point2D;
import javafx.geometry.Pos;
import javafx.scene.Cursor;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.StackPane;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;

/** The operators that can be added, to search, drag onto the graph or double-click. */
public final class OperatorList extends BorderPane {

  private final ListView<OpSchema> list = new ListView<>();
  private final TextField search = new TextField();
  private final GraphView graph;
  private final GraphEdits edits;
  private final Consumer<Runnable> attempt;

  /** {@code attempt} runs an edit and tells the user if it is refused. */
  public OperatorList(GraphView graph, GraphEdits edits, Consumer<Runnable> attempt) {
    this.graph = graph;
    this.edits = edits;
    this.attempt = attempt;
    search.setId("operator-search");
    search.setAccessibleText("Find an operator");
    search.setPromptText("Search operators");
    search.setOnAction(_ -> addChosen());
    list.setId("operators");
    list.setAccessibleText("Operators");
    list.setPlaceholder(new Label("No operator matches."));
    list.setCellFactory(_ -> new OperatorCell());
    list.setOnKeyPressed(
        event -> {
          if (event.getCode() == KeyCode.ENTER) {
            addChosen();
          }
        });
    var searchRow = new StackPane(search);
    searchRow.getStyleClass().add("search-row");
    var summary = new Label();
    summary
        .textProperty()
        .bind(
            list.getSelectionModel()
                .selectedItemProperty()
                .map(OperatorList::help)
                .orElse("Drag an operator onto the graph, or onto an edge to insert it there."));
    summary.setWrapText(true);
    summary.setId("operator-help");
    summary.setMinHeight(USE_PREF_SIZE);
    var help = new ScrollPane(summary);
    help.setFitToWidth(true);
    help.maxHeightProperty().bind(heightProperty().multiply(0.4));
    summary.getStyleClass().addAll(Styles.TEXT_MUTED, "search-row");
    setTop(searchRow);
    setCenter(list);
    setBottom(help);
    search.textProperty().subscribe(this::fill);
    graph
        .model()
        .shownProperty()
        .map(shown -> shown.subject().model().opsets())
        .subscribe(_ -> fill());
  }

  /** The operators of a model's opsets, family by family. */
  public static List<OpSchema> operatorsFor(Model model) {
    var operands = new Operands(model);
    return Schemas.DOMAINS.stream()
        .flatMap(domain -> Schemas.all(domain, operands.opset(domain)).stream())
        .filter(schema -> !schema.deprecated())
        .sorted(
            Comparator.comparing((OpSchema schema) -> !schema.domain().isEmpty())
                .thenComparing(OpSchema::family)
                .thenComparing(OpSchema::name))
        .toList();
  }

  /** The operator's family, or its domain if that is not the standard one. */
  public static String group(OpSchema operator) {
    return operator.domain().isEmpty() ? operator.family().label() : operator.domain();
  }

  private static String help(OpSchema operator) {
    return Stream.concat(
            Stream.of(operator.summary()),
            OperatorHelp.of(operator).entrySet().stream()
                .map(part -> part.getKey() + ": " + part.getValue()))
        .collect(Collectors.joining("\n"));
  }

  private void fill() {
    List<OpSchema> all = operatorsFor(graph.model().shown().subject().model());
    list.getItems()
        .setAll(NameRanking.best(all, search.getText(), OpSchema::name, OperatorList::group));
    if (!search.getText().isBlank()) {
      list.getSelectionModel().selectFirst();
      list.scrollTo(0);
    }
  }

  private void addChosen() {
    Optional.ofNullable(list.getSelectionModel().getSelectedItem())
        .ifPresent(operator -> attempt.accept(() -> edits.addAfterSelection(operator)));
  }

  /** Drags with plain mouse events: the drop needs a position on the canvas, not a clipboard. */
  private final class OperatorCell extends ListCell<OpSchema> {
    private final Rectangle swatch = new Rectangle(8, 8);
    private final Label name = new Label();
    private final Label group = new Label();
    private final HBox content = new HBox(7, swatch, name, group);

    OperatorCell() {
      swatch.setArcWidth(3);
      swatch.setArcHeight(3);
      name.setMinWidth(USE_PREF_SIZE);
      group.getStyleClass().add(Styles.TEXT_MUTED);
      content.setAlignment(Pos.CENTER_LEFT);
      setPrefWidth(0);
      // Otherwise the list would scroll, as for a touch, while an operator is dragged out of it.
      addEventHandler(MouseEvent.MOUSE_DRAGGED, MouseEvent::consume);
      setOnMouseDragged(
          event ->
              setCursor(
                  graph.previewDrop(onScreen(event)) ? Cursor.CROSSHAIR : Cursor.CLOSED_HAND));
      setOnMouseReleased(this::release);
    }

    private void release(MouseEvent event) {
      setCursor(null);
      if (getItem() == null) {
        return;
      }
      if (graph.previewDrop(onScreen(event))) {
        attempt.accept(() -> edits.drop(getItem(), graph.strandAt(onScreen(event))));
      } else if (event.getClickCount() == 2) {
        addChosen();
      }
    }

    private static Point2D onScreen(MouseEvent event) {
      return new Point2D(event.getScreenX(), event.getScreenY());
    }

    @Override
    protected void updateItem(@Nullable OpSchema operator, boolean empty) {
      super.updateItem(operator, empty);
      setGraphic(operator == null ? null : content);
      if (operator != null) {
        swatch.setFill(CanvasPainter.colour(graph.model().palette().get().of(operator.family())));
        name.setText(operator.name());
        group.setText(group(operator));
      }
    }
  }
}
