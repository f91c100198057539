package dev.tilewright.profiler.view;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.Function;
import javafx.beans.property.ReadOnlyObjectWrapper;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.TreeItem;
import javafx.scene.control.TreeTableCell;
import javafx.scene.control.TreeTableColumn;
import javafx.scene.control.TreeTableView;
import org.jspecify.annotations.Nullable;

/** What the tables of operations and of the program have in common. */
final class TreeTables {
  private TreeTables() {}

  static <R> TreeTableView<R> create(String id) {
    var table = new TreeTableView<R>();
    table.setId(id);
    table.setAccessibleText(id.replace('-', ' '));
    table.setFixedCellSize(22);
    table.setColumnResizePolicy(TreeTableView.CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    return table;
  }

  static <R> TreeTableColumn<R, String> text(
      String title, double width, Function<R, String> value) {
    var column = column(title, width, value, Function.identity());
    column.setMinWidth(Math.min(width, 56));
    return column;
  }

  /** The same for text whose first word says the most, so that its end is what is cut. */
  static <R> TreeTableColumn<R, String> phrase(
      String title, double width, Function<R, String> value) {
    var column = text(title, width, value);
    column.setCellFactory(_ -> cell(Function.identity(), OverrunStyle.ELLIPSIS));
    return column;
  }

  /** Sorts by value, with the rows that have none last either way. It is never cut short. */
  static <R> TreeTableColumn<R, Optional<Double>> figure(
      String title,
      double width,
      Function<R, Optional<Double>> value,
      Function<Double, String> format) {
    var column = column(title, width, value, figure -> figure.map(format).orElse(""));
    column.setComparator(
        Comparator.comparingDouble(
            figure ->
                figure.orElse(
                    column.getSortType() == TreeTableColumn.SortType.ASCENDING
                        ? Double.POSITIVE_INFINITY
                        : Double.NEGATIVE_INFINITY)));
    column.setMinWidth(width);
    column.setMaxWidth(width);
    column.getStyleClass().add("figure");
    return column;
  }

  /** Opens the rows above an item, selects it and scrolls to it. */
  static <R> void reveal(TreeTableView<R> table, TreeItem<R> item) {
    for (TreeItem<R> parent = item.getParent(); parent != null; parent = parent.getParent()) {
      parent.setExpanded(true);
    }
    table.getSelectionModel().select(item);
    table.scrollTo(Math.max(0, table.getRow(item) - 1));
  }

  private static <R, V> TreeTableColumn<R, V> column(
      String title, double width, Function<R, V> value, Function<V, String> format) {
    var column = new TreeTableColumn<R, V>(title);
    column.setPrefWidth(width);
    column.setCellValueFactory(
        cell -> new ReadOnlyObjectWrapper<>(value.apply(cell.getValue().getValue())));
    column.setCellFactory(_ -> cell(format, OverrunStyle.LEADING_ELLIPSIS));
    return column;
  }

  private static <R, V> TreeTableCell<R, V> cell(Function<V, String> format, OverrunStyle cut) {
    var cell =
        new TreeTableCell<R, V>() {
          @Override
          protected void updateItem(@Nullable V item, boolean empty) {
            super.updateItem(item, empty);
            setText(empty || item == null ? null : format.apply(item));
          }
        };
    cell.setTextOverrun(cut);
    return cell;
  }
}
