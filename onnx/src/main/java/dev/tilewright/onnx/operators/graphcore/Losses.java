package dev.tilewright.onnx.operators.graphcore;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/** The losses of ai.graphcore. */
public final class Losses {
  private static final double SMALLEST_NORMAL_HALF = 6.104e-5;

  private Losses() {}

  static void define(Definitions ops) {
    ShapeRule reduced = call -> call.gives(isReduced(call) ? List.of() : call.dims(0));
    ops.add("L1", reduced)
        .as(r -> reduce(r, r.input(0).apply("Abs").times(r.attributes().getFloat("lambda", 1))));
    ops.add("IdentityLoss", reduced).as(r -> reduce(r, r.input(0)));
    ops.add("Nll", Losses::nllShapes).is(Trait.INDEXED).as(Losses::nll);
  }

  private static boolean isReduced(Call call) {
    String reduction = call.attributes().getString("reduction");
    if (!List.of("Sum", "Mean", "None").contains(reduction)) {
      throw new IllegalArgumentException(
          "reduction must be Sum, Mean or None, not '" + reduction + "'");
    }
    return !reduction.equals("None");
  }

  private static List<Value> nllShapes(Call call) {
    List<Dim> labels = Dims.remove(call.dimsAtLeast(0, 1), call.dims(0).size() - 1);
    call.expect(1, labels);
    return call.gives(isReduced(call) ? List.of() : labels);
  }

  private static Term reduce(Formula r, Term each) {
    return switch (reduction(r)) {
      case "None" -> each;
      case "Sum" -> each.total();
      default -> each.apply("ReduceMean", Attributes.EMPTY.with("keepdims", 0));
    };
  }

  private static Term nll(Formula r) {
    Term atLabel =
        isLabel(r).choose(r.input(0), r.number(0)).sum(-1).reshape(r.input(1).shape().dims());
    Term logarithm =
        r.flag("inputIsLogProbability") ? atLabel : atLeast(r, atLabel, 1e-7).apply("Log");
    Term each = logarithm.times(-1).times(weights(r));
    return reduction(r).equals("None") ? each : each.total();
  }

  /** From (probabilities, labels, the loss's gradient) to the gradient of the probabilities. */
  public static Term nllGradient(Formula r) {
    Term each = r.input(2).times(-1).times(weights(r)).apply("Unsqueeze", r.longs(-1));
    return isLabel(r)
        .choose(
            r.flag("inputIsLogProbability") ? each : each.over(atLeast(r, r.input(0), 1e-10)),
            r.number(0));
  }

  /** Each sample's share of the loss: none when it is ignored. */
  private static Term weights(Formula r) {
    Term counted =
        r.attributes().has("ignoreIndex")
            ? r.input(1)
                .asIndex()
                .apply("Equal", r.index(r.attributes().getInt("ignoreIndex", 0)))
                .apply("Not")
                .asFloat()
            : r.ones(r.input(1).shape().dims());
    return reduction(r).equals("Mean")
        ? counted.over(counted.total().apply("Max", r.number(1)))
        : counted;
  }

  private static Term isLabel(Formula r) {
    return r.input(1)
        .asIndex()
        .apply("Unsqueeze", r.longs(-1))
        .apply("Equal", r.range(r.input(0).shape().dim(-1)));
  }

  private static Term atLeast(Formula r, Term probability, double floor) {
    return probability.apply(
        "Max", r.number(r.declaredType(0) == ElementType.FLOAT16 ? SMALLEST_NORMAL_HALF : floor));
  }

  private static String reduction(Formula r) {
    return r.attributes().getString("reduction", "Mean");
  }
}
