package dev.tilewright.device.timing;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.ReplicatedOps;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Adds the steps up by source node and pass. */
final class OpTable {
  private final Map<Key, Entry> entries;
  private final int[] opOfStep;
  private final IdentityHashMap<Work, Figures> figures = new IdentityHashMap<>();

  /**
   * A node's transfers are kept apart by kind, IPU, phase and stage, since each has a cause of its
   * own.
   */
  private record Key(Origin origin, int ipu, int phase, int stage) {}

  /** What a piece of work contributes. Repeated layers share their work, and so this. */
  private record Figures(CycleSplit cycles, long tempBytes, long codeBytes, double tileCycles) {
    static Figures of(Work work) {
      double tileCycles = 0;
      for (Superstep step : work.supersteps()) {
        tileCycles += (double) step.compute().sum() * step.repeats();
      }
      return new Figures(
          CycleSplit.of(work), work.temporaryBytes().max(), work.codeBytes().max(), tileCycles);
    }
  }

  private static final class Entry {
    final int index;
    final Origin origin;
    final Placement placement;
    final List<Integer> steps = new ArrayList<>(1);
    CycleSplit cycles = CycleSplit.ZERO;
    long macs;
    long tempBytes;
    long codeBytes;
    double tileCycles;
    @Nullable PlanReport plan;

    Entry(int index, Origin origin, Placement placement) {
      this.index = index;
      this.origin = origin;
      this.placement = placement;
    }
  }

  OpTable(StepTable steps, long microBatches) {
    opOfStep = new int[steps.leaves().size()];
    entries = LinkedHashMap.newLinkedHashMap(opOfStep.length);
    for (int index = 0; index < opOfStep.length; index++) {
      Step.Leaf leaf = steps.leaves().get(index).leaf();
      // A step in a loop of the model runs many times for one micro-batch; an update runs once.
      long times = Math.max(1, steps.leaves().get(index).executions / microBatches);
      if (leaf instanceof Step.Transfer transfer && !transfer.moves().isEmpty()) {
        addTransfer(transfer, index, times);
      } else {
        add(leaf, index, times);
      }
    }
  }

  private Entry entry(Origin origin, Step.Leaf leaf, int step) {
    Placement placement = leaf.placement();
    Key key =
        origin.pass() == Pass.IO
            ? new Key(origin, placement.ipu(), placement.phase(), placement.stage())
            : new Key(origin, 0, 0, 0);
    Entry entry = entries.computeIfAbsent(key, _ -> new Entry(entries.size(), origin, placement));
    if (entry.steps.isEmpty() || entry.steps.getLast() != step) {
      entry.steps.add(step);
    }
    return entry;
  }

  private void add(Step.Leaf leaf, int step, long times) {
    Work work = leaf.work();
    Figures added = figures.computeIfAbsent(work, Figures::of);
    Entry entry = entry(leaf.origin(), leaf, step);
    opOfStep[step] = entry.index;
    entry.cycles = entry.cycles.plus(added.cycles.times(times));
    entry.macs = Math.addExact(entry.macs, Math.multiplyExact(work.macs(), times));
    entry.tempBytes = Math.max(entry.tempBytes, added.tempBytes);
    entry.codeBytes += added.codeBytes;
    entry.tileCycles += added.tileCycles * times;
    PlanReport plan = work.plan().orElse(null);
    if (plan != null && (entry.plan == null || plan.tempBytes() > entry.plan.tempBytes())) {
      entry.plan = plan;
    }
  }

  /** The moves of a merged transfer share its cycles by size. */
  private void addTransfer(Step.Transfer transfer, int step, long times) {
    double all = transfer.moves().stream().mapToDouble(OpTable::weight).sum();
    long cycles = transfer.work().cycles();
    double before = 0;
    for (Move<Buffer> move : transfer.moves()) {
      Entry entry = entry(move.origin(), transfer, step);
      if (before == 0) {
        opOfStep[step] = entry.index;
        entry.codeBytes += transfer.work().codeBytes().max();
      }
      long start = Math.round(cycles * (before / all));
      before += weight(move);
      long share = Math.round(cycles * (before / all)) - start;
      entry.cycles = entry.cycles.plus(new CycleSplit(0, 0, 0, share, 0).times(times));
    }
  }

  private static double weight(Move<Buffer> move) {
    return 1.0 + move.onChip().info().bytes();
  }

  int opOf(int step) {
    return opOfStep[step];
  }

  /** All ops of the first replica, then those of the second, and so on. */
  List<OpProfile> ops(Machine machine) {
    return new ReplicatedOps(
        entries.values().stream().map(entry -> profile(entry, machine)).toList(),
        machine.replicas(),
        machine.ipusPerReplica());
  }

  private static OpProfile profile(Entry entry, Machine machine) {
    Placement placement = entry.placement;
    int tiles =
        placement.tiles() == Choices.TileSet.IO
            ? machine.ioTiles()
            : machine.target().tilesPerIpu() - machine.ioTiles();
    double available = (double) entry.cycles.compute() * tiles;
    return new OpProfile(
        Optional.ofNullable(entry.origin.node()),
        entry.origin.label(),
        entry.origin.type(),
        entry.origin.pass(),
        placement.ipu(),
        0,
        unlessNone(placement.phase()),
        unlessNone(placement.stage()),
        entry.cycles,
        entry.macs,
        entry.tempBytes,
        entry.codeBytes,
        available == 0 ? 1 : Math.min(1, entry.tileCycles / available),
        Optional.ofNullable(entry.plan),
        entry.steps);
  }

  private static OptionalInt unlessNone(int value) {
    return value == Placement.NONE ? OptionalInt.empty() : OptionalInt.of(value);
  }
}
