package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.TimelineStory;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import java.awt.Color;
import java.util.List;
import java.util.Optional;

/**
 * Draws the supersteps of a lane tile by tile: tile 0 at the top, and a bar for as long as each
 * syncs, exchanges and computes. What is left blank is a tile waiting for the slowest.
 */
record TileTrace(Pen pen, TimeWindow window, TimelineRow row, double top, double bottom) {
  private static final double LEAST_WIDTH = 3;

  int tiles() {
    Profile profile = row.run().profile();
    return Math.max(
        1,
        row.track().lane() == Span.Lane.IO_TILES
            ? profile.run().ioTiles()
            : profile.computeTiles());
  }

  int firstTile() {
    return row.track().lane() == Span.Lane.IO_TILES ? row.run().profile().computeTiles() : 0;
  }

  void paint() {
    ChartTheme theme = pen.theme();
    pen.fill(
        Pen.blend(theme.background(), theme.grid(), 0.6),
        window.left(),
        top,
        window.right(),
        bottom);
    for (Segment segment : Segment.of(row.track(), window)) {
      if (segment.right() - segment.left() < LEAST_WIDTH) {
        pen.fill(theme.color(Hue.PALE), segment.left(), top, segment.right(), bottom);
      } else {
        long time = segment.event().start();
        for (Superstep step : row.step(segment.event()).work().supersteps()) {
          paint(step, time);
          time += step.cycles();
        }
        if (time < segment.event().end()) {
          fill(Hue.GREEN, time, segment.event().end(), top, bottom);
        }
      }
    }
  }

  private void paint(Superstep step, long start) {
    long period = step.sync() + step.exchange().max() + step.compute().max();
    if (period / window.cyclesPerPixel() < LEAST_WIDTH) {
      fill(Hue.PALE, start, start + step.cycles(), top, bottom);
      return;
    }
    long last =
        Math.min(step.repeats() - 1, Math.floorDiv(window.cycle(window.right()) - start, period));
    for (long round = Math.max(0, (window.cycle(window.left()) - start) / period);
        round <= last;
        round++) {
      long time = start + round * period;
      fill(Hue.PINK, time, time + step.sync(), top, bottom);
      bars(Hue.ORANGE, step.exchange(), time + step.sync());
      bars(Hue.BLUE, step.compute(), time + step.sync() + step.exchange().max());
    }
  }

  /** Tiles that share a row of pixels paint over one another, which leaves the slowest. */
  private void bars(Hue hue, TileRuns cycles, long start) {
    double height = (bottom - top) / tiles();
    for (TileRuns.Run run : cycles.runs()) {
      fill(
          hue,
          start,
          start + run.value(),
          Math.min(bottom - 1, top + run.from() * height),
          Math.min(bottom, top + run.to() * height));
    }
  }

  private void fill(Hue hue, long from, long to, double upper, double lower) {
    if (window.x(to) > window.x(from)) {
      Color colour = pen.theme().color(hue);
      pen.fill(colour, window.x(from), upper, window.x(to), lower);
    }
  }

  /** What the tile at a position does in the superstep there. */
  Optional<Details> describe(double x, double y) {
    long cycle = window.cycle(x);
    int tile = Math.clamp((long) ((y - top) / (bottom - top) * tiles()), 0, tiles() - 1);
    Span.Event event =
        row.track().atOrAfter(cycle).filter(found -> found.start() <= cycle).orElse(null);
    if (event == null) {
      return Optional.empty();
    }
    long time = event.start();
    for (Superstep step : row.step(event).work().supersteps()) {
      time += step.cycles();
      if (cycle < time) {
        long exchange = step.exchange().get(tile);
        long compute = step.compute().get(tile);
        return Optional.of(
            Details.titled("Tile " + (firstTile() + tile) + ": " + step.name())
                .about(List.of(row.step(event).op()))
                .say(
                    "%s sync, %s exchange and %s compute cycles"
                        .formatted(
                            Units.exact(step.sync()), Units.exact(exchange), Units.exact(compute)))
                .say(
                    "It waits for "
                        + Units.exact(
                            step.exchange().max() - exchange + step.compute().max() - compute)
                        + "; tile "
                        + (firstTile() + step.compute().maxTile())
                        + " computes longest")
                .build());
      }
    }
    return Optional.of(TimelineStory.event(row.run().profile(), event));
  }
}
