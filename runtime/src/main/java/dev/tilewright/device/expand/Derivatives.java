package dev.tilewright.device.expand;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.model.Attributes;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The slopes of the element-wise functions of one variable. */
public final class Derivatives {
  private static final Map<String, UnaryOperator<Term>> FROM_OUTPUT =
      Map.of(
          "Relu", y -> y.above(0).asFloat(),
          "Sigmoid", y -> y.times(y.from(1)),
          "Tanh", y -> y.squared().from(1),
          "Exp", y -> y,
          "Sqrt", y -> y.inverse().times(0.5),
          "Reciprocal", y -> y.squared().times(-1),
          "Tan", y -> y.squared().plus(1));

  private static final Map<String, BiFunction<Term, Attributes, Term>> FROM_INPUT = new HashMap<>();

  static {
    plain("Abs", x -> x.apply("Sign"));
    plain("Log", Term::inverse);
    plain("Sin", x -> x.apply("Cos"));
    plain("Cos", x -> x.apply("Sin").times(-1));
    plain("Sinh", x -> x.apply("Cosh"));
    plain("Cosh", x -> x.apply("Sinh"));
    plain("Asin", x -> x.squared().from(1).sqrt().inverse());
    plain("Acos", x -> x.squared().from(1).sqrt().inverse().times(-1));
    plain("Atan", x -> x.squared().plus(1).inverse());
    plain("Asinh", x -> x.squared().plus(1).sqrt().inverse());
    plain("Acosh", x -> x.squared().plus(-1).sqrt().inverse());
    plain("Atanh", x -> x.squared().from(1).inverse());
    plain("Erf", x -> x.squared().times(-1).apply("Exp").times(2 / Math.sqrt(Math.PI)));
    plain("Softplus", x -> x.apply("Sigmoid"));
    plain("Softsign", x -> x.apply("Abs").plus(1).squared().inverse());
    plain(
        "HardSwish",
        x -> x.above(3).asFloat().plus(between(x, -3, 3).times(x.times(1.0 / 3).plus(0.5))));
    plain("Mish", Derivatives::mish);
    FROM_INPUT.put(
        "LeakyRelu", (x, a) -> aboveZero(x, 1, x.recipe().number(a.getFloat("alpha", 0.01f))));
    FROM_INPUT.put("Elu", (x, a) -> aboveZero(x, 1, x.apply("Exp").times(a.getFloat("alpha", 1))));
    FROM_INPUT.put(
        "Celu", (x, a) -> aboveZero(x, 1, x.times(1 / a.getFloat("alpha", 1)).apply("Exp")));
    FROM_INPUT.put(
        "Selu",
        (x, a) ->
            aboveZero(x, 1, x.apply("Exp").times(a.getFloat("alpha", 1.6732632f)))
                .times(a.getFloat("gamma", 1.050701f)));
    FROM_INPUT.put("ThresholdedRelu", (x, a) -> x.above(a.getFloat("alpha", 1)).asFloat());
    FROM_INPUT.put("Shrink", (x, a) -> x.apply("Abs").above(a.getFloat("lambd", 0.5f)).asFloat());
    FROM_INPUT.put(
        "HardSigmoid",
        (x, a) -> {
          double alpha = a.getFloat("alpha", 0.2f);
          return between(x.times(alpha).plus(a.getFloat("beta", 0.5f)), 0, 1).times(alpha);
        });
    FROM_INPUT.put(
        "Swish",
        (x, a) -> {
          Term scaled = x.times(a.getFloat("alpha", 1));
          Term gate = scaled.apply("Sigmoid");
          return gate.times(scaled.times(gate.from(1)).plus(1));
        });
    FROM_INPUT.put(
        "Gelu",
        (x, a) -> a.getString("approximate", "none").equals("tanh") ? geluTanh(x) : geluErf(x));
  }

  private Derivatives() {}

  /** The functions that have a slope here. */
  public static Set<String> functions() {
    return Stream.concat(FROM_OUTPUT.keySet().stream(), FROM_INPUT.keySet().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /**
   * Whether a slope is computed from the function's result, which lets its input be overwritten.
   */
  public static boolean usesOutput(String function) {
    return FROM_OUTPUT.containsKey(function);
  }

  /** The slope, given the result or the input as {@link #usesOutput} says. */
  static Term of(String function, Attributes attributes, Term saved) {
    UnaryOperator<Term> fromOutput = FROM_OUTPUT.get(function);
    return fromOutput != null
        ? fromOutput.apply(saved)
        : requireNonNull(FROM_INPUT.get(function), function).apply(saved, attributes);
  }

  /** One strictly between the bounds, and zero elsewhere. */
  static Term between(Term x, double low, double high) {
    return x.above(low).apply("And", x.below(high)).asFloat();
  }

  private static Term aboveZero(Term x, double slope, Term otherwise) {
    return x.above(0).choose(x.recipe().number(slope), otherwise);
  }

  private static Term mish(Term x) {
    Term gate = x.apply("Softplus").apply("Tanh");
    return gate.plus(x.times(gate.squared().from(1)).times(x.apply("Sigmoid")));
  }

  private static Term geluErf(Term x) {
    Term cumulative = x.times(Math.sqrt(0.5)).apply("Erf").plus(1).times(0.5);
    return cumulative.plus(
        1 / Math.sqrt(2 * Math.PI), x.times(x.squared().times(-0.5).apply("Exp")));
  }

  private static Term geluTanh(Term x) {
    double outer = Math.sqrt(2 / Math.PI);
    double cubic = 0.044715;
    Term gate = x.times(x.squared().times(cubic).plus(1)).times(outer).apply("Tanh");
    Term inner = x.squared().times(3 * cubic).plus(1).times(outer);
    return gate.plus(1).plus(x.times(gate.squared().from(1)).times(inner)).times(0.5);
  }

  private static void plain(String function, UnaryOperator<Term> slope) {
    FROM_INPUT.put(function, (x, _) -> slope.apply(x));
  }
}
