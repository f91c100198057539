package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Follows named sizes through shape arithmetic, so that a Reshape to [batch, -1] keeps "batch". */
final class SymbolicEvaluator {
  private SymbolicEvaluator() {}

  /** Throws {@link Call.Undecidable} when the call cannot be followed. */
  static List<Value> fold(Call call, List<Value> outputs) {
    TensorInfo info = outputs.getFirst().info().orElseThrow();
    if (info.elements() > Call.MAX_ENTRIES || info.type().isFloat()) {
      return outputs;
    }
    return switch (call.schema().name()) {
      case "Reshape",
          "Flatten",
          "Squeeze",
          "Unsqueeze",
          "Expand",
          "Transpose",
          "Slice",
          "Gather",
          "Tile",
          "Split" ->
          move(call, outputs, input -> input == 0);
      case "Concat" -> move(call, outputs, _ -> true);
      case "Where" -> move(call, outputs, input -> input > 0);
      case "Cast" ->
          info.type().bits() >= 32 ? List.of(Value.ofEntries(info, call.entries(0))) : outputs;
      case "Add" -> combine(call, info, Dim::plus);
      case "Sub" -> combine(call, info, (a, b) -> a.plus(b.times(Dim.of(-1))));
      case "Mul" -> combine(call, info, Dim::times);
      case "Div" ->
          combine(
              call,
              info,
              (a, b) ->
                  a.isFixed() && b.isFixed() && !b.is(0)
                      ? Dim.of(a.size() / b.size())
                      : a.dividedBy(b));
      case "Equal" -> combine(call, info, SymbolicEvaluator::equal);
      case "ReduceProd" ->
          info.elements() == 1
              ? List.of(Value.ofEntries(info, List.of(Dims.product(call.entries(0)))))
              : outputs;
      default -> outputs;
    };
  }

  /** Numbers the sizes, lets the ordinary kernel move the numbers, and looks the sizes up again. */
  private static List<Value> move(Call call, List<Value> outputs, IntPredicate isData) {
    List<Dim> sizes = new ArrayList<>();
    List<Optional<Value>> inputs = new ArrayList<>(call.inputs());
    for (int i = 0; i < inputs.size(); i++) {
      if (isData.test(i)) {
        Shape shape = call.type(i).shape().orElseThrow(Call.Undecidable::new);
        inputs.set(
            i,
            Optional.of(
                Value.of(
                    NdArray.ofLongs(
                        shape,
                        LongStream.range(sizes.size(), sizes.size() + (long) call.entries(i).size())
                            .toArray()))));
        sizes.addAll(call.entries(i));
      }
    }
    List<Value> numbered =
        outputs.stream()
            .map(output -> Value.of(output.tensorType().withType(ElementType.INT64)))
            .toList();
    ElementType type = outputs.getFirst().tensorType().type();
    return Evaluator.run(call.withInputs(inputs), numbered).stream()
        .map(
            moved ->
                Value.ofEntries(
                    moved.info().withType(type),
                    Arrays.stream(moved.toLongs())
                        .mapToObj(number -> sizes.get((int) number))
                        .toList()))
        .toList();
  }

  private static List<Value> combine(Call call, TensorInfo info, BinaryOperator<Dim> operation) {
    List<Dim> a = broadcast(call, 0, info.shape());
    List<Dim> b = broadcast(call, 1, info.shape());
    return List.of(
        Value.ofEntries(
            info,
            IntStream.range(0, a.size())
                .mapToObj(i -> operation.apply(a.get(i), b.get(i)))
                .toList()));
  }

  private static List<Dim> broadcast(Call call, int input, Shape result) {
    List<Dim> entries = call.entries(input);
    Shape shape = call.type(input).shape().orElseThrow(Call.Undecidable::new);
    return Arrays.stream(Broadcast.positions(shape, result))
        .mapToObj(position -> entries.get((int) position))
        .toList();
  }

  /** Exporters ask whether each size is -1; a named size never is. */
  private static Dim equal(Dim a, Dim b) {
    if (a instanceof Dim.Unknown || b instanceof Dim.Unknown) {
      return Dim.unknown();
    }
    if (a.equals(b)) {
      return Dim.of(1);
    }
    return Dims.conflict(a, b) || differInSign(a, b) || differInSign(b, a)
        ? Dim.of(0)
        : Dim.unknown();
  }

  private static boolean differInSign(Dim a, Dim b) {
    return a instanceof Dim.Symbolic symbolic
        && symbolic.factor() > 0
        && b.isFixed()
        && b.size() < 0;
  }
}
