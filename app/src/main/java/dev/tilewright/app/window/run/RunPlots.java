package dev.tilewright.app.window.run;

import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.device.session.TensorStatistics;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.profiler.chart.ChartTheme;
import java.awt.BasicStroke;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.StandardXYBarPainter;
import org.jfree.chart.renderer.xy.XYBarRenderer;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.DefaultXYDataset;
import org.jfree.data.xy.XYBarDataset;

/** The loss curve and the histogram. */
final class RunPlots {
  private static final int BINS = 40;
  private static final int MOST_POINTS = 2000;

  private RunPlots() {}

  /** A tensor's finite elements, counted into bins of equal width. */
  record Histogram(TensorStatistics statistics, double width, List<Double> counts) {
    static Histogram of(NdArray values) {
      TensorStatistics statistics = TensorStatistics.of(values);
      double width =
          statistics.max() > statistics.min()
              ? statistics.max() / BINS - statistics.min() / BINS
              : 1;
      double[] counts =
          new double
              [statistics.max() > statistics.min() ? BINS : Double.isNaN(statistics.min()) ? 0 : 1];
      for (long i = 0; i < values.size(); i++) {
        double x = values.getDouble(i);
        if (Double.isFinite(x)) {
          counts[(int) Math.min(counts.length - 1, (x - statistics.min()) / width)]++;
        }
      }
      return new Histogram(statistics, width, Arrays.stream(counts).boxed().toList());
    }
  }

  static XYPlot histogram(Histogram histogram, ChartTheme theme) {
    int bins = histogram.counts().size();
    DefaultXYDataset data = new DefaultXYDataset();
    data.addSeries(
        "Elements",
        new double[][] {
          IntStream.range(0, bins)
              .mapToDouble(
                  bin ->
                      histogram.statistics().min()
                          + (bins == 1 ? 0 : bin + 0.5) * histogram.width())
              .toArray(),
          histogram.counts().stream().mapToDouble(count -> count).toArray()
        });
    XYBarRenderer bars = new XYBarRenderer(0.1);
    bars.setBarPainter(new StandardXYBarPainter());
    bars.setShadowVisible(false);
    bars.setSeriesPaint(0, theme.color(ChartTheme.Hue.BLUE));
    bars.setDefaultToolTipGenerator(
        (set, _, i) ->
            String.format(
                Locale.ROOT, "%,.0f near %.4g", set.getYValue(0, i), set.getXValue(0, i)));
    NumberAxis values = new NumberAxis("Value");
    values.setAutoRangeIncludesZero(false);
    return new XYPlot(new XYBarDataset(data, histogram.width()), values, whole("Elements"), bars);
  }

  static XYPlot accuracy(List<Trainer.Epoch> epochs, ChartTheme theme) {
    DefaultXYDataset data = new DefaultXYDataset();
    data.addSeries(
        "Accuracy",
        new double[][] {
          epochs.stream().mapToDouble(Trainer.Epoch::number).toArray(),
          epochs.stream().mapToDouble(epoch -> 100 * epoch.accuracy().orElse(Double.NaN)).toArray()
        });
    XYLineAndShapeRenderer line = new XYLineAndShapeRenderer(true, true);
    line.setSeriesPaint(0, theme.color(ChartTheme.Hue.GREEN));
    line.setSeriesStroke(0, new BasicStroke(2));
    line.setDefaultToolTipGenerator((_, _, i) -> epochs.get(i).toString());
    NumberAxis share = new NumberAxis("Accuracy, %");
    share.setRange(0, 105);
    NumberAxis number = whole("Epoch, on the held-back samples");
    number.setRange(0.5, Math.max(1, epochs.size()) + 0.5);
    return new XYPlot(data, number, share, line);
  }

  static XYPlot losses(List<Double> losses, List<Trainer.Epoch> epochs, ChartTheme theme) {
    int stride = Math.ceilDiv(Math.max(1, losses.size()), MOST_POINTS);
    int[] shown =
        IntStream.range(0, losses.size())
            .filter(
                i -> (i % stride == 0 || i == losses.size() - 1) && Double.isFinite(losses.get(i)))
            .toArray();
    DefaultXYDataset data = new DefaultXYDataset();
    data.addSeries(
        "Training",
        new double[][] {
          IntStream.of(shown).mapToDouble(i -> i + 1).toArray(),
          IntStream.of(shown).mapToDouble(losses::get).toArray()
        });
    XYLineAndShapeRenderer line = new XYLineAndShapeRenderer(true, shown.length < 3);
    List<Trainer.Epoch> tested =
        epochs.stream().filter(epoch -> epoch.heldBackLoss().isPresent()).toList();
    if (!tested.isEmpty()) {
      data.addSeries(
          "Held back",
          new double[][] {
            tested.stream().mapToDouble(Trainer.Epoch::step).toArray(),
            tested.stream().mapToDouble(epoch -> epoch.heldBackLoss().orElseThrow()).toArray()
          });
      line.setSeriesPaint(1, theme.color(ChartTheme.Hue.ORANGE));
      line.setSeriesShapesVisible(1, true);
    }
    line.setSeriesPaint(0, theme.accent());
    line.setSeriesStroke(0, new BasicStroke(2));
    line.setDefaultToolTipGenerator(
        (set, series, i) ->
            String.format(
                Locale.ROOT,
                "Update %.0f: %.5g",
                set.getXValue(series, i),
                set.getYValue(series, i)));
    return new XYPlot(data, whole("Weight update"), new NumberAxis("Loss"), line);
  }

  private static NumberAxis whole(String label) {
    NumberAxis axis = new NumberAxis(label);
    axis.setStandardTickUnits(NumberAxis.createIntegerTickUnits());
    axis.setNumberFormatOverride(
        new DecimalFormat("#,##0", DecimalFormatSymbols.getInstance(Locale.ROOT)));
    return axis;
  }
}
