package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.stream.IntStream;

/** Reductions, scans along an axis and losses. */
public final class Reductions {
  private Reductions() {}

  static void define(Definitions ops) {
    ops.add(
            "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin",
            Reductions::reduce)
        .is(REDUCTION);
    ops.add("ReduceProd ReduceSum ReduceSumSquare", Reductions::reduce).is(REDUCTION);
    ops.add("ArgMax ArgMin", call -> reduced(call, new int[] {call.axis(0, call.dims(0).size())}));
    ops.add("CumSum", ShapeRule::likeInput);
    ops.add("CumProd", ShapeRule::likeInput).as(Reductions::runningProduct);
    ops.add("Det", call -> call.gives(call.dimsAtLeast(0, 2).subList(0, call.dims(0).size() - 2)));
    ops.add("TopK", Reductions::topK).is(SLICING);
    ops.add("NegativeLogLikelihoodLoss", Reductions::loss).as(f -> likelihood(f, f.input(0)));
    ops.add("SoftmaxCrossEntropyLoss", Reductions::loss)
        .asSeveral(
            f -> {
              Term logs = f.input(0).apply("LogSoftmax", Attributes.EMPTY.with("axis", 1));
              return List.of(likelihood(f, logs), logs);
            });
  }

  /** The axes that a Reduce operator removes, ascending. */
  public static long[] axes(Formula f) {
    int[] axes = Axes.reduced(f.attributes(), f.known(1, "axes"), f.input(0).rank());
    return IntStream.of(axes).asLongStream().toArray();
  }

  private static List<Value> reduce(Call call) {
    int rank = call.dims(0).size();
    if (call.isSettled(1) || Dims.product(call.dims(1)).is(0)) {
      return reduced(call, Axes.reduced(call.attributes(), call.constant(1), rank));
    }
    return call.gives(
        Dims.unknown(
            call.attributes().getBoolean("keepdims", true) ? rank : rank - call.entries(1).size()));
  }

  private static List<Value> reduced(Call call, int[] axes) {
    boolean keep = call.attributes().getBoolean("keepdims", true);
    List<Dim> dims = call.dims(0);
    for (int i = axes.length - 1; i >= 0; i--) {
      dims = keep ? Dims.replace(dims, axes[i], Dim.of(1)) : Dims.remove(dims, axes[i]);
    }
    return call.gives(dims);
  }

  private static List<Value> topK(Call call) {
    List<Dim> dims = call.dims(0);
    int axis = call.axis(-1, dims.size());
    Dim k = call.has(1) ? call.scalar(1) : Dim.of(call.attributes().getLong("k"));
    if (k.isFixed() && dims.get(axis).isFixed() && k.size() > dims.get(axis).size()) {
      throw new IllegalArgumentException(
          "k is " + k + ", but axis " + axis + " has only " + dims.get(axis) + " elements");
    }
    return call.gives(Dims.replace(dims, axis, k));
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
    return x.algebra()
        .concat(
            axis,
            List.of(
                x.number(1).expand(x.shape().withDim(axis, steps).dims()),
                x.slice(axis, 0, x.dim(axis) - steps)));
  }

  private static List<Value> loss(Call call) {
    List<Dim> labels = Dims.remove(call.dimsAtLeast(0, 2), 1);
    call.expect(1, labels);
    return call.givesEach(
        List.of(
            call.attributes().getString("reduction", "mean").equals("none") ? labels : List.of(),
            call.dims(0)));
  }

  private static Term likelihood(Formula f, Term logs) {
    Term labels = f.input(1);
    Term weights = logs.number(1).apply("Expand", labels.apply("Shape"));
    if (f.attributes().has("ignore_index")) {
      Term ignored =
          labels.apply(
              "Equal", f.index(f.attributes().getLong("ignore_index")).cast(labels.type()));
      weights = ignored.apply("Not").cast(logs.type());
      labels = ignored.choose(labels.number(0), labels);
    }
    weights = f.has(2) ? weights.times(f.input(2).gather(0, labels)) : weights;
    Term chosen =
        logs.apply("GatherElements", Attributes.EMPTY.with("axis", 1), labels.unsqueeze(1));
    Term losses = chosen.apply("Squeeze", f.longs(1)).times(weights).apply("Neg");
    return switch (f.attributes().getString("reduction", "mean")) {
      case "none" -> losses;
      case "sum" -> losses.total();
      default -> losses.total().over(weights.total());
    };
  }
}
