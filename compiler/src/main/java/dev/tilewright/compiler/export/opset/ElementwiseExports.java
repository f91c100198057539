package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.Stream;

/** Activations, comparisons, casts and random numbers. */
final class ElementwiseExports {
  private ElementwiseExports() {}

  static void register(Rules rules) {
    rules.one("Identity", r -> r.input(0));
    rules.one("Cast CastLike", r -> r.input(0).cast(r.resultType(0)));
    rules.one("GreaterOrEqual", r -> orEqual(r.input(0), r.input(1), "Greater", "Less"));
    rules.one("LessOrEqual", r -> orEqual(r.input(0), r.input(1), "Less", "Greater"));
    rules.one("Add Sub Mul Div", ElementwiseExports::arithmetic);
    rules.one(
        "Max Min",
        r -> r.inputs().stream().reduce((a, b) -> extreme(r.type(), a, b)).orElseThrow());
    rules.one("Relu", r -> rectified(r.input(0)));
    rules.one("Clip", ElementwiseExports::clip);
    rules.one("Pow", r -> power(r.input(0), r.input(1)));
    rules.one("Where", ElementwiseExports::where);
    rules.onnx("Gelu", ElementwiseExports::gelu);
    rules.onnx("PRelu", r -> r.trains() ? List.of(leaky(r.input(0), r.input(1))) : r.keep());
    rules.onnx("Dropout", ElementwiseExports::dropout);
    rules.one(
        "RandomNormal RandomNormalLike",
        r -> random(r, "RandomNormal", r.attributes(), r.result(0)));
    rules.one(
        "RandomUniform RandomUniformLike",
        r -> random(r, "RandomUniform", r.attributes(), r.result(0)));
    rules.one("Bernoulli", r -> draw(r).apply("Less", r.input(0)).cast(r.resultType(0)));
  }

  /** Opset 11 has no arithmetic on integers of fewer than 32 bits. */
  private static Term arithmetic(Rewrite r) {
    ElementType type = r.input(0).type();
    return type.isInteger() && type.bits() < Integer.SIZE
        ? r.input(0)
            .cast(ElementType.INT32)
            .apply(r.type(), r.input(1).cast(ElementType.INT32))
            .cast(type)
        : r.keep().getFirst();
  }

  /** Negating the opposite comparison is cheaper, but wrong for NaN. */
  private static Term orEqual(Term a, Term b, String strict, String opposite) {
    return a.type().isFloat()
        ? a.apply(strict, b).apply("Or", a.equalTo(b))
        : a.apply(opposite, b).apply("Not");
  }

  /** Max, Min and Relu take only floats at opset 11. */
  private static Term extreme(String type, Term a, Term b) {
    return a.type().isFloat()
        ? a.apply(type, b)
        : a.apply(type.equals("Max") ? "Less" : "Greater", b).choose(b, a);
  }

  private static Term rectified(Term x) {
    return x.type().isFloat() ? x.apply("Relu") : extreme("Max", x, x.number(0));
  }

  private static Term clip(Rewrite r) {
    Term x = r.input(0);
    Term low = bound(r, 1, "min");
    Term high = bound(r, 2, "max");
    if (r.isSingle(x)
        && Stream.of(low, high)
            .allMatch(limit -> limit.isAbsent() || limit.value().constant().isPresent())) {
      return x.apply("Clip", low, high);
    }
    Term raised = low.isAbsent() ? x : extreme("Max", x, low);
    return high.isAbsent() ? raised : extreme("Min", raised, high);
  }

  private static Term bound(Rewrite r, int input, String attribute) {
    return r.attributes().has(attribute)
        ? r.input(0).number(r.setting(attribute))
        : r.optional(input).map(limit -> limit.reshape(Shape.SCALAR)).orElse(r.absent());
  }

  private static Term power(Term base, Term exponent) {
    ElementType working = base.type().isFloat() ? base.type() : ElementType.FLOAT32;
    Term power = base.cast(working).apply("Pow", exponent.cast(working));
    boolean whole = !base.type().isFloat() && !exponent.type().isFloat();
    return (whole ? power.apply("Round") : power).cast(base.type());
  }

  private static Term where(Rewrite r) {
    Term holds = r.input(0);
    return r.input(1).type() == ElementType.BOOL
        ? holds.apply("And", r.input(1)).apply("Or", holds.apply("Not").apply("And", r.input(2)))
        : r.keep().getFirst();
  }

  /** The cube overflows float16 from 41 on, which would make the gradient NaN. */
  private static List<Term> gelu(Rewrite r) {
    boolean cubic = r.text("approximate").equals("tanh");
    return cubic && r.isHalf(r.input(0))
        ? r.graphcore("Gelu", Attributes.EMPTY, 1, r.inputs())
        : r.decompose();
  }

  /** PopART's PRelu has no gradient (op/prelu.hpp). */
  private static Term leaky(Term x, Term slope) {
    return x.above(0).choose(x, x.times(slope));
  }

  private static List<Term> dropout(Rewrite r) {
    Term x = r.input(0);
    if (r.opset() < 12) {
      // Before opset 10 the mask has the type of the data.
      List<Term> both = r.keep();
      return r.writes(1) ? List.of(both.getFirst(), both.get(1).cast(r.resultType(1))) : both;
    }
    double ratio = r.known(1, "ratio").map(given -> given.getDouble(0)).orElse(0.5);
    if (ratio == 0 || r.known(2, "training mode").map(mode -> mode.getLong(0)).orElse(0L) == 0) {
      return r.writes(1) ? List.of(x, r.filled(r.result(1), 1)) : List.of(x);
    }
    // Opset 11's Dropout is off in inference whatever the node says, so the mask is drawn here.
    Term kept = draw(r).below(ratio).apply("Not");
    return List.of(x.times(kept.cast(x.type())).times(1 / (1 - ratio)), kept);
  }

  /** A number from 0 to 1 for each element of the first input. */
  private static Term draw(Rewrite r) {
    return random(r, "RandomUniform", Attributes.EMPTY, r.input(0).info());
  }

  /** PopART refuses a seed on a node; the session's seed serves instead. */
  private static Term random(Rewrite r, String type, Attributes given, TensorInfo info) {
    Attributes shaped = given.without("seed").withInts("shape", info.shape().dims());
    return r.apply(type, shaped.with("dtype", info.type().onnxCode()), List.of());
  }
}
