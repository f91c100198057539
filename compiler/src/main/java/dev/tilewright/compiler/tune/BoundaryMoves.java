package dev.tilewright.compiler.tune;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Moves of the boundaries between IPUs. */
final class BoundaryMoves {
  private static final int[] STRIDES = {1, 3, 8, 24};

  private BoundaryMoves() {}

  static List<Move> of(Situation at) {
    return at.phases() > 0
        ? List.of()
        : Split.shownBy(at.profile(), at.order()).map(split -> of(at, split)).orElse(List.of());
  }

  private static List<Move> of(Situation at, Split split) {
    double[] cycles = at.order().cycles(at.profile());
    double[] busy = new double[split.parts()];
    IntStream.range(0, cycles.length).forEach(node -> busy[split.ipuOf(node)] += cycles[node]);
    List<Move> moves = new ArrayList<>();
    moves.add(Move.faster("Even out the IPUs' cycles", () -> rebalanced(at, split, cycles)));
    for (double strength : new double[] {1, 0.3}) {
      moves.add(
          Move.smaller(
              (strength == 1 ? "Even out the IPUs' memory" : "Shift some work to the emptier IPUs"),
              () -> rebalanced(at, split, byMemory(at, split, cycles, busy, strength))));
    }
    int busiest =
        IntStream.range(0, busy.length)
            .boxed()
            .max(Comparator.comparingDouble(ipu -> busy[ipu]))
            .orElseThrow();
    for (int stride : STRIDES) {
      for (int boundary = 0; boundary < split.parts() - 1; boundary++) {
        for (int giver : new int[] {boundary, boundary + 1}) {
          Move.Effect effect =
              giver == busiest
                  ? giver == at.fullestIpu() ? Move.Effect.EITHER : Move.Effect.FASTER
                  : giver == at.fullestIpu() ? Move.Effect.SMALLER : null;
          int index = boundary;
          int taker = giver == boundary ? giver + 1 : boundary;
          if (effect != null) {
            split
                .shifted(boundary, giver == boundary ? -stride : stride)
                .ifPresent(
                    moved -> {
                      int count = Math.abs(moved.starts().get(index) - split.starts().get(index));
                      moves.add(
                          new Move(
                              "Move "
                                  + count
                                  + (count == 1 ? " node" : " nodes")
                                  + " from IPU "
                                  + giver
                                  + " to IPU "
                                  + taker,
                              effect,
                              () -> moved.applyTo(at.design())));
                    });
          }
        }
      }
    }
    return moves;
  }

  /**
   * Spreads each IPU's compiled memory over its nodes, since stashes and code make memory hard to
   * predict node by node.
   */
  private static double[] byMemory(
      Situation at, Split split, double[] cycles, double[] busy, double strength) {
    double[] weights = at.order().weightBytes();
    double[] held = new double[split.parts()];
    IntStream.range(0, weights.length).forEach(node -> held[split.ipuOf(node)] += weights[node]);
    return IntStream.range(0, cycles.length)
        .mapToDouble(
            node -> {
              int ipu = split.ipuOf(node);
              double bytes =
                  (double) at.profile().memory().ipus().get(ipu).bytes().max()
                      * at.profile().target().tilesPerIpu();
              double inWeights = Math.min(1, held[ipu] / bytes);
              return Math.pow(bytes, strength)
                  * ((inWeights == 0 ? 0 : inWeights * weights[node] / held[ipu])
                      + (1 - inWeights) * cycles[node] / busy[ipu]);
            })
        .toArray();
  }

  private static Design rebalanced(Situation at, Split split, double[] load) {
    return Split.balanced(at.design(), at.order(), load, split.parts())
        .orElse(split)
        .applyTo(at.design());
  }
}
