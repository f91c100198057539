package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.CodeOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes backward ops read fresh clones of forward ops, so that the originals' results need not be
 * kept. A clone is placed just before its first reader. With phases or stages only the mirroring
 * one recomputes, so what crosses a boundary is a checkpoint.
 */
public final class Recompute {
  private final Ir ir;
  private final Strategy strategy;
  private final Map<Tensor, Op> producers;
  private final Set<Op> marked;
  private final Map<Tensor, Tensor> recomputed = new HashMap<>();
  private final Set<Op> cloned = new HashSet<>();
  private final List<Op> ops = new ArrayList<>();
  private final int mirror;

  private Recompute(Ir ir, Strategy strategy, List<Op> forward) {
    this.ir = ir;
    this.strategy = strategy;
    producers = ir.producers();
    marked = RecomputedOps.choose(ir, forward, strategy);
    mirror =
        strategy.phased()
            ? 2 * strategy.phases() - 2
            : 2 * forward.stream().mapToInt(this::segment).max().orElse(0);
  }

  public static void run(Ir ir, Strategy strategy) {
    Recompute pass =
        new Recompute(
            ir, strategy, ir.ops().stream().filter(op -> op.pass() == Pass.FORWARD).toList());
    if (pass.marked.isEmpty()) {
      return;
    }
    for (Op op : ir.ops()) {
      pass.ops.add(op.pass() == Pass.BACKWARD ? pass.readingClones(op) : op);
    }
    ir.setOps(pass.ops);
  }

  private Op readingClones(Op reader) {
    Deque<Op> pending = new ArrayDeque<>(missing(reader, reader));
    while (!pending.isEmpty()) {
      Op next = pending.getFirst();
      List<Op> before = missing(next, reader);
      if (before.isEmpty()) {
        if (cloned.add(pending.removeFirst())) {
          addClone(next, reader);
        }
      } else {
        before.forEach(pending::addFirst);
      }
    }
    return reader.substitute(tensor -> version(tensor, reader));
  }

  /**
   * The producers of an op's inputs that should be recomputed for a backward op and have not been
   * yet.
   */
  private List<Op> missing(Op op, Op reader) {
    return op.reads().stream()
        .filter(tensor -> isRecomputedFor(tensor, reader) && !recomputed.containsKey(tensor))
        .map(tensor -> requireNonNull(producers.get(tensor)))
        .toList();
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
                    .sharing(
                        ir.settings().get(CodeOptions.EXPLICIT_RECOMPUTATION)
                            ? null
                            : Code.RERUN)));
  }

  private Tensor version(Tensor tensor, Op reader) {
    return isRecomputedFor(tensor, reader) ? recomputed.getOrDefault(tensor, tensor) : tensor;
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
