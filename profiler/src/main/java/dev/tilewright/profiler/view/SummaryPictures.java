package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import javafx.scene.layout.Region;

/** The summary's picture of time and its picture of memory. */
record SummaryPictures(Profile profile, ChartTheme theme) {
  private static final List<Hue> TIME_HUES = List.of(Hue.BLUE, Hue.ORANGE, Hue.PINK, Hue.GREEN);

  private enum Use {
    CODE("Code", Hue.GREY),
    WEIGHTS("Weights", Hue.BLUE),
    STATE("State", Hue.PURPLE),
    ACTIVATIONS("Activations", Hue.GREEN),
    TEMPORARY("Temporary", Hue.ORANGE);

    private final String label;
    private final Hue hue;

    Use(String label, Hue hue) {
      this.label = label;
      this.hue = hue;
    }

    static Use of(MemoryCategory category) {
      return switch (category) {
        case WEIGHTS -> WEIGHTS;
        case ACTIVATIONS -> ACTIVATIONS;
        case MESSAGES, TEMPORARIES -> TEMPORARY;
        default -> category.isCode() ? CODE : STATE;
      };
    }
  }

  /** The split of the run, with each part's change from the pinned figures. */
  Optional<Region> time(Map<Metric, Double> pinned) {
    double total = (double) profile.cycles().total();
    if (Metric.COMPUTE.of(profile).isEmpty() || total == 0) {
      return Optional.empty();
    }
    List<Double> parts =
        Metric.TIME_SPLIT.stream().map(part -> part.of(profile).orElseThrow()).toList();
    List<ShareBars.Key> keys = new ArrayList<>();
    for (int index = 0; index < parts.size(); index++) {
      Metric part = Metric.TIME_SPLIT.get(index);
      long cycles = parts.get(index).longValue();
      long change = cycles - pinned.getOrDefault(part, parts.get(index)).longValue();
      keys.add(
          new ShareBars.Key(
              part.label()
                  + " "
                  + Units.percent(cycles / total)
                  + (change == 0 ? "" : " (" + Units.signed(change, Units::count) + ")"),
              Units.exact(cycles) + " cycles on the critical path",
              theme.color(TIME_HUES.get(index))));
    }
    var picture =
        new ShareBars(
            "Time: "
                + Units.count(total)
                + " cycles"
                + (profile.run().microBatches() > 1
                    ? " for " + Units.exact(profile.run().microBatches()) + " micro-batches"
                    : ""),
            keys,
            List.of(parts),
            OptionalDouble.empty());
    picture.setId("time-split");
    return Optional.of(picture);
  }

  /** The fullest tile of each IPU of a replica against its capacity. */
  Optional<Region> memory() {
    if (!profile.has(ProfilePart.TILE_MEMORY, ProfilePart.CATEGORIES)) {
      return Optional.empty();
    }
    List<MemoryProfile.Ipu> ipus =
        profile.memory().ipus().subList(0, profile.run().ipusPerReplica());
    List<Use> uses =
        Stream.of(Use.values())
            .filter(use -> ipus.stream().anyMatch(ipu -> bytes(ipu, use) > 0))
            .toList();
    MemoryProfile.Ipu fullest = profile.memory().ipus().get(profile.memory().fullestIpu());
    var picture =
        new ShareBars(
            "Memory: "
                + (ipus.size() > 1 ? ipus.size() + " IPUs' fullest tiles" : "the fullest tile")
                + (profile.hasCapacity()
                    ? ", against " + Units.bytes(profile.target().bytesPerTile())
                    : ""),
            uses.stream()
                .map(
                    use ->
                        new ShareBars.Key(
                            use.label,
                            Units.bytes(bytes(fullest, use)) + " on the fullest tile",
                            theme.color(use.hue)))
                .toList(),
            ipus.stream().map(ipu -> uses.stream().map(use -> bytes(ipu, use)).toList()).toList(),
            profile.hasCapacity()
                ? OptionalDouble.of((double) profile.target().bytesPerTile())
                : OptionalDouble.empty());
    picture.setId("memory-split");
    return Optional.of(picture);
  }

  private static double bytes(MemoryProfile.Ipu ipu, Use use) {
    int tile = ipu.bytes().maxTile();
    return (double)
        ipu.byCategory().entrySet().stream()
            .filter(entry -> Use.of(entry.getKey()) == use)
            .mapToLong(entry -> entry.getValue().get(tile))
            .sum();
  }
}
