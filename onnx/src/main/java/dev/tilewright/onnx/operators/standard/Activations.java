package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Attributed;
import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;

/** The activations and the softmaxes. */
final class Activations {
  /** Of the tanh that approximates the normal distribution's integral. */
  private static final double GELU_OUTER = Math.sqrt(2 / Math.PI);

  private static final double GELU_CUBIC = 0.044715;
  private static final Attributes HARD_GATE =
      Attributes.EMPTY.with("alpha", 1 / 6f).with("beta", 0.5f);

  private Activations() {}

  static void define(Definitions ops) {
    ops.pointwise("Relu").slopeFromOutput(y -> y.above(0).asFloat());
    ops.pointwise("Sigmoid").slopeFromOutput(y -> y.times(y.from(1)));
    ops.pointwise("Tanh").slopeFromOutput(y -> y.squared().from(1));
    ops.pointwise("PRelu");
    ops.pointwise("Clip").is(PARAMETERISED);
    ops.pointwise("Softplus").slope((x, _) -> x.apply("Sigmoid"));
    ops.pointwise("Softsign").slope((x, _) -> x.apply("Abs").plus(1).squared().inverse());
    ops.pointwise("LeakyRelu").slope((x, a) -> oneAboveZero(x, x.number(alpha(a))));
    ops.pointwise("Elu").slope(Activations::eluSlope);
    ops.pointwise("Selu").slope((x, a) -> eluSlope(x, a).times(a.setting("gamma")));
    ops.pointwise("ThresholdedRelu").slope((x, a) -> x.above(alpha(a)).asFloat());
    ops.pointwise("Shrink").slope((x, a) -> x.apply("Abs").above(a.setting("lambd")).asFloat());
    ops.pointwise("HardSigmoid")
        .slope((x, a) -> x.times(alpha(a)).plus(a.setting("beta")).between(0, 1).times(alpha(a)));
    ops.pointwise("Celu")
        .slope((x, a) -> oneAboveZero(x, x.times(1 / alpha(a)).apply("Exp")))
        .asFunction((x, a) -> x.times(1 / alpha(a)).apply("Elu").times(alpha(a)));
    ops.pointwise("HardSwish")
        .slope(
            (x, _) -> x.between(-3, 3).times(x.times(1.0 / 3).plus(0.5)).plus(x.above(3).asFloat()))
        .asFunction((x, _) -> x.times(x.apply("HardSigmoid", HARD_GATE)));
    ops.pointwise("Mish")
        .slope(Activations::mishSlope)
        .asFunction((x, _) -> x.times(x.apply("Softplus").apply("Tanh")));
    ops.pointwise("Swish")
        .slope(Activations::swishSlope)
        .asFunction((x, a) -> x.times(x.times(alpha(a)).apply("Sigmoid")));
    ops.pointwise("Gelu")
        .slope(Activations::geluSlope)
        .asFunction((x, a) -> x.times(0.5).times(geluCurve(x, a).plus(1)));
    ops.shaped("Softmax LogSoftmax", Activations::softmax);
    ops.shaped("Hardmax", Activations::softmax).as(Activations::hardmax);
  }

  private static double alpha(Attributed a) {
    return a.setting("alpha");
  }

  private static Term oneAboveZero(Term x, Term otherwise) {
    return x.above(0).choose(x.number(1), otherwise);
  }

  private static Term eluSlope(Term x, Attributed a) {
    return oneAboveZero(x, x.apply("Exp").times(alpha(a)));
  }

  private static Term mishSlope(Term x, Attributed a) {
    Term gate = x.apply("Softplus").apply("Tanh");
    return gate.plus(x.times(gate.squared().from(1)).times(x.apply("Sigmoid")));
  }

  private static Term swishSlope(Term x, Attributed a) {
    Term scaled = x.times(alpha(a));
    Term gate = scaled.apply("Sigmoid");
    return gate.times(scaled.times(gate.from(1)).plus(1));
  }

  private static Term geluCurve(Term x, Attributed a) {
    return a.text("approximate").equals("tanh")
        ? x.plus(GELU_CUBIC, x.squared().times(x)).times(GELU_OUTER).apply("Tanh")
        : x.times(Math.sqrt(0.5)).apply("Erf");
  }

  private static Term geluSlope(Term x, Attributed a) {
    Term curve = geluCurve(x, a);
    Term steepness =
        a.text("approximate").equals("tanh")
            ? curve.squared().from(1).times(x.squared().times(3 * GELU_CUBIC).plus(1))
            : x.squared().times(-0.5).apply("Exp");
    return curve.plus(1).plus(GELU_OUTER, x.times(steepness)).times(0.5);
  }

  private static List<Dim> softmax(Call call) {
    if (call.attributes().has("axis") && call.opset() >= 11) {
      call.axis(0);
    }
    return call.dims(0);
  }

  /** Before opset 13, all axes from the given one count as one. */
  private static Term hardmax(Formula f) {
    Shape shape = f.input(0).shape();
    int first = f.axis(f.opset() < 13 ? 1 : -1);
    long length = shape.slice(first, f.opset() < 13 ? shape.rank() : first + 1).elements();
    Term x = f.input(0).reshape(shape.slice(0, first).elements(), length, -1);
    Term winner = x.along("ArgMax", 1);
    return winner.equalTo(f.range(length).reshape(length, 1)).cast(x.type()).reshape(shape);
  }
}
