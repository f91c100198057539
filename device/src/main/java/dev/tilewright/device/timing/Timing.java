package dev.tilewright.device.timing;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.Span.Lane;
import dev.tilewright.device.profile.StepProfile.Kind;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Runs a program against the clocks. A step waits for the clocks that it needs and advances them;
 * pipelining and overlap come from that rule alone.
 */
final class Timing {
  private final StepTable table;

  private final long microBatches;
  private final Clocks clocks;
  private final BitSet everyClock = new BitSet();
  private final List<Needs> ofLeaves;
  private final IdentityHashMap<Step, Needs> ofGroups = new IdentityHashMap<>();

  /** How often each step has run, with loops taken in full. */
  private final long[] executed;

  private final List<Span> spans = new ArrayList<>();

  /** The clocks that a step occupies, and for a leaf what it does to them. */
  private record Needs(BitSet clocks, Kind kind, CycleSplit cycles) {}

  Timing(Program program, StepTable table) {

    this.table = table;

    this.microBatches = program.dataFlow().microBatches();

    this.clocks = new Clocks(program.machine().ipusPerReplica());
    this.executed = new long[table.leaves().size()];
    everyClock.set(0, Clocks.of(program.machine().ipusPerReplica(), Choices.TileSet.COMPUTE));
    this.ofLeaves = table.leaves().stream().map(this::needsOfLeaf).toList();
    run(program.steps(), spans);
  }

  CycleSplit cycles() {
    return clocks.total();
  }

  List<Span> timeline() {
    return spans;
  }

  private void run(List<Step> steps, List<Span> into) {
    for (Step step : steps) {
      switch (step) {
        case Step.Leaf leaf -> run(leaf, into);
        case Step.Block block when block.kind() == BlockKind.BARRIER -> clocks.join(everyClock);
        case Step.Block block -> run(block.steps(), into);
        case Step.Repeat loop -> run(loop, into);
        case Step.Branch branch -> {
          clocks.join(needsOf(branch).clocks);
          run(slower(branch), into);
        }
      }
    }
  }

  private List<Step> slower(Step.Branch branch) {
    return alone(branch.whenTrue()) >= alone(branch.whenFalse())
        ? branch.whenTrue()
        : branch.whenFalse();
  }

  /** The sum of the steps' lengths: the nodes of a branch are on one IPU and do not overlap. */
  private long alone(List<Step> steps) {
    return steps.stream().mapToLong(step -> needsOf(step).cycles.total()).sum();
  }

  private void run(Step.Leaf leaf, List<Span> into) {
    int index = table.indexOf(leaf);
    Needs step = ofLeaves.get(index);
    long microBatch = (long) ((double) executed[index]++ * microBatches / table.executions(index));
    if (step.cycles.total() == 0) {
      return;
    }
    CycleSplit before = clocks.join(step.clocks);
    long start = before.total();
    long end = Math.addExact(start, step.cycles.total());
    clocks.set(step.clocks, before.plus(step.cycles));
    int own = Clocks.of(leaf.placement().ipu(), leaf.placement().tiles());
    if (step.kind == (Clocks.isIo(own) ? Kind.TRANSFER : Kind.COMPUTE)) {
      clocks.markBusy(own, start, end);
    }
    boolean onLinks = step.kind == Kind.IPU_COPY || step.kind == Kind.COLLECTIVE;
    for (int clock = step.clocks.nextSetBit(0);
        clock >= 0;
        clock = step.clocks.nextSetBit(clock + 1)) {
      boolean io = Clocks.isIo(clock);
      if (onLinks
          ? !io
              && (step.kind == Kind.IPU_COPY
                  || leaf.origin().pass() != Pass.UPDATE
                  || Clocks.ipuOf(clock) == Clocks.ipuOf(own))
          : step.kind == Kind.TILE_COPY || clock == own) {
        Lane lane = onLinks ? Lane.LINKS : io ? Lane.IO_TILES : Lane.COMPUTE_TILES;
        into.add(new Span.Event(index, Clocks.ipuOf(clock), lane, start, end, microBatch));
      }
    }
  }

  /**
   * All tiles in a loop agree on each iteration before it starts. Every iteration therefore takes
   * as long as the first, and the rest are a count.
   */
  private void run(Step.Repeat loop, List<Span> into) {
    if (loop.count() <= 1) {
      run(loop.count() == 1 ? loop.steps() : List.of(), into);
      return;
    }
    BitSet involved = needsOf(loop).clocks;
    CycleSplit start = clocks.join(involved);
    Clocks.Mark before = clocks.mark();
    List<Span> body = new ArrayList<>();
    run(loop.steps(), body);
    CycleSplit first = clocks.join(involved);
    CycleSplit period = first.plus(start.times(-1));
    long rest = loop.count() - 1;
    CycleSplit end = first.plus(period.times(rest));
    clocks.repeatSince(before, involved, rest);
    clocks.set(involved, end);
    long stride = skip(loop.steps(), rest) / rest;
    if (!body.isEmpty()) {
      into.add(
          new Span.Loop(start.total(), end.total(), period.total(), loop.count(), stride, body));
    }
  }

  /**
   * Counts {@code times} executions of the steps, and returns the micro-batches that they cover.
   */
  private long skip(List<Step> steps, long times) {
    long covered = 0;
    for (Step step : steps) {
      if (step instanceof Step.Leaf leaf) {
        int index = table.indexOf(leaf);
        executed[index] += times;
        covered =
            Math.max(
                covered,
                (long) ((double) times * microBatches / Math.max(1, table.executions(index))));
      }
      long inner = step instanceof Step.Repeat loop ? times * loop.count() : times;
      for (List<Step> body : step.bodies()) {
        covered = Math.max(covered, skip(body, inner));
      }
    }
    return covered;
  }

  private Needs needsOf(Step step) {
    if (step instanceof Step.Leaf leaf) {
      return ofLeaves.get(table.indexOf(leaf));
    }
    Needs known = ofGroups.get(step);
    if (known == null) {
      known = needsOfGroup(step);
      ofGroups.put(step, known);
    }
    return known;
  }

  /**
   * Whatever crosses between tile sets or leaves over the links stops its whole IPU. The replicas
   * exchange gradients and weights in a sync of all their IPUs.
   */
  private Needs needsOfLeaf(Step.Leaf leaf) {
    Kind kind = StepTable.kindOf(leaf);
    BitSet occupied = new BitSet();
    if (kind == Kind.COMPUTE || kind == Kind.TRANSFER) {
      occupied.set(Clocks.of(leaf.placement().ipu(), leaf.placement().tiles()));
    } else if (kind == Kind.COLLECTIVE && leaf.origin().pass() == Pass.UPDATE) {
      occupied.or(everyClock);
    } else {
      for (Home.OnChip home : StepTable.homesOf(leaf)) {
        occupied.set(Clocks.of(home.ipu(), Choices.TileSet.COMPUTE));
        occupied.set(Clocks.of(home.ipu(), Choices.TileSet.IO));
      }
    }
    return new Needs(occupied, kind, CycleSplit.of(leaf.work()));
  }

  private Needs needsOfGroup(Step group) {
    BitSet occupied = new BitSet();
    CycleSplit longest = CycleSplit.ZERO;
    for (List<Step> body : group.bodies()) {
      CycleSplit sum = CycleSplit.ZERO;
      for (Step step : body) {
        Needs needs = needsOf(step);
        occupied.or(needs.clocks);
        sum = sum.plus(needs.cycles);
      }
      longest = sum.total() > longest.total() ? sum : longest;
    }
    long count = group instanceof Step.Repeat loop ? loop.count() : 1;
    return new Needs(occupied, Kind.COMPUTE, longest.times(count));
  }
}
