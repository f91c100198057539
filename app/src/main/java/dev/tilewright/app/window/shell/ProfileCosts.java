package dev.tilewright.app.window.shell;

import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.editor.view.inspector.NodeCosts;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Answers the inspector's questions about cost from a profile. */
record ProfileCosts(Profile profile, Settings settings, boolean stale) implements NodeCosts {
  @Override
  public String heading() {
    return "Cost (" + Verdicts.basis(profile) + (stale ? ", stale)" : ")");
  }

  @Override
  public List<Fact> facts(Set<NodeId> nodes) {
    var ops = new ArrayList<OpProfile>();
    long all = 0;
    for (OpProfile op : ofEveryMicroBatch(profile)) {
      if (op.id().isPresent()) {
        all += isTransfer(op) ? 0 : op.cycles().total();
        if (nodes.contains(op.id().get())) {
          ops.add(op);
        }
      }
    }
    if (ops.isEmpty()) {
      return List.of(
          new Fact(
              "", "Nothing runs for this: it is folded, unused or in a branch that is not taken."));
    }
    long cycles = cycles(ops.stream(), false);
    long transfers = cycles(ops.stream(), true);

    long macs = ops.stream().mapToLong(OpProfile::macs).sum();
    var facts = new ArrayList<Fact>();
    facts.add(
        new Fact(
            "Cycles",
            Units.count((double) cycles) + " · " + Units.percent(cycles, all) + " of all ops"));
    long collectives = collectiveCycles(ops);
    if (collectives > 0) {
      facts.add(new Fact("Collectives", Units.count(collectives) + " of those cycles"));
    }
    if (profile.tensorParallel() > 1) {
      facts.add(
          Collections.disjoint(nodes, SplitNodes.in(profile))
              ? new Fact("Repeated", "on " + profile.tensorParallel() + " IPUs")
              : new Fact(
                  "Split", "over " + profile.tensorParallel() + " IPUs; figures are for one"));
    }
    if (transfers > 0) {
      facts.add(new Fact("Transfers", Units.count((double) transfers) + " cycles"));
    }
    if (macs > 0) {
      facts.add(new Fact("MACs", Units.count((double) macs)));
    }
    facts.add(
        new Fact(
            "Temporary",
            Units.bytes(ops.stream().mapToLong(ProfileCosts::tempBytes).max().orElse(0))
                + " a tile"));
    if (nodes.size() == 1) {
      plan(ops.stream()).ifPresent(plan -> facts.add(new Fact("", plan.summary())));
    }
    return facts;
  }

  @Override
  public double defaultProportion() {
    return settings.get(PlanningOptions.AVAILABLE_MEMORY_PROPORTION);
  }

  @Override
  public Optional<TradeOff> tradeOff(NodeId node) {
    return plan(profile.firstReplicaOps().stream().filter(op -> op.id().equals(Optional.of(node))))
        .map(
            report ->
                new TradeOff(
                    profile.target().bytesPerTile(),
                    Planner.frontier(report.problem(), profile.target()).stream()
                        .map(plan -> new NodeCosts.Plan(plan.tempBytes(), plan.cycles()))
                        .toList()));
  }

  /** An update after thousands of micro-batches would swamp what its node costs in each. */
  static List<OpProfile> ofEveryMicroBatch(Profile profile) {
    List<OpProfile> ops = profile.firstReplicaOps();
    BitSet rare = OpGroup.rare(profile);
    return IntStream.range(0, ops.size())
        .filter(op -> !rare.get(op) && ops.get(op).replica() == 0)
        .mapToObj(ops::get)
        .toList();
  }

  static boolean isTransfer(OpProfile op) {
    return op.pass() == Pass.IO;
  }

  static long tempBytes(OpProfile op) {
    return op.plan().map(PlanReport::tempBytes).orElse(op.tempBytes());
  }

  private long collectiveCycles(List<OpProfile> ops) {
    return ops.stream()
        .filter(op -> !isTransfer(op))
        .flatMap(op -> op.steps().stream())
        .map(profile.steps()::get)
        .filter(step -> step.kind() == StepProfile.Kind.COLLECTIVE)
        .mapToLong(step -> step.work().cycles())
        .sum();
  }

  private static long cycles(Stream<OpProfile> ops, boolean ofTransfers) {
    return ops.filter(op -> isTransfer(op) == ofTransfers)
        .mapToLong(op -> op.cycles().total())
        .sum();
  }

  private static Optional<PlanReport> plan(Stream<OpProfile> ops) {
    return ops.flatMap(op -> op.plan().stream()).findFirst();
  }
}
