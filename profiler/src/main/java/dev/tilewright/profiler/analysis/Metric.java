package dev.tilewright.profiler.analysis;

import static dev.tilewright.device.profile.ProfilePart.CYCLES;
import static dev.tilewright.device.profile.ProfilePart.CYCLE_SPLIT;
import static dev.tilewright.device.profile.ProfilePart.MEMORY;
import static dev.tilewright.device.profile.ProfilePart.OP_MEMORY;
import static dev.tilewright.device.profile.ProfilePart.TARGET;
import static dev.tilewright.device.profile.ProfilePart.TIMELINE;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.Latency;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;

/** The figures that sum a profile up. The summary, the reports and {@code diff} all list these. */
public enum Metric {
  LARGEST_TILE("Largest tile"),
  TOTAL_CYCLES("Cycles"),
  LATENCY("Latency"),
  SAMPLES("Samples/s"),
  SHARE_OF_PEAK("Share of peak"),
  TOTAL_MEMORY("All tiles"),
  COMPUTE("Compute"),
  EXCHANGE("Exchange"),
  SYNC("Sync"),
  IO("IO"),
  HIDDEN_IO("Hidden IO");

  /** The parts of the total, in the order in which they are stacked. */
  public static final List<Metric> TIME_SPLIT = List.of(COMPUTE, EXCHANGE, SYNC, IO);

  private final String label;

  Metric(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }

  /** Its value, unless the profile does not record what it takes. */
  public Optional<Double> of(Profile profile) {
    CycleSplit cycles = profile.cycles();
    boolean whole = profile.uncounted().isEmpty();
    boolean split = profile.has(CYCLES, CYCLE_SPLIT);
    return switch (this) {
      case LARGEST_TILE -> when(profile.has(MEMORY), profile.memory().maxTileBytes());
      case TOTAL_MEMORY -> when(profile.has(MEMORY), profile.memory().totalBytes());
      case TOTAL_CYCLES -> when(profile.has(CYCLES), cycles.total());
      case LATENCY ->
          when(
              profile.has(CYCLES, TARGET) && whole,
              (double) Latency.of(profile) / profile.target().clockHz());
      case SAMPLES -> when(profile.knowsThroughput(), profile.samplesPerSecond());
      case SHARE_OF_PEAK ->
          when(profile.has(CYCLES, TARGET, OP_MEMORY) && whole, shareOfPeak(profile));
      case COMPUTE -> when(split, cycles.compute());
      case EXCHANGE -> when(split, cycles.exchange());
      case SYNC -> when(split, cycles.sync());
      case IO -> when(split, cycles.io());
      case HIDDEN_IO -> when(split && profile.has(TIMELINE), cycles.overlapped());
    };
  }

  /** Its value with its unit, or that it has none. */
  public String text(Profile profile) {
    return of(profile)
        .map(this::format)
        .orElse(profile.uncounted().isEmpty() ? "not recorded" : "not known");
  }

  public String format(double value) {
    return switch (this) {
      case LARGEST_TILE, TOTAL_MEMORY -> Units.bytes((long) value);
      case LATENCY -> Units.seconds(value);
      case SHARE_OF_PEAK -> Units.percent(value);
      default -> Units.count(value);
    };
  }

  /** Its relative change, if both profiles record it. */
  public Optional<String> change(Profile before, Profile after) {
    return of(before).flatMap(old -> of(after).map(now -> Units.change(old, now)));
  }

  public boolean isBetterWhenHigher() {
    return this == SAMPLES || this == SHARE_OF_PEAK || this == HIDDEN_IO;
  }

  private static Optional<Double> when(boolean recorded, Number value) {
    return recorded ? Optional.of(value.doubleValue()) : Optional.empty();
  }

  private static double shareOfPeak(Profile profile) {
    double needed =
        OpGroup.of("", OpGroup.firstReplica(profile), profile).peakTileCycles()
            * profile.run().microBatches()
            * profile.tensorParallel();
    double available =
        (double) profile.cycles().total()
            * profile.target().tilesPerIpu()
            * profile.run().ipusPerReplica();
    return available == 0 ? 0 : needed / available;
  }
}
