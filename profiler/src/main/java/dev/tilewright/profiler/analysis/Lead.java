package dev.tilewright.profiler.analysis;

import java.util.List;

/** Where a figure leads when it is clicked. The numbers are indices into one profile. */
public sealed interface Lead {

  /** Ops, and through them their nodes. */
  record Ops(List<Integer> ops) implements Lead {
    public Ops {
      ops = List.copyOf(ops);
    }
  }

  record Tile(int ipu, int tile) implements Lead {}

  /** A tile at one point of the program. */
  record Moment(Tile tile, int point) implements Lead {}

  record Tensor(int variable) implements Lead {}

  /** A whole view. */
  enum Page implements Lead {
    CYCLES,
    TIMELINE,
    PROPORTION,
    ROOFLINE,
    FIXES,
    TUNE
  }

  static Lead op(int op) {
    return new Ops(List.of(op));
  }
}
