package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * Some ops of one profile and their figures for one micro-batch.
 *
 * @param ops their indices
 * @param peakTileCycles the tile cycles that their MACs would take at the matrix units' peak
 * @param tempBytes the most that any of them needs on a tile
 * @param tileBalance their mean, weighted by compute cycles
 */
public record OpGroup(
    String label,
    List<Integer> ops,
    CycleSplit cycles,
    long macs,
    double peakTileCycles,
    long tempBytes,
    long codeBytes,
    double tileBalance) {

  public OpGroup {
    ops = List.copyOf(ops);
  }

  public static OpGroup of(String label, List<Integer> ops, Profile profile) {
    CycleSplit cycles = CycleSplit.ZERO;
    long macs = 0;
    long temp = 0;
    long code = 0;
    double atPeak = 0;
    double balanced = 0;
    for (int index : ops) {
      OpProfile op = profile.ops().get(index);
      int peak = op.plan().map(PlanReport::peakMacs).orElse(0);
      cycles = cycles.plus(op.cycles());
      macs += op.macs();
      temp = Math.max(temp, op.plan().map(PlanReport::tempBytes).orElse(op.tempBytes()));
      code += op.codeBytes();
      atPeak += peak == 0 ? 0 : (double) op.macs() / peak;
      balanced += op.tileBalance() * op.cycles().compute();
    }
    return new OpGroup(
        label,
        ops,
        cycles,
        macs,
        atPeak,
        temp,
        code,
        cycles.compute() == 0 ? 1 : balanced / cycles.compute());
  }

  public static OpGroup of(int op, Profile profile) {
    return of(Verdicts.name(profile.ops().get(op)), List.of(op), profile);
  }

  /** Ops in sets that cost the same, as those of repeated layers do. */
  public static List<List<Integer>> alike(Profile profile, List<Integer> ops) {
    record Cost(Pass pass, String type, long macs, CycleSplit cycles, double balance) {}
    Map<Cost, List<Integer>> sets = new LinkedHashMap<>();
    for (int index : ops) {
      OpProfile op = profile.ops().get(index);
      sets.computeIfAbsent(
              new Cost(op.pass(), op.type(), op.macs(), op.cycles(), op.tileBalance()),
              _ -> new ArrayList<>())
          .add(index);
    }
    return List.copyOf(sets.values());
  }

  /** The indices of the first replica's ops; the other replicas do the same. */
  public static List<Integer> firstReplica(Profile profile) {
    return IntStream.range(0, profile.firstReplicaOps().size()).boxed().toList();
  }

  /**
   * The same without the ops that have steps rarer than a micro-batch, such as updates under
   * gradient accumulation. Their cycles count those steps in full, so they would rank too high.
   */
  public static List<Integer> ofEveryMicroBatch(Profile profile) {
    BitSet rare = rare(profile);
    return IntStream.range(0, profile.firstReplicaOps().size())
        .filter(op -> !rare.get(op))
        .boxed()
        .toList();
  }

  /** The ops that {@link #ofEveryMicroBatch} leaves out. */
  public static BitSet rare(Profile profile) {
    var rare = new BitSet();
    if (!profile.has(ProfilePart.TIMELINE) || profile.run().microBatches() == 1) {
      return rare;
    }
    double[] executions = new double[profile.steps().size()];
    count(profile.timeline(), 1, executions);
    List<OpProfile> ops = profile.firstReplicaOps();
    for (int op = 0; op < ops.size(); op++) {
      for (int step : ops.get(op).steps()) {
        if (executions[step] > 0 && executions[step] < profile.run().microBatches()) {
          rare.set(op);
        }
      }
    }
    return rare;
  }

  private static void count(List<Span> spans, double times, double[] executions) {
    for (Span span : spans) {
      switch (span) {
        case Span.Event event -> executions[event.step()] += times;
        case Span.Loop loop -> count(loop.body(), times * loop.count(), executions);
      }
    }
  }

  /** The share of one IPU's peak arithmetic that they use while they run, if they use any. */
  public OptionalDouble shareOfPeak(Profile profile) {
    return peakTileCycles == 0 || cycles.total() == 0
        ? OptionalDouble.empty()
        : OptionalDouble.of(peakTileCycles / cycles.total() / profile.target().tilesPerIpu());
  }
}
