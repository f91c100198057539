package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.UpdateOptions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Orders the weight update over the IPUs of a replica. A collective stops every IPU, so the IPUs
 * work side by side only if their loads, updates and stores alternate between the collectives.
 */
public final class OrderUpdate {
  private OrderUpdate() {}

  public static void run(Ir ir, Strategy strategy) {
    if (!strategy.accumulates() || strategy.machine().ipusPerReplica() == 1) {
      return;
    }
    Tally<Op> rounds = new Tally<>(0);
    Map<Integer, Op> latest = new HashMap<>();
    for (Op op : ir.ops()) {
      if (op.section() == Section.UPDATE && !takesTurn(op, ir.settings())) {
        Op before = latest.put(op.placement().ipu(), op);
        boolean alike = before != null && before.action().getClass() == op.action().getClass();
        rounds.put(op, (before == null ? 0 : rounds.get(before)) + (alike ? 0 : 1));
      }
    }
    List<Op> update = ir.opsWhere(op -> op.section() == Section.UPDATE);
    int start = update.isEmpty() ? 0 : ir.ops().indexOf(update.getFirst());
    List<Op> ops = new ArrayList<>(ir.ops().subList(0, start));
    ops.addAll(
        Ordering.sorted(
            update,
            Comparator.<Op>comparingInt(rounds::get).thenComparingInt(op -> op.placement().ipu())));
    ops.addAll(ir.ops().subList(start + update.size(), ir.ops().size()));
    ir.setOps(ops);
  }

  /** Whether an op of the update has its IPU work alone while the others wait. */
  public static boolean takesTurn(Op op, Settings settings) {
    return !UpdateOptions.overlaps(settings)
        || settings.get(UpdateOptions.EXCLUDED_IPUS).contains(op.placement().ipu());
  }
}
