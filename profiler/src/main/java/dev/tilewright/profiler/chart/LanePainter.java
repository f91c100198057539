package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import dev.tilewright.profiler.text.Verdicts;
import java.awt.Color;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Draws the timeline's lanes: their steps, their waits, and the bands above them. */
record LanePainter(Pen pen, TimeWindow window, TimelineChart.Colouring colouring, BitSet marked) {
  private static final double LEAST_CAPTION = 24;

  /** What a band covers: steps in a row that share these. */
  private record Part(OptionalInt phase, OptionalInt stage, long microBatch) {}

  static Hue hue(StepProfile.Kind kind) {
    return switch (kind) {
      case COMPUTE -> Hue.BLUE;
      case TRANSFER -> Hue.GREEN;
      case TILE_COPY -> Hue.ORANGE;
      case IPU_COPY -> Hue.PURPLE;
      case COLLECTIVE -> Hue.YELLOW;
      case HOST -> Hue.SLATE;
    };
  }

  static String label(StepProfile.Kind kind) {
    return switch (kind) {
      case COMPUTE -> "Compute";
      case TRANSFER -> "Load or store";
      case TILE_COPY -> "Copy to or from IO tiles";
      case IPU_COPY -> "Copy between IPUs";
      case COLLECTIVE -> "Collective";
      case HOST -> "Host";
    };
  }

  void paint(TimelineRow row) {
    ChartTheme theme = pen.theme();
    double end = window.x(row.run().profile().cycles().total());
    pen.fill(
        Pen.blend(theme.background(), theme.grid(), 0.6),
        window.left(),
        row.top(),
        end,
        row.bottom());
    List<Segment> segments = Segment.of(row.track(), window);
    double idleFrom = window.left();
    for (Segment segment : segments) {
      captionWait(row, idleFrom, segment.left());
      paint(row, segment);
      idleFrom = segment.right();
    }
    captionWait(row, idleFrom, end);
    if (row.band() < row.top()) {
      paintBands(row, segments);
    }
  }

  private void captionWait(TimelineRow row, double left, double right) {
    if (right - left >= LEAST_CAPTION && row.track().lane() == Span.Lane.COMPUTE_TILES) {
      pen.caption(
          pen.theme().color(Hue.GREY), left, row.top(), right, row.bottom(), "waiting", "wait");
    }
  }

  private void paint(TimelineRow row, Segment segment) {
    StepProfile step = row.step(segment.event());
    Color colour = colour(row, segment.event());
    double width = segment.right() - segment.left();
    double top = row.bottom() - (row.bottom() - row.top()) * Math.clamp(segment.busy(), 0.3, 1);
    pen.fill(colour, segment.left(), top, segment.right() - (width >= 5 ? 1 : 0), row.bottom());
    if (width >= LEAST_CAPTION) {
      String name = step.name();
      pen.caption(
          ChartTheme.inkOn(colour),
          segment.left(),
          row.top(),
          segment.right(),
          row.bottom(),
          step.kind() == StepProfile.Kind.COMPUTE ? Verdicts.name(row.op(segment.event())) : name,
          name,
          name.substring(0, Math.floorMod(name.indexOf(' '), name.length() + 1)));
    }
    if (!row.run().pinned() && marked.get(step.op())) {
      pen.frame(pen.theme().text(), segment.left(), row.top(), segment.right(), row.bottom());
    }
  }

  private Color colour(TimelineRow row, Span.Event event) {
    ChartTheme theme = pen.theme();
    return switch (colouring) {
      case ACTIVITY -> theme.color(hue(row.step(event).kind()));
      case MICRO_BATCH -> theme.numbered((int) event.microBatch());
      case PHASE -> {
        OpProfile op = row.op(event);
        OptionalInt number = op.phase().isPresent() ? op.phase() : op.stage();
        yield number.isPresent() ? theme.numbered(number.getAsInt()) : theme.color(Hue.GREY);
      }
    };
  }

  private void paintBands(TimelineRow row, List<Segment> segments) {
    Part open = null;
    double left = 0;
    double right = 0;
    for (Segment segment : segments) {
      OpProfile op = row.op(segment.event());
      if (row.step(segment.event()).kind() == StepProfile.Kind.COMPUTE) {
        // An update belongs to no micro-batch.
        boolean batched = row.run().profile().run().microBatches() > 1 && op.pass() != Pass.UPDATE;
        Part part = new Part(op.phase(), op.stage(), batched ? segment.event().microBatch() : -1);
        if (!part.equals(open)) {
          paintBand(row, open, left, right);
          open = part;
          left = segment.left();
        }
        right = segment.right();
      }
    }
    paintBand(row, open, left, right);
  }

  private void paintBand(TimelineRow row, @Nullable Part part, double left, double right) {
    if (part == null || (part.phase.isEmpty() && part.stage.isEmpty() && part.microBatch < 0)) {
      return;
    }
    ChartTheme theme = pen.theme();
    int number = part.phase.orElse(part.stage.orElse((int) part.microBatch));
    pen.fill(
        Pen.blend(theme.background(), theme.numbered(number), 0.4),
        left,
        row.band(),
        right - (right - left >= 4 ? 1 : 0),
        row.top() - 1);
    if (right - left >= LEAST_CAPTION / 2) {
      String kind =
          part.phase.isPresent() ? "Phase " : part.stage.isPresent() ? "Stage " : "Micro-batch ";
      boolean both = part.microBatch >= 0 && (part.phase.isPresent() || part.stage.isPresent());
      String brief = kind.substring(0, 1) + number;
      pen.caption(
          theme.text(),
          left,
          row.band(),
          right,
          row.top(),
          kind + number + (both ? ", micro-batch " + part.microBatch : ""),
          both ? brief + " · M" + part.microBatch : kind + number,
          brief);
    }
  }
}
