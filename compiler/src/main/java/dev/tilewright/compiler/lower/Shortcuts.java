package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the ops that Poplar does not carry out as they are written. */
final class Shortcuts {
  private final Map<Tensor, Op> producers = new HashMap<>();

  /** The weight of which a tensor is a view, a part or a copy. */
  private final Map<Tensor, Tensor> weights = new HashMap<>();

  private final Set<Tensor> multiplied = new HashSet<>();
  private final Set<Op> regroupings = new HashSet<>();
  private final Set<Op> intoAccumulator = new HashSet<>();

  Shortcuts(List<Op> leaves) {
    for (Op op : leaves) {
      op.writes().forEach(tensor -> producers.put(tensor, op));
      Operator operator = op.operator();
      if (op.action() instanceof Action.Copy || op.action() instanceof Action.Collective) {
        IntStream.range(0, op.reads().size()).forEach(i -> inherit(op.input(i), op.output(i)));
      } else if (op.action() instanceof Action.Transfer(List<Move<Tensor>> moves)) {
        moves.forEach(move -> move.reads().forEach(source -> inherit(source, move.onChip())));
      } else if (operator != null) {
        visit(op, operator);
      }
    }
  }

  private void visit(Op op, Operator operator) {
    boolean regroups = operator.is("Concat") || operator.is("Split") || operator.is("Slice");
    if ((regroups || operator.is(Trait.VIEW))
        && op.reads().stream().allMatch(tensor -> weightOf(tensor) != null)) {
      op.writes().forEach(tensor -> inherit(op.input(0), tensor));
      if (regroups) {
        regroupings.add(op);
      }
    } else if (operator.is(Trait.MATMUL)) {
      op.reads()
          .forEach(tensor -> Optional.ofNullable(weightOf(tensor)).ifPresent(multiplied::add));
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
    return operator != null && operator.is("Gather") && multiplied.contains(weightOf(op.input(0)));
  }
}
