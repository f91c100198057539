package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.CodeOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes backward ops read fresh clones of forward ops, so that the originals' results need not be
 * kept. A clone is placed just before its first reader. With phases or stages only the mirroring
 * one recomputes, so what crosses a boundary is a checkpoint.
 */
public final class Recompute {

  private final Strategy strategy;
  private final Table<Tensor, Op> producers;
  private final Marks<Op> marked;
  private final Table<Tensor, Tensor> recomputed = new Table<>();
  private final Marks<Op> cloned = new Marks<>();
  private final List<Op> ops;
  private final Deque<Op> pending = new ArrayDeque<>();
  private final @Nullable Code code;
  private final int mirror;

  private Recompute(Ir ir, Strategy strategy, List<Op> forward, Marks<Op> marked) {

    this.strategy = strategy;
    producers = ir.producers();
    this.marked = marked;
    ops = new ArrayList<>(ir.ops().size() + forward.size());
    code = ir.settings().get(CodeOptions.EXPLICIT_RECOMPUTATION) ? null : Code.RERUN;
    mirror =
        strategy.phased()
            ? 2 * strategy.phases() - 2
            : 2 * forward.stream().mapToInt(this::segment).max().orElse(0);
  }

  public static void run(Ir ir, Strategy strategy) {
    List<Op> forward = ir.opsWhere(op -> op.pass() == Pass.FORWARD);
    Marks<Op> marked = RecomputedOps.choose(ir, forward, strategy);
    if (marked.isEmpty()) {
      return;
    }
    Recompute pass = new Recompute(ir, strategy, forward, marked);
    for (Op op : ir.ops()) {
      pass.ops.add(op.pass() == Pass.BACKWARD ? pass.readingClones(op) : op);
    }
    ir.setOps(pass.ops);
  }

  private Op readingClones(Op reader) {
    for (Tensor tensor : reader.reads()) {
      if (isMissing(tensor, reader)) {
        pending.addLast(requireNonNull(producers.get(tensor)));
      }
    }
    while (!pending.isEmpty()) {
      Op next = pending.getFirst();
      boolean ready = true;
      for (Tensor tensor : next.reads()) {
        if (isMissing(tensor, reader)) {
          pending.addFirst(requireNonNull(producers.get(tensor)));
          ready = false;
        }
      }
      if (ready && cloned.add(pending.removeFirst())) {
        addClone(next, reader);
      }
    }
    return reader.substitute(tensor -> version(tensor, reader));
  }

  /** Whether a tensor should be recomputed for a backward op and has not been yet. */
  private boolean isMissing(Tensor tensor, Op reader) {
    return !recomputed.containsKey(tensor) && isRecomputedFor(tensor, reader);
  }

  private void addClone(Op forward, Op reader) {
    forward
        .writes()
        .forEach(tensor -> recomputed.put(tensor, tensor.like("Recomputed___" + tensor.name())));
    Placement placement =
        forward.placement().inPhase(reader.placement().phase()).inStage(reader.placement().stage());
    ops.add(
        forward
            .substitute(tensor -> version(tensor, reader))
            .with(
                forward
                    .context()
                    .with(forward.origin().in(Pass.RECOMPUTE))
                    .with(placement)
                    .sharing(code)));
  }

  private Tensor version(Tensor tensor, Op reader) {
    Tensor clone = recomputed.get(tensor);
    return clone != null && isRecomputedFor(tensor, reader) ? clone : tensor;
  }

  private boolean isRecomputedFor(Tensor tensor, Op reader) {
    Op producer = producers.get(tensor);
    if (producer == null || !marked.contains(producer)) {
      return false;
    }
    boolean segmented = strategy.phased() || strategy.pipelined();
    return !segmented
        || (segment(reader) == mirror - segment(producer) && segment(reader) != segment(producer));
  }

  private int segment(Op op) {
    return strategy.phased() ? op.placement().phase() : Math.max(0, op.placement().stage());
  }
}
