package dev.tilewright.compiler.cost;

import dev.tilewright.device.target.Rates;
import dev.tilewright.device.target.Target;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** What an element-wise loop does for each element, in terms of the target's {@link Rates}. */
final class Rate {
  /** What a loop spends on moving an element, which an op fused into another loop saves. */
  private static final Rates.Rate TRAFFIC = new Rates.Rate(1 / 2.0, 1 / 4.0);

  static final Rate ADD = new Rate(Rates::add);
  static final Rate NEGATE = new Rate(Rates::negate);
  static final Rate MAX = new Rate(Rates::max);
  static final Rate DIVIDE = new Rate(Rates::divide);
  static final Rate COMPARE = new Rate(Rates::compare);
  static final Rate POWER = new Rate(Rates::power);
  static final Rate REMAINDER = new Rate(Rates::remainder);
  static final Rate ROUND = new Rate(Rates::round);
  static final Rate EXP = new Rate(Rates::exp);
  static final Rate LOG = new Rate(Rates::log);
  static final Rate SQRT = new Rate(Rates::sqrt);
  static final Rate INVERSE_SQRT = new Rate(Rates::inverseSqrt);
  static final Rate RECIPROCAL = new Rate(Rates::reciprocal);
  static final Rate TANH = new Rate(Rates::tanh);
  static final Rate SIGMOID = new Rate(Rates::sigmoid);
  static final Rate ERF = new Rate(Rates::erf);
  static final Rate SINE = new Rate(Rates::sine);
  static final Rate GELU = new Rate(Rates::gelu);
  static final Rate GELU_BY_ERF = new Rate(Rates::geluByErf);
  static final Rate SWISH = new Rate(Rates::swish);
  static final Rate CAST = new Rate(Rates::cast);
  static final Rate CAST_INTEGER = new Rate(Rates::castInteger);
  static final Rate RANDOM = new Rate(Rates::random);

  /** A multiply and an add, which the hardware does in one instruction. */
  static final Rate SCALED_ADD = ADD;

  static final Rate REQUANTISE = SCALED_ADD.then(CAST_INTEGER);

  private final Function<Rates, Rates.Rate> on;

  private Rate(Function<Rates, Rates.Rate> on) {
    this.on = on;
  }

  /** One loop that does this and then each of {@code next}. */
  Rate then(Rate... next) {
    return Stream.of(next).reduce(this, (sum, rate) -> sum.plus(1, rate));
  }

  /** One loop that does this {@code count} times. */
  Rate times(long count) {
    return plus(count - 1, this);
  }

  private Rate plus(long count, Rate other) {
    return new Rate(rates -> sum(on.apply(rates), count, inRegister(other.on.apply(rates))));
  }

  private static Rates.Rate sum(Rates.Rate own, long count, Rates.Rate added) {
    return new Rates.Rate(
        own.perFloat() + count * added.perFloat(), own.perHalf() + count * added.perHalf());
  }

  /** The rate when the operand is already in a register. */
  Rate fused() {
    return new Rate(on.andThen(Rate::inRegister));
  }

  private static Rates.Rate inRegister(Rates.Rate own) {
    return new Rates.Rate(
        Math.max(TRAFFIC.perFloat(), own.perFloat() - TRAFFIC.perFloat()),
        Math.max(TRAFFIC.perHalf(), own.perHalf() - TRAFFIC.perHalf()));
  }

  /** Tile cycles by the number of elements, which the workers share in whole vectors. */
  LongUnaryOperator cycles(int elementBytes, Target target) {
    boolean wide = elementBytes >= 4;
    long round = (long) target.workers() * (wide ? 2 : 4);
    Rates.Rate rate = on.apply(target.rates());
    double each = wide ? rate.perFloat() : rate.perHalf();
    return elements -> (long) Math.ceil(Math.ceilDiv(elements, round) * round * each);
  }
}
