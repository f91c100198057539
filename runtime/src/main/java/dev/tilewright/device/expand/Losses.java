package dev.tilewright.device.expand;

import dev.tilewright.onnx.tensor.ElementType;

/** The losses of ai.graphcore. */
final class Losses {
  private static final double SMALLEST_NORMAL_HALF = 6.104e-5;

  private Losses() {}

  static Term reduce(Recipe r, Term each) {
    return switch (reduction(r)) {
      case "None" -> each;
      case "Sum" -> each.total();
      default -> each.total().times(1.0 / r.inputShape(0).elements());
    };
  }

  static Term nll(Recipe r) {
    Term atLabel =
        isLabel(r).choose(r.input(0), r.number(0)).sum(-1).reshape(r.inputShape(1).dims());
    Term logarithm =
        r.flag("inputIsLogProbability") ? atLabel : atLeast(r, atLabel, 1e-7).apply("Log");
    Term each = logarithm.times(-1).times(weights(r));
    return reduction(r).equals("None") ? each : each.total();
  }

  static Term nllGradient(Recipe r) {
    Term each = r.input(2).times(-1).times(weights(r)).apply("Unsqueeze", r.longs(-1));
    return isLabel(r)
        .choose(
            r.flag("inputIsLogProbability") ? each : each.over(atLeast(r, r.input(0), 1e-10)),
            r.number(0));
  }

  /** Each sample's share of the loss: none when it is ignored. */
  private static Term weights(Recipe r) {
    Term counted =
        r.attributes().has("ignoreIndex")
            ? r.input(1)
                .asIndex()
                .apply("Equal", r.index(r.attributes().getInt("ignoreIndex", 0)))
                .apply("Not")
                .asFloat()
            : r.ones(r.inputShape(1).dims());
    return reduction(r).equals("Mean")
        ? counted.over(counted.total().apply("Max", r.number(1)))
        : counted;
  }

  private static Term isLabel(Recipe r) {
    return r.input(1)
        .asIndex()
        .apply("Unsqueeze", r.longs(-1))
        .apply("Equal", r.range(r.inputShape(0).dim(-1)));
  }

  private static Term atLeast(Recipe r, Term probability, double floor) {
    return probability.apply(
        "Max",
        r.number(r.inputInfo(0).type() == ElementType.FLOAT16 ? SMALLEST_NORMAL_HALF : floor));
  }

  private static String reduction(Recipe r) {
    return r.attributes().getString("reduction", "Mean");
  }
}
