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
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One immutable operation, told apart by identity. An absent optional operand is null. */
public final class Op extends Numbered {
  /** The {@link #slice} of an op that works on the whole batch. */
  public static final int WHOLE_BATCH = -1;

  private static final Sequence NUMBERS = new Sequence();

  private final Action action;
  private final List<@Nullable Tensor> inputs;
  private final List<@Nullable Tensor> outputs;
  private final Context context;
  private final List<Tensor> reads;
  private final List<Tensor> writes;

  /** Found when it is first asked for, and passed on to copies of the op that are of its kind. */
  private @Nullable OpKind kind;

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
    super(NUMBERS);
    this.action = action;
    this.reads = present(inputs);
    this.writes = present(outputs);
    this.inputs = allOf(inputs, reads);
    this.outputs = allOf(outputs, writes);
    this.context = context;
  }

  /** The same operands, which need not be sorted out again. */
  private Op(Op like, Action action, Context context) {
    super(NUMBERS);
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
    return new Op(new Action.Transfer(moves), Move.readsOf(moves), Move.writesOf(moves), context);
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

  public boolean readsAny(Predicate<Tensor> test) {
    return any(reads, test);
  }

  public boolean writesAny(Predicate<Tensor> test) {
    return any(writes, test);
  }

  private static boolean any(List<Tensor> tensors, Predicate<Tensor> test) {
    for (int i = 0; i < tensors.size(); i++) {
      if (test.test(tensors.get(i))) {
        return true;
      }
    }
    return false;
  }

  /** Whether this is the other op in another context, as far as identity tells. */
  @SuppressWarnings("ReferenceEquality")
  public boolean isCopyOf(Op other) {
    return action == other.action && inputs == other.inputs && outputs == other.outputs;
  }

  OpKind kind(OpKind.Registry registry) {
    OpKind found = kind;
    if (found == null) {
      found = registry.of(this);
      kind = found;
    }
    return found;
  }

  public Op with(Context other) {
    Op copy = new Op(this, action, other);
    // A transfer's kind follows from its origin.
    copy.kind = action instanceof Action.Transfer ? null : kind;
    return copy;
  }

  public Op with(Action other) {
    return new Op(this, other, context);
  }

  /** This op, and every op inside it, with a changed context. */
  public Op mapContext(UnaryOperator<Context> change) {
    if (action.bodies().isEmpty()) {
      return with(change.apply(context));
    }
    return new Op(
        this,
        action.mapBodies(ops -> ops.stream().map(op -> op.mapContext(change)).toList()),
        change.apply(context));
  }

  public Op at(Placement placement) {
    return mapContext(inner -> inner.with(placement));
  }

  /** This op with values replaced wherever it, or an op inside it, reads or writes them. */
  @SuppressWarnings("ReferenceEquality") // A list in which nothing is replaced stays itself.
  public Op substitute(UnaryOperator<Tensor> replace) {
    if (action instanceof Action.Transfer transfer) {
      return transfer(transfer.moves().stream().map(move -> move.map(replace)).toList(), context);
    }
    List<@Nullable Tensor> read = replaced(inputs, replace);
    List<@Nullable Tensor> written = replaced(outputs, replace);
    if (!action.bodies().isEmpty()) {
      return new Op(
          action.mapBodies(ops -> ops.stream().map(op -> op.substitute(replace)).toList()),
          read,
          written,
          context);
    }
    if (read == inputs && written == outputs) {
      return this;
    }
    Op changed = new Op(action, read, written, context);
    changed.kind = alike(inputs, read) && alike(outputs, written) ? kind : null;
    return changed;
  }

  private static boolean alike(List<@Nullable Tensor> before, List<@Nullable Tensor> after) {
    for (int i = 0; i < before.size(); i++) {
      Tensor old = before.get(i);
      Tensor now = after.get(i);
      if (old != null
          && now != null
          && !old.equals(now)
          && (old.isImmediate() || now.isImmediate() || !old.info().equals(now.info()))) {
        return false;
      }
    }
    return true;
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
      for (int i = 0; i < bodies.size(); i++) {
        forEachLeaf(bodies.get(i), visit);
      }
    }
  }

  private static List<@Nullable Tensor> replaced(
      List<@Nullable Tensor> operands, UnaryOperator<Tensor> replace) {
    @Nullable Tensor[] result = null;
    for (int i = 0; i < operands.size(); i++) {
      Tensor operand = operands.get(i);
      Tensor replacement = operand == null ? null : replace.apply(operand);
      if (replacement != null && !replacement.equals(operand)) {
        result = result != null ? result : operands.toArray(new Tensor[operands.size()]);
        result[i] = replacement;
      }
    }
    return result == null ? operands : Arrays.asList(result);
  }

  @SuppressWarnings("NullAway") // Only operands that are present are copied.
  private static List<Tensor> present(List<? extends @Nullable Tensor> operands) {
    for (int i = 0; i < operands.size(); i++) {
      if (operands.get(i) == null) {
        return operands.stream().filter(Objects::nonNull).map(Tensor.class::cast).toList();
      }
    }
    return switch (operands.size()) {
      case 1 -> List.of(operands.getFirst());
      case 2 -> List.of(operands.getFirst(), operands.getLast());
      default -> List.copyOf(operands);
    };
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
