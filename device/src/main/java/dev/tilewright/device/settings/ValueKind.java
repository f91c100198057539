package dev.tilewright.device.settings;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The values that an option takes.
 *
 * @param expected completes the sentence "KEY must be ..."
 * @param choices every legal value, where they can be listed
 * @param reader turns a TOML value, or one of its own results, into a value; empty when illegal
 */
public record ValueKind<T>(
    String expected, List<String> choices, Function<Object, Optional<T>> reader) {

  static final ValueKind<Boolean> FLAG =
      new ValueKind<>(
          "true or false",
          List.of("true", "false"),
          raw ->
              switch (raw.toString().strip().toLowerCase(Locale.ROOT)) {
                case "true" -> Optional.of(true);
                case "false" -> Optional.of(false);
                default -> Optional.empty();
              });

  static final ValueKind<String> TEXT =
      new ValueKind<>(
          "text",
          List.of(),
          raw -> raw instanceof List<?> ? Optional.empty() : Optional.of(raw.toString()));

  static final ValueKind<Double> PROPORTION = number("in (0,1]", x -> x > 0 && x <= 1);
  public static final ValueKind<Double> POSITIVE =
      number("a number above 0", x -> x > 0 && Double.isFinite(x));
  static final ValueKind<Double> NON_NEGATIVE =
      number("a number, 0 or more", x -> x >= 0 && Double.isFinite(x));
  static final ValueKind<Double> DECAY = number("in [0,1)", x -> x >= 0 && x < 1);

  static final ValueKind<Integer> COUNT = integer(1, 1 << 24);
  public static final ValueKind<Long> SIZE =
      new ValueKind<>(
          "a whole number, 0 or more", List.of(), raw -> whole(raw).filter(n -> n >= 0));

  static ValueKind<Integer> integer(int least, int most) {
    return new ValueKind<>(
        "a whole number from " + least + " to " + most,
        List.of(),
        raw -> whole(raw).filter(n -> n >= least && n <= most).map(Long::intValue));
  }

  static ValueKind<Double> number(String expected, Predicate<Double> legal) {
    return new ValueKind<>(expected, List.of(), raw -> decimal(raw).filter(legal));
  }

  /** A list, in which a lone value counts as a list of one and nested lists are read in order. */
  static <T> ValueKind<List<T>> listOf(ValueKind<T> item) {
    return new ValueKind<>(
        "a list such as [1, 2], each " + item.expected(),
        List.of(),
        raw -> {
          List<Optional<T>> items = leaves(raw).map(item.reader()).toList();
          return items.stream().allMatch(Optional::isPresent)
              ? Optional.of(items.stream().map(Optional::orElseThrow).toList())
              : Optional.empty();
        });
  }

  static ValueKind<String> oneOf(String... names) {
    return new ValueKind<>(
        "one of " + String.join(", ", names),
        List.of(names),
        raw -> Stream.of(names).filter(raw.toString().strip()::equalsIgnoreCase).findFirst());
  }

  static <E extends Enum<E>> ValueKind<E> choice(Class<E> type) {
    List<E> all = List.of(type.getEnumConstants());
    List<String> names = all.stream().map(ValueKind::spell).toList();
    return new ValueKind<>(
        "one of " + String.join(", ", names),
        names,
        raw ->
            all.stream()
                .filter(e -> e.equals(raw) || spell(e).equalsIgnoreCase(raw.toString().strip()))
                .findFirst());
  }

  /** PopART's spelling of a constant: BATCH_CLUSTERED_IO is BatchClusteredIO. */
  public static String spell(Enum<?> constant) {
    if (constant instanceof Choices.StateType || !constant.toString().equals(constant.name())) {
      return constant.toString();
    }
    return Stream.of(constant.name().split("_"))
        .map(
            word ->
                switch (word) {
                  case "IO", "SGD", "RMS" -> word;
                  default -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT);
                })
        .collect(Collectors.joining());
  }

  private static Stream<Object> leaves(Object raw) {
    return raw instanceof List<?> list ? list.stream().flatMap(ValueKind::leaves) : Stream.of(raw);
  }

  private static Optional<Long> whole(Object raw) {
    try {
      return Optional.of(new java.math.BigDecimal(raw.toString().strip()).longValueExact());
    } catch (NumberFormatException | ArithmeticException notWhole) {
      return Optional.empty();
    }
  }

  private static Optional<Double> decimal(Object raw) {
    if (raw instanceof Boolean flag) {
      return Optional.of(flag ? 1.0 : 0.0);
    }
    try {
      return Optional.of(Double.parseDouble(raw.toString().replaceFirst("(?i)inf$", "Infinity")))
          .filter(x -> !x.isNaN());
    } catch (NumberFormatException notANumber) {
      return Optional.empty();
    }
  }
}
