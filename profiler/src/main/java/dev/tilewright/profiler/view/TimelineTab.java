package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.chart.TimelineChart;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;
import javafx.scene.control.ComboBox;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.Region;

/** The timeline, on which a drag selects a range. */
final class TimelineTab extends ChartTab {

  private final ComboBox<TimelineChart.Colouring> colouring =
      choice(
          "timeline-colouring", "What the colours tell", List.of(TimelineChart.Colouring.values()));
  private final IpuChoice ipu = new IpuChoice("timeline-ipu", "All IPUs", this::invalidate);
  private double pressedX;

  TimelineTab(ProfilerPane pane) {
    super("Timeline", pane);
    surface.addEventHandler(MouseEvent.MOUSE_PRESSED, event -> pressedX = event.getX());
    surface.setOnMouseDragged(this::drag);
  }

  @Override
  List<Region> controls() {
    return List.of(colouring, ipu);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return StandardChart.TIMELINE.whyNot(profile);
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    OptionalInt only = ipu.among(profile.run().ipusPerReplica());
    TimelineChart.Colouring colours = colouring.getValue();
    ChartTheme theme = pane.state().theme();
    return subject -> new TimelineChart(subject, only, colours, theme);
  }

  private void drag(MouseEvent event) {
    if (event.isShiftDown() || !event.isPrimaryButtonDown()) {
      surface.pan(event);
    } else if (!event.isStillSincePress()) {
      onTimeline(timeline -> details.show(timeline.selectRange(pressedX, event.getX())));
    }
  }

  @Override
  boolean respondsTo(KeyCode key) {
    switch (key) {
      case F -> onTimeline(TimelineChart::fitSelection);
      case ESCAPE -> {
        onTimeline(TimelineChart::clearSelection);
        follow(new Destination.Ops(List.of()));
      }
      default -> {
        return super.respondsTo(key);
      }
    }
    return true;
  }

  private void onTimeline(Consumer<TimelineChart> action) {
    surface.change(chart -> action.accept((TimelineChart) chart));
  }
}
