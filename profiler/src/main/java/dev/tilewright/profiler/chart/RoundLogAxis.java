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

/** A vertical, logarithmic axis of counts, marked at round numbers only. */
public final class RoundLogAxis extends LogAxis {
  private static final long serialVersionUID = 1;
  private static final double PIXELS_FOR_THREE_MARKS = 50;

  public RoundLogAxis(String label) {
    super(label);
  }

  @Override
  protected List<NumberTick> refreshTicksVertical(
      Graphics2D graphics, Rectangle2D area, RectangleEdge edge) {
    double decades = Math.log10(getUpperBound() / getLowerBound());
    List<Integer> digits =
        area.getHeight() / decades >= PIXELS_FOR_THREE_MARKS ? List.of(1, 2, 5) : List.of(1);
    List<NumberTick> ticks = new ArrayList<>();
    for (double power = 1; power <= getUpperBound(); power *= 10) {
      for (int digit : digits) {
        double value = digit * power;
        if (getRange().contains(value)) {
          ticks.add(
              new NumberTick(
                  value, Units.count(value), TextAnchor.CENTER_RIGHT, TextAnchor.CENTER_RIGHT, 0));
        }
      }
    }
    return ticks;
  }
}
