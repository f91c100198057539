package dev.tilewright.compiler.plan;

import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * Who sends to whom in the exchanges of a planned convolution or matmul. A program keeps only each
 * tile's cycles, so this is worked out again from the plan. The result has an entry for each pair
 * of tiles, which suits small targets.
 */
public final class Messages {
  /** Marks partial sums, which are neither operand. */
  public static final int PARTIAL_SUMS = -1;

  /** Data on its way: operand 0 or 1, or {@link #PARTIAL_SUMS}. */
  public record Message(int from, int to, int operand) {}

  private Messages() {}

  /**
   * The messages of one superstep. An operand that does not lie as the plan would have it is left
   * out, as is a reduction in several stages, since their senders do not follow from the plan.
   */
  public static List<Message> of(
      Work work, Superstep step, List<TileMapping> operands, Target chip) {
    PlanReport report = work.plan().orElse(null);
    if (report == null
        || !report.problem().kind().equals(Planner.CONVOLUTION)
        || operands.size() < 2) {
      return List.of();
    }
    Planned planned =
        Planner.plan(
            ConvProblem.decode(report.problem().parameters()),
            chip.withTiles(report.problem().tiles()),
            report.proportion());
    if (!(planned.result() instanceof TileMapping.Blocked result)) {
      return List.of();
    }
    ConvStage stage = ConvStage.named(step.name());
    if (stage == ConvStage.REDUCE_PARTIALS) {
      return Splits.reductionStages(result.sharers()).length == 1 ? reduction(result) : List.of();
    }
    if (!(planned.left() instanceof TileMapping.Blocked left
        && planned.right() instanceof TileMapping.Blocked right)) {
      return List.of();
    }
    List<TileMapping.Axis> grid = grid(result, left, right);
    boolean broadcastsFirst = work.supersteps().stream().anyMatch(Messages::isBroadcast);
    var messages = new ArrayList<Message>();
    for (int operand = 0; operand < 2; operand++) {
      TileMapping.Blocked home = operand == 0 ? left : right;
      // The operand without the result's last axis is the one that a serial loop keeps in place.
      boolean early = broadcastsFirst && !hasAxis(home.axes(), result.axes().getLast());
      if (home.equals(operands.get(operand))
          && stage == (early ? ConvStage.BROADCAST_INPUTS : ConvStage.PARTIAL_SUMS)) {
        gather(grid, home, operand, messages);
      }
    }
    return messages;
  }

  private static boolean isBroadcast(Superstep step) {
    return ConvStage.named(step.name()) == ConvStage.BROADCAST_INPUTS;
  }

  /** The plan's axes in tile order: the result's, then those that are summed over. */
  private static List<TileMapping.Axis> grid(
      TileMapping.Blocked result, TileMapping.Blocked left, TileMapping.Blocked right) {
    TileMapping.Blocked weights = hasAxis(left.axes(), result.axes().getLast()) ? left : right;
    return Stream.concat(
            result.axes().stream(),
            weights.axes().stream().filter(axis -> !hasAxis(result.axes(), axis)))
        .toList();
  }

  /** Each tile gets its block of an operand from the tiles that hold a piece of that block. */
  private static void gather(
      List<TileMapping.Axis> grid, TileMapping.Blocked home, int operand, List<Message> messages) {
    for (int tile = 0; tile < blocks(grid); tile++) {
      var parts = new HashMap<String, Integer>();
      int rest = tile;
      for (TileMapping.Axis axis : grid.reversed()) {
        parts.put(axis.name(), rest % axis.parts());
        rest /= axis.parts();
      }
      int block = 0;
      for (TileMapping.Axis axis : home.axes()) {
        block = block * axis.parts() + parts.getOrDefault(axis.name(), 0);
      }
      for (int from = block * home.sharers(); from < (block + 1) * home.sharers(); from++) {
        if (from != tile && home.slice(from).isPresent()) {
          messages.add(new Message(from, tile, operand));
        }
      }
    }
  }

  /** The tiles that summed the same outputs each collect one share of them from the others. */
  private static List<Message> reduction(TileMapping.Blocked result) {
    var messages = new ArrayList<Message>();
    int depth = result.sharers();
    for (int to = 0; to < blocks(result.axes()) * depth; to++) {
      for (int from = to - to % depth; from < to - to % depth + depth; from++) {
        if (from != to && result.slice(to).isPresent()) {
          messages.add(new Message(from, to, PARTIAL_SUMS));
        }
      }
    }
    return messages;
  }

  private static int blocks(List<TileMapping.Axis> axes) {
    return axes.stream().mapToInt(TileMapping.Axis::parts).reduce(1, (a, b) -> a * b);
  }

  private static boolean hasAxis(List<TileMapping.Axis> axes, TileMapping.Axis axis) {
    return axes.stream().anyMatch(other -> other.name().equals(axis.name()));
  }
}
