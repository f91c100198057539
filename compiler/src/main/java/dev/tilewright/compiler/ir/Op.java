package dev.tilewright.compiler.ir;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One immutable operation, told apart by identity. An absent optional operand is null. */
public final class Op extends Numbered {
  /** The {@link #slice} of an op that works on the whole batch. */
  public static final int WHOLE_BATCH = -1;

  private final Action action;
  private final List<@Nullable Tensor> inputs;
  private final List<@Nullable Tensor> outputs;
  private final Context context;
  private final List<Tensor> reads;
  private final List<Tensor> writes;

  /**
   * Everything about an op but its work, which the ops derived from it inherit.
   *
   * @param annotations those of the source node
   * @param slice its index within a serialised batch
   * @param code null when its code is its own
   */
  public record Context(
      Origin origin,
      Placement placement,
      Section section,
      PlanHints hints,
      Annotations annotations,
      int slice,
      ScheduleSlot slot,
      @Nullable Code code) {

    public static Context of(Origin origin) {
      return new Context(
          origin,
          Placement.FIRST_IPU,
          Section.MICRO_BATCH,
          PlanHints.DEFAULT,
          new Annotations(Attributes.EMPTY),
          WHOLE_BATCH,
          ScheduleSlot.IN_ORDER,
          null);
    }

    public Context with(Origin other) {
      return new Context(other, placement, section, hints, annotations, slice, slot, code);
    }

    public Context with(Placement other) {
      return new Context(origin, other, section, hints, annotations, slice, slot, code);
    }

    public Context with(Section other) {
      return new Context(origin, placement, other, hints, annotations, slice, slot, code);
    }

    public Context with(PlanHints other) {
      return new Context(origin, placement, section, other, annotations, slice, slot, code);
    }

    public Context with(Annotations other) {
      return new Context(origin, placement, section, hints, other, slice, slot, code);
    }

    public Context inSlice(int other) {
      return new Context(origin, placement, section, hints, annotations, other, slot, code);
    }

    public Context with(ScheduleSlot other) {
      return new Context(origin, placement, section, hints, annotations, slice, other, code);
    }

    public Context sharing(@Nullable Code token) {
      return new Context(origin, placement, section, hints, annotations, slice, slot, token);
    }

    /** The context of a transfer of the given kind that serves this op. */
    public Context forIo(IoKind kind) {
      return with(new Origin(origin.node(), origin.label(), kind)).sharing(null);
    }
  }

  public Op(
      Action action,
      List<? extends @Nullable Tensor> inputs,
      List<? extends @Nullable Tensor> outputs,
      Context context) {
    this.action = action;
    this.reads = present(inputs);
    this.writes = present(outputs);
    this.inputs = allOf(inputs, reads);
    this.outputs = allOf(outputs, writes);
    this.context = context;
  }

  /** The same operands, which need not be sorted out again. */
  private Op(Op like, Action action, Context context) {
    this.action = action;
    this.reads = like.reads;
    this.writes = like.writes;
    this.inputs = like.inputs;
    this.outputs = like.outputs;
    this.context = context;
  }

  public static Op copy(Tensor from, Tensor to, Context context) {
    return new Op(new Action.Copy(), List.of(from), List.of(to), context);
  }

  public static Op transfer(List<Move<Tensor>> moves, Context context) {
    return new Op(
        new Action.Transfer(moves),
        moves.stream().flatMap(move -> move.reads().stream()).toList(),
        moves.stream().flatMap(move -> move.writes().stream()).toList(),
        context);
  }

  /** An op that only holds others. */
  public static Op around(Action action, Context context) {
    return new Op(action, List.of(), List.of(), context);
  }

  public Action action() {
    return action;
  }

  public List<@Nullable Tensor> inputs() {
    return inputs;
  }

  public List<@Nullable Tensor> outputs() {
    return outputs;
  }

  public Context context() {
    return context;
  }

  public Origin origin() {
    return context.origin();
  }

  public Pass pass() {
    return context.origin().pass();
  }

  public Placement placement() {
    return context.placement();
  }

  public Section section() {
    return context.section();
  }

  public PlanHints hints() {
    return context.hints();
  }

  public int slice() {
    return context.slice();
  }

  /** The operator, if this op computes on tiles. */
  public @Nullable Operator operator() {
    return action instanceof Action.Compute compute ? compute.operator() : null;
  }

  /** An input that must be present. */
  public Tensor input(int index) {
    return requireNonNull(inputs.get(index));
  }

  public @Nullable Tensor optionalInput(int index) {
    return index < inputs.size() ? inputs.get(index) : null;
  }

  /** An output that must be present. */
  public Tensor output(int index) {
    return requireNonNull(outputs.get(index));
  }

  public @Nullable Tensor optionalOutput(int index) {
    return index < outputs.size() ? outputs.get(index) : null;
  }

  /** The inputs that are present. */
  public List<Tensor> reads() {
    return reads;
  }

  /** The outputs that are present. */
  public List<Tensor> writes() {
    return writes;
  }

  public Op with(Context other) {
    return new Op(this, action, other);
  }

  public Op with(Action other) {
    return new Op(this, other, context);
  }

  /** This op, and every op inside it, with a changed context. */
  public Op mapContext(UnaryOperator<Context> change) {
    return new Op(
        this,
        action.mapBodies(ops -> ops.stream().map(op -> op.mapContext(change)).toList()),
        change.apply(context));
  }

  public Op at(Placement placement) {
    return mapContext(inner -> inner.with(placement));
  }

  /** This op with values replaced wherever it, or an op inside it, reads or writes them. */
  public Op substitute(UnaryOperator<Tensor> replace) {
    if (action instanceof Action.Transfer transfer) {
      return transfer(transfer.moves().stream().map(move -> move.map(replace)).toList(), context);
    }
    Action inner = action.mapBodies(ops -> ops.stream().map(op -> op.substitute(replace)).toList());
    return new Op(inner, replaced(inputs, replace), replaced(outputs, replace), context);
  }

  /** As {@link #substitute(UnaryOperator)}, leaving the values that are not in the map. */
  public Op substitute(Map<Tensor, Tensor> replacements) {
    return replacements.isEmpty()
        ? this
        : substitute(value -> replacements.getOrDefault(value, value));
  }

  /** Visits the ops that do work, in order, looking inside loops, blocks and branches. */
  public static void forEachLeaf(List<Op> ops, Consumer<Op> visit) {
    for (Op op : ops) {
      List<List<Op>> bodies = op.action.bodies();
      if (bodies.isEmpty()) {
        visit.accept(op);
      }
      bodies.forEach(body -> forEachLeaf(body, visit));
    }
  }

  private static List<@Nullable Tensor> replaced(
      List<@Nullable Tensor> operands, UnaryOperator<Tensor> replace) {
    List<@Nullable Tensor> result = new ArrayList<>(operands.size());
    for (Tensor operand : operands) {
      result.add(operand == null ? null : replace.apply(operand));
    }
    return result;
  }

  private static List<Tensor> present(List<? extends @Nullable Tensor> operands) {
    List<Tensor> present = new ArrayList<>(operands.size());
    for (Tensor operand : operands) {
      if (operand != null) {
        present.add(operand);
      }
    }
    return List.copyOf(present);
  }

  /** Most ops omit no operand, and then one list serves as both. */
  @SuppressWarnings("NullAway") // The list is immutable, so nobody can put a null in it.
  private static List<@Nullable Tensor> allOf(
      List<? extends @Nullable Tensor> operands, List<Tensor> present) {
    return present.size() == operands.size()
        ? present
        : Collections.unmodifiableList(new ArrayList<@Nullable Tensor>(operands));
  }

  @Override
  public String toString() {
    Operator operator = operator();
    return outputs + " = " + (operator == null ? origin().type() : operator.type()) + inputs;
  }
}
