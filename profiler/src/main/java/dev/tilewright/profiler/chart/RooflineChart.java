package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Roofline;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.Paint;
import java.awt.Shape;
import java.awt.geom.Ellipse2D;
import java.util.BitSet;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.util.ShapeUtils;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/**
 * A {@link Roofline}: a mark for each op, with the area of its cycles, under the IPU's peaks.
 * Matrix products are discs, and the rest diamonds.
 */
public final class RooflineChart implements Chart {
  private static final double LEAST_RADIUS = 3.5;
  private static final double MOST_RADIUS = 10;
  private static final int MOST_LISTED = 8;
  private static final double EDGE_MARGIN = 1.15;

  /** A marked disc shows through those that cover it. */
  private static final Color FADED = new Color(128, 128, 128, 50);

  /** Ops below this share of the costliest do not stretch the axes. */
  private static final double NEGLIGIBLE = 0.02;

  private static final Map<Pass, ChartTheme.Hue> HUES =
      Map.of(
          Pass.FORWARD,
          ChartTheme.Hue.BLUE,
          Pass.BACKWARD,
          ChartTheme.Hue.ORANGE,
          Pass.RECOMPUTE,
          ChartTheme.Hue.GREEN);

  private final Subject subject;
  private final Roofline roofline;
  private final ChartTheme theme;
  private final PlotChart plot;
  private final List<Roofline.Point> framed;

  /** The points of each series. The roofs and the pinned points come after them. */
  private final List<List<Roofline.Point>> series;

  private BitSet marked = new BitSet();
  private boolean anyMarked;

  public RooflineChart(Subject subject, ChartTheme theme) {
    this.subject = subject;
    this.theme = theme;
    roofline = Roofline.of(subject.profile());
    series =
        List.copyOf(
            roofline.points().stream()
                .collect(
                    Collectors.groupingBy(Roofline.Point::pass, TreeMap::new, Collectors.toList()))
                .values());
    double highest = roofline.computePeaks().getFirst();
    double ridge = highest / roofline.exchangePeak();
    long costliest = roofline.points().getFirst().ops().cycles().total();
    framed =
        roofline.points().stream()
            .filter(point -> point.ops().cycles().total() >= NEGLIGIBLE * costliest)
            .toList();
    List<Roofline.Point> inView =
        Stream.concat(
                framed.stream(),
                pinned().stream()
                    .flatMap(before -> before.points().stream())
                    .filter(point -> point.ops().cycles().total() >= NEGLIGIBLE * costliest))
            .toList();
    DoubleSummaryStatistics intensities =
        inView.stream()
            .mapToDouble(Roofline.Point::intensity)
            .filter(Double::isFinite)
            .summaryStatistics();
    var across = new RoundLogAxis("FLOP for each byte exchanged");
    across.setRange(
        Math.min(
                intensities.getMin(),
                roofline.computePeaks().getLast() / roofline.exchangePeak() / 2)
            / 2,
        Math.max(intensities.getMax(), ridge * 2) * 2);
    var up = new RoundLogAxis("FLOP/s");
    up.setRange(
        Math.min(
                highest / 10, inView.stream().mapToDouble(Roofline.Point::rate).min().orElseThrow())
            / 2,
        highest * 1.6);
    plot =
        new PlotChart(
            new XYPlot(
                data(across.getLowerBound(), across.getUpperBound()), across, up, renderer()),
            theme);
  }

  private XYSeriesCollection data(double from, double to) {
    var data = new XYSeriesCollection();
    for (List<Roofline.Point> points : series) {
      var discs = new XYSeries(points.getFirst().pass().toString(), false);
      points.forEach(point -> discs.add(across(point, to), point.rate(), false));
      data.addSeries(discs);
    }
    double exchange = roofline.exchangePeak();
    var slope = new XYSeries("exchange peak, " + Units.count(exchange) + "B/s");
    slope.add(from, from * exchange);
    slope.add(roofline.computePeaks().getFirst() / exchange, roofline.computePeaks().getFirst());
    data.addSeries(slope);
    for (double peak : roofline.computePeaks()) {
      var roof =
          new XYSeries(
              (peak == roofline.vectorPeak() ? "vector" : "matrix") + " peak, " + flops(peak));
      roof.add(peak / exchange, peak);
      roof.add(to, peak);
      data.addSeries(roof);
    }
    pinned()
        .ifPresent(
            before -> {
              var rings = new XYSeries("pinned", false);
              before.points().forEach(point -> rings.add(across(point, to), point.rate(), false));
              data.addSeries(rings);
            });
    return data;
  }

  /** An op that exchanges nothing stands at the right edge. */
  private static double across(Roofline.Point point, double edge) {
    return Math.min(point.intensity(), edge / EDGE_MARGIN);
  }

  private Optional<Roofline> pinned() {
    return subject
        .comparing(ProfilePart.CYCLES, ProfilePart.OP_MEMORY, ProfilePart.TARGET)
        .map(comparison -> Roofline.of(comparison.before()));
  }

  private XYLineAndShapeRenderer renderer() {
    double most = (double) roofline.points().getFirst().ops().cycles().total();
    var renderer =
        new XYLineAndShapeRenderer(true, false) {
          private static final long serialVersionUID = 1;

          @Override
          public Shape getItemShape(int row, int item) {
            double share =
                pointOf(row, item).map(point -> point.ops().cycles().total() / most).orElse(0.0);
            double radius = Math.max(LEAST_RADIUS, MOST_RADIUS * Math.sqrt(share));
            return pointOf(row, item)
                    .filter(point -> point.peak() == roofline.vectorPeak())
                    .isPresent()
                ? ShapeUtils.createDiamond((float) (radius * Math.sqrt(Math.PI / 2)))
                : new Ellipse2D.Double(-radius, -radius, 2 * radius, 2 * radius);
          }

          @Override
          public Paint getItemPaint(int row, int item) {
            return isFaded(row, item) ? FADED : super.getItemPaint(row, item);
          }

          @Override
          public Paint getItemOutlinePaint(int row, int item) {
            return isFaded(row, item) ? FADED : super.getItemOutlinePaint(row, item);
          }
        };
    renderer.setUseOutlinePaint(true);
    for (int row = 0; row < series.size(); row++) {
      renderer.setSeriesLinesVisible(row, false);
      renderer.setSeriesShapesVisible(row, true);
      renderer.setSeriesPaint(
          row,
          theme.color(HUES.getOrDefault(series.get(row).getFirst().pass(), ChartTheme.Hue.PINK)));
      renderer.setSeriesOutlinePaint(row, theme.background());
      renderer.setLegendShape(row, new Ellipse2D.Double(-4, -4, 8, 8));
    }
    for (int roof = 0; roof <= roofline.computePeaks().size(); roof++) {
      int row = series.size() + roof;
      renderer.setSeriesPaint(
          row,
          roof == 0
              ? theme.color(ChartTheme.Hue.RED)
              : roof == 1 ? theme.text() : theme.color(ChartTheme.Hue.GREY));
      renderer.setSeriesStroke(row, new BasicStroke(1.5f));
    }
    int rings = series.size() + roofline.computePeaks().size() + 1;
    renderer.setSeriesLinesVisible(rings, false);
    renderer.setSeriesShapesVisible(rings, true);
    renderer.setSeriesShapesFilled(rings, false);
    renderer.setSeriesOutlinePaint(rings, theme.text());
    renderer.setLegendShape(rings, new Ellipse2D.Double(-4, -4, 8, 8));
    return renderer;
  }

  private Optional<Roofline.Point> pointOf(int row, int item) {
    return row < series.size() ? Optional.of(series.get(row).get(item)) : Optional.empty();
  }

  private boolean isFaded(int row, int item) {
    return anyMarked && pointOf(row, item).filter(point -> !isMarked(point)).isPresent();
  }

  private boolean isMarked(Roofline.Point point) {
    return point.ops().ops().stream().anyMatch(marked::get);
  }

  private static String flops(double rate) {
    return Units.count(rate) + "FLOP/s";
  }

  @Override
  public void paint(Graphics2D graphics, double width, double height) {
    plot.paint(graphics, width, height);
  }

  @Override
  public Details overview() {
    long all = roofline.points().stream().mapToLong(point -> point.ops().cycles().total()).sum();
    long underExchange =
        roofline.points().stream()
            .filter(roofline::isUnderExchange)
            .mapToLong(point -> point.ops().cycles().total())
            .sum();
    long whole = all + roofline.otherCycles();
    var story =
        Details.titled("Ops against one IPU's peaks (" + Verdicts.basis(subject.profile()) + ")")
            .say(
                "Of the cycles outside transfers, %s are under a compute peak, %s under the exchange peak, and %s in ops that only move data. "
                    .formatted(
                        Units.percent(all - underExchange, whole),
                        Units.percent(underExchange, whole),
                        Units.percent(roofline.otherCycles(), whole)));

    roofline.points().stream()
        .limit(MOST_LISTED)
        .forEach(
            point ->
                story.link(
                    Units.percent(point.rate() / roofline.roofAt(point))
                        + " of its roof  "
                        + point.ops().label(),
                    new Destination.Ops(point.ops().ops())));
    story.say(
        "Discs are matrix products. Diamonds are the rest, counted as the float32 additions that would take as long.");
    if (framed.size() < roofline.points().size()) {
      story.say(
          "Ops with under "
              + Units.percent(NEGLIGIBLE)
              + " of the costliest one's cycles may lie outside the axes.");
    }
    return story.build();
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    return plot.itemAt(x, y)
        .flatMap(item -> pointOf(item.getSeriesIndex(), item.getItem()))
        .map(this::tell);
  }

  @Override
  public Optional<Details> mark(BitSet ops) {
    marked = ops;
    anyMarked = roofline.points().stream().anyMatch(this::isMarked);
    return roofline.points().stream().filter(this::isMarked).findFirst().map(this::tell);
  }

  /** From the costliest op down. */
  @Override
  public Optional<Details> step(boolean forwards) {
    List<Roofline.Point> points = roofline.points();
    int now =
        IntStream.range(0, points.size())
            .filter(index -> isMarked(points.get(index)))
            .findFirst()
            .orElse(-1);
    return Optional.of(
        tell(points.get(Math.clamp(now + (forwards ? 1L : -1L), 0, points.size() - 1))));
  }

  private Details tell(Roofline.Point point) {
    List<Integer> ops = point.ops().ops();
    int shown = ops.stream().filter(marked::get).findFirst().orElse(ops.getFirst());
    return Details.titled(Roofline.label(subject.profile().ops().get(shown), ops.size()))
        .about(ops)
        .say(
            "%s %s: %s of the %s that the %s peak allows."
                .formatted(
                    flops(point.rate()),
                    Double.isFinite(point.intensity())
                        ? "at " + Units.count(point.intensity()) + " FLOP a byte"
                        : "with no exchange",
                    Units.percent(point.rate() / roofline.roofAt(point)),
                    flops(roofline.roofAt(point)),
                    roofline.isUnderExchange(point)
                        ? "exchange"
                        : point.peak() == roofline.vectorPeak() ? "vector" : "matrix"))
        .add(OpStory.of(subject, List.of(shown)).rows())
        .build();
  }

  @Override
  public void zoom(double factor, double x) {
    plot.zoom(factor, x);
  }

  @Override
  public void pan(double pixels) {
    plot.pan(pixels);
  }

  @Override
  public void showAll() {
    plot.showAll();
  }
}
