package dev.tilewright.device.timing;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;

/**
 * The live bytes on each tile of an IPU. Counting an allocation is cheap, and the tiles are visited
 * only when their bytes are asked for.
 */
final class LiveTiles {
  private final List<LiveEvents.Allocation> allocations;
  private final long[] tokens;
  private final int[] counts;
  private final int[] applied;
  private final BitSet changed = new BitSet();
  private final long[] bytes;
  private long state;

  LiveTiles(LiveEvents events, int tiles) {
    allocations = events.allocations();
    tokens = new long[allocations.size()];
    SplittableRandom random = new SplittableRandom(1);
    Arrays.setAll(tokens, _ -> random.nextLong());
    counts = new int[tokens.length];
    applied = new int[tokens.length];
    bytes = new long[tiles];
  }

  void change(int allocation, int by) {
    counts[allocation] += by;
    state += by * tokens[allocation];
    changed.set(allocation);
  }

  int count(int allocation) {
    return counts[allocation];
  }

  /** By how much a count has changed since the bytes were last asked for. */
  int pending(int allocation) {
    return counts[allocation] - applied[allocation];
  }

  /** The sum of the live allocations' random tokens, which tells one set of counts from another. */
  long state() {
    return state;
  }

  /** The bytes on each tile, in an array that the next call overwrites. */
  long[] bytes() {
    for (int i = changed.nextSetBit(0); i >= 0; i = changed.nextSetBit(i + 1)) {
      if (pending(i) != 0) {
        allocations.get(i).bytes().addTo(bytes, allocations.get(i).firstTile(), pending(i));
        applied[i] = counts[i];
      }
    }
    changed.clear();
    return bytes;
  }
}
