package dev.tilewright.app.sweep;

import dev.tilewright.compiler.tune.Explanation;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.geom.Ellipse2D;
import java.util.List;
import java.util.Optional;
import java.util.function.IntBinaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jfree.chart.annotations.XYBoxAnnotation;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.SymbolAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.LookupPaintScale;
import org.jfree.chart.renderer.xy.XYBlockRenderer;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.util.ShapeUtils;
import org.jfree.data.xy.DefaultXYDataset;
import org.jfree.data.xy.DefaultXYZDataset;

/**
 * A sweep's throughput: a line for one setting, a heat map for two. In every series the index of an
 * item is that of its point.
 */
public record SweepPlot(Sweep sweep, List<Sweep.Point> points, ChartTheme theme) {
  private static final Font FIGURES = new Font("Inter", Font.PLAIN, 12);
  private static final int SHADES = 32;

  /** With more columns or rows than this, the figures no longer fit in their cells. */
  private static final int MOST_LABELLED = 10;

  public XYPlot plot() {
    XYPlot plot = sweep.axes().size() == 1 ? line() : heatMap();
    plot.getRenderer()
        .setDefaultToolTipGenerator(
            (_, _, index) -> {
              Sweep.Point point = points.get(index);
              return sweep.describe(point)
                  + "\n"
                  + point.trial().map(Explanation::outcome).orElse("")
                  + (point.note().isEmpty() ? "" : " " + point.note());
            });
    return plot;
  }

  private static double throughput(Sweep.Point point) {
    return point.trial().map(Trial::samplesPerSecond).orElse(Double.NaN);
  }

  private static SymbolAxis axis(Sweep.Axis axis) {
    var values = new SymbolAxis(axis.key(), axis.values().toArray(String[]::new));
    values.setGridBandsVisible(false);
    values.setRange(-0.5, axis.values().size() - 0.5);
    return values;
  }

  private XYPlot line() {
    Optional<Sweep.Point> best = Sweep.best(points);
    var data = new DefaultXYDataset();
    addSeries(data, "Best that fits", point -> best.equals(Optional.of(point)));
    addSeries(data, "Does not fit", point -> !point.fits());
    addSeries(data, "Fits", Sweep.Point::fits);
    var renderer = new XYLineAndShapeRenderer(false, true);
    renderer.setSeriesShape(0, ShapeUtils.createDiamond(8));
    renderer.setSeriesPaint(0, theme.color(ChartTheme.Hue.GREEN));
    renderer.setSeriesShape(1, ShapeUtils.createDiagonalCross(5, 1));
    renderer.setSeriesPaint(1, theme.color(ChartTheme.Hue.ORANGE));
    renderer.setSeriesShape(2, new Ellipse2D.Double(-5, -5, 10, 10));
    renderer.setSeriesPaint(2, theme.color(ChartTheme.Hue.BLUE));
    renderer.setSeriesLinesVisible(2, true);
    renderer.setSeriesStroke(2, new BasicStroke(1.6f));
    var figures = new NumberAxis("Samples a second");
    figures.setRange(
        0,
        1.15
            * points.stream()
                .mapToDouble(SweepPlot::throughput)
                .filter(value -> value > 0)
                .max()
                .orElse(1));
    return new XYPlot(data, axis(sweep.axes().getFirst()), figures, renderer);
  }

  private void addSeries(DefaultXYDataset data, String name, Predicate<Sweep.Point> belongs) {
    data.addSeries(
        name,
        new double[][] {
          IntStream.range(0, points.size()).asDoubleStream().toArray(),
          points.stream()
              .mapToDouble(point -> belongs.test(point) ? throughput(point) : Double.NaN)
              .toArray()
        });
  }

  private XYPlot heatMap() {
    int columns = sweep.axes().getFirst().values().size();
    double most =
        points.stream()
            .filter(Sweep.Point::fits)
            .mapToDouble(SweepPlot::throughput)
            .max()
            .orElse(1);
    var data = new DefaultXYZDataset();
    data.addSeries(
        "Samples a second",
        new double[][] {
          IntStream.range(0, points.size()).map(i -> i % columns).asDoubleStream().toArray(),
          IntStream.range(0, points.size()).map(i -> i / columns).asDoubleStream().toArray(),
          points.stream()
              .mapToDouble(point -> point.fits() ? throughput(point) / most : -1)
              .toArray()
        });
    var scale = new LookupPaintScale(0, 1.01, theme.grid());
    IntStream.range(0, SHADES)
        .forEach(shade -> scale.add((double) shade / SHADES, shade((shade + 1.0) / SHADES)));
    var renderer = new XYBlockRenderer();
    renderer.setPaintScale(scale);
    renderer.setBlockWidth(0.98);
    renderer.setBlockHeight(0.95);
    XYPlot plot =
        new XYPlot(data, axis(sweep.axes().getFirst()), axis(sweep.axes().getLast()), renderer);
    plot.getDomainAxis()
        .setLabel(
            sweep.axes().getFirst().key()
                + " (cells: samples a second; × does not fit; framed: best)");
    plot.setDomainGridlinesVisible(false);
    plot.setRangeGridlinesVisible(false);
    boolean labelled =
        sweep.axes().stream().allMatch(axis -> axis.values().size() <= MOST_LABELLED);
    Optional<Sweep.Point> best = Sweep.best(points);
    for (int i = 0; i < points.size(); i++) {
      Sweep.Point point = points.get(i);
      int column = i % columns;
      int row = i / columns;
      String figure = labelled && point.trial().isPresent() ? Units.count(throughput(point)) : "";
      var text =
          new XYTextAnnotation(
              point.trial().isEmpty() ? "–" : point.fits() ? figure : "× " + figure, column, row);
      text.setFont(FIGURES);
      text.setPaint(
          point.fits() ? ChartTheme.inkOn(shade(throughput(point) / most)) : theme.text());
      plot.addAnnotation(text);
      if (best.equals(Optional.of(point))) {
        plot.addAnnotation(
            new XYBoxAnnotation(
                column - 0.48,
                row - 0.46,
                column + 0.48,
                row + 0.46,
                new BasicStroke(3),
                theme.color(ChartTheme.Hue.ORANGE)));
      }
    }
    return plot;
  }

  private Color shade(double share) {
    Color from = theme.background();
    Color to = theme.color(ChartTheme.Hue.BLUE);
    IntBinaryOperator mix = (a, b) -> (int) Math.round(a + (0.12 + 0.88 * share) * (b - a));
    return new Color(
        mix.applyAsInt(from.getRed(), to.getRed()),
        mix.applyAsInt(from.getGreen(), to.getGreen()),
        mix.applyAsInt(from.getBlue(), to.getBlue()));
  }
}
