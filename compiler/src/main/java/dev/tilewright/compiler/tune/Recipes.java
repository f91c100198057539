package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The few arrangements that are known to work well, sized from the model's weights and activations.
 * They are too far apart for small moves to lead from one to another.
 */
final class Recipes {
  /** The depths of pipeline that are tried, from the least that can hold the weights. */
  private static final int DEPTHS = 3;

  /** The share of the IPUs' memory that is left once code and comfortable plans have theirs. */
  private static final double USABLE = 0.68;

  /** The share of what the forward pass computes that the backward pass needs. */
  private static final double KEPT = 0.6;

  private static final int LARGEST_FIRST_BATCH = 64;

  private final Situation plain;
  private final Goal goal;
  private final ForwardOrder order;
  private final Settings given;
  private final int ipus;
  private final List<Move> recipes = new ArrayList<>();

  private Recipes(Situation plain, int ipus) {
    this.plain = plain;
    this.ipus = ipus;
    goal = plain.goal();
    order = plain.order();
    given = plain.workshop().start().settings();
  }

  /**
   * The recipes for so many IPUs in all.
   *
   * @param plain the design on one IPU of each replica
   */
  static List<Move> of(Situation plain, int ipus) {
    Recipes builder = new Recipes(plain, ipus);
    builder.replicaCounts().forEach(builder::addFor);
    return builder.recipes;
  }

  /** PopART divides IPUs only among a power of two of replicas. */
  private List<Integer> replicaCounts() {
    if (!goal.choosesBatch()
        || goal.objective() != Goal.Objective.THROUGHPUT
        || goal.holds(PlacementOptions.REPLICAS)
        || goal.holds(PlacementOptions.REPLICATION)) {
      return List.of(plain.run().replicas());
    }
    double bound =
        order.totalWeightBytes()
            * (given.isTraining() ? 2 : 1)
            / (0.9 * plain.target().bytesPerIpu());
    int least =
        goal.holds(PlacementOptions.PIPELINING) && given.get(PlacementOptions.PIPELINING) ? 2 : 1;
    return IntStream.iterate(Integer.lowestOneBit(ipus), count -> count >= 1, count -> count / 2)
        .filter(
            count ->
                count == 1
                    || (ipus >= count * Math.max(least, bound)
                        && count <= goal.globalBatch().orElse(count)))
        .limit(DEPTHS)
        .boxed()
        .toList();
  }

  private void addFor(int replicas) {
    Design base = plain.design().with(DeviceOptions.IPUS, ipus);
    if (replicas != plain.run().replicas()) {
      base =
          base.with(PlacementOptions.REPLICATION, replicas > 1)
              .with(PlacementOptions.REPLICAS, replicas);
    }
    int each = ipus / replicas;
    String copies = replicas == 1 ? "" : replicas + " replicas, each: ";
    for (int ranks : rankCounts(each)) {
      Design ranked = ranks == 1 ? base : base.with(PlacementOptions.TENSOR_PARALLEL, ranks);
      String name = copies + (ranks == 1 ? "" : "each large op over " + ranks + " IPUs, ");
      int depth = each / ranks;
      String unit = ranks == 1 ? "IPU" : "group";
      if (depth == 1) {
        add(ranked, name + "one " + unit, replicas, 1);
        continue;
      }
      boolean held = goal.holds(PlacementOptions.PIPELINING);
      boolean was = given.get(PlacementOptions.PIPELINING);
      Optional<Design> pipelined =
          (held ? was : goal.objective() == Goal.Objective.THROUGHPUT)
              ? Arrangements.pipelined(ranked, depth, was, goal, order)
              : Optional.empty();
      pipelined.ifPresent(
          design ->
              add(design, name + "a pipeline over " + Units.counted(depth, unit), replicas, depth));
      if (!(held && was) && (pipelined.isEmpty() || !goal.choosesBatch())) {
        add(ranked, name + "a split over " + Units.counted(depth, unit), replicas, depth);
      }
    }
  }

  /** Splitting each op shortens a step, which a pipeline cannot; PopART cannot run it, though. */
  private List<Integer> rankCounts(int each) {
    int now = given.find(PlacementOptions.TENSOR_PARALLEL).orElse(1);
    boolean searched =
        goal.objective() == Goal.Objective.LATENCY && !goal.holds(PlacementOptions.TENSOR_PARALLEL);
    return IntStream.concat(
            IntStream.of(now),
            IntStream.iterate(
                Integer.lowestOneBit(each), ranks -> searched && ranks >= 1, ranks -> ranks / 2))
        .filter(ranks -> each % ranks == 0)
        .distinct()
        .boxed()
        .toList();
  }

  private void add(Design base, String name, int replicas, int depth) {
    if (!given.isTraining() || goal.holds(CodeOptions.AUTO_RECOMPUTATION)) {
      add(
          base.with(
              s ->
                  given
                      .find(CodeOptions.AUTO_RECOMPUTATION)
                      .map(type -> s.with(CodeOptions.AUTO_RECOMPUTATION, type))
                      .orElse(s)),
          name,
          replicas,
          depth,
          given.isTraining()
              && given.get(CodeOptions.AUTO_RECOMPUTATION) != Choices.Recomputation.NONE);
      return;
    }
    add(
        RecomputeMoves.recomputing(
            base, order, RecomputeMoves.usualSegments(order), order.nodes().size()),
        name + ", recomputing between checkpoints",
        replicas,
        depth,
        true);
    add(RecomputeMoves.keepingAll(base), name, replicas, depth, false);
  }

  private void add(Design base, String name, int replicas, int depth, boolean recomputes) {
    boolean pipelined = base.settings().get(PlacementOptions.PIPELINING);
    double free =
        USABLE * depth * plain.target().bytesPerIpu()
            - order.totalWeightBytes() * (given.isTraining() ? 2 : 1);
    boolean crowded =
        2.0 * UpdateMoves.states(given) * order.totalWeightBytes() > Math.max(0, free) / 3;
    Design placed = crowded && replicas > 1 ? UpdateMoves.sharded(base) : base;
    double fitting = free / bytesPerSample(pipelined ? depth : 1, recomputes);
    long now = plain.run().batchSize();
    boolean chosen = Batching.isFree(base, goal) && goal.objective() == Goal.Objective.THROUGHPUT;
    long batch = chosen ? Math.clamp((long) fitting, 1, LARGEST_FIRST_BATCH) : now;
    // Activations that would take several times the memory leave no small move that could help.
    if (given.isTraining()
        && !recomputes
        && !goal.holds(CodeOptions.AUTO_RECOMPUTATION)
        && fitting < (chosen ? 1 : now) / 4.0) {
      return;
    }
    int stages = !pipelined || !given.isTraining() ? 1 : Arrangements.stages(base, depth, order);
    boolean movable = Batching.isFree(base, goal);
    Batching.near(placed, batch, movable ? -1 : 0, stages, goal)
        .or(() -> movable ? Batching.near(placed, batch, 1, stages, goal) : Optional.empty())
        .map(sized -> UpdateMoves.withUsualOptions(sized, depth, !order.tiedEnds().isEmpty()))
        .ifPresent(
            design -> {
              String title =
                  Character.toUpperCase(name.charAt(0))
                      + name.substring(1)
                      + (crowded && replicas > 1 ? ", with sharded optimiser state" : "");
              if (depth == 1) {
                recipes.add(Move.either(Topic.LAYOUT, title, () -> design));
              } else {
                Arrangements.splits(design, plain, depth).stream()
                    .limit(
                        given.isTraining() && goal.choosesBatch()
                            ? 1
                            : Arrangements.BALANCES.size())
                    .forEach(
                        split ->
                            recipes.add(
                                Move.either(
                                    Topic.LAYOUT,
                                    title
                                        + ", balanced by "
                                        + split.by()
                                        + (split.split().wraps()
                                            ? ", with the head on the first IPU"
                                            : ""),
                                    () -> split.split().applyTo(design))));
              }
            });
  }

  /**
   * A rough count of the activations of one sample over all IPUs; a stash is about as deep as its
   * pipeline.
   */
  private double bytesPerSample(int depth, boolean recomputes) {
    double all = order.computedBefore()[order.nodes().size()];
    int segments = RecomputeMoves.usualSegments(order);
    double bytes =
        !given.isTraining()
            ? 3 * Arrays.stream(order.crossing()).max().orElse(1)
            : recomputes
                ? segments * RecomputeMoves.checkpointBytes(order) * (2 * depth - 1)
                    + 2 * KEPT * all / segments
                : KEPT * all * (2 * depth - 1) / depth;
    return Math.max(
        1,
        bytes
            * (recomputes || !given.isTraining() ? Math.sqrt(depth) : depth)
            / plain.run().batchSize());
  }
}
