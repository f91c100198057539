package dev.tilewright.app.window.compare;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import javafx.application.Platform;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.ProgressBar;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.util.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * A comparison's tensors, their errors against depth, and the chosen one's values on both sides.
 */
final class CompareTab extends Tab {
  private final Workbench workbench;
  private final Editor editor;
  private final Latest worker = new Latest();
  private final Latest reader = new Latest();
  private final Label verdict = new Label();
  private final ProgressBar progress = new ProgressBar();
  private final ListView<Comparison.Row> rows = new ListView<>();
  private final PlotView plot = new PlotView();
  private final Label caption = new Label();
  private final BorderPane values = new BorderPane();
  private final SplitPane results = new SplitPane(rows, plot, values);
  private @Nullable Finished shown;
  private List<List<Comparison.Row>> series = List.of();

  private record Finished(Comparison comparison, Comparison.Report report, Snapshot of) {}

  CompareTab(Workbench workbench, Editor editor) {
    super("Compare");
    this.workbench = workbench;
    this.editor = editor;
    setId("compare-tab");
    rows.setId("compare-rows");
    rows.setAccessibleText("Shared tensors");
    rows.getStyleClass().add(Styles.DENSE);
    rows.setCellFactory(_ -> new RowCell());
    rows.getSelectionModel().selectedItemProperty().subscribe(this::showChosen);
    plot.setId("compare-plot");
    plot.setOnItemClicked(item -> choose(series.get(item.series()).get(item.index())));
    caption.setId("compare-caption");
    caption.setPadding(new Insets(2, 8, 2, 8));
    values.setTop(caption);
    values.setMinSize(0, 0);
    results.setDividerPositions(0.24, 0.64);
    results.setVisible(false);
    setContent(new BorderPane(results, statusLine(), null, null, null));
    selectedProperty().subscribe(this::colour);
    editor.document().onChange(this::colour);
    editor.graph().selection().subscribe(this::followSelection);
    Subscription theming = workbench.dark().subscribe(this::draw);
    editor.onClose(
        () -> {
          theming.unsubscribe();
          worker.close();
          reader.close();
        });
  }

  private Region statusLine() {
    verdict.setId("compare-verdict");
    verdict.setWrapText(true);
    verdict.setMinHeight(Region.USE_PREF_SIZE);
    var cancel = new Button("Cancel");
    cancel.getStyleClass().add(Styles.SMALL);
    cancel.setOnAction(
        _ -> {
          worker.cancel();
          say("Cancelled.", Styles.TEXT_MUTED);
        });
    for (Region control : List.of(progress, cancel)) {
      control.visibleProperty().bind(worker.busy());
      control.managedProperty().bind(worker.busy());
      control.setMinWidth(Region.USE_PREF_SIZE);
    }
    var line = new HBox(10, progress, cancel, verdict);
    line.setAlignment(Pos.CENTER_LEFT);
    line.setPadding(new Insets(5, 10, 5, 10));
    return line;
  }

  /** Prepares and runs a comparison in the background, in place of the one before. */
  void start(Callable<Comparison> prepare, Optional<Double> relative) {
    Snapshot snapshot = editor.document().snapshot();
    shown = null;
    reader.cancel();
    results.setVisible(false);
    progress.setProgress(-1);
    say("Comparing…", Styles.TEXT_MUTED);
    colour();
    worker.submit(
        () -> {
          Comparison comparison = prepare.call();
          Tolerance usual = comparison.usualTolerance();
          return new Finished(
              comparison,
              comparison.run(
                  new Tolerance(relative.orElse(usual.relative()), usual.absolute()),
                  share -> Platform.runLater(() -> progress.setProgress(share))),
              snapshot);
        },
        this::show,
        failure -> say(Failures.describe(failure), Styles.DANGER));
  }

  private void show(Finished finished) {
    Comparison.Report report = finished.report();
    shown = finished;
    say(
        report.verdict() + " " + String.join(" ", report.notes()),
        report.firstDivergence().isPresent() ? Styles.DANGER : Styles.SUCCESS);
    rows.getSelectionModel().clearSelection();
    rows.getItems().setAll(report.rows());
    results.setVisible(true);
    colour();
    report
        .firstDivergence()
        .or(
            () ->
                report.rows().stream()
                    .max(Comparator.comparingDouble(row -> row.deviation().error())))
        .ifPresent(this::choose);
  }

  private void say(String text, String style) {
    verdict.setText(text);
    verdict.getStyleClass().setAll("label", style);
  }

  /**
   * The errors colour the graph while this tab is in front and the model is the one that was
   * compared.
   */
  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  private void colour() {
    Optional<Finished> current =
        Optional.ofNullable(shown)
            .filter(finished -> finished.of().model() == editor.document().model());
    results.setOpacity(current.isPresent() ? 1 : 0.45);
    editor.mark(
        current.filter(_ -> isSelected()).map(finished -> ErrorScale.overlay(finished.report())));
  }

  private void choose(Comparison.Row row) {
    rows.getSelectionModel().select(row);
    rows.scrollTo(Math.max(0, rows.getSelectionModel().getSelectedIndex() - 1));
  }

  private Optional<Comparison.Row> chosen() {
    return Optional.ofNullable(rows.getSelectionModel().getSelectedItem());
  }

  private void followSelection() {
    if (isSelected()
        && editor.graph().selectedPart().orElse(null) instanceof Part.Op(NodeId id)
        && chosen().filter(row -> row.node().id().equals(id)).isEmpty()) {
      rows.getItems().stream()
          .filter(row -> row.node().id().equals(id))
          .findFirst()
          .ifPresent(this::choose);
    }
  }

  private void showChosen() {
    Finished finished = shown;
    if (finished == null || chosen().isEmpty()) {
      return;
    }
    Comparison.Row row = chosen().get();
    draw();
    editor.reveal(List.of(row.node().id()));
    caption.setText("Computing " + row.tensor() + " again…");
    values.setCenter(null);
    reader.submit(
        () -> PairTable.Values.of(finished.comparison().valuesOf(row.tensor())),
        found -> {
          caption.setText(
              row.tensor()
                  + ": "
                  + found.pair().first().info()
                  + " against "
                  + found.pair().second().info());
          values.setCenter(new PairTable(found));
        },
        failure -> caption.setText(Failures.describe(failure)));
  }

  private void draw() {
    if (shown != null) {
      ChartTheme theme = workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
      series = ErrorScale.series(shown.report(), chosen());
      plot.show(ErrorScale.plot(series, shown.report().tolerance(), theme), theme);
    }
  }

  private static final class RowCell extends ListCell<Comparison.Row> {
    @Override
    protected void updateItem(Comparison.@Nullable Row row, boolean empty) {
      super.updateItem(row, empty);
      setPrefWidth(0);
      setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
      setText(row == null ? null : row.tensor());
      Label error = row == null ? null : new Label(row.deviation().toString());
      if (row != null && error != null) {
        error.setMinWidth(56);
        error.getStyleClass().add(row.diverges() ? Styles.DANGER : Styles.TEXT_MUTED);
      }
      setGraphic(error);
    }
  }
}
