package dev.tilewright.device.timing;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the most that any tile of an IPU ever holds, while looking at the tiles at few points. It
 * starts at the likeliest, and passes over each at which too little has been allocated since the
 * last look to reach the record.
 */
final class HighWater implements LiveEvents.Reader {
  private final LiveTiles live;

  // The most that is always live on a tile of each group, without its gaps and with them.
  private final long[] always;
  private final long[] alwaysWithGaps;

  // What each allocation takes of the tile that has most of it, and of the one that has least.
  private final long[] most;
  private final long[] least;

  private final Set<Long> seen = new HashSet<>();
  private long record;
  private long recordWithGaps;

  /** How far the last look was from either record. */
  private long slack;

  /** No tile has gained more than this since the last look. */
  private long growth;

  /** Searches the events, which add to the bytes that are always live. */
  HighWater(LiveEvents events, long[] alwaysLive, long[] gaps) {
    live = new LiveTiles(events, gaps.length);
    always = new long[live.groups()];
    alwaysWithGaps = new long[live.groups()];
    for (int tile = 0; tile < gaps.length; tile++) {
      int group = live.groupOf(tile);
      always[group] = Math.max(always[group], alwaysLive[tile]);
      alwaysWithGaps[group] = Math.max(alwaysWithGaps[group], alwaysLive[tile] + gaps[tile]);
    }
    List<LiveEvents.Allocation> allocations = events.allocations();
    most = new long[allocations.size()];
    least = new long[allocations.size()];
    for (int i = 0; i < most.length; i++) {
      most[i] = allocations.get(i).bytes().max();
      least[i] = allocations.get(i).bytes().min(gaps.length);
    }
    int[] likeliest = Likeliest.counts(events, most);
    for (int i = 0; i < likeliest.length; i++) {
      change(i, likeliest[i]);
    }
    look();
    for (int i = 0; i < likeliest.length; i++) {
      change(i, -likeliest[i]);
    }
    events.replay(this);
  }

  long bytes() {
    return record;
  }

  long bytesWithGaps() {
    return recordWithGaps;
  }

  @Override
  public void change(int allocation, int by) {
    growth -= gain(allocation);
    live.change(allocation, by);
    growth += gain(allocation);
  }

  private long gain(int allocation) {
    int pending = live.pending(allocation);
    return pending * (pending > 0 ? most : least)[allocation];
  }

  @Override
  public void observe(int point) {
    if (growth > slack && seen.add(live.state())) {
      look();
    }
  }

  private void look() {
    long[] bytes = live.bytes();
    long fullest = 0;
    long withGaps = 0;
    for (int group = 0; group < bytes.length; group++) {
      fullest = Math.max(fullest, always[group] + bytes[group]);
      withGaps = Math.max(withGaps, alwaysWithGaps[group] + bytes[group]);
    }
    record = Math.max(record, fullest);
    recordWithGaps = Math.max(recordWithGaps, withGaps);
    slack = Math.min(record - fullest, recordWithGaps - withGaps);
    growth = 0;
  }

  /** Finds the point that would be the fullest if every allocation were largest on one tile. */
  private static final class Likeliest implements LiveEvents.Reader {
    private final long[] most;
    private final int[] counts;
    private final int[] best;
    private long bytes;
    private long bestBytes;

    private Likeliest(long[] most) {
      this.most = most;
      counts = new int[most.length];
      best = new int[most.length];
    }

    static int[] counts(LiveEvents events, long[] most) {
      Likeliest search = new Likeliest(most);
      events.replay(search);
      return search.best;
    }

    @Override
    public void change(int allocation, int sign) {
      counts[allocation] += sign;
      bytes += sign * most[allocation];
    }

    @Override
    public void observe(int point) {
      if (bytes > bestBytes) {
        bestBytes = bytes;
        System.arraycopy(counts, 0, best, 0, best.length);
      }
    }
  }
}
