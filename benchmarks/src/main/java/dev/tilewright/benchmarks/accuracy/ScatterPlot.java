package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** Estimated against measured figures on logarithmic axes, as SVG. */
final class ScatterPlot {
  private static final int SIZE = 440;
  private static final int LEFT = 70;
  private static final int TOP = 16;
  private static final double BAND = 1.25;

  private final StringBuilder svg = new StringBuilder();
  private final int lowest;
  private final int highest;

  private ScatterPlot(List<ErrorGroup> groups) {
    var range =
        groups.stream()
            .flatMap(group -> group.comparisons().stream())
            .flatMapToDouble(c -> DoubleStream.of(c.estimate(), c.measured()))
            .map(Math::log10)
            .summaryStatistics();
    lowest = range.getCount() == 0 ? 3 : (int) Math.floor(range.getMin());
    highest = Math.max(lowest + 1, range.getCount() == 0 ? 0 : (int) Math.ceil(range.getMax()));
  }

  static String of(List<ErrorGroup> groups, String across, String up) {
    ScatterPlot plot = new ScatterPlot(groups);
    plot.add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%s' height='%s' font-family='sans-serif' font-size='12'>",
        LEFT + SIZE + 24, TOP + SIZE + 48);
    plot.add("<rect width='100%%' height='100%%' fill='white'/>");
    plot.axes(across, up);
    for (int index = 0; index < groups.size(); index++) {
      plot.series(groups.get(index), index);
    }
    plot.add("</svg>");
    return plot.svg.toString();
  }

  private void axes(String across, String up) {
    double least = Math.pow(10, lowest);
    double most = Math.pow(10, highest);
    add(
        "<path d='M%.1f %.1fV%.1fL%.1f %.1fH%.1fV%.1fL%.1f %.1fz' fill='#eef1f4'/>",
        x(least),
        y(least),
        y(least * BAND),
        x(most / BAND),
        y(most),
        x(most),
        y(most / BAND),
        x(least * BAND),
        y(least));
    for (int power = lowest; power <= highest; power++) {
      double value = Math.pow(10, power);
      add(
          "<path d='M%.1f %sv%sM%s %.1fh%s' stroke='#d0d7de'/>",
          x(value), TOP, SIZE, LEFT, y(value), SIZE);
      add(
          "<text x='%.1f' y='%s' text-anchor='middle'>%s</text>",
          x(value), TOP + SIZE + 18, Units.count(value));
      add(
          "<text x='%s' y='%.1f' text-anchor='end'>%s</text>",
          LEFT - 6, y(value) + 4, Units.count(value));
    }
    add("<path d='M%s %sl%s -%s' stroke='#57606a'/>", LEFT, TOP + SIZE, SIZE, SIZE);
    add(
        "<text x='%s' y='%s' text-anchor='middle'>%s</text>",
        LEFT + SIZE / 2, TOP + SIZE + 38, across);
    add(
        "<text transform='translate(18 %s) rotate(-90)' text-anchor='middle'>%s</text>",
        TOP + SIZE / 2, up);
  }

  private void series(ErrorGroup group, int index) {
    add(
        "<g fill='#%06x' fill-opacity='0.75'>",
        ChartTheme.LIGHT.numbered(index).getRGB() & 0xffffff);
    group
        .comparisons()
        .forEach(c -> add("<circle cx='%.1f' cy='%.1f' r='3'/>", x(c.measured()), y(c.estimate())));
    int line = TOP + 18 + 18 * index;
    add("<circle cx='%s' cy='%s' r='4'/></g>", LEFT + 14, line - 4);
    add("<text x='%s' y='%s'>%s</text>", LEFT + 24, line, group.title());
  }

  private double x(double value) {
    return LEFT + SIZE * (Math.log10(value) - lowest) / (highest - lowest);
  }

  private double y(double value) {
    return TOP + SIZE - (x(value) - LEFT);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
