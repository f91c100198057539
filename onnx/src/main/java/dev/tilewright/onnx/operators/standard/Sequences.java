package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.OutputTypes;
import dev.tilewright.onnx.infer.Recording;
import dev.tilewright.onnx.infer.SequenceFormulas;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Types;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.proto.AttributeProto;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import dev.tilewright.onnx.tensor.ValueType.OptionalOf;
import dev.tilewright.onnx.tensor.ValueType.SequenceOf;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Sequences and optionals. A sequence's members are followed while they are fixed. */
final class Sequences {
  private Sequences() {}

  static void define(Definitions ops) {
    BiConsumer<String, Function<Call, ValueType>> typed =
        (type, rule) ->
            ops.add(type, call -> List.of(refined(call, rule.apply(call)))).is(Trait.SEQUENCE);
    typed.accept(
        "SequenceEmpty", call -> new SequenceOf(TensorType.unranked(OutputTypes.of(call, 0))));
    typed.accept("SequenceConstruct", call -> new SequenceOf(common(call)));
    typed.accept(
        "SequenceInsert",
        call -> new SequenceOf(Types.either(element(call), call.value(1).type())));
    typed.accept("SequenceErase", call -> call.value(0).type());
    typed.accept("SequenceAt", Sequences::element);
    typed.accept("SequenceLength", call -> call.output(0, List.of()).type());
    typed.accept("SplitToSequence", call -> new SequenceOf(part(call)));
    typed.accept("ConcatFromSequence", Sequences::concat);
    ops.add("Optional", call -> List.of(Value.of(new OptionalOf(wrapped(call)))));
    ops.add("OptionalGetElement", call -> List.of(Value.of(unwrapped(call.value(0).type()))));
    ops.shaped("OptionalHasElement", _ -> List.of());
  }

  private static Value refined(Call call, ValueType type) {
    Recording f = Recording.of(call);
    var formulas =
        new SequenceFormulas(f, f.optional(0).flatMap(x -> x.value().members()).map(f::terms));
    Optional<List<Value>> built = formulas.built().map(Term::values);
    return formulas
        .read()
        .map(Term::value)
        .or(() -> built.map(Value.of(type)::withMembers))
        .orElse(Value.of(type));
  }

  private static ValueType common(Call call) {
    Stream<Value> members = IntStream.range(0, call.inputs().size()).mapToObj(call::value);
    return members.map(Value::type).reduce(Types::either).orElse(ValueType.UNKNOWN);
  }

  private static ValueType element(Call call) {
    return Types.elementOf(call.value(0).type());
  }

  private static ValueType wrapped(Call call) {
    if (call.has(0)) {
      return call.value(0).type();
    }
    return call.attributes().get("type").orElse(null)
            instanceof Attribute.Opaque(AttributeProto proto)
        ? ValueInfo.typeOf(proto.getTp())
        : ValueType.UNKNOWN;
  }

  private static ValueType unwrapped(ValueType type) {
    return type instanceof OptionalOf(ValueType element) ? element : type;
  }

  private static ValueType part(Call call) {
    TensorType data = call.type(0);
    if (!data.hasRank()) {
      return data;
    }
    int axis = call.axis(0);
    if (!call.has(1)) {
      List<Dim> single = Dims.replace(data.dims(), axis, Dim.of(1));
      return data.withDims(call.flag("keepdims") ? single : Dims.remove(single, axis));
    }
    boolean even =
        call.constant(1).stream()
                    .flatMapToLong(sizes -> LongStream.of(sizes.toLongs()))
                    .distinct()
                    .count()
                == 1
            && data.dim(axis).dividedBy(call.scalar(1)).isFixed();
    return data.withDims(Dims.replace(data.dims(), axis, even ? call.scalar(1) : Dim.unknown()));
  }

  private static ValueType concat(Call call) {
    TensorType element = Value.of(element(call)).tensorType();
    if (!element.hasRank()) {
      return element;
    }
    return element.withDims(
        call.flag("new_axis")
            ? Dims.insert(element.dims(), call.axis(0, element.rank() + 1), Dim.unknown())
            : Dims.replace(element.dims(), call.axis(0, element.rank()), Dim.unknown()));
  }
}
