package dev.tilewright.editor.view;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.text.TensorText;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import javafx.beans.property.SimpleStringProperty;
import javafx.collections.ObservableListBase;
import javafx.scene.control.Label;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;
import javafx.scene.control.cell.TextFieldTableCell;
import javafx.scene.layout.BorderPane;

/**
 * A tensor's elements as a table, in which a cell can be typed over. The original is not changed.
 */
public final class TensorTable extends BorderPane {
  private static final int COLUMNS = 8;

  private final NdArray original;
  private final Map<Long, String> typed = new HashMap<>();
  private final Label refusal = new Label();

  public TensorTable(NdArray values) {
    original = values;
    Shape shape = values.shape();
    long rowLength = Math.max(1, shape.rank() == 0 ? 1 : shape.dim(shape.rank() - 1));
    // A long last axis wraps, so that no row needs more columns than fit.
    long linesPerRow = Math.ceilDiv(rowLength, COLUMNS);
    int lines = (int) Math.min(Integer.MAX_VALUE, values.size() / rowLength * linesPerRow);
    var table =
        new TableView<Long>(
            new ObservableListBase<>() {
              @Override
              public Long get(int line) {
                return line / linesPerRow * rowLength + line % linesPerRow * COLUMNS;
              }

              @Override
              public int size() {
                return lines;
              }
            });
    table.setId("tensor-values");
    table.setAccessibleText("Values");
    table.setEditable(true);
    table.setFixedCellSize(26);
    table.setPlaceholder(new Label("The tensor is empty."));
    table.getStyleClass().addAll(Styles.DENSE, Styles.BORDERED);
    table.getSelectionModel().setCellSelectionEnabled(true);
    table.getColumns().add(column("Index", 100, index -> TensorText.position(shape, index)));
    table.getColumns().getFirst().setEditable(false);
    for (int c = 0; c < Math.min(COLUMNS, rowLength); c++) {
      table.getColumns().add(valueColumn(c, rowLength));
    }
    refusal.getStyleClass().add(Styles.DANGER);
    setCenter(table);
    setBottom(refusal);
  }

  /** A table for looking at only. */
  public static TensorTable readOnly(NdArray values) {
    var table = new TensorTable(values);
    ((TableView<?>) table.getCenter()).setEditable(false);
    table.setBottom(null);
    return table;
  }

  /** A copy with what was typed, if anything was. */
  public Optional<NdArray> edited() {
    if (typed.isEmpty()) {
      return Optional.empty();
    }
    NdArray copy = original.copy();
    typed.forEach((index, text) -> TensorText.set(copy, index, text));
    return Optional.of(copy);
  }

  private TableColumn<Long, String> valueColumn(int offset, long rowLength) {
    LongPredicate exists = first -> first % rowLength + offset < rowLength;
    TableColumn<Long, String> column =
        column(
            "+" + offset,
            112,
            first ->
                !exists.test(first)
                    ? ""
                    : typed.getOrDefault(
                        first + offset, TensorText.element(original, first + offset)));
    column.setCellFactory(TextFieldTableCell.forTableColumn());
    column.setOnEditCommit(
        event -> {
          if (exists.test(event.getRowValue())) {
            type(event.getRowValue() + offset, event.getNewValue());
          }
          event.getTableView().refresh();
        });
    return column;
  }

  private void type(long index, String text) {
    try {
      NdArray rounded = NdArray.zerosOnHeap(TensorInfo.of(original.type(), 1));
      TensorText.set(rounded, 0, text);
      typed.put(index, TensorText.element(rounded, 0));
      refusal.setText("");
    } catch (IllegalArgumentException e) {
      refusal.setText(e.getMessage());
    }
  }

  private static TableColumn<Long, String> column(
      String title, double width, LongFunction<String> text) {
    var column = new TableColumn<Long, String>(title);
    column.setCellValueFactory(cell -> new SimpleStringProperty(text.apply(cell.getValue())));
    column.setPrefWidth(width);
    column.setSortable(false);
    column.setReorderable(false);
    return column;
  }
}
