package dev.tilewright.app.window.teach;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A condition on a profile, written as {@code cycles <= 0.5 x start} or {@code ipus >= 2}.
 *
 * @param relative whether the bound is a multiple of the figure at the lesson's start
 */
record Check(Measure measure, String comparison, double bound, boolean relative) {
  private static final Pattern FORM =
      Pattern.compile("(\\w+)\\s*(<=|>=|<|>|=)\\s*([\\d.,]+)(\\s*x\\s*start)?");

  /** A figure of a profile. A lesson writes its name in any letter case, without underscores. */
  enum Measure {
    FITS("Fits"),
    CYCLES("Cycles"),
    COMPUTE("Compute cycles"),
    OVERLAPPED("Overlapped cycles"),
    SAMPLES_PER_SECOND("Samples a second"),
    TILE_BYTES("Bytes on the largest tile"),
    TEMPORARY("Temporary bytes"),
    MACS("Multiply-accumulates"),
    IPUS("IPUs"),
    TILES("Tiles of an IPU");

    private final String label;

    Measure(String label) {
      this.label = label;
    }

    double of(Profile profile) {
      return switch (this) {
        case FITS -> profile.fits() ? 1 : 0;
        case CYCLES -> (double) profile.cycles().total();
        case COMPUTE -> (double) profile.cycles().compute();
        case OVERLAPPED -> (double) profile.cycles().overlapped();
        case SAMPLES_PER_SECOND -> profile.samplesPerSecond();
        case TILE_BYTES -> (double) profile.memory().maxTileBytes();
        case TEMPORARY ->
            (double)
                profile.ops().stream()
                    .flatMap(op -> op.plan().stream())
                    .mapToLong(PlanReport::tempBytes)
                    .max()
                    .orElse(0);
        case MACS -> (double) profile.ops().stream().mapToLong(OpProfile::macs).sum();
        case IPUS -> profile.run().ipus();
        case TILES -> profile.target().tilesPerIpu();
      };
    }

    String key() {
      return name().replace("_", "").toLowerCase(Locale.ROOT);
    }
  }

  static Check parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "Write the check '" + text + "' like 'cycles <= 0.5 x start'.");
    }
    Measure measure =
        Stream.of(Measure.values())
            .filter(one -> one.key().equalsIgnoreCase(parts.group(1)))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "There is no figure '"
                            + parts.group(1)
                            + "'. Use one of "
                            + Stream.of(Measure.values()).map(Measure::key).toList()
                            + "."));
    return new Check(measure, parts.group(2), number(parts.group(3)), parts.group(4) != null);
  }

  boolean holds(Profile now, Profile start) {
    int order = Double.compare(measure.of(now), goal(start));
    return order < 0
        ? comparison.startsWith("<")
        : order > 0 ? comparison.startsWith(">") : comparison.endsWith("=");
  }

  /** Such as {@code Cycles: 154 k, goal < 61.6 k}. */
  String describe(Profile now, Profile start) {
    return measure == Measure.FITS
        ? Verdicts.fit(now)
        : measure.label
            + ": "
            + Units.count(measure.of(now))
            + ", goal "
            + comparison.replace("<=", "≤").replace(">=", "≥")
            + " "
            + Units.count(goal(start));
  }

  private double goal(Profile start) {
    return relative ? bound * measure.of(start) : bound;
  }

  /** A bound is a count wherever its commas group digits in threes. */
  private static double number(String text) {
    return text.matches("[1-9]\\d{0,2}(,\\d{3})+")
        ? (double) Units.parseWhole(text)
        : Units.parse(text);
  }
}
