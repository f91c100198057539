package dev.tilewright.compiler.ir;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/** Reorders ops without changing what they compute. */
public final class Ordering {
  private final int[] waiting;

  // The ops that wait for each op, as linked lists in two arrays.
  private final int[] firstEdge;
  private int[] nextEdge;
  private int[] follower;
  private int edges;

  private Ordering(List<Op> ops) {
    waiting = new int[ops.size()];
    firstEdge = new int[ops.size()];
    nextEdge = new int[4 * ops.size()];
    follower = new int[nextEdge.length];
    Arrays.fill(firstEdge, -1);
    // A reader follows the last writer before it, and precedes the first after it.
    Tally<Tensor> lastWriter = new Tally<>(-1);
    for (int i = 0; i < ops.size(); i++) {
      for (Tensor tensor : ops.get(i).reads()) {
        follow(lastWriter.get(tensor), i);
      }
      for (Tensor tensor : ops.get(i).writes()) {
        follow(lastWriter.get(tensor), i);
        lastWriter.put(tensor, i);
      }
    }
    Tally<Tensor> nextWriter = new Tally<>(-1);
    for (int i = ops.size() - 1; i >= 0; i--) {
      for (Tensor tensor : ops.get(i).writes()) {
        nextWriter.put(tensor, i);
      }
      for (Tensor tensor : ops.get(i).reads()) {
        follow(i, nextWriter.get(tensor));
      }
    }
  }

  private void follow(int earlier, int later) {
    if (earlier < 0 || later <= earlier) {
      return;
    }
    if (edges == follower.length) {
      follower = Arrays.copyOf(follower, 2 * edges);
      nextEdge = Arrays.copyOf(nextEdge, 2 * edges);
    }
    follower[edges] = later;
    nextEdge[edges] = firstEdge[earlier];
    firstEdge[earlier] = edges++;
    waiting[later]++;
  }

  /**
   * Repeatedly takes the least op whose dependencies have run, keeping the present order among
   * equals. An op depends on the last writer of whatever it touches and, when it writes, on the
   * readers since then, so the preference affects only speed and memory.
   */
  public static List<Op> sorted(List<Op> ops, Comparator<Op> preference) {
    Integer[] byRank = new Integer[ops.size()];
    Arrays.setAll(byRank, i -> i);
    Arrays.sort(byRank, (a, b) -> preference.compare(ops.get(a), ops.get(b)));
    int[] ranks = new int[ops.size()];
    boolean moved = false;
    for (int rank = 0; rank < ranks.length; rank++) {
      ranks[byRank[rank]] = rank;
      moved |= byRank[rank] != rank;
    }
    return moved ? new Ordering(ops).inOrder(ops, byRank, ranks) : ops;
  }

  private List<Op> inOrder(List<Op> ops, Integer[] byRank, int[] ranks) {
    BitSet ready = new BitSet(ranks.length);
    for (int i = 0; i < ranks.length; i++) {
      ready.set(ranks[i], waiting[i] == 0);
    }
    List<Op> sorted = new ArrayList<>(ops.size());
    for (int rank = ready.nextSetBit(0); rank >= 0; rank = ready.nextSetBit(rank)) {
      int next = byRank[rank];
      ready.clear(rank);
      sorted.add(ops.get(next));
      for (int edge = firstEdge[next]; edge >= 0; edge = nextEdge[edge]) {
        if (--waiting[follower[edge]] == 0) {
          ready.set(ranks[follower[edge]]);
          rank = Math.min(rank, ranks[follower[edge]]);
        }
      }
    }
    return sorted;
  }
}
