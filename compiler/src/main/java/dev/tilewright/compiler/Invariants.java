package dev.tilewright.compiler;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.TileSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What must hold of the IR between passes. A broken one is a fault of the compiler, never of the
 * model.
 */
final class Invariants {
  private final Ir ir;
  private final List<String> broken = new ArrayList<>();

  private Invariants(Ir ir) {
    this.ir = ir;
  }

  /**
   * Every broken invariant.
   *
   * @param strategy null before the ops are placed
   * @param homed whether every tensor should have its home by now
   */
  static List<String> check(Ir ir, @Nullable Strategy strategy, boolean homed) {
    Invariants rules = new Invariants(ir);
    rules.order();
    rules.dataFlow();
    Op.forEachLeaf(ir.ops(), rules::operands);
    if (strategy != null) {
      ir.ops().forEach(op -> rules.placement(op, strategy));
      rules.causality();
    }
    if (homed) {
      Op.forEachLeaf(ir.ops(), rules::homes);
    }
    return rules.broken;
  }

  private void order() {
    Set<Op> seen = new HashSet<>();
    Section section = Section.PROLOGUE;
    for (Op op : ir.ops()) {
      require(seen.add(op), op, "occurs twice");
      require(op.section().compareTo(section) >= 0, op, "follows an op of a later section");
      section = op.section();
    }
  }

  private void dataFlow() {
    Set<Tensor> written = new HashSet<>(ir.inputs().values());
    Set<Tensor> computed = new HashSet<>();
    ir.setup().forEach(op -> written.addAll(op.writes()));
    for (Op op : ir.ops()) {
      for (Tensor tensor : op.reads()) {
        boolean needsWriter =
            tensor.role() == Role.ACTIVATION
                || (tensor.role() == Role.CONSTANT && tensor.initial() == null);
        require(
            !needsWriter || written.contains(tensor),
            op,
            "reads " + tensor + " before it is written");
      }
      for (Tensor tensor : op.writes()) {
        require(tensor.role() != Role.CONSTANT, op, "writes a constant");
        boolean fresh =
            op.operator() != null
                && tensor.role() == Role.ACTIVATION
                && !op.reads().contains(tensor);
        require(!fresh || computed.add(tensor), op, "computes " + tensor + " a second time");
        written.add(tensor);
      }
    }
    for (Tensor wanted : ir.wanted()) {
      if (wanted.role() == Role.ACTIVATION && !written.contains(wanted)) {
        broken.add("nothing computes " + wanted + ", which the run returns or minimises");
      }
    }
  }

  private void operands(Op op) {
    switch (op.action()) {
      case Action.Copy _ -> {
        require(op.reads().size() == op.writes().size(), op, "has unpaired operands");
        for (int i = 0; i < Math.min(op.reads().size(), op.writes().size()); i++) {
          Tensor from = op.reads().get(i);
          Tensor to = op.writes().get(i);
          require(
              from.isDynamic() || to.isDynamic() || from.info().elements() == to.info().elements(),
              op,
              "changes the size of what it copies");
        }
      }
      case Action.Collective _ ->
          require(
              op.reads().size() == op.writes().size() && op.input(0).type() == op.output(0).type(),
              op,
              "changes the type of what it exchanges");
      case Action.Stash _ -> require(op.output(0).role() == Role.STASH, op, "writes to no stash");
      case Action.Restore _ -> require(op.input(0).role() == Role.STASH, op, "reads from no stash");
      default -> {}
    }
  }

  private void placement(Op op, Strategy strategy) {
    Placement at = op.placement();
    require(
        at.ipu() >= 0 && at.ipu() < strategy.machine().ipusPerReplica(),
        op,
        "is on no IPU of its replica");
    require(
        at.tiles() == TileSet.COMPUTE || strategy.machine().ioTiles() > 0,
        op,
        "is on IO tiles that do not exist");
    require(
        strategy.phased() == (at.phase() != Placement.NONE),
        op,
        "has a phase without phasing, or lacks one");
    require(
        strategy.pipelined() == (at.stage() != Placement.NONE),
        op,
        "has a stage without pipelining, or lacks one");
  }

  /** A later stage works on an earlier micro-batch, so nothing may flow back from it. */
  private void causality() {
    Map<Tensor, Integer> stages = new HashMap<>();
    for (Op op : ir.ops()) {
      int stage = op.placement().stage();
      if (op.section() == Section.MICRO_BATCH) {
        for (Tensor tensor : op.reads()) {
          require(
              stages.getOrDefault(tensor, stage) <= stage,
              op,
              "reads " + tensor + " from a later stage");
        }
        op.writes().stream()
            .filter(tensor -> tensor.role() == Role.ACTIVATION)
            .forEach(tensor -> stages.put(tensor, stage));
      }
    }
  }

  private void homes(Op op) {
    for (Tensor tensor : Stream.concat(op.reads().stream(), op.writes().stream()).toList()) {
      Home home = ir.home(tensor);
      require(home != null, op, "touches " + tensor + ", which has no home");
      if (op.operator() != null) {
        require(
            !(home instanceof Home.Remote), op, "computes on " + tensor + " in streaming memory");
        require(
            !(home instanceof Home.OnChip) || home.equals(op.placement().home()),
            op,
            "computes on " + tensor + " on other tiles");
      }
    }
  }

  private void require(boolean holds, Op op, String otherwise) {
    if (!holds) {
      broken.add(op + " " + otherwise);
    }
  }
}
