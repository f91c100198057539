package dev.tilewright.device.program;

import dev.tilewright.device.tile.Work;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One step of a program. The same step object may be reached from several places; its code exists
 * once. Steps are told apart by identity.
 */
public sealed interface Step {

  /** A step that does work itself. An absent optional operand is null. */
  sealed interface Leaf extends Step {
    Origin origin();

    /** For a copy, where its first destination is. */
    Placement placement();

    Work work();

    List<Buffer> reads();

    List<Buffer> writes();
  }

  /**
   * Evaluates an operator on one set of tiles. An output that is also an input is updated in place.
   */
  record Compute(
      Operator operator,
      List<@Nullable Buffer> inputs,
      List<@Nullable Buffer> outputs,
      Origin origin,
      Placement placement,
      Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return present(inputs);
    }

    @Override
    public List<Buffer> writes() {
      return present(outputs);
    }
  }

  /** Evaluates a node on the host. Operands whose home is on chip travel there and back. */
  record OnHost(
      HostNode node,
      List<@Nullable Buffer> inputs,
      List<@Nullable Buffer> outputs,
      Origin origin,
      Placement placement,
      Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return present(inputs);
    }

    @Override
    public List<Buffer> writes() {
      return present(outputs);
    }
  }

  /**
   * Copies each source to the destination at the same index, all at once: within a tile set,
   * between the tile sets of an IPU, or between IPUs, as their homes say.
   */
  record Copy(
      List<Buffer> reads, List<Buffer> writes, Origin origin, Placement placement, Work work)
      implements Leaf {}

  /** Transfers to and from the host and streaming memory, back to back on one set of tiles. */
  record Transfer(List<Move<Buffer>> moves, Origin origin, Placement placement, Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return Move.readsOf(moves);
    }

    @Override
    public List<Buffer> writes() {
      return Move.writesOf(moves);
    }
  }

  /** An exchange within each group of a kind. */
  record Collective(
      CollectiveKind kind,
      CollectiveGroup group,
      Buffer input,
      Buffer output,
      Origin origin,
      Placement placement,
      Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return List.of(input);
    }

    @Override
    public List<Buffer> writes() {
      return List.of(output);
    }
  }

  /** Writes a value to the next slot of a ring, keeping the others. */
  record Stash(Buffer value, Buffer ring, Origin origin, Placement placement, Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return List.of(value, ring);
    }

    @Override
    public List<Buffer> writes() {
      return List.of(ring);
    }
  }

  /** Reads the slots of a ring in turn, one for each execution. */
  record Restore(Buffer ring, Buffer value, Origin origin, Placement placement, Work work)
      implements Leaf {
    @Override
    public List<Buffer> reads() {
      return List.of(ring);
    }

    @Override
    public List<Buffer> writes() {
      return List.of(value);
    }
  }

  /** Steps that belong together. */
  record Block(BlockKind kind, int index, List<Step> steps) implements Step {}

  /**
   * A loop.
   *
   * @param count the number of iterations; with a condition only the number that timing assumes
   * @param condition a scalar that is tested before each iteration, in place of counting
   */
  record Repeat(String label, long count, @Nullable Buffer condition, List<Step> steps)
      implements Step {}

  /** Runs one of two lists of steps. Timing takes the slower. */
  record Branch(Buffer condition, List<Step> whenTrue, List<Step> whenFalse) implements Step {}

  /** The lists of steps directly inside this one. */
  default List<List<Step>> bodies() {
    return switch (this) {
      case Leaf _ -> List.of();
      case Block block -> List.of(block.steps());
      case Repeat repeat -> List.of(repeat.steps());
      case Branch branch -> List.of(branch.whenTrue(), branch.whenFalse());
    };
  }

  @SuppressWarnings("NullAway") // The list is returned as it is only if it holds no null.
  private static List<Buffer> present(List<@Nullable Buffer> operands) {
    for (int i = 0; i < operands.size(); i++) {
      if (operands.get(i) == null) {
        return operands.stream().filter(Objects::nonNull).toList();
      }
    }
    return operands;
  }
}
