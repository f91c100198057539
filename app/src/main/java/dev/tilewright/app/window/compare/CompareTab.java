package dev.tilewright.app.window.compare;

import static java.util.Objects.requireNonNull;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.edit.KeepFloat;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.text.Verdicts;
import dev.tilewright.profiler.view.PlotView;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import javafx.application.Platform;
import javafx.geometry.Insets;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.ProgressBar;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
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
  private final Label notes = new Label();
  private final ProgressBar progress = new ProgressBar();
  private final ListView<Comparison.Row> rows = new ListView<>();
  private final PlotView plot = new PlotView();
  private final Label caption = new Label();
  private final Button keep = new Button("Keep in float32");
  private final BorderPane values = new BorderPane();
  private final SplitPane results = new SplitPane(rows, plot, values);
  private @Nullable Finished shown;
  private List<List<Comparison.Row>> series = List.of();

  /** {@code second} is the open model as it was compared. */
  private record Finished(
      Request request,
      Comparison comparison,
      Comparison.Side second,
      Comparison.Report report,
      String price) {}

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
    keep.setId("compare-keep");
    keep.setTooltip(new Tooltip("Marks the chosen node, compares again and says what that costs"));
    keep.setMinWidth(Region.USE_PREF_SIZE);
    keep.managedProperty().bind(keep.visibleProperty());
    keep.setOnAction(_ -> workbench.attempt(this::keepChosen));
    notes.getStyleClass().add(Styles.TEXT_MUTED);
    notes.managedProperty().bind(notes.textProperty().isNotEmpty());
    notes
        .tooltipProperty()
        .bind(notes.textProperty().map(text -> new Tooltip(text.replace(", ", ",\n"))));
    var line = new HBox(10, progress, cancel, keep, new VBox(verdict, notes));
    line.getStyleClass().add("view-controls");

    return line;
  }

  /** Prepares and runs a comparison in the background, in place of the one before. */
  void start(Request request) {
    start(request, _ -> "");
  }

  private void keepChosen() {
    Finished before = requireNonNull(shown);
    Node node = chosen().orElseThrow().node();
    editor.document().apply(new KeepFloat(List.of(editor.edits().address(node)), true));
    workbench.focus(editor.profiler());
    start(before.request(), after -> price(node, before.second(), after));
  }

  private static String price(Node kept, Comparison.Side before, Comparison.Side after) {
    Profile was = Compiler.compile(before.model(), before.settings()).profile();
    Profile now = Compiler.compile(after.model(), after.settings()).profile();
    return "Keeping %s in float32 changes the cycles by %s and the largest tile by %s (%s). "
        .formatted(
            kept,
            Units.change((double) was.cycles().total(), (double) now.cycles().total()),
            Units.signed(now.memory().maxTileBytes() - was.memory().maxTileBytes(), Units::bytes),
            Verdicts.basis(now));
  }

  private void start(Request request, Function<Comparison.Side, String> price) {
    Model model = editor.document().model();
    shown = null;
    reader.cancel();
    results.setVisible(false);
    progress.setProgress(-1);
    say("Comparing…", Styles.TEXT_MUTED);
    colour();
    worker.submit(
        () -> {
          Request.Sides sides = request.sides().apply(model);
          Comparison comparison = request.comparing(sides);
          return new Finished(
              request,
              comparison,
              sides.second(),
              comparison.run(
                  request.tolerance(comparison),
                  share -> Platform.runLater(() -> progress.setProgress(share))),
              price.apply(sides.second()));
        },
        this::show,
        failure -> say(Failures.describe(failure), Styles.DANGER));
  }

  private void show(Finished finished) {
    Comparison.Report report = finished.report();
    shown = finished;
    say(
        finished.price() + report.verdict(),
        report.firstDivergence().isPresent() ? Styles.DANGER : Styles.SUCCESS);
    notes.setText(String.join(" ", report.notes()));
    rows.getSelectionModel().clearSelection();
    rows.getItems().setAll(report.rows());
    keep.setDisable(true);
    results.setVisible(true);
    // A list that has not laid its new rows out scrolls only to near the one asked for.
    getContent().applyCss();
    results.getParent().layout();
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
    notes.setText("");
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
            .filter(finished -> finished.second().model() == editor.document().model());
    results.setOpacity(current.isPresent() ? 1 : 0.45);
    keep.setVisible(
        current
            .filter(
                finished ->
                    finished.second().settings().get(PlanningOptions.PRECISION)
                        == Choices.Precision.HALF)
            .isPresent());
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
    keep.setDisable(row.node().annotations().keepsFloat());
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
