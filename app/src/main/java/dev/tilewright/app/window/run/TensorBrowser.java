package dev.tilewright.app.window.run;

import static java.util.Objects.requireNonNull;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.background.Latest;
import dev.tilewright.device.session.TensorStatistics;
import dev.tilewright.editor.view.TensorTable;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import javafx.collections.transformation.FilteredList;
import javafx.geometry.Insets;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.SplitPane;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.BorderPane;

/** A list of tensors, and the chosen one's statistics, histogram and elements. */
final class TensorBrowser extends SplitPane implements AutoCloseable {
  private final ObservableList<String> names = FXCollections.observableArrayList();
  private final FilteredList<String> matching = new FilteredList<>(names);
  private final ListView<String> list = new ListView<>(matching);
  private final TextField filter = new TextField();
  private final Label statistics = new Label();
  private final PlotView histogram = new PlotView();
  private final BorderPane elements = new BorderPane();
  private final Latest counter = new Latest();
  private final Supplier<ChartTheme> theme;
  private Map<String, NdArray> tensors = Map.of();

  TensorBrowser(Supplier<ChartTheme> theme, Consumer<String> onClick) {
    this.theme = theme;
    histogram.setId("tensor-histogram");
    filter.setId("tensor-filter");
    filter.setAccessibleText("Filter tensors");
    filter.setPromptText("Filter tensors");
    filter
        .textProperty()
        .addListener(
            (_, _, text) ->
                matching.setPredicate(
                    name ->
                        name.toLowerCase(Locale.ROOT)
                            .contains(text.strip().toLowerCase(Locale.ROOT))));
    list.setId("run-tensors");
    list.setAccessibleText("Tensors");
    list.getStyleClass().add(Styles.DENSE);
    list.getSelectionModel().selectedItemProperty().addListener(_ -> refresh());
    list.setOnMouseClicked(_ -> chosen().ifPresent(onClick));
    list.setOnKeyPressed(
        event -> chosen().filter(_ -> event.getCode() == KeyCode.ENTER).ifPresent(onClick));
    statistics.setId("tensor-statistics");
    statistics.setWrapText(true);
    statistics.setMinHeight(USE_PREF_SIZE);
    statistics.setPadding(new Insets(6, 10, 2, 10));
    BorderPane chooser = new BorderPane(list, filter, null, null, null);
    BorderPane.setMargin(filter, new Insets(4));
    Stream.of(chooser, elements).forEach(pane -> pane.setMinSize(0, 0));
    getItems().addAll(chooser, new BorderPane(histogram, statistics, null, null, null), elements);
    setDividerPositions(0.22, 0.6);
  }

  void show(Map<String, NdArray> found) {
    String before = chosen().orElse("");
    tensors = found;
    names.setAll(found.keySet());
    list.getSelectionModel().select(Math.max(0, matching.indexOf(before)));
    refresh();
  }

  /** Chooses a tensor, if the run kept it. */
  void choose(String name) {
    if (tensors.containsKey(name) && !chosen().equals(Optional.of(name))) {
      filter.clear();
      list.getSelectionModel().select(name);
      list.scrollTo(name);
    }
  }

  void refresh() {
    chosen()
        .ifPresent(
            name -> {
              NdArray values = requireNonNull(tensors.get(name));
              elements.setCenter(TensorTable.readOnly(values));
              counter.submit(
                  () -> RunPlots.Histogram.of(values),
                  counted -> {
                    TensorStatistics figures = counted.statistics();
                    statistics.setText(
                        values.info()
                            + "   "
                            + figures
                            + (figures.count() > 1
                                ? String.format(
                                    Locale.ROOT, ", deviation %.4g", figures.deviation())
                                : ""));
                    statistics
                        .getStyleClass()
                        .setAll("label", figures.isFinite() ? Styles.TEXT_MUTED : Styles.DANGER);
                    // One value has no spread to draw.
                    histogram.setVisible(figures.count() > 1);
                    histogram.show(RunPlots.histogram(counted, theme.get()), theme.get());
                  },
                  failure -> statistics.setText(Failures.describe(failure)));
            });
  }

  private Optional<String> chosen() {
    return Optional.ofNullable(list.getSelectionModel().getSelectedItem())
        .filter(tensors::containsKey);
  }

  @Override
  public void close() {
    counter.close();
  }
}
