package dev.tilewright.app.window.decoder;

import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import java.awt.geom.Ellipse2D;
import java.text.NumberFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** A decoder's speed against the length of its context, with a line for each batch. */
final class DecoderPlots {
  private DecoderPlots() {}

  /** Empty when nothing fits. */
  static Optional<XYPlot> speed(List<Sizing.Point> curve, ChartTheme theme) {
    Map<Long, List<Sizing.Point>> byBatch =
        curve.stream()
            .filter(Sizing.Point::fits)
            .collect(Collectors.groupingBy(Sizing.Point::batch, TreeMap::new, Collectors.toList()));
    List<List<Sizing.Point>> lines = List.copyOf(byBatch.values());
    var data = new XYSeriesCollection();
    var renderer = new XYLineAndShapeRenderer();
    for (List<Sizing.Point> line : lines) {
      var series = new XYSeries("batch " + line.getFirst().batch());
      line.forEach(point -> series.add((double) point.context(), point.tokensPerSecond()));
      renderer.setSeriesPaint(data.getSeriesCount(), theme.numbered(data.getSeriesCount()));
      renderer.setSeriesShape(data.getSeriesCount(), new Ellipse2D.Double(-3.5, -3.5, 7, 7));
      data.addSeries(series);
    }
    renderer.setDefaultToolTipGenerator(
        (_, line, index) -> {
          Sizing.Point point = lines.get(line).get(index);
          return "Batch %s, %s: %s, cache of %s"
              .formatted(
                  point.batch(),
                  Units.counted(point.context(), "token"),
                  point.speed(),
                  Units.bytes(point.cacheBytes()));
        });
    return lines.isEmpty()
        ? Optional.empty()
        : Optional.of(new XYPlot(data, contextAxis(), new NumberAxis("tokens a second"), renderer));
  }

  private static LogAxis contextAxis() {
    var axis = new LogAxis("context, tokens");
    axis.setBase(2);
    axis.setStandardTickUnits(NumberAxis.createIntegerTickUnits());
    axis.setNumberFormatOverride(NumberFormat.getIntegerInstance(Locale.ROOT));
    axis.setMinorTickMarksVisible(false);
    return axis;
  }
}
