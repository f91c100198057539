package dev.tilewright.app.window.compare;

import atlantafx.base.theme.Styles;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.compiler.compare.Deviation;
import dev.tilewright.editor.text.TensorText;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Locale;
import java.util.function.IntFunction;
import javafx.beans.property.SimpleStringProperty;
import javafx.collections.ObservableListBase;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;

/** The elements of one tensor on both sides, opened at the greatest difference. */
final class PairTable extends TableView<Integer> {
  /** {@code worst} is the position of the greatest difference. */
  record Values(Comparison.Pair pair, int worst) {
    static Values of(Comparison.Pair pair) {
      int worst = 0;
      for (int i = 1; i < Math.min(pair.first().size(), pair.second().size()); i++) {
        worst = differenceAt(pair, i) > differenceAt(pair, worst) ? i : worst;
      }
      return new Values(pair, worst);
    }
  }

  PairTable(Values values) {
    Comparison.Pair pair = values.pair();
    NdArray longer = pair.first().size() >= pair.second().size() ? pair.first() : pair.second();
    setItems(
        new ObservableListBase<>() {
          @Override
          public Integer get(int index) {
            return index;
          }

          @Override
          public int size() {
            return (int) Math.min(Integer.MAX_VALUE, longer.size());
          }
        });
    setId("compare-values");
    setAccessibleText("Values on both sides");

    getStyleClass().add(Styles.DENSE);
    setColumnResizePolicy(CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    column("Index", index -> TensorText.position(longer.shape(), index));
    column(
        "Reference",
        index -> index < pair.first().size() ? TensorText.element(pair.first(), index) : "");
    column(
        "This",
        index -> index < pair.second().size() ? TensorText.element(pair.second(), index) : "");
    column(
        "Difference",
        index ->
            pair.first().shape().equals(pair.second().shape())
                ? String.format(Locale.ROOT, "%.3g", differenceAt(pair, index))
                : "");
    getSelectionModel().select(values.worst());
    scrollTo(Math.max(0, values.worst() - 1));
  }

  private static double differenceAt(Comparison.Pair pair, int index) {
    return Deviation.difference(pair.first().getDouble(index), pair.second().getDouble(index));
  }

  private void column(String title, IntFunction<String> text) {
    var column = new TableColumn<Integer, String>(title);
    column.setCellValueFactory(cell -> new SimpleStringProperty(text.apply(cell.getValue())));
    column.setSortable(false);
    getColumns().add(column);
  }
}
