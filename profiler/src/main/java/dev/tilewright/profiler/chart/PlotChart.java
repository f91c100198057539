package dev.tilewright.profiler.chart;

import dev.tilewright.profiler.analysis.Details;
import java.awt.Graphics2D;
import java.awt.geom.Point2D;
import java.awt.geom.Rectangle2D;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jfree.chart.ChartRenderingInfo;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.entity.XYItemEntity;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.title.LegendTitle;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.ui.RectangleInsets;
import org.jspecify.annotations.Nullable;

/** Any plot of x against y, in a theme, with a legend if it has several series. */
public final class PlotChart implements Chart {
  /** Below this height a legend goes beside the plot, where there is more room to spare. */
  private static final double LOW_HEIGHT = 240;

  private static final double LEAST_WIDTH_FOR_SIDE_LEGEND = 480;
  private static final Comparator<Point2D> LEFT_TO_RIGHT =
      Comparator.comparingDouble(Point2D::getX).thenComparingDouble(Point2D::getY);

  private final ChartTheme theme;
  private final XYPlot plot;
  private final JFreeChart chart;
  private final ChartRenderingInfo drawn = new ChartRenderingInfo();
  private final org.jfree.data.Range whole;

  /** The values of the point that the keys have reached. */
  private @Nullable Point2D cursor;

  public PlotChart(XYPlot plot, ChartTheme theme) {
    this.plot = plot;
    this.theme = theme;
    chart = new JFreeChart(null, Pen.FONT, plot, plot.getSeriesCount() > 1);
    whole = plot.getDomainAxis().getRange();
    chart.setBackgroundPaint(theme.background());
    plot.setBackgroundPaint(theme.background());
    plot.setOutlineVisible(false);
    plot.setDomainGridlinePaint(theme.grid());
    plot.setRangeGridlinePaint(theme.grid());
    for (ValueAxis axis : List.of(plot.getDomainAxis(), plot.getRangeAxis())) {
      axis.setLabelFont(Pen.FONT);
      axis.setTickLabelFont(Pen.FONT);
      axis.setLabelPaint(theme.text());
      axis.setTickLabelPaint(theme.text());
      axis.setAxisLinePaint(theme.grid());
    }
    LegendTitle legend = chart.getLegend();
    if (legend != null) {
      legend.setItemFont(Pen.FONT);
      legend.setItemPaint(theme.text());
      legend.setItemLabelPadding(new RectangleInsets(2, 2, 2, 8));
      legend.setBackgroundPaint(theme.background());
    }
  }

  public XYPlot plot() {
    return plot;
  }

  /** The point of a dataset that is drawn at a position. */
  public Optional<XYItemEntity> itemAt(double x, double y) {
    return Optional.ofNullable(drawn.getEntityCollection().getEntity(x, y))
        .filter(XYItemEntity.class::isInstance)
        .map(XYItemEntity.class::cast);
  }

  @Override
  public void paint(Graphics2D graphics, double width, double height) {
    drawn.clear();
    LegendTitle legend = chart.getLegend();
    if (legend != null) {
      legend.setPosition(
          height < LOW_HEIGHT && width >= LEAST_WIDTH_FOR_SIDE_LEGEND
              ? RectangleEdge.RIGHT
              : RectangleEdge.BOTTOM);
    }
    chart.draw(graphics, new Rectangle2D.Double(0, 0, width, height), drawn);
    reached().ifPresent(item -> paintCursor(new Pen(graphics, theme), item, width, height));
  }

  /** A frame round the point, and what its tooltip says. */
  private void paintCursor(Pen pen, XYItemEntity item, double width, double height) {
    Rectangle2D spot = item.getArea().getBounds2D();
    pen.frame(
        theme.text(),
        spot.getMinX() - 3,
        spot.getMinY() - 3,
        spot.getMaxX() + 4,
        spot.getMaxY() + 4);
    List<String> lines = wordsOf(item).lines().toList();
    double wide = lines.stream().mapToInt(pen::width).max().orElse(0) + 10;
    double line = Pen.LINE_HEIGHT + 3;
    double high = lines.size() * line;
    double left = Math.max(0, Math.min(spot.getCenterX() - wide / 2, width - wide));
    double top =
        spot.getMaxY() + 8 + high < height
            ? spot.getMaxY() + 8
            : Math.max(0, spot.getMinY() - 8 - high);
    pen.fill(theme.text(), left, top, left + wide, top + high);
    for (int index = 0; index < lines.size(); index++) {
      pen.text(lines.get(index), theme.background(), left + 5, top + (index + 0.5) * line);
    }
  }

  /** The point that {@link #step} has reached. */
  public Optional<XYItemEntity> reached() {
    return Optional.ofNullable(cursor).map(at -> items().get(at));
  }

  /** Forgets that point. */
  public void leave() {
    cursor = null;
  }

  @Override
  public Optional<Details> step(boolean forwards) {
    NavigableMap<Point2D, XYItemEntity> ahead = forwards ? items() : items().descendingMap();
    return Optional.ofNullable(cursor == null ? ahead.firstEntry() : ahead.higherEntry(cursor))
        .map(
            next -> {
              cursor = next.getKey();
              return Details.titled(wordsOf(next.getValue())).build();
            });
  }

  @Override
  public void follow(Chart previous) {
    if (previous instanceof PlotChart old) {
      cursor = old.cursor;
    }
  }

  /** Of points in one place, the one on top, which is the one that a click finds. */
  private NavigableMap<Point2D, XYItemEntity> items() {
    var items = new TreeMap<Point2D, XYItemEntity>(LEFT_TO_RIGHT);
    for (Object entity : drawn.getEntityCollection().getEntities()) {
      if (entity instanceof XYItemEntity item) {
        items.put(valuesOf(item), item);
      }
    }
    return items;
  }

  private static Point2D valuesOf(XYItemEntity item) {
    return new Point2D.Double(
        item.getDataset().getXValue(item.getSeriesIndex(), item.getItem()),
        item.getDataset().getYValue(item.getSeriesIndex(), item.getItem()));
  }

  private static String wordsOf(XYItemEntity item) {
    return Objects.requireNonNullElse(item.getToolTipText(), "");
  }

  @Override
  public Details overview() {
    return Details.titled(
            plot.getRangeAxis().getLabel() + " against " + plot.getDomainAxis().getLabel())
        .build();
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    return itemAt(x, y).map(XYItemEntity::getToolTipText).map(text -> Details.titled(text).build());
  }

  @Override
  public void zoom(double factor, double x) {
    ValueAxis axis = plot.getDomainAxis();
    if (axis.getRange().getLength() * factor >= whole.getLength()) {
      showAll();
    } else if (axis.getRange().getLength() * factor > whole.getLength() / 1e4) {
      axis.resizeRange2(
          factor, axis.java2DToValue(x, drawn.getPlotInfo().getDataArea(), RectangleEdge.BOTTOM));
    }
  }

  @Override
  public void pan(double pixels) {
    if (!plot.getDomainAxis().getRange().equals(whole)) {
      plot.getDomainAxis().pan(pixels / Math.max(1, drawn.getPlotInfo().getDataArea().getWidth()));
    }
  }

  @Override
  public void showAll() {
    plot.getDomainAxis().setRange(whole);
  }
}
