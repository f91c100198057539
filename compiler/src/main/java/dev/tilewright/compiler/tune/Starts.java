package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import java.util.List;

/** The designs from which a search sets out, besides the one that it was given. */
final class Starts {
  private final Design given;
  private final Situation plain;
  private final Goal goal;
  private final int ipus;

  /** The plain design on all the IPUs, and how many of them a replica has. */
  private final Design base;

  private final int depth;

  /** Takes the given design, and that design compiled without its placement. */
  Starts(Design given, Situation plain, int ipus) {
    this.given = given;
    this.plain = plain;
    this.ipus = ipus;
    goal = plain.goal();
    base = ipus > 1 ? plain.design().with(DeviceOptions.IPUS, ipus) : plain.design();
    depth = ipus / plain.run().replicas();
  }

  /** Whether a replica has several IPUs. */
  boolean splits() {
    return depth > 1;
  }

  List<Move> recipes() {
    return Recipes.of(plain, ipus);
  }

  /** What a user would try first: the automatic split, with one proportion for all ops. */
  List<Move> automatic() {
    if (goal.globalBatch().isPresent()
        || given.nodes().anyMatch(Pins::isPinned)
        || Topic.PROPORTION.isHeldBy(goal)) {
      return List.of();
    }
    if (!splits()) {
      return Arrangements.automatic(base, false);
    }
    return goal.objective() != Goal.Objective.THROUGHPUT
        ? List.of()
        : Arrangements.pipelined(
                base, depth, given.settings().get(PlacementOptions.PIPELINING), goal, plain.order())
            .filter(design -> !Split.mustWrap(design, plain.order()))
            .map(design -> Arrangements.automatic(design, true))
            .orElse(List.of());
  }

  Move oneIpu() {
    return Move.either(Topic.LAYOUT, "Use one IPU", () -> base);
  }

  /** The arrangements in execution phases. */
  List<Move> streaming() {
    return Arrangements.phased(plain).stream()
        .map(move -> Move.smaller(move.topic(), move.title(), () -> sized(move.design().get())))
        .toList();
  }

  private Design sized(Design phased) {
    Design wide =
        base.settings()
            .find(DeviceOptions.IPUS)
            .map(count -> phased.with(DeviceOptions.IPUS, count))
            .orElse(phased);
    return Batching.near(wide, plain.run().batchSize(), 0, 1, goal).orElse(wide);
  }
}
