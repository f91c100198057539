package dev.tilewright.compiler.outline;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Finds repeated runs in a sequence of symbols, comparing runs by rolling hashes. The symbols are
 * below the length of the sequence, and a negative one matches nothing.
 */
final class Repeats {
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

  /**
   * How many later occurrences of a symbol are tried as the start of a repeat; a layer seldom holds
   * more equal ops.
   */
  private static final int LOOKAHEAD = 24;

  private final int[] symbols;
  private final long[] prefixHashes;
  private final long[] powers;
  private final int[] nextSame;

  /** For each distance, where the symbols that last matched those so far after them ceased to. */
  private final int[] matchEnds;

  Repeats(int[] symbols) {
    this.symbols = symbols;
    prefixHashes = new long[symbols.length + 1];
    powers = new long[symbols.length + 1];
    powers[0] = 1;
    for (int i = 0; i < symbols.length; i++) {
      prefixHashes[i + 1] =
          prefixHashes[i] * MULTIPLIER + (symbols[i] < 0 ? -1L - i : symbols[i] + 1L);
      powers[i + 1] = powers[i] * MULTIPLIER;
    }
    matchEnds = new int[symbols.length];
    nextSame = new int[symbols.length];
    int[] seen = new int[symbols.length];
    Arrays.fill(seen, -1);
    for (int i = symbols.length - 1; i >= 0; i--) {
      nextSame[i] = symbols[i] < 0 ? -1 : seen[symbols[i]];
      if (symbols[i] >= 0) {
        seen[symbols[i]] = i;
      }
    }
  }

  /** A run of symbols, and how many of the symbols after it are repeats of it. */
  record Run(int start, int length, int covered) {}

  /**
   * The run from a position whose repeats cover the most: one layer rather than half the model. It
   * is asked for in rising order of position.
   */
  Run best(int start) {
    int best = 0;
    int mostCovered = 0;
    for (int other = nextSame[start], tried = 0;
        other >= 0 && tried < LOOKAHEAD;
        other = nextSame[other], tried++) {
      int common = commonLength(start, other);
      int length = Math.min(common, other - start);
      int covered = common / length * length;
      if (covered > mostCovered) {
        mostCovered = covered;
        best = length;
      }
    }
    return new Run(start, best, mostCovered);
  }

  /** The starts of the run's occurrences from its own onwards, none overlapping the one before. */
  List<Integer> occurrences(int start, int length) {
    List<Integer> starts = new ArrayList<>(List.of(start));
    for (int other = nextSame[start];
        other >= 0 && other + length <= symbols.length;
        other = nextSame[other]) {
      if (other >= starts.getLast() + length && hash(other, length) == hash(start, length)) {
        starts.add(other);
      }
    }
    return starts;
  }

  long hash(int start, int length) {
    return prefixHashes[start + length] - prefixHashes[start] * powers[length];
  }

  private int commonLength(int a, int b) {
    if (matchEnds[b - a] <= a) {
      matchEnds[b - a] = a + searchLength(a, b);
    }
    return matchEnds[b - a] - a;
  }

  /** Most matches are short, so the search widens before it narrows. */
  private int searchLength(int a, int b) {
    int low = 1;
    while (2 * low <= symbols.length - b && hash(a, 2 * low) == hash(b, 2 * low)) {
      low *= 2;
    }
    int high = Math.min(2 * low - 1, symbols.length - b);
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (hash(a, middle) == hash(b, middle)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
