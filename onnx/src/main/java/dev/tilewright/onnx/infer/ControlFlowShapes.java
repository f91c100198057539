package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The rules of the operators that run subgraphs. */
final class ControlFlowShapes {
  /** Infers a subgraph from the values of its inputs. */
  @FunctionalInterface
  interface Bodies {
    Result infer(Graph body, List<Value> arguments);
  }

  /** A subgraph's outputs, and the problems met on the way to them. */
  record Result(List<Value> outputs, List<Problem> problems) {
    boolean failed() {
      return problems.stream().anyMatch(Problem::isError);
    }
  }

  private final Node node;
  private final List<Optional<Value>> inputs;
  private final Bodies bodies;
  private final Unrolling unrolling;
  private final List<Problem> problems;

  ControlFlowShapes(
      Node node,
      List<Optional<Value>> inputs,
      Bodies bodies,
      Unrolling unrolling,
      List<Problem> problems) {
    this.unrolling = unrolling;
    this.node = node;
    this.inputs = inputs;
    this.bodies = bodies;
    this.problems = problems;
  }

  static boolean handles(Node node) {
    return node.is("If") || node.is("Loop") || node.is("Scan") || node.is("SequenceMap");
  }

  List<Value> outputs(int opset) {
    List<Value> outputs =
        switch (node.opType()) {
          case "If" -> branch();
          case "Loop" -> loop();
          case "Scan" -> opset < 9 ? batchedScan() : scan(valuesFrom(0));
          default -> map();
        };
    int count = node.outputs().size();
    Call.check(
        outputs.size() >= count,
        "it has %s outputs, but its subgraph gives %s",
        count,
        outputs.size());
    return outputs.subList(0, count);
  }

  private List<Value> valuesFrom(int first) {
    return inputs.stream().skip(first).map(input -> input.orElse(Value.UNKNOWN)).toList();
  }

  private Optional<Value> input(int index) {
    return index < inputs.size() ? inputs.get(index) : Optional.empty();
  }

  private List<Value> branch() {
    Result whenTrue = bodies.infer(node.attributes().getGraph("then_branch"), List.of());
    Result whenFalse = bodies.infer(node.attributes().getGraph("else_branch"), List.of());
    Optional<Long> condition = input(0).flatMap(Value::scalar);
    if (condition.isPresent()) {
      // The other branch is usually written for other shapes, so its mismatches mean nothing.
      return accept(condition.get() != 0 ? whenTrue : whenFalse);
    }
    if (whenTrue.failed() != whenFalse.failed()) {
      for (Problem problem : (whenTrue.failed() ? whenTrue : whenFalse).problems()) {
        String message = "In one branch of " + node + ", " + problem.message();
        problems.add(
            new Problem(Problem.Severity.WARNING, message, problem.remedy(), problem.nodes()));
      }
      return accept(whenTrue.failed() ? whenFalse : whenTrue);
    }
    List<Value> a = accept(whenTrue);
    List<Value> b = accept(whenFalse);
    Call.check(a.size() == b.size(), "its branches give %s and %s outputs", a.size(), b.size());
    return IntStream.range(0, a.size())
        .mapToObj(i -> Value.of(Types.either(a.get(i).type(), b.get(i).type())))
        .toList();
  }

  private List<Value> accept(Result result) {
    problems.addAll(result.problems());
    return result.outputs();
  }

  private Result run(List<Value> arguments, int leastOutputs) {
    Graph body = node.attributes().getGraph("body");
    int taken = body.inputs().size();
    int outputs = body.outputs().size();
    int given = arguments.size();
    boolean fits =
        taken >= given && body.requiredInputs().size() <= given && outputs >= leastOutputs;
    String mismatch = "its body needs %s inputs and at least %s outputs, but has %s and %s";
    Call.check(fits, mismatch, given, leastOutputs, taken, outputs);
    return bodies.infer(body, arguments);
  }

  private List<Value> loop() {
    List<Value> loose = everyTrip();
    return loose.stream().allMatch(Value::isStatic) ? loose : tripByTrip().orElse(loose);
  }

  /** Exact results, where the trips are known and nothing in them goes wrong. */
  private Optional<List<Value>> tripByTrip() {
    Graph body = node.attributes().getGraph("body");
    List<Result> trips = new ArrayList<>();
    Recording loop =
        new Recording(Use.of(node, Expansion.OPSET, inputs, List.of()), Expansion.Depth.ONCE);
    UnaryOperator<List<Term>> trip =
        arguments -> {
          trips.add(bodies.infer(body, Term.values(arguments)));
          return loop.terms(trips.getLast().outputs());
        };
    Optional<List<Value>> results = unrolling.unroll(loop, trip).map(Term::values);
    if (!trips.isEmpty()) {
      // The body's own tensors should keep the types that hold in every trip, not the last one's.
      new ControlFlowShapes(node, inputs, bodies, unrolling, new ArrayList<>()).everyTrip();
    }
    return results.filter(_ -> trips.stream().noneMatch(Result::failed));
  }

  /** Types that hold after any number of trips. */
  private List<Value> everyTrip() {
    List<ValueType> carried = valuesFrom(2).stream().map(Value::type).toList();
    while (true) {
      List<Value> arguments = new ArrayList<>();
      arguments.add(Value.of(TensorInfo.of(ElementType.INT64)));
      arguments.add(Value.of(NdArray.scalar(ElementType.BOOL, 1)));
      carried.forEach(type -> arguments.add(Value.of(type)));
      Result result = run(arguments, 1 + carried.size());
      // A carried value may change shape from trip to trip: widen it until it covers every trip.
      List<ValueType> widened = new ArrayList<>();
      for (ValueType type : carried) {
        widened.add(Types.either(type, result.outputs().get(1 + widened.size()).type()));
      }
      if (widened.equals(carried) || result.failed()) {
        return loopOutputs(widened, accept(result));
      }
      carried = widened;
    }
  }

  private List<Value> loopOutputs(List<ValueType> carried, List<Value> body) {
    boolean starts = input(1).map(first -> first.scalar().orElse(0L) != 0).orElse(true);
    boolean continues = body.getFirst().scalar().orElse(0L) != 0;
    Optional<Long> limit = input(0).flatMap(Value::scalar).filter(_ -> starts && continues);
    Dim trips = limit.map(count -> Dim.of(Math.max(0, count))).orElse(Dim.unknown());
    List<Value> outputs = new ArrayList<>();
    for (int i = 1; i < body.size(); i++) {
      if (i > carried.size()) {
        outputs.add(stack(body.get(i), 0, trips));
      } else {
        ValueType type = carried.get(i - 1);
        outputs.add(Value.of(type instanceof ValueType.Unknown ? body.get(i).type() : type));
      }
    }
    return outputs;
  }

  private List<Value> scan(List<Value> values) {
    int states = values.size() - node.attributes().getInt("num_scan_inputs");
    long[] inputAxes = node.attributes().getLongs("scan_input_axes", new long[values.size()]);
    List<Value> arguments =
        new ArrayList<>(
            values.subList(0, states).stream().map(value -> Value.of(value.type())).toList());
    Dim steps = Dim.unknown();
    for (int i = states; i < values.size(); i++) {
      steps = Dims.better(steps, sizeAlong(values.get(i), inputAxes[i - states]));
      arguments.add(unstack(values.get(i), inputAxes[i - states]));
    }
    List<Value> body = accept(run(arguments, states));
    long[] outputAxes = node.attributes().getLongs("scan_output_axes", new long[body.size()]);
    List<Value> outputs = new ArrayList<>(arguments.subList(0, states));
    for (int i = states; i < body.size(); i++) {
      outputs.add(stack(body.get(i), outputAxes[i - states], steps));
    }
    return outputs;
  }

  /** In opset 8 every tensor has a batch axis in front, and the first input holds lengths. */
  private List<Value> batchedScan() {
    List<Value> values = valuesFrom(1);
    Dim batch = sizeAlong(values.get(0), 0);
    return scan(values.stream().map(value -> unstack(value, 0)).toList()).stream()
        .map(value -> stack(value, 0, batch))
        .toList();
  }

  private List<Value> map() {
    List<Value> elements = new ArrayList<>(valuesFrom(0));
    elements.replaceAll(
        x -> x.type() instanceof ValueType.SequenceOf(ValueType each) ? Value.of(each) : x);
    return accept(run(elements, 1)).stream()
        .map(value -> Value.of(new ValueType.SequenceOf(value.type())))
        .toList();
  }

  private static Dim sizeAlong(Value value, long axis) {
    TensorType type = value.tensorType();
    return type.hasRank() ? type.dim(Axes.normalize(axis, type.rank())) : Dim.unknown();
  }

  private static Value stack(Value value, long axis, Dim count) {
    TensorType type = value.tensorType();
    return Value.of(
        type.hasRank()
            ? type.withDims(Dims.insert(type.dims(), Axes.normalize(axis, type.rank() + 1), count))
            : type);
  }

  private static Value unstack(Value value, long axis) {
    TensorType type = value.tensorType();
    return Value.of(
        type.hasRank()
            ? type.withDims(Dims.remove(type.dims(), Axes.normalize(axis, type.rank())))
            : type);
  }
}
