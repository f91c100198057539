package dev.tilewright.device.timing;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * The bytes of one IPU that are not always live, as the program goes by, and each tile's peak.
 *
 * <p>What is live is a count of each distinct allocation. A repeated layer passes through the same
 * counts again, and then the tiles are not looked at a second time.
 */
final class LiveBytes {
  private final int tiles;
  private final Map<Key, Allocation> allocations = new HashMap<>();
  private final IdentityHashMap<TileRuns, Allocation> recent = new IdentityHashMap<>();
  private final Map<Long, Level> levels = new HashMap<>();
  private final List<Allocation> changed = new ArrayList<>();
  private final Set<Allocation> live = new LinkedHashSet<>();
  private final Map<Long, List<Held>> atPeak = new HashMap<>();
  private final SplittableRandom tokens = new SplittableRandom(1);
  private final long[] bytes;
  private final long[] peak;
  private final long[] peakPoint;

  /** The sum of the live allocations' random tokens, which tells one set of counts from another. */
  private long state;

  /** The bytes at one point: over all tiles, and on the fullest. */
  record Level(long totalBytes, long maxTileBytes) {}

  private record Key(MemoryCategory category, TileRuns bytes, int firstTile) {}

  private record Held(Key key, long count) {}

  private static final class Allocation {
    final Key key;
    final long token;
    long count;
    long applied;

    Allocation(Key key, long token) {
      this.key = key;
      this.token = token;
    }
  }

  LiveBytes(int tiles) {
    this.tiles = tiles;
    bytes = new long[tiles];
    peak = new long[tiles];
    peakPoint = new long[tiles];
  }

  /** Allocates for a {@code sign} of 1, and frees for -1. */
  void change(MemoryCategory category, TileRuns each, int firstTile, int sign) {
    Allocation allocation = recent.get(each);
    if (allocation == null
        || allocation.key.category != category
        || allocation.key.firstTile != firstTile) {
      allocation =
          allocations.computeIfAbsent(
              new Key(category, each, firstTile), key -> new Allocation(key, tokens.nextLong()));
      recent.put(each, allocation);
    }
    if (allocation.count == allocation.applied) {
      changed.add(allocation);
    }
    allocation.count += sign;
    state += sign * allocation.token;
  }

  Level observe(int point) {
    Level level = levels.get(state);
    if (level == null) {
      level = look(point);
      levels.put(state, level);
    }
    return level;
  }

  private Level look(int point) {
    for (Allocation allocation : changed) {
      if (allocation.count != allocation.applied) {
        allocation.key.bytes.addTo(
            bytes, allocation.key.firstTile, allocation.count - allocation.applied);
        allocation.applied = allocation.count;
        if (allocation.count == 0) {
          live.remove(allocation);
        } else {
          live.add(allocation);
        }
      }
    }
    changed.clear();
    long total = 0;
    long max = 0;
    long headroom = 0;
    // With no branch in it, this loop is vectorised; new peaks are rare after the first layer.
    for (int tile = 0; tile < tiles; tile++) {
      total += bytes[tile];
      max = Math.max(max, bytes[tile]);
      headroom |= peak[tile] - bytes[tile];
    }
    if (headroom < 0) {
      notePeaks(point + 1L);
    }
    return new Level(total, max);
  }

  private void notePeaks(long mark) {
    for (int tile = 0; tile < tiles; tile++) {
      if (bytes[tile] > peak[tile]) {
        peak[tile] = bytes[tile];
        peakPoint[tile] = mark;
      }
    }
    List<Held> held = new ArrayList<>(live.size());
    live.forEach(allocation -> held.add(new Held(allocation.key, allocation.count)));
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
        held.key.bytes.addTo(
            byCategory.apply(held.key.category),
            held.key.firstTile,
            held.count,
            run.from(),
            run.to());
      }
    }
  }
}
