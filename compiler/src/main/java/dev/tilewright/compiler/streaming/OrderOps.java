package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.settings.Choices.PhaseSchedule;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.SerialisingOptions;

/**
 * Puts the ops of each phase and each serialised batch in the order that their schedules prescribe.
 * A schedule only orders ops; whether a transfer then overlaps compute is for the clocks to find.
 */
public final class OrderOps {
  /** The turns in one round of a serialised batch's schedule. */
  private static final int ROUND = 8;

  private final Ir ir;
  private final Strategy strategy;

  private enum Kind {
    LOAD,
    COPY_IN,
    COMPUTE,
    COPY_OUT,
    STORE,
    COLLECTIVE
  }

  private OrderOps(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
  }

  public static void run(Ir ir, Strategy strategy) {
    if (!strategy.phased()
        && !strategy.pipelined()
        && ir.settings().get(SerialisingOptions.BATCH_FACTOR) < 2) {
      return;
    }
    OrderOps pass = new OrderOps(ir, strategy);
    ir.setOps(Ordering.sorted(ir.ops(), pass::compare));
  }

  private int compare(Op a, Op b) {
    int order = a.section().compareTo(b.section());
    order = order != 0 ? order : Integer.compare(a.placement().phase(), b.placement().phase());
    order = order != 0 ? order : Integer.compare(a.placement().stage(), b.placement().stage());
    order = order != 0 ? order : Integer.compare(rankInPhase(a), rankInPhase(b));
    return order != 0 ? order : Integer.compare(timeInBatch(a), timeInBatch(b));
  }

  private int rankInPhase(Op op) {
    ScheduleSlot slot = op.context().slot();
    if (!strategy.phased()
        || slot == ScheduleSlot.IN_ORDER
        || op.section() != Section.MICRO_BATCH
        || HostStreams.isOverlapped(op)) {
      return 0;
    }
    PhaseSchedule schedule = ir.settings().get(PhaseOptions.PHASE_SCHEDULE);
    if (schedule == PhaseSchedule.INTERLEAVING) {
      return slot == ScheduleSlot.AHEAD ? 1 : op.origin().io() == IoKind.IPU_COPY ? 2 : 3;
    }
    return switch (kind(op)) {
      case LOAD -> schedule == PhaseSchedule.BATCH_CLUSTERED_IO ? -1 : 1;
      case COPY_IN, COPY_OUT -> 2;
      case COLLECTIVE -> 3;
      case COMPUTE -> 4;
      case STORE -> 5;
    };
  }

  /**
   * A slice's ops run in its round, or ahead of it to overlap. Ops on the whole batch go with the
   * first slice, or as soon as they can.
   */
  private int timeInBatch(Op op) {
    if (op.slice() == Op.WHOLE_BATCH) {
      return 0;
    }
    Kind kind = kind(op);
    int offset =
        switch (ir.settings().get(SerialisingOptions.BATCH_SCHEDULE)) {
          case SCHEDULER -> 0;
          case ISOMORPHIC -> offset(kind, -2, -1);
          case OVERLAP_ON_IO -> offset(kind, 1 - ROUND, 2 - ROUND);
          case OVERLAP_ON_COMPUTE -> offset(kind, 5 - 2 * ROUND, 1 - ROUND);
        };
    return op.slice() * ROUND + offset;
  }

  private static int offset(Kind kind, int load, int copyIn) {
    return switch (kind) {
      case LOAD -> load;
      case COPY_IN -> copyIn;
      case COMPUTE, COLLECTIVE -> 0;
      case COPY_OUT -> 3;
      case STORE -> 4;
    };
  }

  private static Kind kind(Op op) {
    return switch (op.action()) {
      case Action.Transfer _ ->
          op.writes().contains(((Action.Transfer) op.action()).moves().getFirst().onChip())
              ? Kind.LOAD
              : Kind.STORE;
      case Action.Copy _ -> op.placement().tiles() == TileSet.IO ? Kind.COPY_OUT : Kind.COPY_IN;
      case Action.Collective _ -> Kind.COLLECTIVE;
      default -> Kind.COMPUTE;
    };
  }
}
