package dev.tilewright.compiler.front;

import static dev.tilewright.compiler.ir.Emitter.tensor;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpFormula;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compiles an If, Loop or Scan into branches and loops of the program, where its shapes allow that.
 */
final class ControlFlow {
  private static final TensorInfo FLAG = TensorInfo.of(ElementType.BOOL);

  private final NodeImporter importer;
  private final Node node;
  private final int opset;
  private final NamedTensors scope;
  private final Op.Context context;
  private final List<Op> ops = new ArrayList<>();
  private final List<Op> body = new ArrayList<>();
  private final Emitter outside;
  private final Emitter inside;

  ControlFlow(NodeImporter importer, Node node, int opset, NamedTensors scope, Op.Context context) {
    this.importer = importer;
    this.node = node;
    this.opset = opset;
    this.scope = scope;
    this.context = context;
    outside = new Emitter(ops, context, node.label());
    inside = new Emitter(body, context, node.label());
  }

  /** Adds the node's ops to its scope; false, having added none, if it must run on the host. */
  boolean compile() {
    NdArray condition = node.is("If") ? scope.get(node.input(0)).known() : null;
    if (condition != null) {
      define(
          run(condition.getLong(0) != 0 ? "then_branch" : "else_branch", scope.ops(), List.of()));
      return true;
    }
    // A loop of the program has no gradient, but its trips written out have.
    return importer.isTraining() ? unroll() || asSteps() : asSteps() || unroll();
  }

  private boolean unroll() {
    if (!node.is("Loop")) {
      return false;
    }
    List<Op> trips = new ArrayList<>();
    var loop =
        new OpFormula(
            new Emitter(trips, context, node.label()),
            Operator.standard("Loop", node.attributes()),
            scope.operands(node.inputs()),
            List.of());
    UnaryOperator<List<Term>> trip =
        arguments -> loop.terms(run("body", trips, OpFormula.tensors(arguments)));
    Optional<List<Tensor>> results;
    try {
      results = importer.unrolling().unroll(loop, trip).map(OpFormula::tensors);
    } catch (ModelException fault) {
      // Inference of the whole node reports it.
      return false;
    }
    if (results.isPresent()) {
      scope.ops().addAll(trips);
      define(results.get());
    }
    return results.isPresent();
  }

  private boolean asSteps() {
    Optional<List<Tensor>> results;
    try {
      results =
          node.is("If")
              ? branch()
              : node.is("Loop") ? loop() : node.is("Scan") && opset > 8 ? scan() : Optional.empty();
    } catch (ModelException unsuitedShapes) {
      // A branch that is never taken may not suit these shapes. Inference of the whole node reports
      // real faults.
      return false;
    }
    if (results.isEmpty() || touches(Op::writes).stream().anyMatch(Tensor::isDynamic)) {
      return false;
    }
    Set<Tensor> captured = touches(Op::reads);
    captured.removeAll(touches(Op::writes));
    scope
        .ops()
        .add(
            new Op(
                new Action.Block(BlockKind.SCOPE, 0, ops),
                List.copyOf(captured),
                results.get(),
                context));
    define(results.get());
    return true;
  }

  private Optional<List<Tensor>> branch() {
    List<Op> whenTrue = new ArrayList<>();
    List<Op> whenFalse = new ArrayList<>();
    List<Tensor> ifTrue = run("then_branch", whenTrue, List.of());
    List<Tensor> ifFalse = run("else_branch", whenFalse, List.of());
    if (!sameShapes(ifTrue, ifFalse)) {
      return Optional.empty();
    }
    List<Tensor> results =
        IntStream.range(0, ifTrue.size())
            .mapToObj(i -> ifTrue.get(i).like(node.output(i)))
            .toList();
    whenTrue.add(new Op(new Action.Copy(), ifTrue, results, context));
    whenFalse.add(new Op(new Action.Copy(), ifFalse, results, context));
    outside.add(
        new Action.Branch(whenTrue, whenFalse), List.of(scope.get(node.input(0))), List.of());
    return Optional.of(results);
  }

  private Optional<List<Tensor>> loop() {
    Tensor limit = node.input(0).isEmpty() ? null : scalar(outside, scope.get(node.input(0)));
    Tensor always = tensor(outside.number(ElementType.BOOL, 1));
    boolean conditional = node.inputs().size() > 1 && !node.input(1).isEmpty();
    Tensor first = conditional ? scalar(outside, scope.get(node.input(1))) : always;
    Tensor index = variable(tensor(outside.index(0)), node.label() + "/index");
    List<Tensor> carried = carried(Math.min(2, node.inputs().size()), node.inputs().size());
    List<Tensor> outputs =
        run("body", body, Stream.concat(Stream.of(index, always), carried.stream()).toList());
    List<Tensor> next = outputs.subList(1, 1 + carried.size());
    List<Tensor> slices = outputs.subList(1 + carried.size(), outputs.size());
    Tensor again = conditional ? scalar(inside, outputs.getFirst()) : always;
    NdArray knownLimit = limit == null ? null : limit.known();
    long count = knownLimit == null ? 1 : Math.max(0, knownLimit.getLong(0));
    boolean counted = knownLimit != null && isTrue(first) && isTrue(again);
    if (!sameShapes(carried, next) || (!counted && !slices.isEmpty())) {
      return Optional.empty();
    }
    List<Tensor> results = new ArrayList<>(carried);
    slices.forEach(slice -> results.add(stack(slice, index, count)));
    Tensor following = tensor(inside.term(index).plus(1));
    List<Tensor> condition = List.of();
    if (!counted) {
      condition =
          List.of(variable(within(outside, first, index, limit), node.label() + "/condition"));
      inside.add(new Action.Copy(), List.of(within(inside, again, following, limit)), condition);
    }
    // Exporters write the largest integer for "no limit", which is no estimate of the trips.
    repeat(
        counted || count < Integer.MAX_VALUE ? count : 1,
        condition,
        with(next, following),
        with(carried, index));
    return Optional.of(results);
  }

  private Optional<List<Tensor>> scan() {
    Attributes attributes = node.attributes();
    int states = node.inputs().size() - attributes.getInt("num_scan_inputs");
    Tensor index = variable(tensor(outside.index(0)), node.label() + "/index");
    List<Tensor> carried = carried(0, states);
    List<Tensor> arguments = new ArrayList<>(carried);
    long count = 0;
    for (int i = 0; i < node.inputs().size() - states; i++) {
      Tensor sequence = scope.get(node.input(states + i));
      int axis = Math.floorMod(entry("scan_input_axes", i), sequence.rank());
      count = sequence.dim(axis);
      Tensor at = position(index, count, entry("scan_input_directions", i));
      arguments.add(tensor(inside.term(sequence).gather(axis, inside.term(at))));
    }
    List<Tensor> outputs = run("body", body, arguments);
    if (!sameShapes(carried, outputs.subList(0, states))) {
      return Optional.empty();
    }
    List<Tensor> stacks = new ArrayList<>();
    for (int i = 0; i < outputs.size() - states; i++) {
      stacks.add(
          stack(
              outputs.get(states + i),
              position(index, count, entry("scan_output_directions", i)),
              count));
    }
    repeat(
        count,
        List.of(),
        with(outputs.subList(0, states), tensor(inside.term(index).plus(1))),
        with(carried, index));
    List<Tensor> results = new ArrayList<>(carried);
    for (int i = 0; i < stacks.size(); i++) {
      Term stack = outside.term(stacks.get(i));
      results.add(
          tensor(stack.moveFirstAxis(Math.floorMod(entry("scan_output_axes", i), stack.rank()))));
    }
    return Optional.of(results);
  }

  private void repeat(
      long count, List<Tensor> condition, List<Tensor> next, List<Tensor> variables) {
    inside.add(new Action.Copy(), next, variables);
    outside.add(new Action.Repeat(node.label(), count, body), condition, List.of());
  }

  private Tensor position(Tensor index, long count, long direction) {
    return direction == 0 ? index : tensor(inside.term(index).from(count - 1.0));
  }

  /** A tensor that gains one slice in each iteration. */
  private Tensor stack(Tensor slice, Tensor index, long count) {
    Shape one = Broadcast.padded(slice.shape(), slice.rank() + 1);
    Tensor stack =
        variable(
            tensor(outside.filled(slice.info().withShape(one.withDim(0, count)), 0)), slice.name());
    inside.add(
        new Action.Compute(Operator.standard("ScatterND", Attributes.EMPTY)),
        List.of(
            stack,
            tensor(inside.term(index).reshape(1, 1)),
            tensor(inside.term(slice).reshape(one))),
        List.of(stack));
    return stack;
  }

  private List<Tensor> carried(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(i -> variable(scope.get(node.input(i)), node.output(i - from)))
        .toList();
  }

  private Tensor variable(Tensor start, String name) {
    Tensor variable = start.like(name);
    outside.add(new Action.Copy(), List.of(start), List.of(variable));
    return variable;
  }

  private List<Tensor> run(String attribute, List<Op> into, List<Tensor> arguments) {
    Graph graph = node.attributes().getGraph(attribute);
    if (graph.inputs().size() != arguments.size()) {
      throw new ModelException(
          "The "
              + attribute
              + " of '"
              + node.label()
              + "' takes "
              + graph.inputs().size()
              + " inputs, but is given "
              + arguments.size(),
          "",
          node.id());
    }
    NamedTensors inner = scope.inner(into, context);
    inner.define(graph.inputs().stream().map(ValueInfo::name).toList(), arguments);
    importer.importGraph(graph, inner);
    return graph.outputs().stream().map(output -> inner.get(output.name())).toList();
  }

  private void define(List<Tensor> results) {
    scope.define(node.outputs(), results);
  }

  private Set<Tensor> touches(Function<Op, List<Tensor>> side) {
    Set<Tensor> found = new LinkedHashSet<>();
    collect(ops, side, found);
    return found;
  }

  private static void collect(List<Op> ops, Function<Op, List<Tensor>> side, Set<Tensor> found) {
    for (Op op : ops) {
      found.addAll(side.apply(op));
      op.action().bodies().forEach(inner -> collect(inner, side, found));
    }
  }

  private long entry(String attribute, int index) {
    long[] entries = node.attributes().getLongs(attribute);
    return index < entries.length ? entries[index] : 0;
  }

  private static Tensor scalar(Emitter emit, Tensor x) {
    return tensor(emit.term(x).reshape(Shape.SCALAR));
  }

  private static Tensor within(Emitter emit, Tensor flag, Tensor index, @Nullable Tensor limit) {
    return limit == null
        ? flag
        : tensor(emit.term(flag).apply("And", emit.term(index).apply("Less", emit.term(limit))));
  }

  private static boolean isTrue(Tensor flag) {
    NdArray known = flag.known();
    return known != null && flag.info().equals(FLAG) && known.getLong(0) != 0;
  }

  private static boolean sameShapes(List<Tensor> a, List<Tensor> b) {
    return a.stream().map(Tensor::info).toList().equals(b.stream().map(Tensor::info).toList())
        && Stream.concat(a.stream(), b.stream()).noneMatch(Tensor::isDynamic);
  }

  private static List<Tensor> with(List<Tensor> tensors, Tensor last) {
    return Stream.concat(tensors.stream(), Stream.of(last)).toList();
  }
}
