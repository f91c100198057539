package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import java.util.List;

/**
 * The optimisers' steps. Each first multiplies its gradient by {@code gradientScale}, undoing loss
 * scaling and taking means.
 */
final class Updates {
  private Updates() {}

  static Term accumulate(Formula r) {
    return r.input(0).asFloat().plus(r.setting("scale"), r.input(1).asFloat());
  }

  static List<Term> sgd(Formula r) {
    Term w = r.input(0);
    double rate = r.setting("learningRate");
    double kept = 1 - r.setting("dampening");
    double decay = r.setting("weightDecay");
    // The gradient is absent when it was accumulated straight into the velocity.
    Term g = r.has(1) ? gradient(r) : r.number(0);
    Term h = g.plus(decay, w);
    if (!r.has(2)) {
      return List.of(w.plus(-rate * kept, scheduled(r, h)));
    }
    double momentum = r.setting("momentum");
    double scaling = r.setting("velocityScaling");
    boolean combined = r.text("mode").equals("COMBINED");
    Term stored = r.input(2).times(1 / scaling);
    // Between steps a combined tensor already holds the next step's momentum and decay terms.
    Term velocity = combined ? stored.plus(kept, g) : stored.times(momentum).plus(kept, h);
    Term updated =
        w.plus(-rate, scheduled(r, r.flag("nesterov") ? h.plus(momentum, velocity) : velocity));
    return List.of(
        updated,
        (combined ? velocity.times(momentum).plus(kept * decay, updated) : velocity)
            .times(scaling));
  }

  static List<Term> adam(Formula r) {
    String mode = r.text("mode");
    boolean byMaximum = mode.equals("ADA_MAX");
    Term g = regularised(r);
    Term m = blend(r, "beta1", r.input(2), g);
    Term v =
        byMaximum
            ? r.input(3).times(r.setting("beta2")).apply("Max", g.apply("Abs"))
            : blend(r, "beta2", r.input(3), g.squared());
    Term step = r.has(4) ? r.input(4).plus(1) : r.absent();
    Term first = r.has(4) ? unbiased(r, "beta1", m, step) : m;
    Term second = byMaximum ? v : (r.has(4) ? unbiased(r, "beta2", v, step) : v).sqrt();
    Term direction = decayed(r, first.over(second.plus(r.setting("eps"))));
    return List.of(
        mode.startsWith("LAMB")
            ? direction
            : r.input(0).plus(-r.setting("learningRate"), scheduled(r, direction)),
        m,
        v,
        step);
  }

  static Term lamb(Formula r) {
    Term weightNorm = r.input(2).sqrt().apply("Min", r.number(r.setting("maxWeightNorm")));
    Term directionNorm = r.input(3).sqrt();
    Term trust =
        weightNorm
            .above(0)
            .apply("And", directionNorm.above(0))
            .choose(weightNorm.over(directionNorm), r.number(1));
    return r.input(0).plus(-r.setting("learningRate"), scheduled(r, r.input(1).times(trust)));
  }

  static List<Term> adaptive(Formula r) {
    String mode = r.text("mode");
    double eps = r.setting("eps");
    Term g = regularised(r);
    Term squares =
        mode.equals("ADA_GRAD")
            ? r.input(2).plus(g.squared())
            : blend(r, "alpha", r.input(2), g.squared());
    Term second = r.absent();
    Term direction;
    switch (mode) {
      case "CENTERED_RMS_PROP" -> {
        second = blend(r, "alpha", r.input(3), g);
        direction = g.over(squares.minus(second.squared()).apply("Relu").sqrt().plus(eps));
      }
      case "ADA_DELTA" -> {
        direction = g.times(r.input(3).plus(eps).sqrt()).over(squares.plus(eps).sqrt());
        second = blend(r, "alpha", r.input(3), direction.squared());
      }
      default -> direction = g.over(squares.sqrt().plus(eps));
    }
    Term velocity = r.has(4) ? direction.plus(r.setting("momentum"), r.input(4)) : direction;
    return List.of(
        r.input(0).plus(-r.setting("learningRate"), scheduled(r, decayed(r, velocity))),
        squares,
        second,
        velocity);
  }

  /** A schedule's factor comes as an operand, so that one kernel serves every step. */
  private static Term scheduled(Formula r, Term step) {
    return r.attributes().has("rateFactorOperand")
        ? step.times(r.input(r.attributes().getInt("rateFactorOperand")).cast(step.type()))
        : step;
  }

  private static Term gradient(Formula r) {
    return r.input(1).times(r.setting("gradientScale"));
  }

  private static Term regularised(Formula r) {
    return gradient(r).plus(r.flag("l2") ? r.setting("weightDecay") : 0, r.input(0));
  }

  private static Term decayed(Formula r, Term direction) {
    return direction.plus(r.flag("l2") ? 0 : r.setting("weightDecay"), r.input(0));
  }

  private static Term blend(Formula r, String decay, Term average, Term latest) {
    return average.times(r.setting(decay)).plus(1 - r.setting(decay), latest);
  }

  private static Term unbiased(Formula r, String decay, Term average, Term step) {
    return average.over(r.number(r.setting(decay)).apply("Pow", step).from(1));
  }
}
