package dev.tilewright.app.window.compare;

import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.editor.paint.Overlay;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.profiler.chart.ChartTheme;
import java.awt.BasicStroke;
import java.awt.geom.Ellipse2D;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.SymbolAxis;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.DefaultXYDataset;

/** Errors on a logarithmic scale that also has a place for none and for infinity. */
final class ErrorScale {
  private static final int LEAST_POWER = -8;

  /** The position of an error of 1 or more. Infinity is one step above. */
  private static final int WHOLE = -LEAST_POWER;

  private ErrorScale() {}

  static double positionOf(double error) {
    return !Double.isFinite(error)
        ? WHOLE + 1
        : Math.clamp(Math.log10(error) - LEAST_POWER, 0, WHOLE);
  }

  private static String labelOf(double position) {
    return position <= 0
        ? "0"
        : position > WHOLE
            ? "infinite"
            : position == WHOLE
                ? "≥ 1"
                : String.format(Locale.ROOT, "%.0e", Math.pow(10, position + LEAST_POWER))
                    .replace("e-0", "e-");
  }

  static Overlay overlay(Comparison.Report report) {
    return new Overlay.Heat(
        "Error",
        report.rows().stream()
            .collect(
                Collectors.toMap(
                    row -> row.node().id(), row -> positionOf(row.deviation().error()), Math::max)),
        false,
        ErrorScale::labelOf);
  }

  /** The rows of the plot's series: the chosen one, those that diverge, and the others. */
  static List<List<Comparison.Row>> series(
      Comparison.Report report, Optional<Comparison.Row> chosen) {
    return List.of(
        chosen.stream().toList(),
        report.rows().stream().filter(Comparison.Row::diverges).toList(),
        report.rows().stream().filter(row -> !row.diverges()).toList());
  }

  static XYPlot plot(List<List<Comparison.Row>> series, Tolerance tolerance, ChartTheme theme) {
    List<String> names = List.of("Shown", "Diverges", "Agrees");
    List<java.awt.Color> colours =
        List.of(theme.text(), theme.color(ChartTheme.Hue.RED), theme.color(ChartTheme.Hue.BLUE));
    DefaultXYDataset data = new DefaultXYDataset();
    XYLineAndShapeRenderer dots = new XYLineAndShapeRenderer(false, true);
    for (int i = 0; i < series.size(); i++) {
      data.addSeries(
          names.get(i),
          new double[][] {
            series.get(i).stream().mapToDouble(Comparison.Row::depth).toArray(),
            series.get(i).stream().mapToDouble(row -> positionOf(row.deviation().error())).toArray()
          });
      double radius = i == 0 ? 7 : 3.5;
      dots.setSeriesShape(i, new Ellipse2D.Double(-radius, -radius, 2 * radius, 2 * radius));
      dots.setSeriesPaint(i, colours.get(i));
    }
    dots.setSeriesShapesFilled(0, false);
    // The dashed line and the colours say it all, and a short pane has no room for a legend.
    dots.setDefaultSeriesVisibleInLegend(false);
    dots.setDefaultToolTipGenerator(
        (_, which, index) ->
            series.get(which).get(index).tensor()
                + ": "
                + series.get(which).get(index).deviation());
    SymbolAxis errors =
        new SymbolAxis(
            "Error",
            IntStream.rangeClosed(0, WHOLE + 1)
                .mapToObj(ErrorScale::labelOf)
                .toArray(String[]::new));
    errors.setGridBandsVisible(false);
    NumberAxis depth = new NumberAxis("Depth in the graph");
    depth.setStandardTickUnits(NumberAxis.createIntegerTickUnits());
    depth.setAutoRangeIncludesZero(false);
    XYPlot plot = new XYPlot(data, depth, errors, dots);
    plot.addRangeMarker(
        new ValueMarker(
            positionOf(tolerance.relative()),
            theme.color(ChartTheme.Hue.GREY),
            new BasicStroke(
                1.2f, BasicStroke.CAP_BUTT, BasicStroke.JOIN_MITER, 10, new float[] {5, 4}, 0)));
    return plot;
  }
}
