package dev.tilewright.device.tile;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/**
 * An immutable, non-negative figure for each tile, stored as runs of equal values. Tiles are
 * numbered from 0 within their tile set, and those past the last run have the value 0.
 */
public final class TileRuns {
  /** Zero on every tile. */
  public static final TileRuns ZERO = new TileRuns(new int[0], new long[0]);

  private final int[] ends;
  private final long[] values;
  private final long max;
  private int hash;

  /** The tiles from {@code from} up to but excluding {@code to}, which share a value. */
  public record Run(int from, int to, long value) {}

  private TileRuns(int[] ends, long[] values) {
    this.ends = ends;
    this.values = values;
    long largest = 0;
    for (long value : values) {
      largest = Math.max(largest, value);
    }
    this.max = largest;
  }

  /** {@code value} on each of the first {@code tiles} tiles. */
  public static TileRuns uniform(int tiles, long value) {
    return tiles <= 0 || value == 0 ? ZERO : new TileRuns(new int[] {tiles}, new long[] {value});
  }

  /** One value per tile. */
  public static TileRuns of(long... perTile) {
    Builder builder = new Builder();
    for (long value : perTile) {
      builder.add(1, value);
    }
    return builder.build();
  }

  /** The inverse of {@link #runs()}: the runs must be in order, and gaps between them are 0. */
  public static TileRuns ofRuns(List<Run> runs) {
    Builder builder = new Builder();
    int next = 0;
    for (Run run : runs) {
      if (run.from() < next || run.to() < run.from()) {
        throw new IllegalArgumentException("Tile runs overlap or are out of order at " + run);
      }
      builder.add(run.from() - next, 0).add(run.to() - run.from(), run.value());
      next = run.to();
    }
    return builder.build();
  }

  /** The runs whose value is not zero, in order. */
  public List<Run> runs() {
    List<Run> runs = new ArrayList<>(ends.length);
    for (int i = 0; i < ends.length; i++) {
      if (values[i] != 0) {
        runs.add(new Run(start(i), ends[i], values[i]));
      }
    }
    return runs;
  }

  /** The value on one tile. */
  public long get(int tile) {
    int found = Arrays.binarySearch(ends, tile);
    int run = found >= 0 ? found + 1 : -found - 1;
    return run < values.length ? values[run] : 0;
  }

  /** The largest value. */
  public long max() {
    return max;
  }

  /** The first tile that has the largest value. */
  public int maxTile() {
    for (int i = 0; i < values.length; i++) {
      if (values[i] == max) {
        return start(i);
      }
    }
    return 0;
  }

  /** The sum over all tiles. */
  public long sum() {
    long sum = 0;
    for (int i = 0; i < ends.length; i++) {
      sum = Math.addExact(sum, Math.multiplyExact(values[i], (long) ends[i] - start(i)));
    }
    return sum;
  }

  /** How many tiles have a value above {@code threshold}, which must not be negative. */
  public int countAbove(long threshold) {
    int count = 0;
    for (int i = 0; i < ends.length; i++) {
      count += values[i] > threshold ? ends[i] - start(i) : 0;
    }
    return count;
  }

  /** One past the last tile whose value is not zero. */
  public int extent() {
    return ends.length == 0 ? 0 : ends[ends.length - 1];
  }

  public boolean isZero() {
    return ends.length == 0;
  }

  public TileRuns plus(TileRuns other) {
    return other.isZero() ? this : isZero() ? other : combine(other, Math::addExact);
  }

  /** The larger of the two values on each tile. */
  public TileRuns atLeast(TileRuns other) {
    return other.isZero() ? this : isZero() ? other : combine(other, Math::max);
  }

  public TileRuns times(long factor) {
    return factor == 1 ? this : map(value -> Math.multiplyExact(value, factor));
  }

  /** Applies {@code function} to every value that is not zero; idle tiles stay idle. */
  public TileRuns map(LongUnaryOperator function) {
    Builder builder = new Builder();
    for (int i = 0; i < ends.length; i++) {
      builder.add(ends[i] - start(i), values[i] == 0 ? 0 : function.applyAsLong(values[i]));
    }
    return builder.build();
  }

  /** The same figures, starting {@code offset} tiles later. */
  public TileRuns shifted(int offset) {
    return offset == 0 ? this : new Builder().add(offset, 0).add(this).build();
  }

  /** Adds {@code factor} times each value to {@code perTile}, starting at {@code offset}. */
  public void addTo(long[] perTile, int offset, long factor) {
    for (int i = 0; i < ends.length; i++) {
      long amount = values[i] * factor;
      if (amount != 0) {
        for (int tile = offset + start(i), end = offset + ends[i]; tile < end; tile++) {
          perTile[tile] += amount;
        }
      }
    }
  }

  /** The values on some tiles in rising order, if tile {@code offset} is the first of these. */
  public long[] at(int[] tiles, int offset) {
    long[] found = new long[tiles.length];
    int run = 0;
    for (int i = 0; i < tiles.length; i++) {
      while (run < ends.length && offset + ends[run] <= tiles[i]) {
        run++;
      }
      found[i] = tiles[i] >= offset && run < ends.length ? values[run] : 0;
    }
    return found;
  }

  /**
   * Adds {@code factor} times each value, from {@code offset} on, to an array of how much each tile
   * differs from the one before.
   */
  public void addDifferencesTo(long[] differences, int offset, long factor) {
    for (int i = 0; i < ends.length; i++) {
      differences[offset + start(i)] += factor * values[i];
      differences[offset + ends[i]] -= factor * values[i];
    }
  }

  /**
   * The same for the values as they are, turned cyclically by {@code turn} within {@code count}
   * tiles.
   */
  public void addTurnedDifferencesTo(long[] differences, int offset, int count, int turn) {
    for (int i = 0; i < ends.length; i++) {
      int from = start(i) + turn < count ? start(i) + turn : start(i) + turn - count;
      int to = from + ends[i] - start(i);
      differences[offset + from] += values[i];
      differences[offset + Math.min(to, count)] -= values[i];
      if (to > count) {
        differences[offset] += values[i];
        differences[offset + to - count] -= values[i];
      }
    }
  }

  /** The smallest value on the first {@code tiles} tiles. */
  public long min(int tiles) {
    long min = extent() < tiles ? 0 : max;
    for (long value : values) {
      min = Math.min(min, value);
    }
    return min;
  }

  /** The values of the first {@code tiles} tiles, which must cover {@link #extent()}. */
  public long[] toArray(int tiles) {
    long[] perTile = new long[tiles];
    addTo(perTile, 0, 1);
    return perTile;
  }

  private int start(int run) {
    return run == 0 ? 0 : ends[run - 1];
  }

  private TileRuns combine(TileRuns other, LongBinaryOperator operator) {
    Builder builder = new Builder();
    int i = 0;
    int j = 0;
    int tile = 0;
    while (i < ends.length || j < other.ends.length) {
      int myEnd = i < ends.length ? ends[i] : Integer.MAX_VALUE;
      int otherEnd = j < other.ends.length ? other.ends[j] : Integer.MAX_VALUE;
      int end = Math.min(myEnd, otherEnd);
      builder.add(
          end - tile,
          operator.applyAsLong(
              i < ends.length ? values[i] : 0, j < other.ends.length ? other.values[j] : 0));
      i += myEnd == end ? 1 : 0;
      j += otherEnd == end ? 1 : 0;
      tile = end;
    }
    return builder.build();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TileRuns runs
        && Arrays.equals(ends, runs.ends)
        && Arrays.equals(values, runs.values);
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = 31 * Arrays.hashCode(ends) + Arrays.hashCode(values);
    }
    return hash;
  }

  @Override
  public String toString() {
    return runs().toString();
  }

  /** Appends runs from tile 0 upward, merging equal neighbours. */
  public static final class Builder {
    private int[] ends = new int[4];
    private long[] values = new long[4];
    private int size;

    /** Gives the next {@code tiles} tiles {@code value}. */
    public Builder add(int tiles, long value) {
      if (tiles <= 0) {
        return this;
      }
      if (size > 0 && values[size - 1] == value) {
        ends[size - 1] += tiles;
        return this;
      }
      if (size == ends.length) {
        ends = Arrays.copyOf(ends, 2 * size);
        values = Arrays.copyOf(values, 2 * size);
      }
      ends[size] = (size == 0 ? 0 : ends[size - 1]) + tiles;
      values[size++] = value;
      return this;
    }

    /** Appends all of {@code runs}, up to its extent. */
    public Builder add(TileRuns runs) {
      for (int i = 0; i < runs.ends.length; i++) {
        add(runs.ends[i] - runs.start(i), runs.values[i]);
      }
      return this;
    }

    public TileRuns build() {
      int kept = size > 0 && values[size - 1] == 0 ? size - 1 : size;
      return kept == 0
          ? ZERO
          : new TileRuns(Arrays.copyOf(ends, kept), Arrays.copyOf(values, kept));
    }
  }
}
