package dev.tilewright.app.calibrate;

import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One or more numbers of a target that a calibration scales together. What the hardware fixes, such
 * as the tiles, the clock and the width of a matrix unit, is not among them.
 *
 * @param inverse whether a larger number means less time, as for a bandwidth
 */
record Constant(String name, Map<String, Number> numbers, boolean inverse) {
  /** A whole number below this cannot be scaled by a few percent. */
  private static final int LEAST_SCALABLE = 6;

  static List<Constant> of(Target target) {
    Map<String, Map<String, Number>> groups = new LinkedHashMap<>();
    TargetFile.numbers(target)
        .forEach(
            (key, number) -> {
              if (number instanceof Double || number.longValue() >= LEAST_SCALABLE) {
                groupOf(key)
                    .ifPresent(
                        group ->
                            groups
                                .computeIfAbsent(group, _ -> new LinkedHashMap<>())
                                .put(key, number));
              }
            });
    return groups.entrySet().stream()
        .map(
            group ->
                new Constant(
                    group.getKey(),
                    group.getValue(),
                    group.getKey().matches(".*(PerSecond|efficiency)")))
        .toList();
  }

  /**
   * A vertex's many instruction counts always appear together, and so do a superstep's two
   * overheads.
   */
  private static Optional<String> groupOf(String key) {
    List<String> parts = List.of(key.split("\\.", -1));
    return Optional.ofNullable(
        switch (parts.getFirst()) {
          case "rates", "code" -> key;
          case "vertices" ->
              parts.size() < 3 || parts.get(1).equals("launch")
                  ? key
                  : "vertices." + parts.get(1) + ".*";
          case "exchange" ->
              key.endsWith("Cycles") ? "exchange.*Cycles" : key.endsWith("efficiency") ? key : null;
          case "links" -> key.matches(".*(PerSecond|Nanos|Cycles)") ? key : null;
          default -> null;
        });
  }

  /** The numbers with which what they govern costs so many times as much. */
  Map<String, Number> scaled(double cost) {
    double factor = inverse ? 1 / cost : cost;
    Map<String, Number> scaled = new LinkedHashMap<>();
    numbers.forEach(
        (key, number) ->
            scaled.put(
                key,
                number instanceof Double real
                    ? (Number) new BigDecimal(real * factor).round(new MathContext(4)).doubleValue()
                    : (Number) Math.max(1, Math.round(number.doubleValue() * factor))));
    return scaled;
  }
}
