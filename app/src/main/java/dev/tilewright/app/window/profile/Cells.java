package dev.tilewright.app.window.profile;

import java.util.function.Consumer;
import java.util.function.Function;
import javafx.beans.property.ReadOnlyStringWrapper;
import javafx.geometry.Insets;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.TableCell;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;
import javafx.scene.control.Tooltip;
import javafx.scene.input.KeyCombination;
import javafx.scene.input.KeyEvent;

/** Columns for the history's and the sweep's tables, whose rows keep their order. */
public final class Cells {
  private Cells() {}

  public static <R> TableColumn<R, String> text(
      String title, double width, Function<R, String> text) {
    var column = new TableColumn<R, String>(title);
    column.setPrefWidth(width);
    column.setSortable(false);
    column.setCellValueFactory(cell -> new ReadOnlyStringWrapper(text.apply(cell.getValue())));
    column.setCellFactory(
        _ -> {
          var cell = new TableCell<R, String>();
          cell.textProperty().bind(cell.itemProperty());
          cell.tooltipProperty()
              .bind(
                  cell.textTruncatedProperty()
                      .flatMap(
                          cut ->
                              cell.textProperty().map(whole -> cut ? new Tooltip(whole) : null)));
          return cell;
        });
    return column;
  }

  /** Adds the same link to every row. A key follows it in the selected one. */
  public static <R> void addLink(TableView<R> table, String text, String key, Consumer<R> action) {
    KeyCombination combination = KeyCombination.valueOf(key);
    table.addEventFilter(
        KeyEvent.KEY_PRESSED,
        event -> {
          R row = table.getSelectionModel().getSelectedItem();
          if (row != null && combination.match(event)) {
            event.consume();
            action.accept(row);
          }
        });
    TableColumn<R, String> column = text("", 80, _ -> text);
    column.setMinWidth(30 + 7 * text.length());
    column.setPrefWidth(column.getMinWidth());
    column.setCellFactory(
        _ -> {
          var cell = new TableCell<R, String>();
          var link = new Hyperlink(text);
          link.setPadding(Insets.EMPTY);
          link.setFocusTraversable(false);
          link.setTooltip(new Tooltip(key));
          link.visibleProperty().bind(cell.emptyProperty().not());
          link.setOnAction(_ -> action.accept(cell.getTableRow().getItem()));
          cell.setGraphic(link);
          return cell;
        });
    table.getColumns().add(column);
  }
}
