package dev.tilewright.compiler.tune;

import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Moves of the boundaries between IPUs. */
final class BoundaryMoves {
  private static final int[] STRIDES = {1, 3, 8, 24};

  private BoundaryMoves() {}

  private static Optional<Split> split(Situation at) {
    return at.phases() > 0 || at.ipus() == 1 ? Optional.empty() : Split.shownBy(at);
  }

  /** Moves of all boundaries at once. */
  static List<Move> wide(Situation at) {
    return split(at)
        .map(
            split -> {
              double[] cycles = at.order().cycles(at.profile());
              List<Move> moves = new ArrayList<>();
              moves.add(
                  Move.faster(
                      Topic.SPLIT,
                      "Even out the IPUs' cycles",
                      () -> rebalanced(at, split, cycles, split.head())));
              moves.addAll(towardsEvenMemory(at, split, cycles));
              for (int stride : split.wraps() ? new int[] {-8, -24, 8} : new int[0]) {
                split
                    .cutNear(at.design(), split.starts().size() - 1, stride)
                    .ifPresent(
                        head ->
                            moves.add(
                                Move.either(
                                    Topic.SPLIT,
                                    "Put "
                                        + Units.counted(cycles.length - head, "node")
                                        + " in the head on IPU 0",
                                    () -> rebalanced(at, split, cycles, OptionalInt.of(head)))));
              }
              return moves;
            })
        .orElse(List.of());
  }

  static List<Move> towardsEvenMemory(Situation at) {
    return split(at)
        .map(split -> towardsEvenMemory(at, split, at.order().cycles(at.profile())))
        .orElse(List.of());
  }

  private static List<Move> towardsEvenMemory(Situation at, Split split, double[] cycles) {
    return Stream.of(0.3, 1.0)
        .map(
            strength ->
                Move.smaller(
                    Topic.SPLIT,
                    strength == 1
                        ? "Even out the IPUs' memory"
                        : "Shift some work to the emptier IPUs",
                    () ->
                        rebalanced(
                            at,
                            split,
                            byMemory(at, split, cycles, busy(split, cycles), strength),
                            split.head())))
        .toList();
  }

  /** Moves of one boundary, away from the busiest or the fullest IPU. */
  static List<Move> narrow(Situation at) {
    Split split = split(at).orElse(null);
    if (split == null) {
      return List.of();
    }
    double[] busy = busy(split, at.order().cycles(at.profile()));
    int busiest =
        IntStream.range(0, busy.length)
            .boxed()
            .max(Comparator.comparingDouble(ipu -> busy[ipu]))
            .orElseThrow();
    List<Move> moves = new ArrayList<>();
    for (int stride : STRIDES) {
      for (int stage = 0; stage < split.stages(); stage++) {
        int ipu = split.ipuOfStage(stage);
        boolean fullest = ipu == at.fullestIpu();
        if (ipu == busiest || fullest) {
          Move.Effect effect =
              ipu != busiest
                  ? Move.Effect.SMALLER
                  : fullest ? Move.Effect.EITHER : Move.Effect.FASTER;
          handOver(at, split, stage, stage - 1, stride, effect).ifPresent(moves::add);
          handOver(at, split, stage, stage + 1, stride, effect).ifPresent(moves::add);
        }
      }
    }
    return moves;
  }

  private static Optional<Move> handOver(
      Situation at, Split split, int giver, int taker, int stride, Move.Effect effect) {
    if (taker < 0 || taker >= split.stages()) {
      return Optional.empty();
    }
    int boundary = Math.min(giver, taker);
    return split
        .shifted(at.design(), boundary, giver < taker ? -stride : stride)
        .map(
            moved -> {
              int count = Math.abs(moved.starts().get(boundary) - split.starts().get(boundary));
              String title =
                  "Move "
                      + Units.counted(count, "node")
                      + " from IPU "
                      + split.ipuOfStage(giver)
                      + " to IPU "
                      + split.ipuOfStage(taker);
              return new Move(title, effect, () -> moved.applyTo(at.design()), Topic.SPLIT);
            });
  }

  private static double[] busy(Split split, double[] cycles) {
    double[] busy = new double[split.ipus()];
    IntStream.range(0, cycles.length).forEach(node -> busy[split.ipuOf(node)] += cycles[node]);
    return busy;
  }

  /**
   * Spreads each IPU's compiled memory over its nodes, since stashes and code make memory hard to
   * predict node by node.
   */
  private static double[] byMemory(
      Situation at, Split split, double[] cycles, double[] busy, double strength) {
    double[] weights = at.order().weightBytes();
    double[] held = new double[split.ipus()];
    IntStream.range(0, weights.length).forEach(node -> held[split.ipuOf(node)] += weights[node]);
    return IntStream.range(0, cycles.length)
        .mapToDouble(
            node -> {
              int ipu = split.ipuOf(node);
              double bytes = (double) at.memory(ipu).bytes().max() * at.target().tilesPerIpu();
              double inWeights = Math.min(1, held[ipu] / bytes);
              return Math.pow(bytes, strength)
                  * ((inWeights == 0 ? 0 : inWeights * weights[node] / held[ipu])
                      + (1 - inWeights) * cycles[node] / busy[ipu]);
            })
        .toArray();
  }

  private static Design rebalanced(Situation at, Split split, double[] load, OptionalInt head) {
    return Split.balanced(at.design(), at.order(), load, split.ipus(), head)
        .orElse(split)
        .applyTo(at.design());
  }
}
