package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The ops that only prepare weights or state. They are emitted once a reader says in which form it
 * wants the result, so that what they read can be held in that form.
 */
final class Preparations {
  /** How long a chain of them may be. */
  private static final int DEEPEST = 12;

  private static final int NEVER = Integer.MAX_VALUE;

  /**
   * One such op.
   *
   * @param deadline the position at which the state that it reads is overwritten
   */
  private record Preparation(Op op, int depth, int deadline) {}

  private final Map<Tensor, Preparation> postponed = new HashMap<>();
  private final Map<Tensor, Integer> lastReads = new HashMap<>();
  private final Map<Tensor, Integer> firstWrites = new HashMap<>();
  private final int end;

  Preparations(List<Op> ops, Set<Tensor> wanted) {
    end = ops.size();
    for (int i = 0; i < end; i++) {
      for (Tensor tensor : ops.get(i).reads()) {
        lastReads.put(tensor, i);
      }
      for (Tensor tensor : ops.get(i).writes()) {
        firstWrites.putIfAbsent(tensor, i);
      }
    }
    wanted.forEach(tensor -> lastReads.put(tensor, end));
  }

  /**
   * Takes an op if it is one.
   *
   * @param undecided whether some state can still be held in any form
   */
  boolean postpone(Op op, Operator operator, Predicate<Tensor> undecided) {
    if (op.outputs().size() != 1
        || op.output(0).role() == Role.STATE
        || Prune.hasSideEffect(op)
        || CostRules.isPlanned(operator)) {
      return false;
    }
    int depth = 1;
    int deadline = NEVER;
    for (Tensor tensor : op.reads()) {
      Preparation source = postponed.get(tensor);
      if (source != null) {
        depth = Math.max(depth, source.depth() + 1);
        deadline = Math.min(deadline, source.deadline());
      } else if (tensor.role() == Role.STATE && undecided.test(tensor)) {
        deadline = Math.min(deadline, firstWrites.getOrDefault(tensor, end));
      } else if (!isWeight(tensor)) {
        return false;
      }
    }
    boolean prepares = depth <= DEEPEST && lastReads.getOrDefault(op.output(0), end) < deadline;
    if (prepares) {
      postponed.put(op.output(0), new Preparation(op, depth, deadline));
    }
    return prepares;
  }

  /** The postponed op that gives a tensor. */
  Optional<Op> of(Tensor tensor) {
    return Optional.ofNullable(postponed.get(tensor)).map(Preparation::op);
  }

  /** Whether a tensor is a weight or is made of weights alone. */
  boolean isWeight(Tensor tensor) {
    return tensor.role() == Role.CONSTANT
        || tensor.role() == Role.WEIGHT
        || (postponed.containsKey(tensor) && !isOfState(tensor));
  }

  boolean isOfState(Tensor tensor) {
    Preparation made = postponed.get(tensor);
    return made != null && made.deadline() != NEVER;
  }
}
