package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Step;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * What an op does. Each kind is lowered to the {@link Step} of the same name, which gives its
 * meaning.
 */
public sealed interface Action {

  /** Evaluates an operator on tiles. */
  record Compute(Operator operator) implements Action {}

  /** Evaluates a node on the host. */
  record OnHost(HostNode node) implements Action {}

  /** Copies each input to the output at the same index. */
  record Copy() implements Action {}

  /** The op's inputs and outputs are what the moves read and write. */
  record Transfer(List<Move<Tensor>> moves) implements Action {}

  /** From the one input to the one output. */
  record Collective(CollectiveKind kind, CollectiveGroup group) implements Action {
    /** Between the replicas. */
    public Collective(CollectiveKind kind) {
      this(kind, CollectiveGroup.REPLICAS);
    }
  }

  /** From (value, ring) to the ring. */
  record Stash() implements Action {}

  /** From the ring to a value. */
  record Restore() implements Action {}

  /**
   * A group of ops. A scope's inputs and outputs are the values that cross its border; other blocks
   * list none.
   */
  record Block(BlockKind kind, int index, List<Op> ops) implements Action {}

  /** A loop, whose condition is the op's input if it has one. */
  record Repeat(String label, long count, List<Op> ops) implements Action {}

  /** Chooses by the op's first input. */
  record Branch(List<Op> whenTrue, List<Op> whenFalse) implements Action {}

  /** The lists of ops directly inside. */
  default List<List<Op>> bodies() {
    return switch (this) {
      case Block block -> List.of(block.ops());
      case Repeat repeat -> List.of(repeat.ops());
      case Branch branch -> List.of(branch.whenTrue(), branch.whenFalse());
      default -> List.of();
    };
  }

  /** This action with each list of ops inside it rewritten. */
  default Action mapBodies(UnaryOperator<List<Op>> rewrite) {
    return switch (this) {
      case Block block -> new Block(block.kind(), block.index(), rewrite.apply(block.ops()));
      case Repeat repeat -> new Repeat(repeat.label(), repeat.count(), rewrite.apply(repeat.ops()));
      case Branch branch ->
          new Branch(rewrite.apply(branch.whenTrue()), rewrite.apply(branch.whenFalse()));
      default -> this;
    };
  }
}
