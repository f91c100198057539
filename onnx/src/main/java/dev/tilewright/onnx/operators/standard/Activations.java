package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;

/** The activations and the softmaxes. */
final class Activations {
  /** Of the tanh that approximates the normal distribution's integral. */
  private static final double GELU_OUTER = Math.sqrt(2 / Math.PI);

  private static final double GELU_CUBIC = 0.044715;

  private Activations() {}

  static void define(Definitions ops) {
    ops.pointwise("Relu").slopeFromOutput(y -> y.above(0).asFloat());
    ops.pointwise("Sigmoid").slopeFromOutput(y -> y.times(y.from(1)));
    ops.pointwise("Tanh").slopeFromOutput(y -> y.squared().from(1));
    ops.pointwise("PRelu");
    ops.pointwise("Clip").is(PARAMETERISED);
    ops.pointwise("Softplus").slope((x, _) -> x.apply("Sigmoid"));
    ops.pointwise("Softsign").slope((x, _) -> x.apply("Abs").plus(1).squared().inverse());
    ops.pointwise("LeakyRelu")
        .slope((x, a) -> oneAboveZero(x, x.number(a.getFloat("alpha", 0.01f))));
    ops.pointwise("Elu").slope((x, a) -> oneAboveZero(x, x.apply("Exp").times(alpha(a))));
    ops.pointwise("Selu")
        .slope(
            (x, a) ->
                oneAboveZero(x, x.apply("Exp").times(a.getFloat("alpha", 1.6732632f)))
                    .times(a.getFloat("gamma", 1.050701f)));
    ops.pointwise("ThresholdedRelu").slope((x, a) -> x.above(alpha(a)).asFloat());
    ops.pointwise("Shrink")
        .slope((x, a) -> x.apply("Abs").above(a.getFloat("lambd", 0.5f)).asFloat());
    ops.pointwise("HardSigmoid").slope(Activations::hardSigmoidSlope);
    ops.pointwise("Celu")
        .slope((x, a) -> oneAboveZero(x, x.times(1 / alpha(a)).apply("Exp")))
        .as(
            f ->
                f.input(0)
                    .times(1 / alpha(f.attributes()))
                    .apply("Elu")
                    .times(alpha(f.attributes())));
    ops.pointwise("HardSwish")
        .slope(
            (x, _) -> x.above(3).asFloat().plus(x.between(-3, 3).times(x.times(1.0 / 3).plus(0.5))))
        .as(
            f ->
                f.input(0)
                    .times(
                        f.input(0)
                            .apply(
                                "HardSigmoid",
                                Attributes.EMPTY.with("alpha", 1 / 6f).with("beta", 0.5f))));
    ops.pointwise("Mish")
        .slope(Activations::mishSlope)
        .as(f -> f.input(0).times(f.input(0).apply("Softplus").apply("Tanh")));
    ops.pointwise("Swish")
        .slope(Activations::swishSlope)
        .as(f -> f.input(0).times(f.input(0).times(alpha(f.attributes())).apply("Sigmoid")));
    ops.pointwise("Gelu")
        .slope(Activations::geluSlope)
        .as(f -> f.input(0).times(0.5).times(geluCurve(f.input(0), f.attributes()).plus(1)));
    ops.add("Softmax LogSoftmax", Activations::softmax);
    ops.add("Hardmax", Activations::softmax).as(Activations::hardmax);
  }

  private static double alpha(Attributes attributes) {
    return attributes.getFloat("alpha", 1);
  }

  private static Term oneAboveZero(Term x, Term otherwise) {
    return x.above(0).choose(x.number(1), otherwise);
  }

  private static Term hardSigmoidSlope(Term x, Attributes a) {
    double alpha = a.getFloat("alpha", 0.2f);
    return x.times(alpha).plus(a.getFloat("beta", 0.5f)).between(0, 1).times(alpha);
  }

  private static Term mishSlope(Term x, Attributes a) {
    Term gate = x.apply("Softplus").apply("Tanh");
    return gate.plus(x.times(gate.squared().from(1)).times(x.apply("Sigmoid")));
  }

  private static Term swishSlope(Term x, Attributes a) {
    Term scaled = x.times(alpha(a));
    Term gate = scaled.apply("Sigmoid");
    return gate.times(scaled.times(gate.from(1)).plus(1));
  }

  private static boolean byTanh(Attributes a) {
    return a.getString("approximate", "none").equals("tanh");
  }

  private static Term geluCurve(Term x, Attributes a) {
    return byTanh(a)
        ? x.plus(GELU_CUBIC, x.squared().times(x)).times(GELU_OUTER).apply("Tanh")
        : x.times(Math.sqrt(0.5)).apply("Erf");
  }

  private static Term geluSlope(Term x, Attributes a) {
    Term curve = geluCurve(x, a);
    Term steepness =
        byTanh(a)
            ? curve.squared().from(1).times(x.squared().times(3 * GELU_CUBIC).plus(1))
            : x.squared().times(-0.5).apply("Exp");
    return curve.plus(1).plus(GELU_OUTER, x.times(steepness)).times(0.5);
  }

  private static List<Value> softmax(Call call) {
    if (call.attributes().has("axis") && call.opset() >= 11) {
      call.axis(0, call.dims(0).size());
    }
    return ShapeRule.likeInput(call);
  }

  /** Before opset 13, all axes from the given one count as one. */
  private static Term hardmax(Formula f) {
    Shape shape = f.input(0).shape();
    int first = f.axis(f.opset() < 13 ? 1 : -1);
    long length = shape.slice(first, f.opset() < 13 ? shape.rank() : first + 1).elements();
    Term x = f.input(0).reshape(shape.slice(0, first).elements(), length, -1);
    return x.apply("ArgMax", Attributes.EMPTY.with("axis", 1))
        .apply("Equal", f.range(length).reshape(length, 1))
        .cast(x.type())
        .reshape(shape);
  }
}
