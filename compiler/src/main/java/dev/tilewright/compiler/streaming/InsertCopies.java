package dev.tilewright.compiler.streaming;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Gives every tensor a home, and copies it wherever an op runs on another IPU or tile set: once for
 * each destination.
 */
public final class InsertCopies {
  private final Ir ir;
  private final Strategy strategy;

  private final List<Op> ops;
  private final Table<Tensor, Op> writers = new Table<>();
  private final Table<Tensor, Map<Destination, Tensor>> copies = new Table<>();
  private final Map<Tensor, Tensor> local = new HashMap<>();
  private final List<Op> copiesBack = new ArrayList<>();

  /** A home, and the stretch of the program for which a copy there is kept. */
  private record Destination(Home.OnChip home, Section section, int phase, int stage) {}

  private InsertCopies(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
    ops = new ArrayList<>(ir.ops().size());
  }

  public static void run(Ir ir, Strategy strategy) {
    InsertCopies pass = new InsertCopies(ir, strategy);
    ir.ops().forEach(pass::visit);
    ir.setOps(pass.ops);
    // What is left without a home is only ever touched by the host.
    Op.forEachLeaf(
        Stream.concat(
                ir.setup().stream(),
                ir
                    .opsWhere(
                        op ->
                            op.action() instanceof Action.OnHost || !op.action().bodies().isEmpty())
                    .stream())
            .toList(),
        op ->
            Stream.concat(op.reads().stream(), op.writes().stream())
                .forEach(tensor -> ir.settle(tensor, Home.HOST)));
  }

  private void visit(Op op) {
    Home.OnChip here = op.placement().home();
    boolean reachesAnywhere =
        op.action() instanceof Action.Copy || op.action() instanceof Action.OnHost;
    local.clear();
    for (Tensor tensor : op.reads()) {
      if (!(op.action() instanceof Action.OnHost)
          && isElsewhere(tensor, here)
          && !reachesAnywhere) {
        local.put(tensor, copyOf(tensor, op));
      }
    }
    for (Tensor tensor : op.writes()) {
      copies.remove(tensor);
      if (isElsewhere(tensor, here) && !reachesAnywhere) {
        Tensor copy = local.computeIfAbsent(tensor, _ -> tensor.like(tensor.name()));
        ir.settle(copy, here);
        copiesBack.add(
            Op.copy(
                copy,
                tensor,
                op.context()
                    .forIo(kind(here, homeOf(tensor)))
                    .with(op.placement().at(homeOf(tensor)))));
      }
      writers.put(tensor, op);
    }
    for (List<Op> body : op.action().bodies()) {
      Op.forEachLeaf(body, inner -> inner.writes().forEach(tensor -> ir.settle(tensor, here)));
    }
    ops.add(op.substitute(local));
    if (!copiesBack.isEmpty()) {
      ops.addAll(copiesBack);
      copiesBack.clear();
    }
  }

  /** Settles a tensor here if it has no home yet, and says whether it is on other tiles. */
  private boolean isElsewhere(Tensor tensor, Home.OnChip here) {
    return ir.settle(tensor, tensor.isDynamic() ? Home.HOST : here) instanceof Home.OnChip home
        && !home.equals(here);
  }

  private Tensor copyOf(Tensor tensor, Op reader) {
    Placement at = reader.placement();
    Destination destination =
        switch (tensor.role()) {
          case CONSTANT -> new Destination(at.home(), Section.PROLOGUE, 0, 0);
          case ACTIVATION, STASH -> new Destination(at.home(), reader.section(), 0, at.stage());
          case WEIGHT, OPTIMIZER_STATE, ACCUMULATOR, STATE ->
              new Destination(at.home(), reader.section(), at.phase(), at.stage());
        };
    return copies
        .keepFirst(tensor, new HashMap<>())
        .computeIfAbsent(
            destination,
            _ -> {
              Tensor copy =
                  tensor.role() == Role.CONSTANT
                      ? duplicate(tensor, reader)
                      : transfer(tensor, reader);
              ir.settle(copy, at.home());
              return copy;
            });
  }

  /** A constant is simply held in each place that needs it. */
  private Tensor duplicate(Tensor constant, Op reader) {
    NdArray known = constant.known();
    Buffer.Initial initial = constant.initial();
    if (known != null) {
      return Tensor.constant(constant.name(), known);
    }
    if (initial != null) {
      return Tensor.stored(constant.name(), constant.info(), Role.CONSTANT, initial);
    }
    Tensor twin = Tensor.of(constant.name(), constant.info(), Role.CONSTANT);
    ir.addSetup(Op.copy(constant, twin, reader.context()));
    return twin;
  }

  private Tensor transfer(Tensor tensor, Op reader) {
    Home.OnChip from = homeOf(tensor);
    Home.OnChip to = reader.placement().home();
    Op writer = tensor.role().isPersistent() ? null : writers.get(tensor);
    Op.Context context = reader.context().inSlice(writer == null ? Op.WHOLE_BATCH : writer.slice());
    if (writer != null && writer.section() == reader.section() && strategy.phased()) {
      // A preloaded tensor must be in place before the next phase's transfers start, or its copy
      // would wait for them.
      if (writer.context().slot() == ScheduleSlot.AHEAD) {
        context = writer.context();
      } else if (from.ipu() != to.ipu()
          && writer.placement().phase() < reader.placement().phase()) {
        context = writer.context().with(ScheduleSlot.DEFERRED);
      }
    }
    Tensor copy =
        tensor.like(from.ipu() == to.ipu() ? tensor.name() : tensor.name() + "_c" + to.ipu());
    ops.add(Op.copy(tensor, copy, context.forIo(kind(from, to)).with(context.placement().at(to))));
    return copy;
  }

  private Home.OnChip homeOf(Tensor tensor) {
    return (Home.OnChip) requireNonNull(ir.home(tensor));
  }

  private static IoKind kind(Home.OnChip from, Home.OnChip to) {
    return from.ipu() == to.ipu() ? IoKind.IO_TILE_COPY : IoKind.IPU_COPY;
  }
}
