package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.profiler.analysis.BlockTree;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.MemoryStory;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.Roofline;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Each chart as it first appears, for the reports and for pictures made without a window. */
public enum StandardChart {
  CYCLES("Cycles", ProfilePart.OPS, ProfilePart.CYCLES),
  TIMELINE("Timeline", ProfilePart.TIMELINE),
  MEMORY("Memory", ProfilePart.TILE_MEMORY),
  CHIP("Chip", ProfilePart.TILE_MEMORY),
  LIVENESS("Liveness", ProfilePart.LIVENESS, ProfilePart.TILE_MEMORY),
  PROPORTION("Proportion", ProfilePart.OP_MEMORY),
  ROOFLINE("Roofline", ProfilePart.CYCLES, ProfilePart.OP_MEMORY, ProfilePart.TARGET),
  BLOCK_CYCLES("Cycles by block", ProfilePart.OPS, ProfilePart.CYCLES, ProfilePart.CYCLE_SPLIT),
  BLOCK_MEMORY("Memory by block", ProfilePart.VARIABLES, ProfilePart.TILE_MEMORY);

  private final String title;

  @SuppressWarnings("ImmutableEnumChecker") // Never written, and never handed out.
  private final ProfilePart[] needs;

  StandardChart(String title, ProfilePart... needs) {
    this.title = title;
    this.needs = needs;
  }

  /** Its name on the command line. */
  public String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String title() {
    return title;
  }

  /** Why a profile has no such chart, if it has none. */
  public Optional<String> whyNot(Profile profile) {
    return Verdicts.lacking(profile, needs)
        .or(
            () ->
                Optional.ofNullable(
                    switch (this) {
                      case CYCLES, BLOCK_CYCLES ->
                          profile.firstReplicaOps().stream().anyMatch(op -> op.cycles().total() > 0)
                              ? null
                              : "No op of this model takes any cycles.";
                      case TIMELINE ->
                          profile.timeline().isEmpty()
                              ? "No step of this program takes any cycles."
                              : null;
                      case LIVENESS ->
                          profile.memory().liveness().isEmpty()
                              ? "This program has no steps."
                              : null;
                      case PROPORTION ->
                          profile.firstReplicaOps().stream().anyMatch(op -> op.plan().isPresent())
                              ? null
                              : "No op here is planned. The proportion applies to convolutions, matmuls, gathers, scatters and recurrent layers.";
                      case ROOFLINE ->
                          OpGroup.ofEveryMicroBatch(profile).stream()
                                  .map(profile.ops()::get)
                                  .anyMatch(Roofline::computes)
                              ? null
                              : "No op here computes, so there is nothing to set against the peaks.";
                      case BLOCK_MEMORY ->
                          profile.memory().variables().isEmpty()
                              ? "This program holds no tensors."
                              : null;
                      case MEMORY, CHIP -> null;
                    }));
  }

  /** The chart of a profile against which {@link #whyNot} has nothing. */
  public Chart of(Subject subject, ChartTheme theme) {
    OptionalInt all = OptionalInt.empty();
    return switch (this) {
      case CYCLES ->
          new ColumnChart(new CycleColumns(subject, CycleColumns.Options.DEFAULT), theme);
      case TIMELINE -> new TimelineChart(subject, all, TimelineChart.Colouring.ACTIVITY, theme);
      case MEMORY -> new ColumnChart(new MemoryColumns(subject, false, all), theme);
      case CHIP -> ChipMap.ofMemory(subject, all, theme);
      case PROPORTION -> new ColumnChart(new ProportionColumns(subject), theme);
      case ROOFLINE -> new RooflineChart(subject, theme);
      case BLOCK_CYCLES -> new IcicleChart(subject, BlockTree.Measure.CYCLES, Map.of(), theme);
      case BLOCK_MEMORY -> new IcicleChart(subject, BlockTree.Measure.MEMORY, Map.of(), theme);
      case LIVENESS -> {
        Destination.Tile worst = MemoryStory.worstTile(subject.profile());
        OptionalInt tile =
            subject.profile().has(ProfilePart.VARIABLES) ? OptionalInt.of(worst.tile()) : all;
        yield new ColumnChart(new LivenessColumns(subject, worst.ipu(), tile), theme);
      }
    };
  }
}
