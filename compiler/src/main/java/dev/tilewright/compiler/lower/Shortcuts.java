package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the ops that Poplar does not carry out as they are written. */
final class Shortcuts {
  private final Table<Tensor, Op> producers = new Table<>();

  /** The weight of which a tensor is a view, a part or a copy. */
  private final Table<Tensor, Tensor> weights = new Table<>();

  private final Marks<Tensor> multiplied = new Marks<>();
  private final Marks<Op> regroupings = new Marks<>();
  private final Marks<Op> intoAccumulator = new Marks<>();

  Shortcuts(List<Op> leaves, List<@Nullable Conduct> conducts) {
    for (int position = 0; position < leaves.size(); position++) {
      Op op = leaves.get(position);
      Conduct conduct = conducts.get(position);
      for (Tensor tensor : op.writes()) {
        producers.put(tensor, op);
      }
      if (op.action() instanceof Action.Copy || op.action() instanceof Action.Collective) {
        for (int i = 0; i < op.reads().size(); i++) {
          inherit(op.input(i), op.output(i));
        }
      } else if (op.action() instanceof Action.Transfer(List<Move<Tensor>> moves)) {
        moves.forEach(move -> move.reads().forEach(source -> inherit(source, move.onChip())));
      } else if (conduct != null) {
        visit(op, conduct);
      }
    }
  }

  private void visit(Op op, Conduct conduct) {
    if ((conduct.regroups() || conduct.renames())
        && !op.readsAny(tensor -> weightOf(tensor) == null)) {
      op.writes().forEach(tensor -> inherit(op.input(0), tensor));
      if (conduct.regroups()) {
        regroupings.add(op);
      }
    } else if (conduct.multiplies()) {
      for (Tensor tensor : op.reads()) {
        Tensor weight = weightOf(tensor);
        if (weight != null) {
          multiplied.add(weight);
        }
      }
    } else if (isSparseAccumulation(op)) {
      Op source = producers.get(op.input(1));
      while (source != null && source.operator() != null && source.operator().is(Trait.VIEW)) {
        source = producers.get(source.input(0));
      }
      Optional.ofNullable(source)
          .filter(found -> found.operator() != null)
          .ifPresent(found -> intoAccumulator.addAll(List.of(found, op)));
    }
  }

  private void inherit(Tensor source, Tensor result) {
    Tensor weight = weightOf(source);
    if (weight != null) {
      weights.put(result, weight);
    }
  }

  private @Nullable Tensor weightOf(Tensor tensor) {
    return tensor.role().isPersistent() ? tensor : weights.get(tensor);
  }

  static boolean isSparseAccumulation(Op op) {
    Operator operator = op.operator();
    return operator != null
        && operator.is(InternalOp.ACCUMULATE)
        && operator.attributes().getBoolean("sparse", false);
  }

  /**
   * Joining or cutting weights moves nothing, because they are created as the reader wants them.
   */
  boolean regroupsWeights(Op op) {
    return regroupings.contains(op);
  }

  /** A sparse accumulation, or the op before it, which writes straight into the accumulator. */
  boolean isIntoAccumulator(Op op) {
    return intoAccumulator.contains(op);
  }

  /** A lookup in a table that a matmul also reads, and lays out. */
  boolean isTiedLookup(Op op) {
    Operator operator = op.operator();
    Tensor table = operator != null && operator.is("Gather") ? weightOf(op.input(0)) : null;
    return table != null && multiplied.contains(table);
  }
}
