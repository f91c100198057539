package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.OutputTypes;
import dev.tilewright.onnx.infer.Recording;
import dev.tilewright.onnx.infer.SequenceFormulas;
import dev.tilewright.onnx.infer.ShapeRule;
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
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Sequences and optionals. A sequence's members are followed while they are fixed. */
final class Sequences {
  private Sequences() {}

  static void define(Definitions table) {
    BiConsumer<String, ShapeRule> rules =
        (types, rule) ->
            table.add(types, call -> refined(call, rule.apply(call))).is(Trait.SEQUENCE);
    rules.accept("SequenceEmpty", call -> sequenceOf(TensorType.unranked(OutputTypes.of(call, 0))));
    rules.accept(
        "SequenceConstruct",
        call ->
            sequenceOf(
                IntStream.range(0, call.inputs().size())
                    .mapToObj(i -> call.value(i).type())
                    .reduce(Types::either)
                    .orElse(ValueType.UNKNOWN)));
    rules.accept(
        "SequenceInsert",
        call ->
            sequenceOf(Types.either(Types.elementOf(call.value(0).type()), call.value(1).type())));
    rules.accept("SequenceErase", call -> List.of(call.value(0)));
    rules.accept("SequenceAt", Sequences::element);
    table.add("OptionalGetElement", Sequences::element);
    rules.accept("SequenceLength", call -> call.gives(List.of()));
    table.add("OptionalHasElement", call -> call.gives(List.of()));
    rules.accept("SplitToSequence", Sequences::split);
    rules.accept("ConcatFromSequence", Sequences::concat);
    table.add(
        "Optional",
        call ->
            List.of(
                Value.of(
                    new ValueType.OptionalOf(
                        call.has(0) ? call.value(0).type() : declaredType(call)))));
  }

  private static List<Value> refined(Call call, List<Value> typed) {
    Recording f = Recording.of(call);
    var formulas =
        new SequenceFormulas(f, f.optional(0).flatMap(x -> x.value().members()).map(f::terms));
    Optional<List<Value>> built =
        formulas.built().map(all -> all.stream().map(Term::value).toList());
    return formulas
        .read()
        .map(Term::value)
        .or(() -> built.map(typed.getFirst()::withMembers))
        .map(List::of)
        .orElse(typed);
  }

  private static List<Value> sequenceOf(ValueType element) {
    return List.of(Value.of(new ValueType.SequenceOf(element)));
  }

  private static List<Value> element(Call call) {
    ValueType type = call.value(0).type();
    boolean unwraps =
        call.schema().name().equals("SequenceAt") || type instanceof ValueType.OptionalOf;
    return List.of(Value.of(unwraps ? Types.elementOf(type) : type));
  }

  private static ValueType declaredType(Call call) {
    return call.attributes().get("type").orElse(null)
            instanceof Attribute.Opaque(AttributeProto proto)
        ? ValueInfo.typeOf(proto.getTp())
        : ValueType.UNKNOWN;
  }

  private static List<Value> split(Call call) {
    TensorType data = call.type(0);
    if (!data.hasRank()) {
      return sequenceOf(data);
    }
    int axis = call.axis(0, data.rank());
    if (!call.has(1)) {
      return sequenceOf(
          data.withDims(
              call.attributes().getBoolean("keepdims", true)
                  ? Dims.replace(data.dims(), axis, Dim.of(1))
                  : Dims.remove(data.dims(), axis)));
    }
    boolean even =
        call.constant(1)
                .filter(sizes -> Arrays.stream(sizes.toLongs()).distinct().count() == 1)
                .isPresent()
            && data.dim(axis).dividedBy(call.scalar(1)).isFixed();
    return sequenceOf(
        data.withDims(Dims.replace(data.dims(), axis, even ? call.scalar(1) : Dim.unknown())));
  }

  private static List<Value> concat(Call call) {
    TensorType element = Value.of(Types.elementOf(call.value(0).type())).tensorType();
    if (!element.hasRank()) {
      return List.of(Value.of(element));
    }
    List<Dim> dims =
        call.attributes().getBoolean("new_axis", false)
            ? Dims.insert(element.dims(), call.axis(0, element.rank() + 1), Dim.unknown())
            : Dims.replace(element.dims(), call.axis(0, element.rank()), Dim.unknown());
    return List.of(Value.of(element.withDims(dims)));
  }
}
