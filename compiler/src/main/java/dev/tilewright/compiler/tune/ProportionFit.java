package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Gives every planned op the proportion that the liveness leaves it: what it uses now, plus what is
 * free while it runs. Ops that are alike on one IPU get the same, so that they still share code.
 */
final class ProportionFit {
  static final double LOWEST = 0.02;

  /** Below this, plans become slow enough that other savings come first. */
  static final double COMFORTABLE = 0.1;

  private record Kind(int ipu, PlanReport.Problem problem) {}

  private ProportionFit() {}

  /** The move, unless it would change nothing. */
  static Optional<Move> of(Situation at, double floor) {
    Profile profile = at.profile();
    Map<NodeId, Kind> kinds = new HashMap<>();
    Map<NodeId, Double> present = new HashMap<>();
    for (OpProfile op : at.planned()) {
      kinds.putIfAbsent(
          op.id().orElseThrow(), new Kind(at.ipuOf(op), op.plan().orElseThrow().problem()));
      present.putIfAbsent(op.id().orElseThrow(), op.plan().orElseThrow().proportion());
    }
    long[] peaks = new long[at.ipus()];
    for (MemoryProfile.Point point : profile.memory().liveness()) {
      int ipu = profile.steps().get(point.step()).ipu() / profile.tensorParallel();
      peaks[ipu] = Math.max(peaks[ipu], point.maxTileBytes());
    }
    Map<Kind, Long> limits = new HashMap<>();
    for (MemoryProfile.Point point : profile.memory().liveness()) {
      StepProfile step = profile.steps().get(point.step());
      PlanReport plan = step.work().plan().orElse(null);
      Kind kind =
          plan == null ? null : profile.ops().get(step.op()).id().map(kinds::get).orElse(null);
      if (plan != null && kind != null) {
        long room = at.room(kind.ipu) + peaks[kind.ipu] - point.maxTileBytes();
        if (room < 0 || plan.limit() != PlanReport.Limit.SLACK) {
          limits.merge(kind, plan.tempBytes() + room, Math::min);
        }
      }
    }
    Map<NodeId, Double> chosen = new HashMap<>();
    kinds.forEach(
        (node, kind) -> {
          Long limit = limits.get(kind);
          double now = present.getOrDefault(node, 0.0);
          if (limit != null) {
            double rung = Math.max(Math.min(floor, now), rungBelow(at.shareOfTile(limit)));
            if (Math.abs(rung - now) > 1e-3) {
              chosen.put(node, rung);
            }
          }
        });
    boolean over = at.room(at.fullestIpu()) < 0;
    return chosen.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Move(
                "Fit the proportions of "
                    + Units.counted(chosen.size(), "op")
                    + " to the free memory"
                    + (floor > LOWEST ? ", at least " + floor : ""),
                over ? Move.Effect.SMALLER : Move.Effect.FASTER,
                () ->
                    at.design()
                        .annotate(
                            chosen::containsKey,
                            (id, attributes) ->
                                attributes.with(
                                    Annotations.AVAILABLE_MEMORY,
                                    chosen.getOrDefault(id, floor).floatValue())),
                Topic.PROPORTION));
  }

  private static double rungBelow(double share) {
    return ProportionMoves.LADDER.reversed().stream()
        .filter(rung -> rung <= share)
        .findFirst()
        .orElse(LOWEST);
  }
}
