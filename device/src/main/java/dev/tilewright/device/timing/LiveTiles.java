package dev.tilewright.device.timing;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * The live bytes on the tiles of an IPU. Counting an allocation is cheap, and the bytes are added
 * up only when they are asked for. Tiles that hold the same of every allocation form a group, for
 * which one figure stands.
 */
final class LiveTiles {
  private final List<LiveEvents.Allocation> allocations;
  private final long[] tokens;
  private final int[] groupOfTile;

  /** The first tile of each group, in rising order. */
  private final int[] leaders;

  /** Each allocation's bytes by group, once they have been needed. */
  private final long[][] shares;

  private final int[] counts;
  private final int[] applied;
  private final BitSet changed = new BitSet();
  private final long[] bytes;
  private long state;

  LiveTiles(LiveEvents events, int tiles) {
    allocations = events.allocations();
    tokens = new long[allocations.size()];
    SplittableRandom random = new SplittableRandom(1);
    long[] differences = new long[tiles + 1];
    for (int i = 0; i < tokens.length; i++) {
      tokens[i] = random.nextLong() | 1;
      allocations
          .get(i)
          .bytes()
          .addDifferencesTo(differences, allocations.get(i).firstTile(), tokens[i]);
    }
    // The sum of a tile's bytes, each times its allocation's token, tells its group.
    Map<Long, Integer> groups = new HashMap<>();
    groupOfTile = new int[tiles];
    int[] first = new int[tiles];
    long sum = 0;
    for (int tile = 0; tile < tiles; tile++) {
      if (tile > 0 && differences[tile] == 0) {
        groupOfTile[tile] = groupOfTile[tile - 1];
        continue;
      }
      sum += differences[tile];
      Integer group = groups.putIfAbsent(sum, groups.size());
      groupOfTile[tile] = group != null ? group : groups.size() - 1;
      first[groupOfTile[tile]] = group != null ? first[group] : tile;
    }
    leaders = Arrays.copyOf(first, groups.size());
    shares = new long[tokens.length][];
    counts = new int[tokens.length];
    applied = new int[tokens.length];
    bytes = new long[leaders.length];
  }

  int groups() {
    return leaders.length;
  }

  int groupOf(int tile) {
    return groupOfTile[tile];
  }

  /** A figure for each tile from one for each group. */
  long[] byTile(long[] byGroup) {
    long[] figures = new long[groupOfTile.length];
    for (int tile = 0; tile < figures.length; tile++) {
      figures[tile] = byGroup[groupOfTile[tile]];
    }
    return figures;
  }

  /** An allocation's bytes on a tile of each group. */
  long[] share(int allocation) {
    long[] share = shares[allocation];
    if (share == null) {
      LiveEvents.Allocation own = allocations.get(allocation);
      share = own.bytes().at(leaders, own.firstTile());
      shares[allocation] = share;
    }
    return share;
  }

  void change(int allocation, int by) {
    counts[allocation] += by;
    state += by * tokens[allocation];
    changed.set(allocation);
  }

  /** How many of each allocation are live. */
  int[] counts() {
    return counts.clone();
  }

  /** By how much a count has changed since the bytes were last asked for. */
  int pending(int allocation) {
    return counts[allocation] - applied[allocation];
  }

  /** The sum of the live allocations' random tokens, which tells one set of counts from another. */
  long state() {
    return state;
  }

  /** The bytes on a tile of each group, in an array that the next call overwrites. */
  long[] bytes() {
    for (int i = changed.nextSetBit(0); i >= 0; i = changed.nextSetBit(i + 1)) {
      long times = pending(i);
      if (times != 0) {
        long[] share = share(i);
        for (int group = 0; group < bytes.length; group++) {
          bytes[group] += times * share[group];
        }
        applied[i] = counts[i];
      }
    }
    changed.clear();
    return bytes;
  }
}
