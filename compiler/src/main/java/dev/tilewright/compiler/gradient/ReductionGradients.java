package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Gradients of reductions, scans along an axis and softmax. */
final class ReductionGradients {
  private ReductionGradients() {}

  /** A reduction with its result and that result's gradient at the input's rank. */
  @SuppressWarnings(
      "ArrayRecordComponent") // A short-lived bundle of arguments that is never compared.
  private record Reduced(Tensor x, Tensor y, Tensor dy, long[] axes) {
    double count() {
      return (double) x.info().elements() / y.info().elements();
    }
  }

  static void addTo(GradientRules rules) {
    reduce(rules, "ReduceSum", (_, r) -> r.dy());
    reduce(rules, "ReduceMean", (e, r) -> e.times(r.dy(), 1 / r.count()));
    reduce(rules, "GlobalAveragePool", (e, r) -> e.times(r.dy(), 1 / r.count()));
    reduce(rules, "ReduceSumSquare", (e, r) -> e.times(e.times(r.dy(), 2), r.x()));
    reduce(rules, "ReduceL1", (e, r) -> e.times(r.dy(), e.op("Sign", r.x())));
    reduce(rules, "ReduceL2", (e, r) -> e.times(r.dy(), normSlope(e, r.x(), r.y(), 2)));
    reduce(rules, "ReduceLogSum", (e, r) -> e.over(r.dy(), e.op("Exp", r.y())));
    reduce(rules, "ReduceLogSumExp", (e, r) -> e.times(r.dy(), e.op("Exp", e.minus(r.x(), r.y()))));
    reduce(rules, "ReduceProd", ReductionGradients::product);
    Stream.of("ReduceMax", "ReduceMin", "GlobalMaxPool")
        .forEach(type -> reduce(rules, type, ReductionGradients::extreme));
    rules.onnx(
        "GlobalLpPool",
        b ->
            b.give(
                0,
                e -> e.times(b.dy(), normSlope(e, b.x(0), b.y(), b.attributes().getInt("p", 2)))));
    rules.onnx("Softmax LogSoftmax", ReductionGradients::softmax);
    rules.onnx(
        "CumSum",
        b ->
            b.give(
                0,
                e ->
                    e.op(
                        "CumSum",
                        b.attributes().with("reverse", 1 - b.attributes().getInt("reverse", 0)),
                        b.dy(),
                        b.x(1))));
    rules.onnx(
        "TopK",
        b ->
            b.give(
                0,
                e ->
                    e.op(
                        "ScatterElements",
                        Attributes.EMPTY.with("axis", b.axis(-1)),
                        e.filled(b.x(0).info(), 0),
                        b.op().output(1),
                        b.dy())));
  }

  /** The slope of a p-norm y of x, taken as zero where the norm is. */
  static Tensor normSlope(Emitter e, Tensor x, Tensor y, int p) {
    Tensor ratio = e.masked(e.op("Greater", y, e.number(y.type(), 0)), e.over(x, y));
    return p == 2
        ? ratio
        : e.times(e.op("Sign", x), e.op("Pow", e.op("Abs", ratio), e.number(x.type(), p - 1)));
  }

  private static void reduce(
      GradientRules rules, String type, BiFunction<Emitter, Reduced, Tensor> gradient) {
    rules.onnx(
        type,
        b ->
            b.give(
                0,
                e -> {
                  Tensor x = b.x(0);
                  int[] axes =
                      type.startsWith("Global")
                          ? IntStream.range(2, x.rank()).toArray()
                          : Axes.reduced(b.attributes(), b.known(1), x.rank());
                  Shape kept = x.shape();
                  for (int axis : axes) {
                    kept = kept.withDim(axis, 1);
                  }
                  return e.expand(
                      gradient.apply(
                          e,
                          new Reduced(
                              x,
                              e.reshape(b.y(), kept),
                              e.reshape(b.dy(), kept),
                              IntStream.of(axes).asLongStream().toArray())),
                      x.shape());
                }));
  }

  private static Tensor extreme(Emitter e, Reduced r) {
    Tensor winners = e.cast(e.op("Equal", r.x(), r.y()), r.x().type());
    return e.times(winners, e.over(r.dy(), e.sum(winners, r.axes())));
  }

  /** The product of the other elements, without dividing by a zero. */
  private static Tensor product(Emitter e, Reduced r) {
    if (r.axes().length == 0) {
      return r.dy();
    }
    ElementType type = r.x().type();
    Tensor zeros = e.cast(e.op("Equal", r.x(), e.number(type, 0)), type);
    Tensor nonZero = e.plus(r.x(), zeros);
    Tensor others = e.over(e.op("ReduceProd", nonZero, e.longs(r.axes())), nonZero);
    return e.masked(e.op("Equal", e.sum(zeros, r.axes()), zeros), e.times(r.dy(), others));
  }

  private static void softmax(Backward b) {
    // Before opset 13 the tensor is flattened to a matrix at the axis.
    long[] axes =
        b.operator().opset() < 13
            ? LongStream.range(b.axis(1), b.y().rank()).toArray()
            : new long[] {b.axis(-1)};
    Attributes attributes =
        Attributes.EMPTY.withInts("axes", axes).with("log", b.operator().is("LogSoftmax") ? 1 : 0);
    b.give(0, e -> e.emit(InternalOp.SOFTMAX_GRAD.with(attributes), b.y().info(), b.y(), b.dy()));
  }
}
