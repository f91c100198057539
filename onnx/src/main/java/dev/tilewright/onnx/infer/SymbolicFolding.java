package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Domains;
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
import java.util.stream.Stream;

/** Follows named sizes through shape arithmetic, so that a Reshape to [batch, -1] keeps "batch". */
final class SymbolicFolding {
  private SymbolicFolding() {}

  /** Throws {@link Call.Undecidable} when the call cannot be followed. */
  static List<Value> fold(Call call, List<Value> outputs) {
    TensorInfo info = outputs.getFirst().info().orElseThrow();
    if (info.elements() > Call.MAX_ENTRIES || info.type().isFloat()) {
      return outputs;
    }
    if (Definition.of(Domains.ONNX, call.schema().name()).is(Trait.RESHAPE)) {
      return move(call, outputs, input -> input == 0);
    }
    return switch (call.schema().name()) {
      case "Expand", "Transpose", "Slice", "Gather", "Tile", "Split" ->
          move(call, outputs, input -> input == 0);
      case "Concat" -> move(call, outputs, _ -> true);
      case "Where" -> move(call, outputs, input -> input > 0);
      case "Cast" ->
          info.type().bits() >= 32 ? List.of(Value.ofEntries(info, call.entries(0))) : outputs;
      case "Add" -> combine(call, info, Dim::plus);
      case "Sub" -> combine(call, info, (a, b) -> a.plus(b.times(Dim.of(-1))));
      case "Mul" -> combine(call, info, Dim::times);
      case "Div" -> combine(call, info, SymbolicFolding::quotient);
      case "Equal" -> combine(call, info, SymbolicFolding::equal);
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
        int first = sizes.size();
        sizes.addAll(call.entries(i));
        NdArray numbers = NdArray.ofLongs(shape, LongStream.range(first, sizes.size()).toArray());
        inputs.set(i, Optional.of(Value.of(numbers)));
      }
    }
    List<Value> numbered =
        outputs.stream()
            .map(output -> Value.of(output.tensorType().withType(ElementType.INT64)))
            .toList();
    ElementType type = outputs.getFirst().tensorType().type();
    return Folding.run(call.withInputs(inputs), numbered).stream()
        .map(moved -> Value.ofEntries(moved.info().withType(type), at(sizes, moved.toLongs())))
        .toList();
  }

  private static List<Dim> at(List<Dim> sizes, long[] positions) {
    return Arrays.stream(positions).mapToObj(position -> sizes.get((int) position)).toList();
  }

  private static List<Value> combine(Call call, TensorInfo info, BinaryOperator<Dim> operation) {
    List<Dim> a = broadcast(call, 0, info.shape());
    List<Dim> b = broadcast(call, 1, info.shape());
    Stream<Dim> results =
        IntStream.range(0, a.size()).mapToObj(i -> operation.apply(a.get(i), b.get(i)));
    return List.of(Value.ofEntries(info, results.toList()));
  }

  private static List<Dim> broadcast(Call call, int input, Shape result) {

    Shape shape = call.type(input).shape().orElseThrow(Call.Undecidable::new);
    return at(call.entries(input), Broadcast.positions(shape, result));
  }

  private static Dim quotient(Dim a, Dim b) {
    return a.isFixed() && b.isFixed() && !b.is(0) ? Dim.of(a.size() / b.size()) : a.dividedBy(b);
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
