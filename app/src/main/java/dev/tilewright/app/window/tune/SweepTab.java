package dev.tilewright.app.window.tune;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.sweep.SweepFiles;
import dev.tilewright.app.sweep.SweepPlot;
import dev.tilewright.app.window.profile.Cells;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Options;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import javafx.beans.binding.Bindings;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TableColumn;
import javafx.scene.control.TableView;
import javafx.scene.control.TextField;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.util.Subscription;
import org.jspecify.annotations.Nullable;

/** Profiles the model at the values of one or two settings, and charts its throughput. */
public final class SweepTab extends Tab {
  private static final String NOTHING = "(no second setting)";

  /** The settings that are swept most, with values to start from. Any other can be typed. */
  private static final Map<String, String> USUAL = usualValues();

  private final Workbench workbench;
  private final Editor editor;
  private final SweepViewModel model;
  private final List<AxisControls> axes =
      List.of(new AxisControls("", "Setting"), new AxisControls("-2", "Second setting"));
  private final PlotView chart = new PlotView();
  private final TableView<Sweep.Point> table;

  private static final class AxisControls {
    final ComboBox<String> setting = new ComboBox<>();
    final TextField values = new TextField();

    AxisControls(String suffix, String name) {
      setting.setId("sweep-setting" + suffix);
      setting.setAccessibleText(name);
      setting.setEditable(true);
      setting.setPrefWidth(180);
      setting.getItems().addAll(suffix.isEmpty() ? List.of() : List.of(NOTHING));
      setting.getItems().addAll(USUAL.keySet());
      Options.all().stream()
          .filter(option -> !option.isFamily() && !USUAL.containsKey(option.key()))
          .forEach(option -> setting.getItems().add(option.key()));
      setting.getSelectionModel().selectFirst();
      setting
          .valueProperty()
          .subscribe(key -> values.setText(USUAL.getOrDefault(key, choicesOf(key))));
      values.setId("sweep-values" + suffix);
      values.setAccessibleText("Values of the " + name.toLowerCase(Locale.ROOT));
      values.setPrefColumnCount(suffix.isEmpty() ? 11 : 8);
    }

    Optional<Sweep.Axis> axis() {
      String key = setting.getEditor().getText().strip();
      return key.isEmpty() || key.equals(NOTHING)
          ? Optional.empty()
          : Optional.of(Sweep.Axis.of(key, values.getText()));
    }
  }

  private SweepTab(Workbench workbench, Editor editor) {
    super("Sweep");
    this.workbench = workbench;
    this.editor = editor;
    model = new SweepViewModel(editor.document());
    table = table();
    setId("sweep-tab");
    chart.setId("sweep-chart");
    chart.setOnItemClicked(item -> adopt(model.points.get(item.index())));
    var results = new SplitPane(chart, table);
    results.setDividerPositions(0.38);
    results.opacityProperty().bind(model.stale.map(stale -> stale ? 0.45 : 1.0));
    setContent(new BorderPane(results, bar(), null, null, null));
    model.points.subscribe(this::draw);
    draw();
    Subscription theme = workbench.dark().subscribe(this::draw);
    editor.onClose(
        () -> {
          theme.unsubscribe();
          model.close();
        });
  }

  /** Shows an editor's sweep. */
  public static void show(Workbench workbench, Editor editor) {
    editor.showBelow(SweepTab.class, () -> new SweepTab(workbench, editor));
    workbench.focus(editor.profiler());
  }

  private static Map<String, String> usualValues() {
    Map<String, String> usual = new LinkedHashMap<>();
    usual.put(Sweep.BATCH, "1, 2, 4, 8, 16");
    usual.put(DeviceOptions.IPUS.key(), "1, 2, 4, 8");
    usual.put(PlacementOptions.REPLICAS.key(), "1, 2, 4");
    usual.put(PlanningOptions.AVAILABLE_MEMORY_PROPORTION.key(), "0.05, 0.1, 0.2, 0.4, 0.6");
    usual.put(TrainingOptions.ACCUMULATION_FACTOR.key(), "16, 64, 256");
    usual.put(DeviceOptions.TARGET.key(), "mk2, bow, c600");
    return usual;
  }

  private static String choicesOf(@Nullable String key) {
    return Options.all().stream()
        .filter(option -> option.key().equals(key))
        .flatMap(option -> option.kind().choices().stream())
        .collect(Collectors.joining(", "));
  }

  private Region bar() {
    var run = new Button();
    run.setId("sweep-run");
    run.textProperty().bind(model.busy().map(busy -> busy ? "Stop" : "Sweep"));
    run.setOnAction(_ -> workbench.attempt(model.busy().get() ? model::stop : this::begin));
    var use = new Button("Use best");
    use.setId("sweep-use-best");
    use.disableProperty()
        .bind(
            Bindings.createBooleanBinding(() -> Sweep.best(model.points).isEmpty(), model.points)
                .or(model.stale));
    use.setOnAction(_ -> Sweep.best(model.points).ifPresent(this::adopt));
    var export = new MenuButton("Export");
    export.setId("sweep-export");
    export.disableProperty().bind(Bindings.isEmpty(model.points).or(model.busy()));
    for (String extension : SweepFiles.EXTENSIONS) {
      var item = new MenuItem("As " + extension.substring(1).toUpperCase(Locale.ROOT) + "…");
      item.setOnAction(_ -> export(extension));
      export.getItems().add(item);
    }
    var status = new Label();
    status.setId("sweep-status");
    status.setMnemonicParsing(false);
    status.textProperty().bind(model.status);
    var bar = new HBox();
    for (AxisControls axis : axes) {
      axis.values.setOnAction(_ -> workbench.attempt(this::begin));
      bar.getChildren().addAll(axis.setting, axis.values);
    }
    bar.getChildren().addAll(run, use, export);
    bar.getChildren().forEach(control -> ((Region) control).setMinWidth(Region.USE_PREF_SIZE));
    bar.getChildren().add(status);
    bar.getStyleClass().add("view-controls");
    return bar;
  }

  private TableView<Sweep.Point> table() {
    var rows = new TableView<>(model.points);
    rows.setId("sweep-table");
    rows.setAccessibleText("Points of the sweep");
    rows.getStyleClass().add(Styles.DENSE);
    rows.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    rows.setPlaceholder(new Label("Choose one or two settings and their values, then Sweep."));
    rows.getColumns().add(Cells.text("Values", 80, point -> String.join(", ", point.values())));
    rows.getColumns().add(figure("Samples/s", trial -> Units.count(trial.samplesPerSecond())));
    rows.getColumns().add(figure("Latency", trial -> Units.seconds(trial.latencySeconds())));
    rows.getColumns().add(figure("Largest tile", trial -> Units.bytes(trial.maxTileBytes())));
    rows.getColumns()
        .add(
            Cells.text(
                "Verdict",
                300,
                point -> point.verdict() + (point.note().isEmpty() ? "" : ": " + point.note())));
    Cells.addLink(rows, "Compare", "Shift+Enter", this::compare);
    Cells.addLink(rows, "Use", "Enter", this::adopt);
    return rows;
  }

  private static TableColumn<Sweep.Point, ?> figure(String title, Function<Trial, String> text) {
    return Cells.text(title, 90, (Sweep.Point point) -> point.trial().map(text).orElse(""));
  }

  private void begin() {
    model.run(new Sweep(axes.stream().flatMap(axis -> axis.axis().stream()).toList()));
  }

  private void adopt(Sweep.Point point) {
    workbench.attempt(() -> model.adopt(point));
  }

  private void compare(Sweep.Point point) {
    String title = model.sweep().describe(point);
    point
        .trial()
        .map(Trial::design)
        .ifPresentOrElse(
            design ->
                workbench
                    .tasks()
                    .run(
                        "Profiling " + title,
                        () -> Compiler.compile(design.model(), design.settings()).profile(),
                        profile -> editor.profiler().state().compareWith(title, profile)),
            () -> workbench.sheets().warn(point.note()));
  }

  private void export(String extension) {
    var files =
        new SweepFiles(editor.document().origin().name(), model.sweep(), List.copyOf(model.points));
    workbench.export(
        "Write the sweep", editor.document().origin().stem() + "-sweep" + extension, files::write);
  }

  private void draw() {
    chart.setVisible(!model.points.isEmpty());
    table.refresh();
    if (!model.points.isEmpty()) {
      ChartTheme theme = workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
      chart.show(new SweepPlot(model.sweep(), List.copyOf(model.points), theme).plot(), theme);
    }
  }
}
