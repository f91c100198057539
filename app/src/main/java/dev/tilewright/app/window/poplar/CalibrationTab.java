package dev.tilewright.app.window.poplar;

import static java.util.Objects.requireNonNull;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.calibrate.Calibration;
import dev.tilewright.app.calibrate.Calibrator;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.view.PlotView;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.geometry.Insets;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tab;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.SymbolAxis;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.ClusteredXYBarRenderer;
import org.jfree.chart.renderer.xy.StandardXYBarPainter;
import org.jfree.data.xy.XYBarDataset;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;
import org.jspecify.annotations.Nullable;

/**
 * Estimated against measured for each operator, before and after a calibration, and the button that
 * adopts it.
 */
final class CalibrationTab extends Tab {
  private static final int MOST_BARS = 12;
  private static final int LONGEST_LABEL = 11;

  private final Workbench workbench;
  private final Document document;
  private final PlotView plot = new PlotView();
  private final Label words = new Label();
  private final Button use = new Button("Save the target and use it…");
  private @Nullable Calibration shown;

  private CalibrationTab(Workbench workbench, Editor editor) {
    super("Calibration");
    this.workbench = workbench;
    document = editor.document();
    setId("calibration-tab");
    plot.setId("calibration-plot");
    words.setId("calibration-summary");
    words.setWrapText(true);
    words.setMinHeight(Region.USE_PREF_SIZE);
    use.setId("use-calibration");
    use.getStyleClass().add(Styles.ACCENT);
    use.setOnAction(_ -> adopt(requireNonNull(shown)));
    var side = new VBox(8, use, words);
    side.setPadding(new Insets(8, 12, 8, 12));
    var scroll = new ScrollPane(side);
    scroll.setFitToWidth(true);
    scroll.setFocusTraversable(true);
    scroll.setAccessibleText("The calibration");
    scroll.setPrefWidth(400);
    setContent(new BorderPane(plot, null, scroll, null, null));
    editor.onClose(workbench.dark().subscribe(_ -> draw())::unsubscribe);
  }

  /** Asks for a measured profile, and fits the document's target to it. */
  static void calibrate(Workbench workbench, Editor editor) {
    Snapshot snapshot = editor.document().snapshot();
    workbench
        .dialogs()
        .open("A measured profile of this model", ProfileFiles.EXTENSIONS.toArray(String[]::new))
        .ifPresent(
            file ->
                workbench
                    .tasks()
                    .runBeside(
                        "Calibrating",
                        () ->
                            Calibrator.calibrate(
                                snapshot.model(),
                                snapshot.settings(),
                                List.of(ProfileFiles.read(file))),
                        result ->
                            editor
                                .showBelow(
                                    CalibrationTab.class,
                                    () -> new CalibrationTab(workbench, editor))
                                .show(result)));
  }

  private void show(Calibration result) {
    shown = result;
    words.setText(
        Stream.concat(
                result.summary().stream(),
                Stream.of(
                    result.fitted().stream()
                        .map(fitted -> fitted.name() + " × " + Units.count(fitted.factor()))
                        .collect(Collectors.joining(", ", "Fitted: ", "."))))
            .collect(Collectors.joining("\n\n")));
    draw();
  }

  private void draw() {
    if (shown == null) {
      return;
    }
    ChartTheme theme = workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
    List<Calibration.Row> rows =
        Stream.concat(
                shown.operators().stream().limit(MOST_BARS),
                shown.operators().size() > 1 ? Stream.empty() : shown.code().stream())
            .toList();
    var before = new XYSeries("Before");
    var after = new XYSeries("After");
    for (int i = 0; i < rows.size(); i++) {
      before.add(i, 100 * (rows.get(i).before() / rows.get(i).measured() - 1));
      after.add(i, 100 * (rows.get(i).after() / rows.get(i).measured() - 1));
    }
    var both = new XYSeriesCollection(before);
    both.addSeries(after);
    var bars = new ClusteredXYBarRenderer();
    bars.setBarPainter(new StandardXYBarPainter());
    bars.setShadowVisible(false);
    bars.setSeriesPaint(0, theme.color(ChartTheme.Hue.GREY));
    bars.setSeriesPaint(1, theme.color(ChartTheme.Hue.BLUE));
    bars.setDefaultToolTipGenerator(
        (_, series, item) ->
            rows.get(item).name()
                + ": measured "
                + Units.count(rows.get(item).measured())
                + ", estimated "
                + Units.count(series == 0 ? rows.get(item).before() : rows.get(item).after()));
    var operators =
        new SymbolAxis(
            "Operators, the most costly first; ′ is a gradient",
            rows.stream().map(row -> shortName(row.name())).toArray(String[]::new));
    operators.setGridBandsVisible(false);
    var error = new NumberAxis("Off by, %");
    error.setAutoRangeMinimumSize(2);
    var chart = new XYPlot(new XYBarDataset(both, 0.7), operators, error, bars);
    chart.addRangeMarker(new ValueMarker(0, theme.text(), new java.awt.BasicStroke()));
    plot.show(chart, theme);
  }

  /** A label that would run into the next is left out, so a long name goes by its initials. */
  private static String shortName(String operator) {
    String name = operator.replace(" gradient", "′").replace("Normalization", "Norm");
    return name.length() > LONGEST_LABEL && !name.contains(" ")
        ? name.replaceAll("\\p{Ll}", "")
        : name;
  }

  private void adopt(Calibration result) {
    workbench
        .dialogs()
        .save("Save the calibrated target", result.start().name() + "-calibrated.toml")
        .ifPresent(
            file ->
                workbench
                    .tasks()
                    .runToEnd(
                        "Writing " + file.getFileName(),
                        () -> {
                          if (!file.toString().endsWith(".toml")
                              || document
                                  .origin()
                                  .file()
                                  .map(SettingsFiles::beside)
                                  .equals(Optional.of(file))) {
                            throw new SettingsException(
                                "A target is a .toml file other than the model's settings.");
                          }
                          result.write(file);
                          return file.toAbsolutePath().toString();
                        },
                        path ->
                            document.changeSettings(
                                "Use the calibrated target",
                                document.settings().with(DeviceOptions.TARGET, path))));
  }
}
