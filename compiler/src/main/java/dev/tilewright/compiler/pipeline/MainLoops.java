package dev.tilewright.compiler.pipeline;

import dev.tilewright.compiler.front.InputModes;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.streaming.HostStreams;
import dev.tilewright.compiler.streaming.MergeExchanges;
import dev.tilewright.compiler.streaming.OrderUpdate;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.device.settings.UpdateOptions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Wraps the sections in the loops over batches and micro-batches.
 *
 * <p>Pipelining and overlapped host IO are one mechanism. The micro-batch is divided into lanes,
 * each with a delay, and in cycle c a lane works on micro-batch c − delay. A stage's delay is its
 * number; an overlapped load runs a cycle before its stage and an overlapped store a cycle after.
 * Cycles in which some lanes idle are the fill and the flush.
 */
public final class MainLoops {
  private final Ir ir;
  private final Strategy strategy;
  private final Op.Context context = Op.Context.of(new Origin(null, "main", "Loop", Pass.IO));

  /**
   * The parts of a cycle, in order. The copies from IO tiles join both clocks, so they come before
   * the transfers start.
   */
  private enum Part {
    COPY_IN,
    STORE,
    LOAD,
    COMPUTE,
    COPY_ACROSS
  }

  private record Lane(Part part, int delay) implements Comparable<Lane> {
    @Override
    public int compareTo(Lane other) {
      return part == other.part ? Integer.compare(delay, other.delay) : part.compareTo(other.part);
    }
  }

  private MainLoops(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
  }

  /** The ops of one run. */
  public static List<Op> build(Ir ir, Strategy strategy) {
    MainLoops loops = new MainLoops(ir, strategy);

    List<Op> run = new ArrayList<>(loops.merged(loops.section(Section.PROLOGUE)));
    run.addAll(loops.batches());
    run.addAll(loops.merged(loops.section(Section.EPILOGUE)));
    return run;
  }

  /**
   * Under OverlapLoops the first load of each batch moves ahead of the last batch's weight update,
   * as in PopART's transforms/overlapio.cpp.
   */
  private List<Op> batches() {
    List<Op> early =
        strategy.accumulates() && strategy.batchesPerStep() > 1
            ? section(Section.MICRO_BATCH).stream().filter(this::loadsDuringUpdate).toList()
            : List.of();
    List<Op> inner = innerLoop(Set.copyOf(early));
    List<Op> update = update();
    if (early.isEmpty()) {
      return repeat(
          "batches", strategy.accumulates() ? strategy.batchesPerStep() : 1, joined(inner, update));
    }
    List<Op> load = merged(early);
    return joined(
        load,
        repeat("batches", strategy.batchesPerStep() - 1, joined(inner, load, update)),
        inner,
        update);
  }

  private static boolean opensBatch(Op op) {
    return HostStreams.isOverlapped(op) && !op.writes().isEmpty() && op.placement().stage() <= 0;
  }

  private boolean loadsDuringUpdate(Op op) {
    return opensBatch(op)
        && InputModes.exchangeOf(ir, op.origin().label()) == ExchangeStrategy.OVERLAP_LOOPS;
  }

  @SafeVarargs
  private static List<Op> joined(List<Op>... parts) {
    List<Op> ops = new ArrayList<>();
    for (List<Op> part : parts) {
      ops.addAll(part);
    }
    return ops;
  }

  /**
   * Each transfer syncs the whole replica, so an IPU that streams its state in a turn of its own
   * keeps the others waiting. The schedule that spares memory does not gather its loads.
   */
  private List<Op> update() {
    List<Op> own = section(Section.UPDATE);
    boolean sparing =
        ir.settings().get(UpdateOptions.SCHEDULE)
            == Choices.UpdateSchedule.OVERLAP_MEMORY_OPTIMIZED;
    List<Op> ops = new ArrayList<>();
    Op streaming = null;
    for (Op op : sparing ? own : merged(own)) {
      if (streaming != null && streaming.placement().ipu() != op.placement().ipu()) {
        ops.add(block(BlockKind.BARRIER, 0, List.of()));
        streaming = null;
      }
      if (op.action() instanceof Action.Transfer && OrderUpdate.takesTurn(op, ir.settings())) {
        streaming = op;
      }
      ops.add(op);
    }
    return ops;
  }

  /**
   * The loop over micro-batches, without the first run of the loads that have been done already.
   */
  private List<Op> innerLoop(Set<Op> loaded) {
    List<Op> ops = section(Section.MICRO_BATCH);
    String label = strategy.accumulates() ? "micro-batches" : "batches";
    if (!strategy.pipelined() && ops.stream().noneMatch(HostStreams::isOverlapped)) {
      return repeat(label, strategy.depth(), merged(ops));
    }
    SortedMap<Lane, List<Op>> lanes = lanes(ops);
    int first = lanes.keySet().stream().mapToInt(Lane::delay).min().orElse(0);
    int last = lanes.keySet().stream().mapToInt(Lane::delay).max().orElse(0);
    int depth = strategy.depth();
    if (depth <= last - first) {
      throw new SettingsException(
          "overlapping host IO needs at least "
              + (last - first + 1)
              + " "
              + label
              + " in a row here, but there are "
              + depth
              + "; raise "
              + (strategy.accumulates()
                      ? TrainingOptions.ACCUMULATION_FACTOR
                      : FlowOptions.BATCHES_PER_STEP)
                  .key());
    }
    List<Op> fill =
        loaded.isEmpty()
            ? cycles(lanes, first, last)
            : joined(
                merged(ops.stream().filter(op -> opensBatch(op) && !loaded.contains(op)).toList()),
                cycles(lanes, first + 1, last));
    return List.of(
        block(BlockKind.FILL, 0, fill),
        block(
            BlockKind.MAIN,
            0,
            List.of(
                Op.around(
                    new Action.Repeat(label, depth - (last - first), cycles(lanes, last, last + 1)),
                    context))),
        block(BlockKind.FLUSH, 0, cycles(lanes, first + depth, last + depth)));
  }

  private SortedMap<Lane, List<Op>> lanes(List<Op> ops) {
    Marks<Tensor> loadedAhead = new Marks<>();
    Marks<Tensor> storedLater = new Marks<>();
    for (Op op : ops) {
      if (HostStreams.isOverlapped(op)) {
        loadedAhead.addAll(op.writes());
        storedLater.addAll(op.reads());
      }
    }
    SortedMap<Lane, List<Op>> lanes = new TreeMap<>();
    for (Op op : ops) {
      int stage = Math.max(0, op.placement().stage());
      Lane lane;
      if (HostStreams.isOverlapped(op)) {
        lane =
            op.writes().isEmpty()
                ? new Lane(Part.STORE, stage + 1)
                : new Lane(Part.LOAD, stage - 1);
      } else if (loadedAhead.containsAny(op.reads())) {
        lane = new Lane(Part.COPY_IN, stage);
      } else {
        lane =
            new Lane(
                op.context().slot() == ScheduleSlot.CYCLE_END ? Part.COPY_ACROSS : Part.COMPUTE,
                stage);
      }
      lanes.computeIfAbsent(lane, _ -> new ArrayList<>()).add(op);
    }
    lanes.replaceAll(
        (lane, own) ->
            lane.part() != Part.COMPUTE
                ? merged(own)
                : List.of(
                    block(
                        BlockKind.STAGE,
                        lane.delay(),
                        // A copy to IO tiles waits for their transfers, so it comes last.
                        merged(
                            storedLater.isEmpty()
                                ? own
                                : Ordering.sorted(
                                    own,
                                    Comparator.comparing(
                                        op -> storedLater.containsAny(op.writes())))))));
    return lanes;
  }

  private List<Op> cycles(SortedMap<Lane, List<Op>> lanes, int from, int to) {
    List<Op> ops = new ArrayList<>();
    for (int cycle = from; cycle < to; cycle++) {
      List<Op> copies = new ArrayList<>();
      for (Map.Entry<Lane, List<Op>> lane : lanes.entrySet()) {
        int microBatch = cycle - lane.getKey().delay();
        if (microBatch >= 0 && microBatch < strategy.depth()) {
          (lane.getKey().part() == Part.COPY_ACROSS ? copies : ops).addAll(lane.getValue());
        }
      }
      if (!copies.isEmpty()) {
        // One step, so that the links work side by side and each copy reads its source before
        // another overwrites it.
        ops.add(
            new Op(
                new Action.Copy(),
                copies.stream().map(copy -> copy.input(0)).toList(),
                copies.stream().map(copy -> copy.output(0)).toList(),
                copies.getFirst().context()));
      }
    }
    return ops;
  }

  private List<Op> section(Section section) {
    return ir.opsWhere(op -> op.section() == section);
  }

  private List<Op> merged(List<Op> ops) {
    return MergeExchanges.merge(ops, ir.settings());
  }

  private List<Op> repeat(String label, long count, List<Op> ops) {
    return count == 1 ? ops : List.of(Op.around(new Action.Repeat(label, count, ops), context));
  }

  private Op block(BlockKind kind, int index, List<Op> ops) {
    return Op.around(new Action.Block(kind, index, ops), context);
  }
}
