package dev.tilewright.device.timing;

import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The live bytes of one IPU at every point, and each tile's peak. */
final class LiveBytes implements LiveEvents.Reader {
  private final List<LiveEvents.Allocation> allocations;
  private final LiveTiles live;
  private final Listener listener;
  private final long[] sums;
  private long total;

  /** A repeated layer passes through the same states again, and then they are not added up. */
  private final Map<Long, Long> fullest = new HashMap<>();

  // By group of tiles: the most bytes, one more than the point of that, and what was live there.
  private final long[] peak;
  private final long[] peakPoint;
  private final int[][] atPeak;

  interface Listener {
    /** Hears of the bytes at one point: over all tiles, and on the fullest. */
    void at(int point, long totalBytes, long maxTileBytes);
  }

  private LiveBytes(LiveEvents events, int tiles, Listener listener) {
    this.listener = listener;
    allocations = events.allocations();
    sums = allocations.stream().mapToLong(allocation -> allocation.bytes().sum()).toArray();
    live = new LiveTiles(events, tiles);
    peak = new long[live.groups()];
    peakPoint = new long[live.groups()];
    atPeak = new int[live.groups()][];
    Arrays.fill(atPeak, live.counts());
  }

  static LiveBytes of(LiveEvents events, int tiles, Listener listener) {
    LiveBytes bytes = new LiveBytes(events, tiles, listener);
    events.replay(bytes);
    return bytes;
  }

  @Override
  public void change(int allocation, int sign) {
    live.change(allocation, sign);
    total += sign * sums[allocation];
  }

  @Override
  public void observe(int point) {
    listener.at(point, total, fullest.computeIfAbsent(live.state(), _ -> look(point)));
  }

  private long look(int point) {
    long[] bytes = live.bytes();
    long max = 0;
    long headroom = 0;
    // With no branch in it, this loop is vectorised; new peaks are rare after the first layer.
    for (int group = 0; group < bytes.length; group++) {
      max = Math.max(max, bytes[group]);
      headroom |= peak[group] - bytes[group];
    }
    if (headroom < 0) {
      int[] counts = live.counts();
      for (int group = 0; group < bytes.length; group++) {
        if (bytes[group] > peak[group]) {
          peak[group] = bytes[group];
          peakPoint[group] = point + 1L;
          atPeak[group] = counts;
        }
      }
    }
    return max;
  }

  TileRuns peak() {
    return TileRuns.of(live.byTile(peak));
  }

  /** One more than the point at which each tile peaks, or 0. */
  TileRuns peakPoint() {
    return TileRuns.of(live.byTile(peakPoint));
  }

  /** What each tile holds of a category at its peak. */
  TileRuns atPeak(MemoryCategory category) {
    long[] bytes = new long[peak.length];
    for (int i = 0; i < allocations.size(); i++) {
      if (allocations.get(i).category() == category) {
        long[] share = live.share(i);
        for (int group = 0; group < bytes.length; group++) {
          bytes[group] += atPeak[group][i] * share[group];
        }
      }
    }
    return Arrays.stream(bytes).allMatch(held -> held == 0)
        ? TileRuns.ZERO
        : TileRuns.of(live.byTile(bytes));
  }
}
