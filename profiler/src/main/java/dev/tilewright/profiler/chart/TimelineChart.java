package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.tile.Range;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.analysis.TimelineStory;
import dev.tilewright.profiler.analysis.Track;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import java.awt.Color;
import java.awt.Graphics2D;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * When each step runs: a lane for the compute tiles, IO tiles and links of each IPU, with the
 * pinned run below on the same scale. Picking a step opens its lane tile by tile.
 */
public final class TimelineChart implements Chart {
  private static final int HEADER = 20;
  private static final int AXIS = 18;
  private static final int LOAD_WIDTH = 44;
  private static final int PIXELS_PER_TICK = 110;
  private static final double TRACE_SHARE = 0.45;

  private final Subject subject;
  private final Colouring colouring;
  private final ChartTheme theme;
  private final List<TimelineRow.Run> runs = new ArrayList<>();
  private final List<StepProfile.Kind> kinds;
  private final TimeWindow window;
  private List<TimelineRow> rows = List.of();
  private BitSet marked = new BitSet();
  private @Nullable Picked picked;
  private @Nullable Range range;
  private @Nullable TileTrace trace;

  /** What the colour of a step tells. */
  public enum Colouring {
    ACTIVITY("Activity"),
    PHASE("Phase or stage"),
    MICRO_BATCH("Micro-batch");

    private final String label;

    Colouring(String label) {
      this.label = label;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  private record Picked(TimelineRow.Run run, Track track, Span.Event event) {}

  /** Shows one IPU of the first replica, or all of them. */
  public TimelineChart(Subject subject, OptionalInt only, Colouring colouring, ChartTheme theme) {
    this.subject = subject;
    this.colouring = colouring;
    this.theme = theme;
    runs.add(TimelineRow.Run.of(subject.profile(), only, false));
    subject
        .comparing(ProfilePart.TIMELINE)
        .ifPresent(pinned -> runs.add(TimelineRow.Run.of(pinned.before(), only, true)));
    kinds =
        runs.stream()
            .flatMap(run -> run.profile().steps().stream())
            .map(StepProfile::kind)
            .distinct()
            .sorted()
            .toList();
    window =
        new TimeWindow(
            runs.stream()
                .flatMap(run -> run.tracks().stream())
                .mapToLong(Track::end)
                .max()
                .orElse(0));
  }

  /** The cycles on show. */
  public Range visible() {
    return new Range((long) window.from(), (long) (window.from() + window.length()));
  }

  @Override
  public void paint(Graphics2D graphics, double width, double height) {
    Pen pen = new Pen(graphics, theme);
    pen.fill(theme.background(), 0, 0, width + 1, height + 1);
    window.place(
        pen.width((runs.size() > 1 ? "Pinned " : "") + "IPU 00 compute tiles") + 14,
        width - LOAD_WIDTH);
    double bottom = height - AXIS;
    rows =
        TimelineRow.arrange(
            runs, HEADER, picked == null ? bottom : bottom - TRACE_SHARE * (bottom - HEADER));
    axis(pen, bottom);
    legend(pen, width);
    var painter = new LanePainter(pen, window, colouring, marked);
    rows.forEach(painter::paint);
    labels(pen);
    trace = null;
    for (TimelineRow row : rows) {
      if (picked != null && row.track().equals(picked.track)) {
        pen.frame(
            theme.color(Hue.RED),
            window.x(picked.event.start()),
            row.top(),
            window.x(picked.event.end()),
            row.bottom());
        trace =
            paintTrace(new TileTrace(pen, window, row, rows.getLast().bottom() + 5, bottom - 2));
      }
    }
    if (range != null) {
      Color accent = theme.accent();
      pen.fill(
          new Color(accent.getRed(), accent.getGreen(), accent.getBlue(), 60),
          window.x(range.from()),
          HEADER,
          window.x(range.to()),
          bottom);
      pen.frame(accent, window.x(range.from()), HEADER, window.x(range.to()), bottom);
    }
  }

  private TileTrace paintTrace(TileTrace tiles) {
    tiles.paint();
    tiles.pen().text("tile " + tiles.firstTile(), theme.text(), 8, tiles.top() + 6);
    tiles
        .pen()
        .text(
            "tile " + (tiles.firstTile() + tiles.tiles() - 1), theme.text(), 8, tiles.bottom() - 6);
    return tiles;
  }

  /** Lanes too thin for a name of their own leave it to the first of their IPU. */
  private void labels(Pen pen) {
    long from = visible().from();
    long to = visible().to();
    double free = 0;
    for (TimelineRow row : rows) {
      double middle = (row.top() + row.bottom()) / 2;
      boolean roomy = row.bottom() - row.top() >= Pen.LINE_HEIGHT - 3;
      if (middle >= free && (roomy || row.track().lane() == Span.Lane.COMPUTE_TILES)) {
        Color ink = row.run().pinned() ? theme.color(Hue.GREY) : theme.text();
        long end = Math.min(to, row.run().profile().cycles().total());
        pen.fill(theme.numbered(row.track().ipu()), 2, row.top(), 5, row.bottom());
        pen.text((row.run().pinned() ? "Pinned " : "") + row.track().label(), ink, 8, middle);
        pen.text(
            end > from ? Units.percent(row.track().busy(from, end), end - from) : "",
            ink,
            window.right() + 6,
            middle);
        free = middle + Pen.LINE_HEIGHT - 2;
      }
    }
  }

  private void legend(Pen pen, double width) {
    Map<String, Color> keys = new LinkedHashMap<>();
    if (picked != null) {
      keys.put("Sync", theme.color(Hue.PINK));
      keys.put("Exchange", theme.color(Hue.ORANGE));
      keys.put("Compute", theme.color(Hue.BLUE));
      keys.put("Zoom in to see", theme.color(Hue.PALE));
    }
    if (colouring == Colouring.ACTIVITY) {
      kinds.forEach(kind -> keys.put(LanePainter.label(kind), theme.color(LanePainter.hue(kind))));
    } else {
      IntStream.range(0, 4)
          .forEach(number -> keys.put(colouring + " " + number, theme.numbered(number)));
    }
    double x = window.left();
    for (Map.Entry<String, Color> key : keys.entrySet()) {
      if (x + pen.width(key.getKey()) + 13 < width - LOAD_WIDTH) {
        x = pen.key(key.getKey(), key.getValue(), x, HEADER / 2.0);
      }
    }
    pen.text("busy", theme.color(Hue.GREY), window.right() + 6, HEADER / 2.0);
  }

  private void axis(Pen pen, double bottom) {
    double rough = Math.max(1, window.cyclesPerPixel() * PIXELS_PER_TICK);
    double decade = Math.pow(10, Math.floor(Math.log10(rough)));
    long step = (long) (decade * (rough / decade > 5 ? 10 : rough / decade > 2 ? 5 : 2));
    // Three digits tell the ticks apart only while the window is a good part of the run so far.
    boolean exact = window.from() + window.length() > 100.0 * step;
    long first = Math.ceilDiv(visible().from(), step);
    for (long tick = first; tick <= visible().to() / step; tick++) {
      double x = window.x(tick * step);
      String label = exact ? Units.exact(tick * step) : Units.count(tick * step);
      pen.fill(theme.grid(), x, HEADER, x + 1, bottom + 3);
      pen.text(
          label,
          theme.text(),
          Math.min(x - pen.width(label) / 2.0, window.right() + LOAD_WIDTH - pen.width(label)),
          bottom + AXIS / 2.0 + 1);
    }
    pen.text("cycles", theme.text(), 8, bottom + AXIS / 2.0 + 1);
  }

  private Optional<Picked> eventAt(double x, double y) {
    long cycle = window.cycle(x);
    long reach = window.cycle(x + 2);
    return rows.stream()
        .filter(row -> x >= window.left() && y >= row.band() && y <= row.bottom() + 1)
        .findFirst()
        .flatMap(
            row ->
                row.track()
                    .atOrAfter(cycle)
                    .filter(event -> event.start() <= reach)
                    .map(event -> new Picked(row.run(), row.track(), event)));
  }

  /** The indices of the pinned run's ops mean nothing to the selection, so they are left out. */
  private static Details within(TimelineRow.Run run, Details told) {
    return run.pinned()
        ? new Details(
            "Pinned: " + told.title(),
            told.rows().stream().map(row -> new Details.Row(row.text(), Optional.empty())).toList(),
            List.of())
        : told;
  }

  private static Details tell(Picked found) {
    return within(found.run, TimelineStory.event(found.run.profile(), found.event));
  }

  @Override
  public Details overview() {
    return TimelineStory.overview(subject, runs.getFirst().tracks());
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    TileTrace tiles = trace;
    return tiles != null && y >= tiles.top()
        ? tiles.describe(x, y).map(told -> within(tiles.row().run(), told))
        : eventAt(x, y).map(TimelineChart::tell);
  }

  @Override
  public Optional<Details> pick(double x, double y) {
    Optional<Details> told = describe(x, y);
    if (trace == null || y < trace.top()) {
      picked = eventAt(x, y).orElse(null);
      range = null;
    }
    return told;
  }

  @Override
  public Optional<Details> mark(BitSet ops) {
    marked = ops;
    return ops.isEmpty()
        ? Optional.empty()
        : Optional.of(OpStory.of(subject, ops.stream().boxed().toList()));
  }

  /** Selects the cycles between two positions, and tells how busy each lane is in them. */
  public Details selectRange(double x, double otherX) {
    range = new Range(window.cycle(Math.min(x, otherX)), window.cycle(Math.max(x, otherX)));
    return TimelineStory.range(
        subject.profile(), runs.getFirst().tracks(), range.from(), range.to());
  }

  /** Picks the next or the previous step of the picked one's lane, and scrolls to it. */
  @Override
  public Optional<Details> step(boolean forwards) {
    if (runs.getFirst().tracks().isEmpty()) {
      return Optional.empty();
    }
    Picked from = picked;
    TimelineRow.Run run = from == null ? runs.getFirst() : from.run;
    Track track = from == null ? run.tracks().getFirst() : from.track;
    Optional<Span.Event> next =
        from == null
            ? track.atOrAfter(visible().from())
            : forwards ? track.atOrAfter(from.event.end()) : track.before(from.event.start());
    return next.map(
        event -> {
          picked = new Picked(run, track, event);
          range = null;
          if (event.start() < visible().from() || event.end() > visible().to()) {
            window.show(event.start() - window.length() / 4, window.length());
          }
          return tell(picked);
        });
  }

  /** Fills the width with the selected range or step, or else shows everything. */
  public void fitSelection() {
    Range target =
        range != null
            ? range
            : picked != null ? new Range(picked.event.start(), picked.event.end()) : null;
    if (target == null) {
      showAll();
    } else {
      window.show(target.from() - target.size() * 0.05, target.size() * 1.1);
    }
  }

  public void clearSelection() {
    picked = null;
    range = null;
  }

  @Override
  public void zoom(double factor, double x) {
    window.zoom(factor, x);
  }

  @Override
  public void pan(double pixels) {
    window.pan(pixels);
  }

  @Override
  public void showAll() {
    window.show(0, Double.MAX_VALUE);
  }

  @Override
  public void follow(Chart previous) {
    if (previous instanceof TimelineChart old && !old.window.showsAll()) {
      window.show(old.window.from(), old.window.length());
    }
  }
}
