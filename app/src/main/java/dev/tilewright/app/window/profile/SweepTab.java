package dev.tilewright.app.window.profile;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.background.Latest;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import dev.tilewright.profiler.view.ProfilerState;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.Tab;
import javafx.scene.control.TableView;
import javafx.scene.control.TextField;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import javafx.util.Subscription;

/** Profiles the model at several values of one setting, and charts cycles and memory against it. */
final class SweepTab extends Tab {
  private final Workbench workbench;
  private final Document document;
  private final Latest worker = new Latest();
  private final ComboBox<Sweep> setting =
      new ComboBox<>(FXCollections.observableArrayList(Sweep.values()));
  private final TextField values = new TextField();
  private final Label status = new Label();
  private final ObservableList<Sweep.Point> points = FXCollections.observableArrayList();
  private final PlotView cycles = new PlotView();
  private final PlotView memory = new PlotView();
  private final HBox results = new HBox();
  private Sweep swept = Sweep.BATCH_SIZE;
  private Snapshot start;

  SweepTab(Workbench workbench, Editor editor) {
    super("Sweep");
    this.workbench = workbench;
    document = editor.document();
    start = document.snapshot();
    setId("sweep-tab");
    cycles.setId("sweep-cycles");
    for (Region part : List.of(cycles, memory, table(editor.profiler().state()))) {
      part.setPrefWidth(part instanceof PlotView ? 300 : 520);
      part.setMinHeight(0);
      HBox.setHgrow(part, Priority.ALWAYS);
      results.getChildren().add(part);
    }
    VBox.setVgrow(results, Priority.ALWAYS);
    setContent(new VBox(bar(), results));
    Subscription theme = workbench.dark().subscribe(_ -> draw());
    document.onChange(this::showStatus);
    editor.onClose(
        () -> {
          theme.unsubscribe();
          worker.close();
        });
  }

  private Region bar() {
    setting.setId("sweep-setting");
    setting.setAccessibleText("Setting");
    setting.getSelectionModel().selectFirst();
    setting.valueProperty().subscribe(chosen -> values.setText(chosen.usualValues()));
    values.setId("sweep-values");
    values.setAccessibleText("Values");
    values.setPrefColumnCount(24);
    values.setOnAction(_ -> begin());
    var run = new Button();
    run.setId("sweep-run");
    run.setMinWidth(Region.USE_PREF_SIZE);
    run.textProperty().bind(worker.busy().map(busy -> busy ? "Stop" : "Sweep"));
    run.setOnAction(
        _ -> {
          if (worker.busy().get()) {
            worker.cancel();
          } else {
            begin();
          }
        });
    status.setId("sweep-status");
    worker.busy().subscribe(_ -> showStatus());
    var bar = new HBox(setting, values, run, status);
    bar.getStyleClass().add("view-controls");
    return bar;
  }

  private Region table(ProfilerState state) {
    var table = new TableView<>(points);
    table.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    table.setPlaceholder(new Label("Choose a setting and its values, then Sweep."));
    table.getColumns().add(Cells.text("Value", 130, Sweep.Point::value));
    for (Metric metric : List.of(Metric.TOTAL_CYCLES, Metric.LARGEST_TILE, Metric.SAMPLES)) {
      table
          .getColumns()
          .add(
              Cells.text(
                  metric.label(),
                  90,
                  point -> point.profile().map(metric::text).orElse("refused")));
    }
    table
        .getColumns()
        .add(
            Cells.link(
                "Compare",
                (Sweep.Point point) ->
                    unlessRefused(point, profile -> state.compareWith(point.value(), profile))));
    table
        .getColumns()
        .add(
            Cells.link(
                "Use", (Sweep.Point point) -> unlessRefused(point, _ -> use(point.value()))));
    return table;
  }

  private void unlessRefused(Sweep.Point point, Consumer<Profile> action) {
    point.profile().ifPresentOrElse(action, () -> workbench.sheets().warn(point.refusal()));
  }

  private void use(String value) {
    workbench.attempt(
        () -> {
          Sweep.Variation varied = swept.vary(document.snapshot(), value);
          document.commit(swept + " " + value, varied.snapshot(), varied.edits());
        });
  }

  private void begin() {
    swept = setting.getValue();
    start = document.snapshot();
    points.clear();
    draw();
    tryOut(Sweep.values(values.getText()));
  }

  /** One value at a time, so that the charts grow and stopping keeps what is known. */
  private void tryOut(List<String> remaining) {
    if (!remaining.isEmpty()) {
      Sweep sweep = swept;
      Snapshot from = start;
      worker.submit(
          () -> sweep.tryOut(from, remaining.getFirst()),
          point -> {
            points.add(point);
            draw();
            tryOut(remaining.subList(1, remaining.size()));
          },
          workbench::report);
    }
    showStatus();
  }

  private void draw() {
    boolean any = points.stream().anyMatch(point -> point.profile().isPresent());
    Stream.of(cycles, memory)
        .forEach(
            plot -> {
              plot.setVisible(any);
              plot.setManaged(any);
            });
    if (any) {
      var plots =
          new SweepPlots(
              swept,
              List.copyOf(points),
              workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT);
      cycles.show(plots.cycles(), plots.theme());
      memory.show(plots.memory(), plots.theme());
    }
  }

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  private void showStatus() {
    boolean stale = !points.isEmpty() && start != document.snapshot();
    results.setOpacity(stale ? 0.45 : 1);
    status.setText(
        worker.busy().get()
            ? "Profiling…"
            : stale ? "Out of date: the model has been edited since." : verdict());
  }

  private String verdict() {
    boolean alike =
        points.stream()
                .map(
                    point ->
                        point
                            .profile()
                            .map(
                                profile ->
                                    List.of(
                                        profile.cycles().total(),
                                        profile.memory().maxTileBytes(),
                                        (long) profile.run().ipus())))
                .distinct()
                .count()
            == 1;
    return points.stream()
        .filter(point -> point.profile().isEmpty())
        .findFirst()
        .map(
            point ->
                point.value() + " was refused: " + point.refusal().lines().findFirst().orElse(""))
        .orElse(
            points.isEmpty()
                ? ""
                : alike && points.size() > 1
                    ? "This setting makes no difference to this model."
                    : "All figures are estimated.");
  }
}
