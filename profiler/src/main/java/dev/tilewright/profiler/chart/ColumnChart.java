package dev.tilewright.profiler.chart;

import dev.tilewright.profiler.analysis.Details;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.geom.Rectangle2D;
import java.text.NumberFormat;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jfree.chart.ChartRenderingInfo;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.LegendItem;
import org.jfree.chart.LegendItemCollection;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.IntervalMarker;
import org.jfree.chart.plot.Marker;
import org.jfree.chart.plot.SeriesRenderingOrder;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYAreaRenderer;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.chart.title.LegendTitle;
import org.jfree.chart.ui.Layer;
import org.jfree.chart.ui.LengthAdjustmentType;
import org.jfree.chart.ui.RectangleAnchor;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.chart.ui.TextAnchor;

/**
 * Draws {@link Columns} as a stacked chart that zooms along them, with a line for the pinned ones.
 */
public final class ColumnChart implements Chart {
  private static final Font FONT = Pen.FONT;
  private static final int MAX_MARKS = 400;

  private static final int LOW_HEIGHT = 190;

  /** More than the value axis and the margins ever take. */
  private static final int MARGIN_WIDTH = 140;

  private final Columns columns;
  private final ChartTheme theme;
  private final ColumnAxis axis;
  private final XYPlot plot;
  private final JFreeChart chart;
  private final List<Marker> marks = new ArrayList<>();
  private final boolean compared;
  private BitSet selected = new BitSet();
  private int picked = -1;
  private Rectangle2D dataArea = new Rectangle2D.Double(0, 0, 1, 1);
  private int pixels = 1_200;

  public ColumnChart(Columns columns, ChartTheme theme) {
    this.columns = columns;
    this.theme = theme;
    compared =
        IntStream.range(0, columns.size())
            .anyMatch(column -> !Double.isNaN(columns.pinned(column)));
    axis = new ColumnAxis(columns);
    plot = new XYPlot(null, styled(axis), styled(valueAxis(columns)), renderer());
    plot.setSeriesRenderingOrder(SeriesRenderingOrder.FORWARD);
    plot.setRenderer(1, pinnedRenderer());
    plot.setDatasetRenderingOrder(org.jfree.chart.plot.DatasetRenderingOrder.FORWARD);
    plot.setBackgroundPaint(theme.background());
    plot.setOutlineVisible(false);
    plot.setAxisOffset(RectangleInsets.ZERO_INSETS);
    plot.setInsets(new RectangleInsets(6, 4, 2, 14));
    plot.setDomainGridlinesVisible(false);
    plot.setRangeGridlinePaint(theme.grid());
    plot.setRangeGridlineStroke(new BasicStroke(1));
    plot.setFixedLegendItems(legendItems());
    columns.bands().forEach(this::addBand);
    columns.threshold().ifPresent(this::addThreshold);
    chart = new JFreeChart(null, FONT, plot, true);
    chart.setBackgroundPaint(theme.background());
    // Smoothed edges would blend the layers of thin columns into one muddy colour.
    chart.setAntiAlias(false);
    chart.setTextAntiAlias(true);
    LegendTitle legend = chart.getLegend();
    legend.setPosition(RectangleEdge.TOP);
    legend.setBackgroundPaint(theme.background());
    legend.setItemPaint(theme.text());
    legend.setItemFont(FONT);
    legend.setItemLabelPadding(new RectangleInsets(1, 2, 1, 10));
    resample();
    axis.addChangeListener(_ -> resample());
  }

  /** Where the columns were last drawn. */
  public Rectangle2D dataArea() {
    return (Rectangle2D) dataArea.clone();
  }

  public Columns columns() {
    return columns;
  }

  @Override
  public void paint(Graphics2D graphics, double width, double height) {
    int available =
        Math.max(1, (int) ((width - MARGIN_WIDTH) * graphics.getTransform().getScaleX()));
    if (available != pixels) {
      pixels = available;
      resample();
    }
    // In a low chart the axis's title would take the room of the columns.
    axis.setLabel(height < LOW_HEIGHT ? null : columns.columnAxis());
    ChartRenderingInfo drawn = new ChartRenderingInfo(null);
    chart.draw(graphics, new Rectangle2D.Double(0, 0, width, height), drawn);
    dataArea = drawn.getPlotInfo().getDataArea();
    Pen pen = new Pen(graphics, theme);

    if (picked >= axis.firstColumn() && picked < axis.endColumn()) {
      double middle = x(picked + 0.5);
      double half = Math.max(2, (x(picked + 1) - x(picked)) / 2);
      pen.frame(
          theme.text(),
          Math.max(dataArea.getMinX(), middle - half),
          dataArea.getMinY(),
          Math.min(dataArea.getMaxX(), middle + half),
          dataArea.getMaxY());
    }
    columns
        .flag()
        .filter(flag -> axis.getRange().contains(flag.position()))
        .ifPresent(flag -> paintFlag(pen, flag));
  }

  private void paintFlag(Pen pen, Columns.Tick flag) {
    double x = x(flag.position());
    double top = dataArea.getMinY();
    int width = pen.width(flag.label()) + 8;
    double left = x + width > dataArea.getMaxX() ? x - width : x;
    Color red = theme.color(ChartTheme.Hue.RED);
    pen.fill(red, x, top, x + 1, dataArea.getMaxY());
    pen.fill(red, left, top - 4, left + width, top + 10);
    pen.text(flag.label(), ChartTheme.inkOn(red), left + 4, top + 3);
  }

  private double x(double position) {
    return axis.valueToJava2D(position, dataArea, RectangleEdge.BOTTOM);
  }

  @Override
  public Details overview() {
    return columns.overview();
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    return columnAt(x).stream().mapToObj(columns::details).findFirst();
  }

  @Override
  public Optional<Details> pick(double x, double y) {
    return columnAt(x).stream().mapToObj(this::pick).findFirst();
  }

  /** Outlines a column, and tells all about it. */
  public Details pick(int column) {
    picked = column;
    return columns.inDepth(column);
  }

  @Override
  public Optional<Details> step(boolean forwards) {
    int next =
        picked < 0
            ? Math.max(selected.nextSetBit(0), axis.firstColumn())
            : picked + (forwards ? 1 : -1);
    return next < 0 || next >= columns.size() ? Optional.empty() : Optional.of(pick(next));
  }

  @Override
  public Optional<Details> mark(BitSet ops) {
    selected = new BitSet();
    for (int column = 0; column < columns.size() && !ops.isEmpty(); column++) {
      selected.set(column, columns.belongsTo(column, ops));
    }
    picked = picked >= 0 && selected.get(picked) ? picked : -1;
    mark();
    return columns.details(ops);
  }

  @Override
  public void follow(Chart previous) {
    if (previous instanceof ColumnChart old
        && old.columns.size() == columns.size()
        && !old.axis.getRange().equals(axis.getRange())) {
      axis.setRange(old.axis.getRange());
    }
  }

  @Override
  public void zoom(double factor, double x) {
    axis.resizeRange2(factor, axis.java2DToValue(x, dataArea, RectangleEdge.BOTTOM));
  }

  @Override
  public void pan(double distance) {
    axis.pan(distance / Math.max(1, dataArea.getWidth()));
  }

  @Override
  public void showAll() {
    axis.setAutoRange(true);
  }

  /** The column drawn at the pixel column {@code x}: the tallest, where several are. */
  public OptionalInt columnAt(double x) {
    int from = (int) Math.floor(axis.java2DToValue(x, dataArea, RectangleEdge.BOTTOM));
    int to = (int) axis.java2DToValue(x + 1, dataArea, RectangleEdge.BOTTOM);
    return x < dataArea.getMinX() || from < 0 || from >= axis.endColumn()
        ? OptionalInt.empty()
        : OptionalInt.of(
            ColumnOutlines.tallest(columns, from, Math.clamp(to, from + 1, columns.size())));
  }

  private void resample() {
    chart.setNotify(false);
    int from = axis.firstColumn();
    int to = axis.endColumn();
    double top = columns.threshold().map(Columns.Threshold::value).orElse(0.0);
    for (int column : ColumnOutlines.sample(columns, from, to, pixels)) {
      top = Math.max(top, columns.total(column));
    }
    if (compared) {
      var line = ColumnOutlines.pinned(columns, from, to, pixels);
      plot.setDataset(1, line);
      top =
          Math.max(
              top,
              IntStream.range(0, line.getItemCount(0))
                  .mapToDouble(item -> line.getYValue(0, item))
                  .filter(Double::isFinite)
                  .max()
                  .orElse(0));
    }
    plot.getRangeAxis().setRange(0, top > 0 ? top * 1.12 : 1);
    plot.setDataset(ColumnOutlines.of(columns, from, to, pixels));
    mark();
    chart.setNotify(true);
  }

  private void mark() {
    marks.forEach(mark -> plot.removeDomainMarker(mark, Layer.BACKGROUND));
    marks.clear();

    // A mark is never too thin to see, and marks that would touch become one.
    double least = axis.getRange().getLength() / MAX_MARKS;
    int start = selected.nextSetBit(axis.firstColumn());
    while (start >= 0 && start < axis.endColumn()) {
      int end = selected.nextClearBit(start);
      int next = selected.nextSetBit(end);
      while (next >= 0 && next - end < 2 * least) {
        end = selected.nextClearBit(next);
        next = selected.nextSetBit(end);
      }
      double margin = Math.max(0, least - (end - start)) / 2;
      Color accent = theme.accent();
      Marker mark = new IntervalMarker(start - margin, end + margin, translucent(accent, 55));
      mark.setOutlinePaint(accent);
      mark.setOutlineStroke(new BasicStroke(1));
      mark.setAlpha(1);
      marks.add(mark);
      plot.addDomainMarker(mark, Layer.BACKGROUND);
      start = next;
    }
  }

  private XYAreaRenderer renderer() {
    XYAreaRenderer renderer = new XYAreaRenderer();
    renderer.setDefaultCreateEntities(false);
    List<Columns.Series> topFirst = columns.series().reversed();
    for (int i = 0; i < topFirst.size(); i++) {
      renderer.setSeriesPaint(i, theme.color(topFirst.get(i).hue()));
    }
    return renderer;
  }

  private XYLineAndShapeRenderer pinnedRenderer() {
    var renderer = new XYLineAndShapeRenderer(true, false);
    renderer.setDefaultCreateEntities(false);
    renderer.setSeriesPaint(0, theme.text());
    renderer.setSeriesStroke(0, new BasicStroke(1));
    return renderer;
  }

  /** Only the series that occur. */
  private LegendItemCollection legendItems() {
    LegendItemCollection items = new LegendItemCollection();
    for (int index = 0; index < columns.series().size(); index++) {
      int series = index;
      if (IntStream.range(0, columns.size()).anyMatch(c -> columns.value(series, c) > 0)) {
        Columns.Series shown = columns.series().get(series);
        Rectangle2D swatch = new Rectangle2D.Double(-4.5, -4.5, 9, 9);
        items.add(
            new LegendItem(shown.label(), null, null, null, swatch, theme.color(shown.hue())));
      }
    }
    if (compared) {
      items.add(
          new LegendItem(
              "Pinned", null, null, null, new Rectangle2D.Double(-6, -1, 12, 2), theme.text()));
    }
    return items;
  }

  private static NumberAxis valueAxis(Columns columns) {
    NumberAxis axis = new NumberAxis(columns.valueAxis());
    axis.setNumberFormatOverride(NumberFormat.getNumberInstance(Locale.ROOT));
    axis.setTickLabelInsets(new RectangleInsets(6, 4, 6, 4));
    axis.setAxisLineVisible(false);
    axis.setTickMarksVisible(false);
    return axis;
  }

  private ValueAxis styled(ValueAxis styled) {
    styled.setTickMarkOutsideLength(4);
    styled.setLabelFont(FONT);
    styled.setTickLabelFont(FONT);
    styled.setLabelPaint(theme.text());
    styled.setTickLabelPaint(theme.text());
    styled.setAxisLinePaint(theme.color(ChartTheme.Hue.GREY));
    styled.setTickMarkPaint(theme.color(ChartTheme.Hue.GREY));
    return styled;
  }

  private void addBand(Columns.Band band) {
    Marker marker = new IntervalMarker(band.from(), band.to(), translucent(theme.text(), 28));
    marker.setOutlinePaint(null);
    label(marker, band.label(), theme.text(), RectangleAnchor.CENTER, TextAnchor.CENTER);
    plot.addDomainMarker(marker, Layer.BACKGROUND);
  }

  private void addThreshold(Columns.Threshold threshold) {
    Color red = theme.color(ChartTheme.Hue.RED);
    float[] dashes = {6, 4};
    BasicStroke line =
        new BasicStroke(1.5f, BasicStroke.CAP_BUTT, BasicStroke.JOIN_BEVEL, 1, dashes, 0);
    Marker marker = new ValueMarker(threshold.value(), red, line);
    marker.setLabelOffsetType(LengthAdjustmentType.CONTRACT);
    marker.setLabelOffset(new RectangleInsets(0, 8, 0, 8));
    label(marker, threshold.label(), theme.text(), RectangleAnchor.LEFT, TextAnchor.CENTER_LEFT);
    marker.setLabelBackgroundColor(theme.background());
    plot.addRangeMarker(marker, Layer.FOREGROUND);
  }

  private static void label(
      Marker marker, String text, Color color, RectangleAnchor place, TextAnchor anchor) {
    marker.setAlpha(1);
    marker.setLabel(text.isEmpty() ? null : text);
    marker.setLabelFont(FONT);
    marker.setLabelPaint(color);
    marker.setLabelBackgroundColor(translucent(color, 0));
    marker.setLabelAnchor(place);
    marker.setLabelTextAnchor(anchor);
  }

  private static Color translucent(Color color, int alpha) {
    return new Color(color.getRed(), color.getGreen(), color.getBlue(), alpha);
  }
}
