package dev.tilewright.app.lesson;

import dev.tilewright.onnx.report.Units;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A figure from real IPUs, to show beside the estimate. Written {@code FIGURE = NUMBER; where it is
 * from}.
 */
public record Measurement(Figure figure, double value, String source) {
  private static final Pattern FORM =
      Pattern.compile("(\\S.*?)\\s*=\\s*([\\d.,]+)\\s*;\\s*(\\S.*)");

  static Measurement parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "Write the measurement '"
              + text
              + "' like 'samplesPerSecond = 16391; where it is from'.");
    }
    return new Measurement(
        new Figure(parts.group(1)), Check.number(parts.group(2)), parts.group(3));
  }

  public String describe(Figure.Source now) {
    return figure.label()
        + ": "
        + Units.count(value)
        + " measured, "
        + Units.count(figure.of(now))
        + " "
        + now.profile().source().label()
        + " here. "
        + source;
  }
}
