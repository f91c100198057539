package dev.tilewright.onnx.tensor;

import java.util.Optional;
import java.util.function.Function;

/** Exporters name a size that follows from others by its formula, as in "past + sequence". */
public final class SizeNames {
  private SizeNames() {}

  /**
   * The size given for the name itself, or else that of its sum of products, if all its parts have
   * one.
   */
  public static Optional<Long> evaluate(String name, Function<String, Optional<Long>> given) {
    return given
        .apply(name)
        .or(() -> name.matches(".*[-+*].*") ? sum(name, given) : Optional.empty());
  }

  private static Optional<Long> sum(String formula, Function<String, Optional<Long>> given) {
    double sum = 0;
    for (String term : formula.replace(" ", "").split("(?=[-+])", -1)) {
      double product = term.startsWith("-") ? -1 : 1;
      for (String factor : term.replaceFirst("^[-+]", "").split("\\*", -1)) {
        product *=
            factor.matches("\\d+")
                ? Double.parseDouble(factor)
                : given.apply(factor).map(Long::doubleValue).orElse(Double.NaN);
      }
      sum += product;
    }
    return sum >= 0 ? Optional.of((long) sum) : Optional.empty();
  }
}
