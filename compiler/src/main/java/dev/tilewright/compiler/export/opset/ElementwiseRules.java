package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Activations, comparisons, casts and random numbers. */
final class ElementwiseRules {
  private ElementwiseRules() {}

  static void register(Rules rules) {
    rules.one("Identity", r -> r.input(0));
    rules.one("Cast CastLike", r -> r.cast(r.input(0), r.result(0).type()));
    rules.one("GreaterOrEqual", r -> orEqual(r, "Greater", "Less"));
    rules.one("LessOrEqual", r -> orEqual(r, "Less", "Greater"));

    rules.one("Add Sub Mul Div", ElementwiseRules::arithmetic);
    rules.one("Max", r -> extreme(r, "Max"));
    rules.one("Min", r -> extreme(r, "Min"));
    rules.one(
        "Relu",
        r ->
            r.input(0).type().isFloat()
                ? r.op("Relu", r.input(0))
                : extreme(r, "Max", r.input(0), r.number(r.input(0), 0)));
    rules.one("Clip", ElementwiseRules::clip);
    rules.one("Pow", ElementwiseRules::power);
    rules.one("Where", ElementwiseRules::where);
    rules.one("Gelu", ElementwiseRules::gelu);
    rules.one(
        "PRelu", r -> r.trains() ? rectified(r, r.input(0), r.input(1)) : r.keep().getFirst());
    rules.onnx("Dropout", ElementwiseRules::dropout);
    rules.one("RandomNormal RandomNormalLike", r -> random(r, "RandomNormal", r.result(0)));
    rules.one("RandomUniform RandomUniformLike", r -> random(r, "RandomUniform", r.result(0)));
    rules.one(
        "Bernoulli",
        r ->
            r.cast(
                r.op("Less", random(r, "RandomUniform", r.input(0).info()), r.input(0)),
                r.result(0).type()));
  }

  /** Opset 11 has no arithmetic on integers of fewer than 32 bits. */
  private static Operand arithmetic(Rewrite r) {
    ElementType type = r.input(0).type();
    return type.isInteger() && type.bits() < Integer.SIZE
        ? r.cast(
            r.op(
                r.type(),
                r.cast(r.input(0), ElementType.INT32),
                r.cast(r.input(1), ElementType.INT32)),
            type)
        : r.keep().getFirst();
  }

  /** Negating the opposite comparison is cheaper, but wrong for NaN. */
  private static Operand orEqual(Rewrite r, String strict, String opposite) {
    Operand a = r.input(0);
    Operand b = r.input(1);
    return a.type().isFloat()
        ? r.op("Or", r.op(strict, a, b), r.op("Equal", a, b))
        : r.op("Not", r.op(opposite, a, b));
  }

  private static Operand extreme(Rewrite r, String type) {
    return IntStream.range(0, r.inputs().size())
        .mapToObj(r::input)
        .reduce((a, b) -> extreme(r, type, a, b))
        .orElseThrow();
  }

  /** Max and Min take only floats at opset 11. */
  private static Operand extreme(Rewrite r, String type, Operand a, Operand b) {
    return a.type().isFloat()
        ? r.op(type, a, b)
        : r.op("Where", r.op(type.equals("Max") ? "Less" : "Greater", a, b), b, a);
  }

  private static Operand clip(Rewrite r) {
    return clip(r, r.input(0), bound(r, 1, "min"), bound(r, 2, "max"));
  }

  private static Operand clip(Rewrite r, Operand x, Optional<Operand> low, Optional<Operand> high) {
    if (r.isSingle(x)
        && Stream.concat(low.stream(), high.stream())
            .allMatch(limit -> limit.value().constant().isPresent())) {
      return r.op("Clip", x, low.orElse(null), high.orElse(null));
    }
    Operand raised = low.map(limit -> extreme(r, "Max", x, limit)).orElse(x);
    return high.map(limit -> extreme(r, "Min", raised, limit)).orElse(raised);
  }

  private static Optional<Operand> bound(Rewrite r, int input, String attribute) {
    return r.attributes().has(attribute)
        ? Optional.of(r.number(r.input(0), r.attributes().getFloat(attribute)))
        : r.optional(input).map(limit -> r.reshape(limit, Shape.SCALAR));
  }

  private static Operand power(Rewrite r) {
    ElementType type = r.input(0).type();

    if (type.isFloat()) {
      return r.op("Pow", r.input(0), r.cast(r.input(1), type));
    }
    Operand power =
        r.op(
            "Pow",
            r.cast(r.input(0), ElementType.FLOAT32),
            r.cast(r.input(1), ElementType.FLOAT32));
    return r.cast(r.input(1).type().isFloat() ? power : r.op("Round", power), type);
  }

  private static Operand where(Rewrite r) {
    return r.input(1).type() == ElementType.BOOL
        ? r.op(
            "Or",
            r.op("And", r.input(0), r.input(1)),
            r.op("And", r.op("Not", r.input(0)), r.input(2)))
        : r.keep().getFirst();
  }

  /** The cube overflows float16 from 41 on, which would make the gradient NaN. */
  private static Operand gelu(Rewrite r) {
    boolean cubic = r.attributes().getString("approximate", "none").equals("tanh");
    return (cubic && r.isHalf(r.input(0))
            ? r.emit(Domains.GRAPHCORE, "Gelu", Attributes.EMPTY, 1, r.inputs())
            : r.decompose())
        .getFirst();
  }

  /** PopART's PRelu has no gradient (op/prelu.hpp). */
  private static Operand rectified(Rewrite r, Operand x, Operand slope) {
    return r.op("Where", r.op("Greater", x, r.number(x, 0)), x, r.op("Mul", x, slope));
  }

  private static List<Operand> dropout(Rewrite r) {
    Operand x = r.input(0);
    if (r.opset() < 12) {
      // Before opset 10 the mask has the type of the data.
      List<Operand> both = r.keep();
      return r.writes(1) ? List.of(both.getFirst(), r.cast(both.get(1), r.result(1).type())) : both;
    }
    double ratio = r.optional(1).map(given -> given.constant("ratio").getDouble(0)).orElse(0.5);
    if (ratio == 0
        || r.optional(2).map(mode -> mode.constant("training mode").getLong(0)).orElse(0L) == 0) {
      return r.writes(1)
          ? List.of(x, r.expand(r.constant(NdArray.scalar(ElementType.BOOL, 1)), x.shape()))
          : List.of(x);
    }
    // Opset 11's Dropout is off in inference whatever the node says, so the mask is drawn here.
    Operand draw =
        r.op(
            "RandomUniform",
            Attributes.EMPTY
                .withInts("shape", x.shape().dims())
                .with("dtype", x.type().onnxCode()));
    Operand kept = r.op("Not", r.op("Less", draw, r.number(draw, ratio)));
    return List.of(r.times(r.op("Mul", x, r.cast(kept, x.type())), 1 / (1 - ratio)), kept);
  }

  /** PopART refuses a seed on a node; the session's seed serves instead. */
  private static Operand random(Rewrite r, String type, TensorInfo info) {
    return r.op(
        type,
        r.attributes()
            .without("seed")
            .withInts("shape", info.shape().dims())
            .with("dtype", info.type().onnxCode()));
  }
}
