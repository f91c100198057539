package dev.tilewright.profiler.view;

import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.PlotChart;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import org.jfree.chart.entity.XYItemEntity;
import org.jfree.chart.plot.XYPlot;

/**
 * Any plot of x against y, in the theme of the profiler's charts, whose points can be clicked, or
 * reached with the arrow keys and chosen with Enter.
 */
public final class PlotView extends ChartSurface {

  /** One point of a plot's dataset. */
  public record Item(int series, int index) {}

  private Consumer<Item> onChosen = _ -> {};

  public PlotView() {
    setAccessibleHelp("Left and right go through the points, and Enter chooses one.");
    setOnPick(
        event ->
            shown()
                .flatMap(chart -> chart.itemAt(event.getX(), event.getY()))
                .ifPresent(this::choose));
    setOnKeyPressed(this::press);
    focusedProperty()
        .subscribe(
            () -> {
              shown().ifPresent(PlotChart::leave);
              redraw();
            });
  }

  /** Styles a plot and shows it, with a legend if it has several series. */
  public void show(XYPlot plot, ChartTheme theme) {
    var chart = new PlotChart(plot, theme);
    setAccessibleText(chart.overview().title());
    show(chart);
  }

  /** The plot that is shown, if any. */
  public Optional<XYPlot> plot() {
    return shown().map(PlotChart::plot);
  }

  public void setOnItemClicked(Consumer<Item> action) {
    onChosen = action;
  }

  private void choose(XYItemEntity entity) {
    onChosen.accept(new Item(entity.getSeriesIndex(), entity.getItem()));
  }

  private void press(KeyEvent event) {
    if (event.isShortcutDown() || event.isAltDown()) {
      return;
    }
    switch (event.getCode()) {
      case LEFT, RIGHT ->
          change(
              chart ->
                  chart
                      .step(event.getCode() == KeyCode.RIGHT)
                      .map(Details::title)
                      .ifPresent(this::setAccessibleText));
      case ENTER -> shown().flatMap(PlotChart::reached).ifPresent(this::choose);
      default -> {
        if (!navigate(event.getCode())) {
          return;
        }
      }
    }
    event.consume();
  }

  private Optional<PlotChart> shown() {
    return chart().map(PlotChart.class::cast);
  }
}
