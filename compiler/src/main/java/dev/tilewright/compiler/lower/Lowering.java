package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Scheduled;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns each op into one step with its cost, and each tensor into a buffer with its mapping. */
public final class Lowering {
  private final Aliases aliases;
  private final ComputeCosts computes;
  private final MovementCosts movements;
  private final Buffers buffers;
  private final Table<Op, Step> steps = new Table<>();
  private final Pricing pricing;
  private final CodeSharing code;
  private @Nullable Op previous;

  private Lowering(Scheduled scheduled, KnownCosts known) {
    Settings settings = scheduled.ir().settings();
    Uses uses = new Uses(scheduled.ops());
    Layouts layouts = new Layouts(scheduled.ir(), scheduled.machine());
    Libraries libraries = new Libraries(settings, layouts, known);
    aliases = new Aliases(uses);
    pricing = new Pricing(scheduled.ir(), layouts, libraries, known);
    computes = new ComputeCosts(uses, layouts, aliases, pricing, settings);
    movements = new MovementCosts(layouts, libraries, scheduled.machine(), settings);
    code = new CodeSharing(layouts, libraries, settings);
    buffers = new Buffers(layouts, aliases);
  }

  public static Program lower(Scheduled scheduled, KnownCosts known) {
    Lowering lowering = new Lowering(scheduled, known);
    List<Step> setup = lowering.lowerAll(scheduled.ir().setup(), false);
    List<Step> run = lowering.lowerAll(scheduled.ops(), true);
    return new Program(
        scheduled.machine(),
        scheduled.dataFlow(),
        lowering.buffers.all(),
        setup,
        run,
        scheduled.ir().warnings());
  }

  private List<Step> lowerAll(List<Op> ops, boolean timed) {
    List<Step> lowered = new ArrayList<>(ops.size());
    for (Op op : ops) {
      Step step = steps.get(op);
      if (step == null) {
        Cancellation.check();
        step = step(op, timed);
        steps.put(op, step);
        previous = op;
      }
      lowered.add(step);
    }
    return List.copyOf(lowered);
  }

  private Step step(Op op, boolean timed) {
    Origin origin = op.origin();
    Placement place = op.placement();
    Work work = timed ? code.charge(op, work(op)) : Work.NONE;
    return switch (op.action()) {
      case Action.Compute(Operator operator) ->
          new Step.Compute(
              operator, buffers.of(op.inputs()), buffers.of(op.outputs()), origin, place, work);
      case Action.OnHost(HostNode node) ->
          new Step.OnHost(
              node, buffers.of(op.inputs()), buffers.of(op.outputs()), origin, place, work);
      case Action.Copy _ ->
          new Step.Copy(
              buffers.ofEach(op.reads()), buffers.ofEach(op.writes()), origin, place, work);
      case Action.Transfer(List<Move<Tensor>> moves) ->
          new Step.Transfer(
              moves.stream().map(move -> move.<Buffer>map(buffers::of)).toList(),
              origin,
              place,
              work);
      case Action.Collective(CollectiveKind kind, CollectiveGroup group) ->
          new Step.Collective(
              kind, group, in(op, 0), buffers.of(op.output(0)), origin, place, work);
      case Action.Stash _ -> new Step.Stash(in(op, 0), in(op, 1), origin, place, work);
      case Action.Restore _ ->
          new Step.Restore(in(op, 0), buffers.of(op.output(0)), origin, place, work);
      case Action.Block block ->
          new Step.Block(block.kind(), block.index(), lowerAll(block.ops(), timed));
      case Action.Repeat loop ->
          new Step.Repeat(
              loop.label(),
              loop.count(),
              op.optionalInput(0) == null ? null : in(op, 0),
              lowerAll(loop.ops(), timed));
      case Action.Branch branch ->
          new Step.Branch(
              in(op, 0), lowerAll(branch.whenTrue(), timed), lowerAll(branch.whenFalse(), timed));
    };
  }

  private Work work(Op op) {
    return switch (op.action()) {
      case Action.Compute _ -> {
        Work costed = computes.workOf(op);
        yield costed != null ? costed : uncosted(op);
      }
      case Action.OnHost _ -> movements.onHost(op);
      case Action.Copy _ -> movements.copy(op.reads(), op.writes(), op.placement());
      case Action.Transfer(List<Move<Tensor>> moves) -> movements.transfer(moves, op);
      case Action.Collective(CollectiveKind kind, CollectiveGroup group) ->
          movements.collective(kind, group, op, previous);
      case Action.Stash _ -> movements.slot(op.input(0), op.placement());
      case Action.Restore _ -> movements.slot(op.output(0), op.placement());
      case Action.Block _, Action.Repeat _, Action.Branch _ -> Work.NONE;
    };
  }

  /**
   * A view is free, or a copy where it cannot share. What has no rule is charged as a host step.
   */
  private Work uncosted(Op op) {
    if (!op.writes().isEmpty() && aliases.isView(op.writes().getFirst())) {
      return Work.NONE;
    }
    return pricing.conduct(op).covered()
        ? movements.copy(List.of(op.input(0)), List.of(op.output(0)), op.placement())
        : movements.onHost(op);
  }

  private Buffer in(Op op, int index) {
    return buffers.of(op.input(index));
  }
}
