package dev.tilewright.compiler.parallel;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ranks;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the forward graph as the program of one rank of a tensor-parallel group. Ops with
 * weights and attention are split, and the ops after them follow for as long as they can.
 * Everything else is repeated on each rank.
 */
public final class SplitTensors {
  /** Smaller weights than this are not worth a collective at any size of model. */
  private static final long LEAST_ELEMENTS = 1024;

  private record Part(Tensor tensor, int axis, Op.Context maker) {}

  private record Request(Tensor whole, int axis) {}

  private final Ir ir;
  private final Ranks ranks;
  private final Set<Tensor> wanted;
  private final Map<Tensor, Long> lookups;
  private final Map<Tensor, Long> readers;
  private final List<Op> ops = new ArrayList<>();

  /** The tensors that exist only in parts, until something joins them. */
  private final Map<Tensor, Part> apart = new HashMap<>();

  private final Map<Request, Tensor> parts = new HashMap<>();
  private final Preparations preparations;

  /** The persistent tensors that are held in parts, and their joined copies. */
  private final Map<Tensor, Part> held = new HashMap<>();

  private final Map<Tensor, Tensor> joined = new HashMap<>();
  private final Set<Tensor> usedWhole = new HashSet<>();
  private final Map<Tensor, Tensor> shares = new HashMap<>();
  private final List<Op> undivided = new ArrayList<>();
  private final List<Op> repeatedKeys = new ArrayList<>();

  private SplitTensors(Ir ir, int count) {
    this.ir = ir;
    ranks = new Ranks(count);
    wanted = ir.wanted();
    preparations = new Preparations(ir.ops(), wanted);
    readers =
        ir.ops().stream()
            .flatMap(op -> op.reads().stream())
            .collect(Collectors.groupingBy(tensor -> tensor, Collectors.counting()));
    lookups =
        ir.ops().stream()
            .filter(op -> op.operator() != null && op.operator().is("Gather"))
            .collect(Collectors.groupingBy(op -> op.input(0), Collectors.counting()));
  }

  public static void run(Ir ir) {
    int count = Group.size(ir);
    ir.setTensorParallel(count);
    if (count == 1) {
      return;
    }
    JoinedProjections.run(ir, count, op -> Group.maySplit(op, ir));
    HeadNorms.run(ir);
    SplitTensors pass = new SplitTensors(ir, count);
    ir.ops().forEach(pass::visit);
    pass.wanted.forEach(pass::whole);
    ir.setOps(pass.ops);
    ir.rebind(tensor -> pass.held.containsKey(tensor) ? pass.held.get(tensor).tensor() : tensor);
    Prune.run(ir);
    if (!pass.undivided.isEmpty()) {
      ir.warn(
          "These ops do not divide among "
              + count
              + " IPUs, so each IPU repeats them and holds their weights: "
              + Culprits.describe(pass.undivided),
          "Choose a tensorParallel that divides their heads and features.",
          Culprits.nodes(pass.undivided));
    }
    if (!pass.repeatedKeys.isEmpty()) {
      ir.warn(
          "There are fewer heads of keys than "
              + count
              + ", so each IPU of a group holds the whole cache of "
              + Culprits.describe(pass.repeatedKeys),
          "Lower tensorParallel, and shard over more groups.",
          Culprits.nodes(pass.repeatedKeys));
    } else {
      pass.warnOfWholeState();
    }
  }

  private void warnOfWholeState() {
    List<Op> writers =
        ir.ops().stream()
            .filter(
                op ->
                    op.writesAny(
                        tensor ->
                            tensor.role() == Role.STATE
                                && usedWhole.contains(tensor)
                                && tensor.info().elements() >= LEAST_ELEMENTS))
            .toList();
    if (!writers.isEmpty()) {
      ir.warn(
          "Each IPU of a group holds the whole state of "
              + Culprits.describe(writers)
              + ", since what is written to it is not split",
          "Lower tensorParallel, and shard over more groups.",
          Culprits.nodes(writers));
    }
  }

  private void visit(Op op) {
    Cancellation.check();
    Operator operator = op.operator();
    if (operator != null && preparations.postpone(op, operator, this::canHold)) {
      return;
    }
    if (op.action() instanceof Action.Copy
        && op.writes().size() == 1
        && op.output(0).role() == Role.STATE) {
      Part part =
          held.getOrDefault(op.output(0), canHold(op.output(0)) ? apart.get(op.input(0)) : null);
      if (part != null) {
        ops.add(
            Op.copy(
                part(op.input(0), part.axis(), op),
                part(op.output(0), part.axis(), op),
                op.context()));
        joined.remove(op.output(0));
        return;
      }
    }
    Optional<Division> division =
        operator == null || op.reads().stream().anyMatch(Tensor::isDynamic)
            ? Optional.empty()
            : divide(op, operator);
    if (division.isPresent()) {
      emit(division.get());
    } else {
      emitWhole(op);
    }
  }

  private Optional<Division> divide(Op op, Operator operator) {
    OptionalInt asked = op.context().annotations().tensorParallel();
    Products products = new Products(op, operator, ranks.count());
    Followers followers = new Followers(op, operator, ranks.count());
    // A table that many ops look into, as of rotary angles, would need a collective for each.
    Optional<Tensor> weights =
        products
            .weights()
            .filter(preparations::isWeight)
            .filter(table -> !operator.is("Gather") || lookups.getOrDefault(table, 0L) == 1)
            .filter(tensor -> asked.isPresent() || tensor.info().elements() >= LEAST_ELEMENTS);
    boolean grouped = operator.is("Conv") && operator.attributes().getInt("group", 1) > 1;
    Optional<Division> byGroups =
        grouped && asked.orElse(0) != 1 ? follow(op, followers) : Optional.empty();
    if (byGroups.isPresent()) {
      return byGroups;
    }
    if (weights.isEmpty() && !operator.is("Attention")) {
      return asked.orElse(0) == 1
          ? Optional.empty()
          : follow(op, followers).or(() -> byHeadsOfState(op, followers));
    }
    if (!Group.maySplit(op, ir)) {
      return Optional.empty();
    }
    // Joining an input once is cheaper than a sum for each of several products.
    Part given = readers.getOrDefault(op.input(0), 0L) == 1 ? apart.get(op.input(0)) : null;
    Optional<Division> division =
        weights.isEmpty()
            ? followers.byHeads()
            : products
                .byRows()
                .filter(rows -> given != null && Objects.equals(rows.inputs().get(0), given.axis()))
                .or(products::byColumns)
                .or(products::byRows);
    if (division.isEmpty()) {
      undivided.add(op);
    }
    return division;
  }

  /** Linear attention is split by heads, from where it first works on its state. */
  private Optional<Division> byHeadsOfState(Op op, Followers followers) {
    return IntStream.range(0, op.inputs().size())
        .filter(
            input ->
                op.origin().type().equals("LinearAttention")
                    && op.optionalInput(input) != null
                    && preparations.isOfState(op.input(input))
                    && Group.maySplit(op, ir))
        .boxed()
        .flatMap(input -> followers.following(input, Followers.HEADS).stream())
        .findFirst();
  }

  private Optional<Division> follow(Op op, Followers followers) {
    return IntStream.range(0, op.inputs().size())
        .boxed()
        .flatMap(
            input -> {
              Tensor tensor = op.optionalInput(input);
              Part part =
                  tensor != null && tensor.role() == Role.STATE
                      ? held.get(tensor)
                      : apart.get(tensor);
              return part == null
                  ? Stream.empty()
                  : followers.following(input, part.axis()).stream();
            })
        .filter(
            division ->
                op.writes().stream()
                    .allMatch(
                        result ->
                            !result.role().isPersistent()
                                || canHold(result)
                                || held.containsKey(result)))
        .findFirst();
  }

  private void emitWhole(Op op) {
    Map<Tensor, Tensor> wholes = new HashMap<>();
    op.reads().forEach(tensor -> wholes.put(tensor, whole(tensor)));
    ops.add(op.substitute(wholes));
    for (Tensor written : op.writes()) {
      usedWhole.add(written);
      Part part = held.get(written);
      if (part != null) {
        // It was updated in its joined copy.
        ops.add(
            Op.copy(
                ranks.take(
                    emitter(op.context(), written),
                    wholes.getOrDefault(written, written),
                    part.axis()),
                part.tensor(),
                op.context()));
      }
    }
  }

  private void emit(Division division) {
    Op op = division.op();
    List<Tensor> results = run(division);
    for (int i = 0; i < results.size(); i++) {
      Tensor whole = op.writes().get(i);
      if (division.outputs().isEmpty()) {
        Ranks.sum(emitter(op.context(), whole), results.get(i), whole);
      } else if (whole.role().isPersistent()) {
        joined.remove(whole);
      } else {
        int axis = division.outputs().get(op.outputs().indexOf(whole));
        apart.put(whole, new Part(results.get(i), axis, op.context()));
        parts.put(new Request(whole, axis), results.get(i));
        if (wanted.contains(whole)) {
          keepWhole(whole, axis);
        }
      }
    }
  }

  /** An anchored tensor is joined at once. An anchored gradient must pass through all of it. */
  private void keepWhole(Tensor tensor, int axis) {
    Part part = requireNonNull(apart.get(tensor));
    whole(tensor);
    if (ir.settings().isTraining()) {
      parts.remove(new Request(tensor, axis));
    } else {
      joined.put(tensor, tensor);
      apart.put(tensor, part);
    }
  }

  /** Adds one rank's op, and returns its results. */
  private List<Tensor> run(Division division) {
    Op op = division.op();
    Operator operator = requireNonNull(op.operator());
    Emitter emit = emitter(op.context(), op.writes().getFirst());
    List<@Nullable Tensor> inputs = new ArrayList<>();
    for (int i = 0; i < op.inputs().size(); i++) {
      Tensor tensor = op.optionalInput(i);
      Integer axis = division.inputs().get(i);
      Tensor operand =
          tensor == null ? null : axis != null ? part(tensor, axis, op) : shared(tensor, op);
      if (operand != null
          && axis == null
          && operator.is("Attention")
          && (i == 1 || i == 2)
          && operand.dim(1) > 1) {
        operand = ranks.take(emit, operand, 1);
        repeatedKeys.add(op);
      }
      inputs.add(
          operand != null && division.shared().contains(i)
              ? Emitter.tensor(emit.term(operand).times(1.0 / ranks.count()))
              : operand);
    }
    List<@Nullable Tensor> outputs = new ArrayList<>();
    for (int i = 0; i < op.outputs().size(); i++) {
      Tensor whole = op.optionalOutput(i);
      outputs.add(
          whole == null
              ? null
              : whole.role().isPersistent()
                  ? part(whole, division.outputs().get(i), op)
                  : Tensor.activation(
                      whole.name() + Machine.PART,
                      division.outputs().isEmpty()
                          ? whole.info()
                          : ranks.partOf(whole.info(), division.outputs().get(i))));
    }
    Op own = new Op(op.action(), inputs, outputs, op.context());
    if (operator.is(Trait.RESHAPE) || operator.is("Expand")) {
      own =
          new Op(
              new Action.Compute(
                  Operator.standard(
                      operator.is("Expand") ? "Expand" : "Reshape", Attributes.EMPTY)),
              List.of(own.input(0), Emitter.tensor(emit.longs(own.output(0).shape().dims()))),
              outputs,
              op.context());
    }
    ops.add(own);
    return own.writes();
  }

  /** A tensor as every rank has it, joining or preparing it if need be. */
  private Tensor whole(Tensor tensor) {
    Part stored = held.get(tensor);
    if (stored != null) {
      return joined.computeIfAbsent(
          tensor,
          _ -> {
            Tensor copy = tensor.like(tensor.name() + "/joined");
            ranks.join(emitter(stored.maker(), tensor), stored.tensor(), stored.axis(), copy);
            return copy;
          });
    }
    Part part = apart.remove(tensor);
    if (part != null && !joined.containsKey(tensor)) {
      ranks.join(emitter(part.maker(), tensor), part.tensor(), part.axis(), tensor);
    }
    if (usedWhole.add(tensor)) {
      preparations.of(tensor).ifPresent(this::emitWhole);
    }
    return tensor;
  }

  /** A whole tensor for an op that is split, whose gradient is then the sum of the ranks'. */
  private Tensor shared(Tensor tensor, Op reader) {
    Tensor whole = whole(tensor);
    if (!ir.settings().isTraining() || !whole.type().isFloat() || whole.role() == Role.CONSTANT) {
      return whole;
    }
    return shares.computeIfAbsent(
        whole,
        _ ->
            emitter(reader.context(), whole)
                .emit(InternalOp.SHARE.with(Attributes.EMPTY), whole.info(), whole));
  }

  /** One rank's part of a tensor, from the cheapest source. */
  private Tensor part(Tensor tensor, int axis, Op reader) {
    Request request = new Request(tensor, axis);
    Tensor part = parts.get(request);
    if (part != null) {
      return part;
    }
    Buffer.Initial initial = tensor.initial();
    Optional<Division> preparing =
        preparations
            .of(tensor)
            .filter(_ -> !wanted.contains(tensor))
            .flatMap(
                op -> new Followers(op, requireNonNull(op.operator()), ranks.count()).giving(axis));
    if (initial != null && (tensor.role() == Role.CONSTANT || canHold(tensor))) {
      part =
          Tensor.stored(
              tensor.name(),
              ranks.partOf(tensor.info(), axis),
              tensor.role(),
              new Buffer.Initial(initial.name(), initial.whole(), false, initial.data(), axis));
      if (tensor.role() != Role.CONSTANT) {
        held.put(tensor, new Part(part, axis, reader.context()));
      }
    } else if (preparing.isPresent()) {
      part = run(preparing.get()).getFirst();
    } else {
      part = ranks.take(emitter(reader.context(), tensor), shared(tensor, reader), axis);
      if (tensor.role() == Role.STATE) {
        return part;
      }
    }
    parts.put(request, part);
    return part;
  }

  /** A tensor that changes has one form, which its first use decides. */
  private boolean canHold(Tensor persistent) {
    return !held.containsKey(persistent)
        && !usedWhole.contains(persistent)
        && !wanted.contains(persistent);
  }

  private Emitter emitter(Op.Context context, Tensor about) {
    return new Emitter(ops, context, about.name() + Machine.PART);
  }
}
