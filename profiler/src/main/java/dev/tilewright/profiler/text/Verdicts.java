package dev.tilewright.profiler.text;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The sentences that sum a profile up. */
public final class Verdicts {
  private Verdicts() {}

  /** "Fits" or "Does not fit", qualified when the result is marginal. */
  public static String fit(Profile profile) {
    if (profile.verdict() == Profile.Verdict.UNKNOWN) {
      return profile.hasCapacity() ? "No verdict" : "Fit not recorded";
    }
    return (profile.fits() ? "Fits" : "Does not fit") + (profile.marginal() ? " (marginal)" : "");
  }

  /** The verdict and, in brackets, what was not counted. */
  public static String qualifiedFit(Profile profile) {
    return profile.uncounted().isEmpty()
        ? fit(profile)
        : fit(profile)
            + profile.uncounted().stream()
                .map(Uncounted::summary)
                .collect(Collectors.joining("; ", " (", ")"));
  }

  /** What a gap means for the figures, and what to do about it. */
  public static String explain(Uncounted gap) {
    return (consequence(gap) + ". " + gap.remedy()).strip();
  }

  /** What a gap means for the figures. */
  public static String consequence(Uncounted gap) {
    return (gap.affectsMemory() ? "Memory and time are" : "Time is")
        + " not counted in full: "
        + gap.summary();
  }

  /** One line for a status bar. */
  public static String headline(Profile profile) {
    StringJoiner line = new StringJoiner(" · ").add(qualifiedFit(profile));
    if (profile.has(ProfilePart.MEMORY)) {
      line.add(largestTile(profile));
    }
    if (profile.has(ProfilePart.CYCLES)) {
      line.add(Units.count(profile.cycles().total()) + " cycles");
    }
    if (profile.knowsThroughput()) {
      line.add(throughput(profile));
    }
    return line.add(basis(profile)).toString();
  }

  /** The word that labels the figures: estimated, calibrated or measured. */
  public static String basis(Profile profile) {
    return profile.source() == Profile.Source.ESTIMATED && profile.target().calibrated()
        ? "calibrated"
        : profile.source().label();
  }

  /** Such as "723 samples/s (likely 530 to 830)". */
  public static String throughput(Profile profile) {
    return Units.count(profile.samplesPerSecond())
        + " samples/s"
        + likely(profile).map(range -> " (" + range + ")").orElse("");
  }

  /** The likely range of an estimated throughput, to two digits. */
  public static Optional<String> likely(Profile profile) {
    return profile
        .likelyRange()
        .map(range -> "likely " + roughly(range.low()) + " to " + roughly(range.high()));
  }

  private static String roughly(double value) {
    return Units.count(BigDecimal.valueOf(value).round(new MathContext(2)).doubleValue());
  }

  /** The machine, such as "4 × mk2, 1,472 tiles each". */
  public static String machine(Profile profile) {
    if (!profile.has(ProfilePart.TARGET)) {
      return "an unrecorded target";
    }
    Profile.Run run = profile.run();
    return "%s × %s, %s%s%s"
        .formatted(
            run.ipus(),
            profile.target().name(),
            Units.counted(profile.target().tilesPerIpu(), "tile"),
            run.ipus() > 1 ? " each" : "",
            run.ioTiles() > 0 ? ", " + run.ioTiles() + " for IO" : "");
  }

  /** The sentence for the first of these parts that a profile lacks, if it lacks one. */
  public static Optional<String> lacking(Profile profile, ProfilePart... needed) {
    return Stream.of(needed)
        .filter(part -> !profile.has(part))
        .findFirst()
        .map(part -> "This profile does not record " + part.label() + ".");
  }

  /** The shares of the kinds of cycles. */
  public static String split(CycleSplit cycles) {
    long total = cycles.total();
    return "Compute %s, exchange %s, sync %s%s"
        .formatted(
            Units.percent(cycles.compute(), total),
            Units.percent(cycles.exchange(), total),
            Units.percent(cycles.sync(), total),
            cycles.io() > 0 ? ", IO " + Units.percent(cycles.io(), total) : "");
  }

  /** Such as "largest tile 511 KiB of 624 KiB". */
  public static String largestTile(Profile profile) {
    return (profile.uncounted().stream().anyMatch(Uncounted::affectsMemory)
            ? "largest tile at least "
            : "largest tile ")
        + Units.bytes(profile.memory().maxTileBytes())
        + (profile.has(ProfilePart.TARGET)
            ? " of " + Units.bytes(profile.target().bytesPerTile())
            : "");
  }

  /** For a model that does not fit: where, by how much, and which kind of memory is at fault. */
  public static Optional<String> overflow(Profile profile) {
    if (!profile.overflows()) {
      return Optional.empty();
    }
    if (profile.memory().maxTileBytes() <= profile.target().bytesPerTile()) {
      return Optional.of(
          "Code runs only from the first %s of a tile, and one has %s more than that."
              .formatted(
                  Units.bytes(profile.target().memory().nonInterleavedBytes()),
                  Units.bytes(profile.excessCodeBytes())));
    }
    if (!profile.has(ProfilePart.TILE_MEMORY)) {
      long excess = profile.memory().maxTileBytes() - profile.target().bytesPerTile();
      return Optional.of("The largest tile is over capacity by " + Units.bytes(excess) + ".");
    }
    int index = profile.memory().fullestIpu();
    MemoryProfile.Ipu ipu = profile.memory().ipus().get(index);
    long capacity = profile.target().bytesPerTile();
    int tile = ipu.bytes().maxTile();
    int over = ipu.bytes().countAbove(capacity);
    long alwaysLive = ipu.alwaysLive().get(tile);
    String cause =
        alwaysLive > capacity
            ? "always-live memory alone takes " + Units.bytes(alwaysLive)
            : "temporary memory adds "
                + Units.bytes(ipu.bytes().max() - alwaysLive)
                + " to "
                + Units.bytes(alwaysLive)
                + " that is always live";
    return Optional.of(
        "On IPU %s, %s over capacity, tile %s by %s%s%s."
            .formatted(
                index,
                over == 1 ? "1 tile is" : Units.exact(over) + " tiles are",
                tile,
                Units.bytes(ipu.bytes().max() - capacity),
                peakOp(profile, index, tile).map(op -> " at " + name(op)).orElse(""),
                profile.has(ProfilePart.LIVENESS) ? ": " + cause : ""));
  }

  /** The op during which a tile holds the most. */
  public static Optional<OpProfile> peakOp(Profile profile, int ipu, int tile) {
    return profile.memory().peakStep(ipu, tile).stream()
        .mapToObj(step -> profile.ops().get(profile.steps().get(step).op()))
        .findFirst();
  }

  /** An op's node, and its pass unless that is the forward one. */
  public static String name(OpProfile op) {
    return op.pass() == Pass.FORWARD ? op.node() : op.node() + " (" + op.pass() + ")";
  }

  /** The end of a long name: exported names are paths, and the end tells them apart. */
  public static String shortened(String name, int length) {
    int excess = name.length() - length;
    return excess > 0 ? "…" + name.substring(excess + 1) : name;
  }

  /** How the memory limit affected a plan, in a few words. */
  public static String limit(PlanReport plan) {
    return switch (plan.limit()) {
      case SLACK -> "fastest plan";
      case BINDING -> "limit binds";
      case RELAXED -> "limit raised";
      case DROPPED -> "limit dropped";
    };
  }
}
