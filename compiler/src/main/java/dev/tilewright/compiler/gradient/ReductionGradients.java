package dev.tilewright.compiler.gradient;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Reductions;
import dev.tilewright.onnx.tensor.Shape;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Gradients of reductions, scans along an axis and softmax. */
final class ReductionGradients {
  private ReductionGradients() {}

  /** A reduction with its result and that result's gradient at the input's rank. */
  @SuppressWarnings(
      "ArrayRecordComponent") // A short-lived bundle of arguments that is never compared.
  private record Reduced(Term x, Term y, Term dy, long[] axes) {
    double count() {
      return (double) x.info().elements() / y.info().elements();
    }
  }

  static void addTo(GradientRules rules) {
    BiConsumer<String, Function<Reduced, Term>> reduction =
        (types, gradient) ->
            rules.unary(types, b -> gradient.apply(reduced(b)).expand(b.x().shape()));
    reduction.accept("ReduceSum", Reduced::dy);
    reduction.accept("ReduceMean GlobalAveragePool", r -> r.dy.times(1 / r.count()));
    reduction.accept("ReduceSumSquare", r -> r.dy.times(2).times(r.x));
    reduction.accept("ReduceL1", r -> r.dy.times(r.x.apply("Sign")));
    reduction.accept("ReduceL2", r -> r.dy.times(normSlope(r.x, r.y, 2)));
    reduction.accept("ReduceLogSum", r -> r.dy.over(r.y.apply("Exp")));
    reduction.accept("ReduceLogSumExp", r -> r.dy.times(r.x.minus(r.y).apply("Exp")));
    reduction.accept("ReduceProd", ReductionGradients::product);
    reduction.accept("ReduceMax ReduceMin GlobalMaxPool", ReductionGradients::extreme);
    rules.unary(
        "GlobalLpPool", b -> b.dy().times(normSlope(b.x(), b.y(), b.attributes().getInt("p", 2))));
    rules.unary("Softmax LogSoftmax", ReductionGradients::softmax);
    rules.unary("CumSum", ReductionGradients::runningSum);
  }

  /** The slope of a p-norm y of x, taken as zero where the norm is. */
  static Term normSlope(Term x, Term y, int p) {
    Term ratio = y.above(0).select(x.over(y));
    return p == 2 ? ratio : x.apply("Sign").times(ratio.apply("Abs").pow(p - 1));
  }

  private static Reduced reduced(Backward b) {
    long[] axes = b.type().startsWith("Global") ? b.x().axesFrom(2) : Reductions.axes(b);
    Shape kept = b.x().shape();
    for (long axis : axes) {
      kept = kept.withDim((int) axis, 1);
    }
    return new Reduced(b.x(), b.y().reshape(kept), b.dy().reshape(kept), axes);
  }

  private static Term extreme(Reduced r) {
    Term winners = r.x.equalTo(r.y).cast(r.x.type());
    return winners.times(r.dy.over(winners.sum(r.axes)));
  }

  /** The product of the other elements, without dividing by a zero. */
  private static Term product(Reduced r) {
    if (r.axes.length == 0) {
      return r.dy;
    }
    Term zeros = r.x.equalTo(r.x.number(0)).cast(r.x.type());
    Term nonZero = r.x.plus(zeros);
    Term others = nonZero.reduce("ReduceProd", r.axes).over(nonZero);
    return zeros.sum(r.axes).equalTo(zeros).select(r.dy.times(others));
  }

  private static Term runningSum(Backward b) {
    Attributes otherWay = b.attributes().with("reverse", b.flag("reverse") ? 0 : 1);
    return b.dy().apply("CumSum", otherWay, b.input(1));
  }

  private static Term softmax(Backward b) {
    // Before opset 13 the tensor is flattened to a matrix at the axis.
    long[] axes = b.opset() < 13 ? b.x().axesFrom(b.axis(1)) : new long[] {b.axis(-1)};
    Attributes attributes =
        Attributes.EMPTY.withInts("axes", axes).with("log", b.type().equals("LogSoftmax") ? 1 : 0);
    return b.dx(InternalOp.SOFTMAX_GRAD, attributes, b.y(), b.dy());
  }
}
