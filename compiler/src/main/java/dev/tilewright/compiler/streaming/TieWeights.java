package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives each further IPU of a pipeline that reads a weight a copy of its own, which is refreshed
 * when the run starts and after each update instead of for every micro-batch.
 */
public final class TieWeights {
  private TieWeights() {}

  private record Use(Tensor weight, int ipu) {}

  public static void run(Ir ir, Strategy strategy, Locations locations) {
    if (!strategy.pipelined() || (ir.settings().isTraining() && !strategy.accumulates())) {
      return;
    }
    Marks<Tensor> changing = new Marks<>();
    for (Op op : ir.ops()) {
      if (op.section() == Section.MICRO_BATCH) {
        changing.addAll(op.writes());
      }
    }
    Table<Tensor, Integer> owners = new Table<>();
    Map<Use, Tensor> twins = new HashMap<>();
    Map<Tensor, Tensor> local = new HashMap<>();
    List<Op> refresh = new ArrayList<>();
    List<Op> ops = new ArrayList<>(ir.ops().size());
    for (Op op : ir.ops()) {
      local.clear();
      int ipu = op.placement().ipu();
      for (Tensor weight : op.reads()) {
        if (weight.role() != Role.WEIGHT
            || op.section() != Section.MICRO_BATCH
            || changing.contains(weight)) {
          continue;
        }
        int owner = owners.keepFirst(weight, ipu);
        if (owner == ipu) {
          continue;
        }
        Location location = locations.of(weight);
        if (!location.offChip() && !location.sharded()) {
          ir.settle(weight, new Home.OnChip(owner, location.storageTiles()));
          local.put(
              weight,
              twins.computeIfAbsent(
                  new Use(weight, ipu),
                  _ -> {
                    Tensor twin = Tensor.of(weight.name() + "_c" + ipu, weight.info(), Role.WEIGHT);
                    locations.fix(twin, Location.ON_CHIP);
                    refresh.add(
                        Op.copy(
                            weight,
                            twin,
                            op.context()
                                .forIo(IoKind.IPU_COPY)
                                .inSlice(Op.WHOLE_BATCH)
                                .with(ScheduleSlot.IN_ORDER)));
                    return twin;
                  }));
        }
      }
      ops.add(op.substitute(local));
    }
    ops.addAll(
        0, refresh.stream().map(copy -> copy.with(copy.context().with(Section.PROLOGUE))).toList());
    if (strategy.accumulates()) {
      refresh.forEach(copy -> ops.add(copy.with(copy.context().with(Section.UPDATE))));
    }
    ir.setOps(ops);
  }
}
