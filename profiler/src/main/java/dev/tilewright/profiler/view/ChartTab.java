package dev.tilewright.profiler.view;

import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.chart.Chart;
import java.util.BitSet;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.Region;

/** A view whose body is a chart. A click on it selects ops, and the details tell about them. */
abstract class ChartTab extends ProfileTab<Chart> {

  final ChartSurface surface = new ChartSurface();

  ChartTab(String title, ProfilerPane pane) {
    super(title, pane);
    surface.setId(title.toLowerCase(Locale.ROOT) + "-chart");
    surface.setOnPick(event -> act(chart -> chart.pick(event.getX(), event.getY())));

    surface.setAccessibleText(title + " chart");
    surface.setAccessibleHelp(
        "Left and right select. W and S zoom, A and D pan, and Home shows everything.");

    surface.addEventHandler(MouseEvent.MOUSE_PRESSED, _ -> surface.requestFocus());
    surface.setOnKeyPressed(this::press);
    // A click on the tab leaves the focus with the pane, whose arrows change the tab.
    pane.addEventHandler(
        KeyEvent.KEY_PRESSED,
        event -> {
          if (isSelected() && pane.isFocused() && !event.getCode().isNavigationKey()) {
            press(event);
          }
        });
  }

  private void press(KeyEvent event) {
    if (!event.isShortcutDown() && !event.isAltDown() && respondsTo(event.getCode())) {
      event.consume();
    }
  }

  /** Acts on a key, and tells whether it means anything here. They are Perfetto's. */
  boolean respondsTo(KeyCode key) {
    switch (key) {
      case COMMA, LEFT -> act(chart -> chart.step(false));
      case PERIOD, RIGHT -> act(chart -> chart.step(true));
      default -> {
        return surface.navigate(key);
      }
    }
    return true;
  }

  @Override
  Region body() {
    return surface;
  }

  @Override
  final void display(Chart chart) {
    surface.show(chart);
  }

  @Override
  void mark(BitSet ops) {
    surface.change(chart -> details.show(chart.mark(ops).orElseGet(chart::overview)));
  }

  /** Picks something in the chart, selects its ops and shows what the chart tells about it. */
  final void act(Function<Chart, Optional<Details>> pick) {
    if (isCurrent()) {
      surface.change(
          chart -> {
            Optional<Details> told = pick.apply(chart);
            told.map(Details::ops).filter(ops -> !ops.isEmpty()).ifPresent(pane::choose);
            details.show(told.orElseGet(chart::overview));
          });
    }
  }
}
