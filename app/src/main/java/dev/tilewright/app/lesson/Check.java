package dev.tilewright.app.lesson;

import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A condition on a profile, written as {@code cycles <= 0.5 x start} or {@code ipus >= 2}.
 *
 * @param relative whether the bound is a multiple of the figure at the lesson's start
 */
public record Check(Figure figure, String comparison, double bound, boolean relative) {
  private static final Pattern FORM =
      Pattern.compile(
          "(\\S.*?)\\s*(<=|>=|<|>|=)\\s*([\\d.,]+(?:[eE][-+]?\\d+)?)(\\s*[x×*]\\s*start)?");

  static Check parse(String text) {
    Matcher parts = FORM.matcher(text.replace("≤", "<=").replace("≥", ">="));
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "Write the check '" + text + "' like 'cycles <= 0.5 x start'.");
    }
    return new Check(
        new Figure(parts.group(1)), parts.group(2), number(parts.group(3)), parts.group(4) != null);
  }

  public boolean holds(Figure.Source now, Figure.Source start) {
    double value = figure.of(now);
    double goal = goal(start);
    return value < goal
        ? comparison.startsWith("<")
        : value > goal ? comparison.startsWith(">") : value == goal && comparison.endsWith("=");
  }

  /** Such as {@code Cycles: 154 k, goal < 61.6 k}. */
  public String describe(Figure.Source now, Figure.Source start) {
    double value = figure.of(now);
    return figure.name().equalsIgnoreCase("fits")
        ? Verdicts.fit(now.profile())
        : figure.label()
            + ": "
            + (Double.isNaN(value)
                ? "not known"
                : Units.count(value)
                    + ", goal "
                    + comparison.replace("<=", "≤").replace(">=", "≥")
                    + " "
                    + Units.count(goal(start)));
  }

  private double goal(Figure.Source start) {
    return relative ? bound * figure.of(start) : bound;
  }

  /** A bound is a count wherever its commas group digits in threes. */
  static double number(String text) {
    return text.matches("[1-9]\\d{0,2}(,\\d{3})+")
        ? (double) Units.parseWhole(text)
        : Units.parse(text);
  }
}
