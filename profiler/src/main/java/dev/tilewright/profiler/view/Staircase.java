package dev.tilewright.profiler.view;

import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.RoundLogAxis;
import java.awt.geom.Ellipse2D;
import java.text.NumberFormat;
import java.util.List;
import java.util.Locale;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/**
 * One op's cycles against its temporary bytes: a point for each plan that a proportion can pick.
 */
final class Staircase {
  /** The series whose points can be clicked. */
  static final int CHOICES = 1;

  private static final double KIB = 1024;

  private final List<ModelAccess.Plan> plans;
  private final PlanReport current;
  private final long tileBytes;

  /** A plan that needs more than a whole tile is left out, unless it is the one in use. */
  Staircase(List<ModelAccess.Plan> frontier, PlanReport current, long tileBytes) {
    this.plans =
        frontier.stream()
            .filter(plan -> plan.tempBytes() <= Math.max(tileBytes, current.tempBytes()))
            .toList();
    this.current = current;
    this.tileBytes = tileBytes;
  }

  /** The proportion with the fewest digits that allows this plan but not the next. */
  double proportion(int index) {
    long needed = Math.max(1, plans.get(index).tempBytes());
    long next = index + 1 < plans.size() ? plans.get(index + 1).tempBytes() : Long.MAX_VALUE;
    double proportion = 1;
    for (double steps = 100; steps <= 1e7; steps *= 10) {
      // Half a byte to spare, as the annotation is stored as a float.
      proportion = Math.min(1, Math.ceil((needed + 0.5) / tileBytes * steps) / steps);
      if (proportion * tileBytes + 0.25 < next) {
        break;
      }
    }
    return proportion;
  }

  XYPlot plot(ChartTheme theme) {
    var inUse = new XYSeries("In use");
    var choices = new XYSeries("Click a plan to use it");
    var steps = new XYSeries("Steps", false);
    for (ModelAccess.Plan plan : plans) {
      double x = plan.tempBytes() / KIB;
      if (!steps.isEmpty()) {
        steps.add(x, steps.getY(steps.getItemCount() - 1));
      }
      steps.add(x, (double) plan.cycles());
      choices.add(x, (double) plan.cycles());
    }
    plans.stream()
        .filter(plan -> plan.tempBytes() <= current.tempBytes())
        .reduce((_, later) -> later)
        .ifPresent(plan -> inUse.add(plan.tempBytes() / KIB, (double) plan.cycles()));
    var data = new XYSeriesCollection(inUse);
    data.addSeries(choices);
    data.addSeries(steps);
    return new XYPlot(
        data, new NumberAxis("temporary KiB per tile"), cyclesAxis(), renderer(theme));
  }

  /** The smallest plans can be slower by orders of magnitude, and would flatten the others. */
  private ValueAxis cyclesAxis() {
    ValueAxis axis;
    if (!plans.isEmpty() && plans.getFirst().cycles() > 4 * plans.getLast().cycles()) {
      axis = new RoundLogAxis("cycles, log scale");
    } else {
      var compact = NumberFormat.getCompactNumberInstance(Locale.ENGLISH, NumberFormat.Style.SHORT);
      compact.setMaximumFractionDigits(1);
      var linear = new NumberAxis("cycles");
      linear.setNumberFormatOverride(compact);
      axis = linear;
    }
    axis.setStandardTickUnits(NumberAxis.createIntegerTickUnits());
    axis.setLowerMargin(0.12);
    axis.setUpperMargin(0.12);
    return axis;
  }

  private XYLineAndShapeRenderer renderer(ChartTheme theme) {
    var renderer = new XYLineAndShapeRenderer(false, true);
    renderer.setSeriesPaint(0, theme.color(ChartTheme.Hue.ORANGE));
    renderer.setSeriesShape(0, new Ellipse2D.Double(-6, -6, 12, 12));
    renderer.setSeriesCreateEntities(0, false);
    renderer.setSeriesPaint(CHOICES, theme.color(ChartTheme.Hue.BLUE));
    renderer.setSeriesShape(CHOICES, new Ellipse2D.Double(-4, -4, 8, 8));
    renderer.setSeriesToolTipGenerator(
        CHOICES,
        (_, _, index) ->
            "%s cycles with %s per tile; sets the proportion to %s"
                .formatted(
                    Units.exact(plans.get(index).cycles()),
                    Units.bytes(plans.get(index).tempBytes()),
                    proportion(index)));
    renderer.setSeriesPaint(2, theme.color(ChartTheme.Hue.BLUE));
    renderer.setSeriesLinesVisible(2, true);
    renderer.setSeriesShapesVisible(2, false);
    renderer.setSeriesCreateEntities(2, false);
    renderer.setSeriesVisibleInLegend(2, false);
    return renderer;
  }
}
