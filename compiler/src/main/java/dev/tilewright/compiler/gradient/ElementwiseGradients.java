package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Gradients of the operators that work element by element. */
final class ElementwiseGradients {
  private ElementwiseGradients() {}

  static void addTo(GradientRules rules) {
    Definitions.of(Domains.ONNX)
        .forEach(
            (type, definition) ->
                definition.slope().ifPresent(slope -> rules.onnx(type, b -> unary(b, slope))));
    rules.graphcore(
        "Scale", b -> b.give(0, e -> e.times(b.dy(), b.attributes().getFloat("scale", 1))));
    rules.graphcore(
        "PrintTensor",
        b ->
            b.give(
                0,
                e ->
                    b.attributes().getBoolean("print_gradient", true)
                        ? e.emit(
                            b.operator().with(b.attributes().without("title")),
                            b.dy().info(),
                            b.dy())
                        : b.dy()));
    rules.graphcore("Detach", _ -> {});
    rules.onnx("Floor Ceil Round Sign Hardmax EyeLike", _ -> {});
    rules.add(Operator.INTERNAL, InternalOp.RANDOM.type(), _ -> {});
    rules.onnx("Cast CastLike", b -> b.give(0, _ -> b.dy()));
    rules.onnx("Add Sum", b -> each(b, (_, _) -> b.dy()));
    rules.onnx("Mean", b -> each(b, (e, _) -> e.times(b.dy(), 1.0 / b.op().inputs().size())));
    rules.onnx("Neg", b -> b.give(0, e -> e.op("Neg", b.dy())));
    rules.onnx(
        "Sub",
        b -> each(b, (e, i) -> i == 0 ? b.dy() : e.op("Neg", e.sumTo(b.dy(), b.x(1).shape()))));
    rules.onnx("Mul", b -> each(b, (e, i) -> e.times(b.dy(), b.x(1 - i))));
    rules.onnx(
        "Div",
        b ->
            each(
                b,
                (e, i) ->
                    i == 0
                        ? e.over(b.dy(), b.x(1))
                        : e.op(
                            "Neg",
                            e.over(e.sumTo(e.times(b.dy(), b.y()), b.x(1).shape()), b.x(1)))));
    rules.onnx(
        "Mod",
        b ->
            each(
                b,
                (e, i) ->
                    i == 0 ? b.dy() : e.times(b.dy(), e.over(e.minus(b.y(), b.x(0)), b.x(1)))));
    rules.onnx("Pow", ElementwiseGradients::power);
    rules.onnx("Min Max", ElementwiseGradients::extreme);
    rules.onnx("Clip", ElementwiseGradients::clip);
    rules.onnx(
        "Where",
        b -> {
          b.give(1, e -> e.masked(b.x(0), b.dy()));
          b.give(2, e -> e.op("Where", b.x(0), e.number(b.y().type(), 0), b.dy()));
        });
    rules.onnx(
        "PRelu",
        b -> {
          Tensor negative = b.emit().op("Less", b.x(0), b.emit().number(b.x(0).type(), 0));
          b.give(0, e -> e.op("Where", negative, e.times(b.dy(), b.x(1)), b.dy()));
          b.give(1, e -> e.masked(negative, e.times(b.dy(), b.x(0))));
        });
  }

  private static void each(Backward b, BiFunction<Emitter, Integer, Tensor> gradient) {
    IntStream.range(0, b.op().inputs().size()).forEach(i -> b.give(i, e -> gradient.apply(e, i)));
  }

  private static void unary(Backward b, Definition.Slope slope) {
    b.give(
        0,
        e ->
            e.emit(
                InternalOp.UNARY_GRAD.with(b.attributes().with("of", b.operator().type())),
                b.x(0).info(),
                slope.fromOutput() ? b.y() : b.x(0),
                b.dy()));
  }

  private static void power(Backward b) {
    Tensor base = b.x(0);
    NdArray known = b.x(1).known();
    b.give(
        0,
        e -> {
          if (known != null && known.size() == 1 && known.getDouble(0) == 2) {
            return e.times(e.times(b.dy(), base), 2);
          }
          Tensor exponent = e.cast(b.x(1), base.type());
          return e.times(
              b.dy(),
              e.times(exponent, e.op("Pow", base, e.minus(exponent, e.number(base.type(), 1)))));
        });
    // Exporters store exponents as initialisers, and the logarithm of a negative base would fill
    // them with NaN.
    b.give(
        1,
        e ->
            e.masked(
                e.op("Greater", base, e.number(base.type(), 0)),
                e.times(e.times(b.dy(), b.y()), e.op("Log", base))));
  }

  /** Inputs that tie share the gradient equally. */
  private static void extreme(Backward b) {
    Emitter shared = b.emit();
    List<Tensor> winners =
        b.op().reads().stream()
            .map(x -> shared.cast(shared.op("Equal", x, b.y()), b.y().type()))
            .toList();
    Tensor share = shared.over(b.dy(), winners.stream().reduce(shared::plus).orElseThrow());
    each(b, (e, i) -> e.times(share, winners.get(i)));
  }

  private static void clip(Backward b) {
    b.give(0, e -> e.masked(e.op("Equal", b.x(0), b.y()), b.dy()));
  }
}
