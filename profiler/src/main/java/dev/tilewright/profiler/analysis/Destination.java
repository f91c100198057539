package dev.tilewright.profiler.analysis;

import java.util.List;

/** Where a figure leads when it is clicked. The numbers are indices into one profile. */
public sealed interface Destination {

  /** Ops, and through them their nodes. */
  record Ops(List<Integer> ops) implements Destination {
    public Ops {
      ops = List.copyOf(ops);
    }
  }

  record Tile(int ipu, int tile) implements Destination {}

  /** A tile at one point of the program. */
  record Moment(Tile tile, int point) implements Destination {}

  record Tensor(int variable) implements Destination {}

  /** A whole view. */
  enum Page implements Destination {
    CYCLES,
    TIMELINE,
    PROPORTION,
    ROOFLINE,
    FIXES,
    TUNE
  }

  static Destination op(int op) {
    return new Ops(List.of(op));
  }
}
