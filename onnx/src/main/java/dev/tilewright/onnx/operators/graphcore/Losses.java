package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Call.check;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.function.Function;

/** The losses of ai.graphcore. */
public final class Losses {
  private static final double SMALLEST_NORMAL_HALF = 6.104e-5;

  private Losses() {}

  static void define(Definitions ops) {
    Function<Call, List<Dim>> reduced = call -> reduced(call, call.dims(0));
    ops.shaped("L1", reduced)
        .as(r -> reduce(r, r.input(0).apply("Abs").times(r.setting("lambda"))));
    ops.shaped("IdentityLoss", reduced).as(r -> reduce(r, r.input(0)));
    ops.shaped("Nll", Losses::nllShapes).is(Trait.INDEXED).as(Losses::nll);
  }

  private static List<Dim> reduced(Call call, List<Dim> each) {
    String reduction = call.attributes().getString("reduction");
    boolean known = List.of("Sum", "Mean", "None").contains(reduction);
    check(known, "reduction must be Sum, Mean or None, not '%s'", reduction);
    return reduction.equals("None") ? each : List.of();
  }

  private static List<Dim> nllShapes(Call call) {
    List<Dim> labels = Dims.remove(call.dimsAtLeast(0, 1), call.rank(0) - 1);
    call.expect(1, labels);
    return reduced(call, labels);
  }

  private static Term reduce(Formula r, Term each) {
    return switch (r.text("reduction")) {
      case "None" -> each;
      case "Sum" -> each.total();
      default -> each.overAll("ReduceMean");
    };
  }

  private static Term nll(Formula r) {
    Term atLabel = isLabel(r).select(r.input(0)).sum(-1).reshape(r.input(1).shape());
    Term logarithm =
        r.flag("inputIsLogProbability") ? atLabel : atLeast(r, atLabel, 1e-7).apply("Log");
    Term each = logarithm.times(-1).times(weights(r));
    return r.text("reduction").equals("None") ? each : each.total();
  }

  /** From (probabilities, labels, the loss's gradient) to the gradient of the probabilities. */
  public static Term nllGradient(Formula r) {
    Term each = r.input(2).times(-1).times(weights(r)).unsqueeze(-1);
    boolean logarithms = r.flag("inputIsLogProbability");
    return isLabel(r).select(logarithms ? each : each.over(atLeast(r, r.input(0), 1e-10)));
  }

  /** Each sample's share of the loss: none when it is ignored. */
  private static Term weights(Formula r) {
    Term counted =
        r.attributes().has("ignoreIndex")
            ? r.input(1).asIndex().equalTo(r.index(r.integer("ignoreIndex"))).apply("Not").asFloat()
            : r.ones(r.input(1).shape().dims());
    return r.text("reduction").equals("Mean")
        ? counted.over(counted.total().apply("Max", r.number(1)))
        : counted;
  }

  private static Term isLabel(Formula r) {
    return r.input(1).asIndex().unsqueeze(-1).equalTo(r.range(r.input(0).dim(-1)));
  }

  private static Term atLeast(Formula r, Term probability, double floor) {
    return probability.apply(
        "Max", r.number(r.declaredType(0) == ElementType.FLOAT16 ? SMALLEST_NORMAL_HALF : floor));
  }
}
