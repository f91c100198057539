package dev.tilewright.profiler.chart;

import dev.tilewright.onnx.report.Units;
import java.awt.Graphics2D;
import java.awt.geom.Rectangle2D;
import java.util.ArrayList;
import java.util.List;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberTick;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.ui.TextAnchor;

/** A logarithmic axis, marked at round numbers only. */
public final class RoundLogAxis extends LogAxis {
  private static final long serialVersionUID = 1;
  private static final double PIXELS_FOR_THREE_MARKS = 50;

  private final boolean inFull;

  public RoundLogAxis(String label) {
    this(label, false);
  }

  private RoundLogAxis(String label, boolean inFull) {
    super(label);
    this.inFull = inFull;
  }

  /** One whose marks have every digit, for a unit that has a prefix already. */
  public static RoundLogAxis inFull(String label) {
    return new RoundLogAxis(label, true);
  }

  @Override
  protected List<NumberTick> refreshTicksVertical(
      Graphics2D graphics, Rectangle2D area, RectangleEdge edge) {
    return ticks(area.getHeight() / PIXELS_FOR_THREE_MARKS, TextAnchor.CENTER_RIGHT);
  }

  @Override
  protected List<NumberTick> refreshTicksHorizontal(
      Graphics2D graphics, Rectangle2D area, RectangleEdge edge) {
    return ticks(area.getWidth() / (3 * PIXELS_FOR_THREE_MARKS), TextAnchor.TOP_CENTER);
  }

  /**
   * Three marks in each decade, or one if there is room for three in fewer decades than are shown.
   */
  private List<NumberTick> ticks(double roomInDecades, TextAnchor anchor) {
    double decades = Math.log10(getUpperBound() / getLowerBound());
    List<Integer> digits = roomInDecades >= decades ? List.of(1, 2, 5) : List.of(1);
    List<NumberTick> ticks = new ArrayList<>();
    for (int power = (int) Math.floor(Math.log10(getLowerBound()));
        Math.pow(10, power) <= getUpperBound();
        power++) {
      for (int digit : digits) {
        double value = digit * Math.pow(10, power);
        if (getRange().contains(value)) {
          String mark = inFull && value >= 1 ? Units.exact(Math.round(value)) : Units.count(value);
          ticks.add(new NumberTick(value, mark, anchor, anchor, 0));
        }
      }
    }
    return ticks;
  }
}
