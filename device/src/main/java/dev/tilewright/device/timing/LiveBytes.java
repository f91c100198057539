package dev.tilewright.device.timing;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The live bytes of one IPU at every point, and each tile's peak. A repeated layer passes through
 * the same counts again, and then the tiles are not looked at a second time.
 */
final class LiveBytes implements LiveEvents.Reader {
  private final List<LiveEvents.Allocation> allocations;
  private final LiveTiles live;
  private final Listener listener;
  private final Map<Long, Level> levels = new HashMap<>();
  private final Map<Long, List<Held>> atPeak = new HashMap<>();
  private final long[] peak;
  private final long[] peakPoint;

  /** The bytes at one point: over all tiles, and on the fullest. */
  record Level(long totalBytes, long maxTileBytes) {}

  interface Listener {
    void at(int point, Level level);
  }

  private record Held(LiveEvents.Allocation allocation, long count) {}

  private LiveBytes(LiveEvents events, int tiles, Listener listener) {
    this.listener = listener;
    allocations = events.allocations();
    live = new LiveTiles(events, tiles);
    peak = new long[tiles];
    peakPoint = new long[tiles];
  }

  static LiveBytes of(LiveEvents events, int tiles, Listener listener) {
    LiveBytes bytes = new LiveBytes(events, tiles, listener);
    events.replay(bytes);
    return bytes;
  }

  @Override
  public void change(int allocation, int sign) {
    live.change(allocation, sign);
  }

  @Override
  public void observe(int point) {
    listener.at(point, levels.computeIfAbsent(live.state(), _ -> look(point)));
  }

  private Level look(int point) {
    long[] bytes = live.bytes();
    long total = 0;
    long max = 0;
    long headroom = 0;
    // With no branch in it, this loop is vectorised; new peaks are rare after the first layer.
    for (int tile = 0; tile < bytes.length; tile++) {
      total += bytes[tile];
      max = Math.max(max, bytes[tile]);
      headroom |= peak[tile] - bytes[tile];
    }
    if (headroom < 0) {
      notePeaks(bytes, point + 1L);
    }
    return new Level(total, max);
  }

  private void notePeaks(long[] bytes, long mark) {
    for (int tile = 0; tile < bytes.length; tile++) {
      if (bytes[tile] > peak[tile]) {
        peak[tile] = bytes[tile];
        peakPoint[tile] = mark;
      }
    }
    List<Held> held = new ArrayList<>();
    for (int i = 0; i < allocations.size(); i++) {
      if (live.count(i) != 0) {
        held.add(new Held(allocations.get(i), live.count(i)));
      }
    }
    atPeak.put(mark, held);
  }

  TileRuns peak() {
    return TileRuns.of(peak);
  }

  /** One more than the point at which each tile peaks, or 0. */
  TileRuns peakPoint() {
    return TileRuns.of(peakPoint);
  }

  /** Adds what each tile holds at its peak to the array of each category. */
  void addPeakTo(Function<MemoryCategory, long[]> byCategory) {
    for (TileRuns.Run run : peakPoint().runs()) {
      for (Held held : requireNonNull(atPeak.get(run.value()))) {
        LiveEvents.Allocation each = held.allocation;
        each.bytes()
            .addTo(
                byCategory.apply(each.category()),
                each.firstTile(),
                held.count,
                run.from(),
                run.to());
      }
    }
  }
}
