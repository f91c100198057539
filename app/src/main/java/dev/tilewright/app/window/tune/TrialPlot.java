package dev.tilewright.app.window.tune;

import dev.tilewright.compiler.tune.Explanation;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.RoundLogAxis;
import dev.tilewright.profiler.view.PlotView;
import java.awt.BasicStroke;
import java.awt.geom.Ellipse2D;
import java.text.NumberFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.ui.RectangleAnchor;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.chart.util.ShapeUtils;
import org.jfree.data.xy.DefaultXYDataset;

/** Trials as cycles against memory, in series by whether they fit. */
record TrialPlot(List<List<Trial>> series) {
  private static final List<String> NAMES = List.of("Previewed", "Best", "Fits", "Does not fit");

  static TrialPlot of(List<Trial> trials, Optional<Trial> best, Optional<Trial> chosen) {
    return new TrialPlot(
        List.of(
            chosen.stream().toList(),
            best.stream().toList(),
            trials.stream().filter(Trial::fits).toList(),
            trials.stream().filter(trial -> !trial.fits()).toList()));
  }

  Trial trialAt(PlotView.Item item) {
    return series.get(item.series()).get(item.index());
  }

  XYPlot plot(long capacity, ChartTheme theme) {
    DefaultXYDataset data = new DefaultXYDataset();
    for (int i = 0; i < series.size(); i++) {
      data.addSeries(
          NAMES.get(i),
          new double[][] {
            series.get(i).stream().mapToDouble(trial -> trial.maxTileBytes() / 1024.0).toArray(),
            series.get(i).stream().mapToDouble(Trial::cyclesPerSample).toArray()
          });
    }
    XYLineAndShapeRenderer dots = new XYLineAndShapeRenderer(false, true);
    List<java.awt.Shape> shapes =
        List.of(
            new Ellipse2D.Double(-8, -8, 16, 16),
            ShapeUtils.createDiamond(6),
            new Ellipse2D.Double(-3.5, -3.5, 7, 7),
            ShapeUtils.createDiagonalCross(3, 0.6f));
    List<java.awt.Color> colours =
        List.of(
            theme.text(),
            theme.color(ChartTheme.Hue.GREEN),
            theme.color(ChartTheme.Hue.BLUE),
            theme.color(ChartTheme.Hue.ORANGE));
    for (int i = 0; i < series.size(); i++) {
      dots.setSeriesShape(i, shapes.get(i));
      dots.setSeriesPaint(i, colours.get(i));
    }
    dots.setSeriesShapesFilled(0, false);
    dots.setDefaultToolTipGenerator(
        (_, which, index) ->
            series.get(which).get(index).title()
                + "\n"
                + Explanation.outcome(series.get(which).get(index)));
    XYPlot plot = new XYPlot(data, memoryAxis(), cyclesAxis(), dots);
    var limit =
        new ValueMarker(capacity / 1024.0, theme.color(ChartTheme.Hue.RED), new BasicStroke(1.2f));
    limit.setLabel("limit");
    limit.setLabelFont(plot.getDomainAxis().getLabelFont().deriveFont(11f));
    limit.setLabelPaint(theme.color(ChartTheme.Hue.RED));
    limit.setLabelBackgroundColor(theme.background());
    limit.setLabelAnchor(RectangleAnchor.RIGHT);
    limit.setLabelTextAnchor(TextAnchor.CENTER_LEFT);
    plot.addDomainMarker(limit);
    return plot;
  }

  /** A large model on one IPU would press the rest against the limit on a linear axis. */
  private ValueAxis memoryAxis() {
    if (spread(trial -> (double) trial.maxTileBytes()) > 5) {
      return RoundLogAxis.inFull("Largest tile, KiB");
    }
    NumberAxis linear = new NumberAxis("Largest tile, KiB");
    linear.setAutoRangeIncludesZero(false);
    return linear;
  }

  private double spread(ToDoubleFunction<Trial> figure) {
    var range = series.stream().flatMap(List::stream).mapToDouble(figure).summaryStatistics();
    return range.getMax() / range.getMin();
  }

  /**
   * Streamed designs are orders of magnitude slower than the rest, and would flatten them on a
   * linear axis.
   */
  private ValueAxis cyclesAxis() {
    if (spread(Trial::cyclesPerSample) > 20) {
      return new RoundLogAxis("Cycles per sample");
    }
    NumberAxis linear = new NumberAxis("Cycles per sample");
    linear.setAutoRangeIncludesZero(false);
    var compact = NumberFormat.getCompactNumberInstance(Locale.ENGLISH, NumberFormat.Style.SHORT);
    compact.setMaximumFractionDigits(3);
    linear.setNumberFormatOverride(compact);
    linear.setLowerMargin(0.1);
    linear.setUpperMargin(0.1);
    return linear;
  }
}
