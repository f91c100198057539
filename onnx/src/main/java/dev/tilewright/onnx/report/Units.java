package dev.tilewright.onnx.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;

/**
 * Writes numbers with their units, and reads typed ones. The form does not depend on the locale.
 */
public final class Units {
  private static final List<String> BINARY = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB");
  private static final List<String> DECIMAL = List.of("", "k", "M", "G", "T", "P");

  private Units() {}

  /** Such as "511 KiB" or "1.24 GiB". */
  public static String bytes(long bytes) {
    return bytes((double) bytes);
  }

  /** The same, of a sum that a long may not hold. */
  public static String bytes(double bytes) {
    return scaled(bytes, 1024, BINARY);
  }

  /** Such as "723" or "1.84 M". */
  public static String count(double count) {
    return scaled(count, 1000, DECIMAL);
  }

  /** The same, of a whole number. */
  public static String count(long count) {
    return count((double) count);
  }

  /** Every digit, in groups of three. */
  public static String exact(long number) {
    // Every edge of a large graph has such a label, and a Formatter would take most of the time.
    return Math.abs(number) < 1000
        ? Long.toString(number)
        : String.format(Locale.ROOT, "%,d", number);
  }

  /** Such as "1.39 ms". */
  public static String seconds(double seconds) {
    return seconds >= 1
        ? digits(seconds) + " s"
        : seconds >= 1e-3 ? digits(seconds * 1e3) + " ms" : digits(seconds * 1e6) + " µs";
  }

  /** {@code part} as a percentage of {@code whole}; of nothing, 0%. */
  public static String percent(long part, long whole) {
    double percent = whole == 0 ? 0 : 100.0 * part / whole;
    return String.format(Locale.ROOT, percent > 0 && percent < 9.95 ? "%.1f%%" : "%.0f%%", percent);
  }

  /** A share of 1 as a percentage. */
  public static String percent(double share) {
    return percent(Math.round(share * 1e9), 1_000_000_000L);
  }

  /** The relative change, such as "+3.1%" or "−12%". */
  public static String change(double before, double after) {
    if (before == after) {
      return "no change";
    }
    return before == 0 ? "new" : sign(after - before) + percent(Math.abs(after - before) / before);
  }

  /** A difference with its sign, its size written by {@code unit}. */
  public static String signed(long difference, java.util.function.LongFunction<String> unit) {
    return difference == 0 ? "0" : sign((double) difference) + unit.apply(Math.abs(difference));
  }

  /** Such as "1 op" or "1,472 tiles". */
  public static String counted(long count, String noun) {
    return exact(count) + " " + noun + (count == 1 ? "" : "s");
  }

  /**
   * Reads a number written with a decimal point or a decimal comma.
   *
   * @throws IllegalArgumentException if it is none, or if its comma could also mark thousands
   */
  public static double parse(String text) {
    String number = text.strip().replace('−', '-');
    if (number.matches("[-+]?[1-9]\\d{0,2},\\d{3}")) {
      throw new IllegalArgumentException(
          "'"
              + number
              + "' is ambiguous: write "
              + number.replace(",", "")
              + " or "
              + number.replace(',', '.')
              + ".");
    }
    try {
      return Double.parseDouble(number.replace(',', '.'));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("'" + text.strip() + "' is not a number.", e);
    }
  }

  /** Reads a whole number, whose digits may be grouped as {@link #exact} writes them. */
  public static long parseWhole(String text) {
    try {
      return Long.parseLong(text.strip().replace('−', '-').replaceAll(",(?=\\d{3}(,|$))", ""));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("'" + text.strip() + "' is not a whole number.", e);
    }
  }

  private static String sign(double difference) {
    return difference < 0 ? "−" : "+";
  }

  private static String scaled(double value, int base, List<String> units) {
    int unit = 0;
    double rest = value;
    while (Math.abs(rest) >= 999.5 && unit < units.size() - 1) {
      rest /= base;
      unit++;
    }
    return (digits(rest) + " " + units.get(unit)).strip();
  }

  /** Three significant digits or two decimals, without trailing zeros. Only zero is "0". */
  private static String digits(double value) {
    double size = Math.abs(value);
    if (size > 0 && size < 0.0095) {
      return new BigDecimal(value).round(new MathContext(1)).stripTrailingZeros().toPlainString();
    }
    String text =
        String.format(Locale.ROOT, size >= 99.95 ? "%.0f" : size >= 9.995 ? "%.1f" : "%.2f", value);
    return text.contains(".") ? text.replaceFirst("\\.?0+$", "") : text;
  }
}
