package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Reductions, scans along an axis and losses. */
public final class Reductions {
  private Reductions() {}

  static void define(Definitions ops) {
    ops.shaped("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp", Reductions::reduce).is(REDUCTION);
    ops.shaped("ReduceMax ReduceMean ReduceMin ReduceProd", Reductions::reduce).is(REDUCTION);
    ops.shaped("ReduceSum ReduceSumSquare", Reductions::reduce).is(REDUCTION);
    ops.shaped("ArgMax ArgMin", call -> reduced(call, call.axis(0)));
    ops.add("CumSum", ShapeRule::likeInput);
    ops.add("CumProd", ShapeRule::likeInput).as(Reductions::runningProduct);
    ops.shaped("Det", call -> call.dimsAtLeast(0, 2).subList(0, call.rank(0) - 2));
    ops.shaped("TopK", Reductions::topK).is(SLICING);
    ops.add("NegativeLogLikelihoodLoss", Reductions::loss).as(f -> likelihood(f, f.input(0)));
    ops.add("SoftmaxCrossEntropyLoss", Reductions::loss).asSeveral(Reductions::crossEntropy);
  }

  /** The axes that a Reduce operator removes, ascending. */
  public static long[] axes(Formula f) {
    int[] axes = Axes.reduced(f.attributes(), f.known(1, "axes"), f.input(0).rank());
    return IntStream.of(axes).asLongStream().toArray();
  }

  private static List<Dim> reduce(Call call) {
    int rank = call.rank(0);
    return call.isSettled(1) || Dims.product(call.dims(1)).is(0)
        ? reduced(call, Axes.reduced(call.attributes(), call.constant(1), rank))
        : Dims.unknown(call.flag("keepdims") ? rank : rank - call.entries(1).size());
  }

  private static List<Dim> reduced(Call call, int... axes) {
    List<Dim> dims = new ArrayList<>(call.dims(0));
    IntStream.of(axes).forEach(axis -> dims.set(axis, Dim.of(1)));
    return call.flag("keepdims") ? dims : Dims.remove(dims, axes);
  }

  private static List<Dim> topK(Call call) {
    int axis = call.axis(-1);
    Dim size = call.dims(0).get(axis);
    Dim k = call.has(1) ? call.scalar(1) : Dim.of(call.integer("k"));
    boolean enough = !k.isFixed() || !size.isFixed() || k.size() <= size.size();
    check(enough, "k is %s, but axis %s has only %s elements", k, axis, size);
    return Dims.replace(call.dims(0), axis, k);
  }

  /** Each round multiplies by the products that end twice as far back. */
  private static Term runningProduct(Formula f) {
    int axis = Axes.normalize(f.known(1, "axis").orElseThrow().getLong(0), f.input(0).rank());
    Term x = f.flag("reverse") ? f.input(0).reverse(axis) : f.input(0);
    x = f.flag("exclusive") ? delayed(x, axis, 1) : x;
    for (long reach = 1; reach < x.dim(axis); reach *= 2) {
      x = x.times(delayed(x, axis, reach));
    }
    return f.flag("reverse") ? x.reverse(axis) : x;
  }

  private static Term delayed(Term x, int axis, long steps) {
    Term ones = x.number(1).expand(x.shape().withDim(axis, steps));
    return x.algebra().concat(axis, List.of(ones, x.slice(axis, 0, x.dim(axis) - steps)));
  }

  private static List<Value> loss(Call call) {
    List<Dim> labels = Dims.remove(call.dimsAtLeast(0, 2), 1);
    call.expect(1, labels);
    return call.givesEach(
        List.of(call.text("reduction").equals("none") ? labels : List.of(), call.dims(0)));
  }

  private static List<Term> crossEntropy(Formula f) {
    Term logs = f.input(0).along("LogSoftmax", 1);
    return List.of(likelihood(f, logs), logs);
  }

  private static Term likelihood(Formula f, Term logs) {
    Term labels = f.input(1);
    Term weights = logs.number(1).apply("Expand", labels.apply("Shape"));
    if (f.attributes().has("ignore_index")) {
      Term ignored = labels.equalTo(f.index(f.integer("ignore_index")).cast(labels.type()));
      weights = ignored.apply("Not").cast(logs.type());
      labels = ignored.choose(labels.number(0), labels);
    }
    weights = f.has(2) ? weights.times(f.input(2).gather(0, labels)) : weights;
    Term chosen = logs.along("GatherElements", 1, labels.unsqueeze(1));
    Term losses = chosen.apply("Squeeze", f.longs(1)).times(weights).negated();
    return switch (f.text("reduction")) {
      case "none" -> losses;
      case "sum" -> losses.total();
      default -> losses.total().over(weights.total());
    };
  }
}
