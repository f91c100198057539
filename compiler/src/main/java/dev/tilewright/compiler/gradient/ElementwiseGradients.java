package dev.tilewright.compiler.gradient;

import static dev.tilewright.compiler.gradient.GradientRules.ofFirst;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Domains;
import java.util.List;

/** Gradients of the operators that work element by element. */
final class ElementwiseGradients {
  private ElementwiseGradients() {}

  static void addTo(GradientRules rules) {
    Definitions.of(Domains.ONNX)
        .forEach(
            (type, its) ->
                its.slope().ifPresent(slope -> rules.unary(type, b -> bySlope(b, slope))));
    rules.graphcore("Scale", ofFirst(b -> b.dy().times(b.setting("scale"))));
    rules.graphcore("PrintTensor", ofFirst(ElementwiseGradients::printed));
    rules.graphcore("Detach", _ -> {});
    rules.onnx("Floor Ceil Round Sign Hardmax EyeLike", _ -> {});
    rules.add(Operator.INTERNAL, InternalOp.RANDOM.type(), _ -> {});
    rules.unary("Cast CastLike", Backward::dy);
    rules.unary("Neg", b -> b.dy().negated());
    rules.unary("Clip", b -> b.x().equalTo(b.y()).select(b.dy()));
    rules.each("Add Sum", (b, _) -> b.dy());
    rules.each("Mean", (b, _) -> b.dy().times(1.0 / b.inputCount()));
    rules.each("Sub", (b, i) -> i == 0 ? b.dy() : b.dy().sumTo(b.input(1).shape()).negated());
    rules.each("Mul", (b, i) -> b.dy().times(b.input(1 - i)));
    rules.each("Div", (b, i) -> i == 0 ? b.dy().over(b.input(1)) : ofDivisor(b, b.input(1)));
    rules.each(
        "Mod", (b, i) -> i == 0 ? b.dy() : b.dy().times(b.y().minus(b.x()).over(b.input(1))));
    rules.each("Pow", (b, i) -> i == 0 ? ofBase(b) : ofExponent(b));
    rules.each(
        "Where", (b, i) -> i == 1 ? b.x().select(b.dy()) : b.x().choose(b.y().number(0), b.dy()));
    rules.onnx("Min Max", ElementwiseGradients::extreme);
    rules.onnx("PRelu", ElementwiseGradients::leaky);
  }

  private static Term bySlope(Backward b, Definition.Slope slope) {
    Term saved = slope.fromOutput() ? b.y() : b.x();
    return b.dx(InternalOp.UNARY_GRAD, b.attributes().with("of", b.type()), saved, b.dy());
  }

  private static Term printed(Backward b) {
    return b.flag("print_gradient")
        ? b.emit(b.operator().with(b.attributes().without("title")), b.dy().info(), b.dy())
        : b.dy();
  }

  private static Term ofDivisor(Backward b, Term divisor) {
    return b.dy().times(b.y()).sumTo(divisor.shape()).over(divisor).negated();
  }

  private static Term ofBase(Backward b) {
    if (b.input(1)
        .value()
        .constant()
        .filter(p -> p.size() == 1 && p.getDouble(0) == 2)
        .isPresent()) {
      return b.dy().times(b.x()).times(2);
    }
    Term exponent = b.input(1).cast(b.x().type());
    return b.dy().times(exponent.times(b.x().apply("Pow", exponent.minus(exponent.number(1)))));
  }

  /**
   * Exporters store exponents as initialisers, which the logarithm of a negative base would make
   * NaN.
   */
  private static Term ofExponent(Backward b) {
    return b.x().above(0).select(b.dy().times(b.y()).times(b.x().apply("Log")));
  }

  /** Inputs that tie share the gradient equally. */
  private static void extreme(Backward b) {
    List<Term> winners = b.inputs().stream().map(x -> x.equalTo(b.y()).cast(b.y().type())).toList();
    Term share = b.dy().over(winners.stream().reduce(Term::plus).orElseThrow());
    b.giveEach(i -> share.times(winners.get(i)));
  }

  private static void leaky(Backward b) {
    Term negative = b.x().below(0);
    b.give(0, () -> negative.choose(b.dy().times(b.input(1)), b.dy()));
    b.give(1, () -> negative.select(b.dy().times(b.x())));
  }
}
