package dev.tilewright.device.timing;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.Latency;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.Span.Lane;
import dev.tilewright.device.profile.StepProfile.Kind;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Runs a program against the clocks. A step waits for the clocks that it needs and advances them;
 * pipelining and overlap come from that rule alone.
 */
final class Timing {

  private final long microBatches;
  private final Clocks clocks;
  private final Demands demands;

  /** Without a timeline, steps that follow each other on one clock are taken as one. */
  private final boolean withTimeline;

  /** How often each step has run, with loops taken in full. */
  private final long[] executed;

  private final List<Span> spans = new ArrayList<>();

  /** The leaves that the first micro-batch has been through, and when it left the last. */
  private final BitSet passed = new BitSet();

  private long firstDone;

  /** A group is taken step by step the first time, to see where that micro-batch ends. */
  private final BitSet entered = new BitSet();

  Timing(Program program, StepTable table, Demands demands, boolean withTimeline) {

    this.withTimeline = withTimeline;
    microBatches = program.dataFlow().microBatches();
    clocks = new Clocks(program.machine().ipusPerReplica());
    this.demands = demands;
    executed = new long[table.leaves().size()];
    run(table.run(), spans);
  }

  CycleSplit cycles() {
    return clocks.total();
  }

  List<Span> timeline() {
    return spans;
  }

  /** What {@link Latency} reads from the timeline, for a run that was timed without one. */
  long latency() {
    return microBatches > 1 && firstDone > 0 ? firstDone : cycles().total();
  }

  private void run(List<StepTable.Entry> steps, List<Span> into) {
    for (StepTable.Entry entry : steps) {
      Demands.Demand demand = demands.of(entry);
      if (!withTimeline
          && (entry.bodies.isEmpty() || (demand.serial() && entered.get(entry.index)))) {
        if (demand.cycles().total() != 0) {
          noteEnd(entry, advance(demand) + demand.cycles().total());
        }
        continue;
      }
      if (!entry.bodies.isEmpty()) {
        entered.set(entry.index);
      }
      switch (entry.step) {
        case Step.Leaf _ -> runLeaf(entry, demand, into);
        case Step.Block block when block.kind() == BlockKind.BARRIER ->
            clocks.join(demands.everyClock());
        case Step.Block _ -> run(entry.body(), into);
        case Step.Repeat loop -> {
          long before = firstDone;
          runLoop(loop.count(), entry.body(), demand.clocks(), into);
          if (firstDone > before && loop.count() > 1 && recurs(entry)) {
            firstDone = clocks.now(demand.clocks().nextSetBit(0));
          }
        }
        case Step.Branch _ -> {
          clocks.join(demand.clocks());
          List<StepTable.Entry> whenTrue = entry.bodies.getFirst();
          List<StepTable.Entry> whenFalse = entry.bodies.getLast();
          run(alone(whenTrue) >= alone(whenFalse) ? whenTrue : whenFalse, into);
        }
      }
    }
  }

  /** Whether a step runs for each micro-batch, and not only for every other one or fewer. */
  private boolean recurs(StepTable.Entry entry) {
    return entry.executions > microBatches / 2;
  }

  /** A pipeline merges the copies of all its stages, and has other copies while it fills. */
  private boolean hasOneMicroBatch(StepTable.Entry leaf) {
    return demands.of(leaf).kind() != Kind.IPU_COPY;
  }

  private void noteEnd(StepTable.Entry entry, long end) {
    if (entry.bodies.isEmpty()
        && hasOneMicroBatch(entry)
        && recurs(entry)
        && !passed.get(entry.index)) {
      passed.set(entry.index);
      firstDone = Math.max(firstDone, end);
    }
  }

  /** The sum of the steps' lengths: the nodes of a branch are on one IPU and do not overlap. */
  private long alone(List<StepTable.Entry> steps) {
    return steps.stream().mapToLong(step -> demands.of(step).cycles().total()).sum();
  }

  /** Takes a step, and returns when it starts. */
  private long advance(Demands.Demand step) {
    CycleSplit before = clocks.join(step.clocks());
    long start = before.total();
    if (step.cycles().total() > Long.MAX_VALUE - start) {
      throw new ArithmeticException("long overflow");
    }
    clocks.set(step.clocks(), before.plus(step.cycles()));
    return start;
  }

  private void runLeaf(StepTable.Entry entry, Demands.Demand step, List<Span> into) {
    long microBatch = (long) ((double) executed[entry.index]++ * microBatches / entry.executions);
    if (step.cycles().total() == 0) {
      return;
    }
    Step.Leaf leaf = entry.leaf();
    Kind kind = step.kind();
    long start = advance(step);
    long end = start + step.cycles().total();
    int own = Clocks.of(leaf.placement().ipu(), leaf.placement().tiles());
    if (kind == (Clocks.isIo(own) ? Kind.TRANSFER : Kind.COMPUTE)) {
      clocks.markBusy(own, start, end);
    }
    boolean onLinks = kind == Kind.IPU_COPY || kind == Kind.COLLECTIVE;
    for (int clock = step.clocks().nextSetBit(0);
        clock >= 0;
        clock = step.clocks().nextSetBit(clock + 1)) {
      boolean io = Clocks.isIo(clock);
      if (onLinks
          ? !io
              && (kind == Kind.IPU_COPY
                  || leaf.origin().pass() != Pass.UPDATE
                  || Clocks.ipuOf(clock) == Clocks.ipuOf(own))
          : kind == Kind.TILE_COPY || clock == own) {
        Lane lane = onLinks ? Lane.LINKS : io ? Lane.IO_TILES : Lane.COMPUTE_TILES;
        into.add(new Span.Event(entry.index, Clocks.ipuOf(clock), lane, start, end, microBatch));
      }
    }
  }

  /**
   * All tiles in a loop agree on each iteration before it starts. Every iteration therefore takes
   * as long as the first, and the rest are a count.
   */
  private void runLoop(long count, List<StepTable.Entry> steps, BitSet involved, List<Span> into) {
    if (count <= 1) {
      run(count == 1 ? steps : List.of(), into);
      return;
    }
    CycleSplit start = clocks.join(involved);
    Clocks.Mark before = clocks.mark();
    List<Span> body = new ArrayList<>();
    run(steps, body);
    CycleSplit first = clocks.join(involved);
    CycleSplit period = first.plus(start.times(-1));
    long rest = count - 1;
    CycleSplit end = first.plus(period.times(rest));
    clocks.repeatSince(before, involved, rest);
    clocks.set(involved, end);
    long stride = withTimeline ? skip(steps, rest) / rest : 0;
    if (!body.isEmpty()) {
      into.add(new Span.Loop(start.total(), end.total(), period.total(), count, stride, body));
    }
  }

  /**
   * Counts {@code times} executions of the steps, and returns the micro-batches that they cover.
   */
  private long skip(List<StepTable.Entry> steps, long times) {
    long covered = 0;
    for (StepTable.Entry entry : steps) {
      if (entry.bodies.isEmpty()) {
        executed[entry.index] += times;
        if (hasOneMicroBatch(entry)) {
          covered =
              Math.max(
                  covered, (long) ((double) times * microBatches / Math.max(1, entry.executions)));
        }
      }
      long inner = entry.step instanceof Step.Repeat loop ? times * loop.count() : times;
      for (List<StepTable.Entry> body : entry.bodies) {
        covered = Math.max(covered, skip(body, inner));
      }
    }
    return covered;
  }
}
