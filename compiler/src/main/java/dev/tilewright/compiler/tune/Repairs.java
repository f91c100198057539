package dev.tilewright.compiler.tune;

import dev.tilewright.device.tile.MemoryCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The remedies for a design that does not fit, by what its memory categories show, the likeliest
 * first.
 */
final class Repairs {
  /** A category below this share of a tile is not worth a change. */
  private static final double NOTABLE = 0.05;

  private Repairs() {}

  static List<Move> of(Situation at) {
    long room = at.room(at.fullestIpu());
    long scratch = at.bytes(MemoryCategory.MESSAGES, MemoryCategory.TEMPORARIES);
    long activations = at.bytes(MemoryCategory.ACTIVATIONS);
    // What is over even when the plans are held to a comfortable size.
    double lasting = at.shareOfTile(-room - scratch) + ProportionFit.COMFORTABLE;
    List<Move> moves = new ArrayList<>();
    Optional<Move> plans = ProportionFit.of(at, ProportionFit.COMFORTABLE);
    boolean heavyState = at.shareOfTile(at.bytes(MemoryCategory.OPTIMIZER_STATE)) > NOTABLE;
    List<Move> update =
        UpdateMoves.of(at).stream()
            .filter(
                move ->
                    move.effect() == Move.Effect.SMALLER
                        && (heavyState || move.topic() != Topic.STATE))
            .toList();
    if (lasting <= 0) {
      plans.ifPresent(moves::add);
    }
    moves.addAll(update);
    if (IntStream.range(0, at.ipus()).mapToLong(at::room).sum() > 0) {
      moves.addAll(BoundaryMoves.towardsEvenMemory(at));
    }
    if (at.shareOfTile(activations) > NOTABLE) {
      double kept = 1 - (lasting + NOTABLE) / at.shareOfTile(activations);
      Batching.scaled(at, Math.clamp(kept, 0.25, 0.9)).ifPresent(moves::add);
      moves.addAll(RecomputeMoves.smaller(at));
    }
    if (lasting > 0) {
      plans.ifPresent(moves::add);
    }
    ProportionFit.of(at, ProportionFit.LOWEST).ifPresent(moves::add);
    return moves.stream().filter(move -> !move.topic().isHeldBy(at.goal())).toList();
  }
}
