package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.PhaseSchedule;
import dev.tilewright.device.settings.Choices.Storage;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Moves on execution phases: their number and schedule, the IO tiles, and what stays on the chip.
 */
final class StreamingMoves {
  private static final List<StorageOptions.TensorClass> CLASSES =
      List.of(
          StorageOptions.WEIGHTS,
          StorageOptions.OPTIMIZER_STATE,
          StorageOptions.ACCUMULATORS,
          StorageOptions.ACTIVATIONS);

  /**
   * Smaller weights cost a transfer's latency and save next to nothing, so they stay on the chip.
   */
  private static final long SMALLEST_STREAMED_ELEMENTS = 8192;

  private StreamingMoves() {}

  /**
   * A design whose weights, and in training its optimiser state, are streamed in so many phases.
   */
  static Design phased(Design plain, int phases) {
    Design design =
        plain
            .with(PlacementOptions.VIRTUAL_GRAPH_MODE, VirtualGraphMode.EXECUTION_PHASES)
            .with(PhaseOptions.PHASES, phases)
            .with(PhaseOptions.PHASE_STAGES, 1);
    for (StorageOptions.TensorClass kind :
        CLASSES.subList(0, plain.settings().isTraining() ? 3 : 1)) {
      design =
          design
              .with(kind.location().storage(), Storage.OFF_CHIP)
              .with(kind.minElementsForOffChip(), SMALLEST_STREAMED_ELEMENTS);
    }
    return design;
  }

  static List<Move> of(Situation at) {
    if (at.phases() < 2) {
      return List.of();
    }
    Design design = at.design();
    Settings settings = at.settings();
    List<Move> moves = new ArrayList<>();
    double resident = residentShare(at);
    Profile profile = at.profile();
    double room =
        (double) at.room(at.fullestIpu())
            * profile.computeTiles()
            / Math.max(1, Arrays.stream(at.order().weightBytes()).sum());
    if (room > 0 && resident < 1) {
      moves.add(
          Move.faster(
              Topic.STREAMING,
              "Fill the free memory with weights",
              () -> keepOnChip(at, resident + 0.9 * room)));
    }
    for (double step : new double[] {0.25, 0.1, 0.04, 0.015}) {
      if (resident < 1) {
        moves.add(
            Move.faster(
                Topic.STREAMING,
                String.format(Locale.ROOT, "Keep %.1f%% more of the weights on chip", 100 * step),
                () -> keepOnChip(at, resident + step)));
      }
      if (resident > 0) {
        moves.add(
            Move.smaller(
                Topic.STREAMING,
                String.format(Locale.ROOT, "Stream %.1f%% more of the weights", 100 * step),
                () -> keepOnChip(at, resident - step)));
      }
    }
    int phases = settings.find(PhaseOptions.PHASES).orElse(0);
    if (phases > 0
        && design.nodes().noneMatch(node -> node.annotations().executionPhase().isPresent())) {
      if (phases < at.order().weights().size()) {
        moves.add(
            Move.smaller(
                Topic.STREAMING,
                "Double the number of phases",
                () -> design.with(PhaseOptions.PHASES, 2 * phases)));
      }
      if (phases >= 4) {
        moves.add(
            Move.faster(
                Topic.STREAMING,
                "Halve the number of phases",
                () -> design.with(PhaseOptions.PHASES, phases / 2)));
      }
    }
    boolean preloads = settings.get(StorageOptions.WEIGHTS.schedule()) == LoadSchedule.PRELOAD;
    moves.add(
        Move.either(
            Topic.STREAMING,
            preloads ? "Load weights on demand" : "Preload weights",
            () ->
                design.with(
                    StorageOptions.WEIGHTS.schedule(),
                    preloads ? LoadSchedule.ON_DEMAND : LoadSchedule.PRELOAD)));
    for (PhaseSchedule schedule : List.of(PhaseSchedule.values()).reversed()) {
      moves.add(
          Move.faster(
              Topic.STREAMING,
              "Order each phase as "
                  + Settings.DEFAULTS
                      .with(PhaseOptions.PHASE_SCHEDULE, schedule)
                      .entries()
                      .get(PhaseOptions.PHASE_SCHEDULE.key()),
              () -> design.with(PhaseOptions.PHASE_SCHEDULE, schedule)));
    }
    int io = settings.get(DeviceOptions.IO_TILES);
    for (int tiles :
        io == 0 ? List.of(64, 192) : List.of(2 * io, io / 4 * 2 < 32 ? 0 : io / 4 * 2)) {
      if (tiles < at.target().tilesPerIpu() / 2) {
        moves.add(
            Move.either(
                Topic.STREAMING,
                "Stream through " + tiles + " IO tiles",
                () -> throughIoTiles(design, tiles)));
      }
    }
    if (at.ipus() > 1) {
      int stages = 3 - settings.find(PhaseOptions.PHASE_STAGES).orElse(1);
      moves.add(
          Move.either(
              Topic.STREAMING,
              stages == 2 ? "Alternate the phases between two IPUs" : "Run all phases on one IPU",
              () -> design.with(PhaseOptions.PHASE_STAGES, stages)));
    }
    if (settings.isTraining()) {
      boolean onChip =
          settings.get(StorageOptions.ACTIVATIONS.location().storage()) == Storage.ON_CHIP;
      moves.add(
          Move.either(
              Topic.STREAMING,
              onChip ? "Stream the activations" : "Keep the activations on chip",
              () ->
                  design.with(
                      StorageOptions.ACTIVATIONS.location().storage(),
                      onChip ? Storage.OFF_CHIP : Storage.ON_CHIP)));
    }
    return moves;
  }

  private static Design throughIoTiles(Design design, int tiles) {
    Design changed =
        design
            .with(DeviceOptions.IO_TILES, tiles)
            .with(PhaseOptions.PHASE_SCHEDULE, PhaseSchedule.BATCH_CLUSTERED_IO);
    for (StorageOptions.TensorClass kind : CLASSES) {
      if (design.settings().get(kind.location().storage()) == Storage.OFF_CHIP) {
        changed = changed.with(kind.location().loadTileSet(), TileSet.IO);
      }
    }
    return changed;
  }

  private static double residentShare(Situation at) {
    Map<String, ForwardOrder.Weight> weights = at.order().weights();
    double kept =
        at.settings().all(StorageOptions.OVERRIDES.storage()).entrySet().stream()
            .filter(entry -> entry.getValue() == Storage.ON_CHIP)
            .flatMap(entry -> Stream.ofNullable(weights.get(entry.getKey())))
            .mapToLong(ForwardOrder.Weight::bytes)
            .sum();
    return kept
        / Math.max(1, weights.values().stream().mapToLong(ForwardOrder.Weight::bytes).sum());
  }

  /**
   * Keeps the largest weights, which would set the peak if streamed; equals are taken evenly along
   * the model.
   */
  private static Design keepOnChip(Situation at, double share) {
    Map<String, ForwardOrder.Weight> weights = at.order().weights();
    List<String> names = List.copyOf(weights.keySet());
    double room = share * weights.values().stream().mapToLong(ForwardOrder.Weight::bytes).sum();
    Settings settings =
        at.design()
            .withoutKeys(key -> Settings.optionFor(key).equals(StorageOptions.OVERRIDES.storage()))
            .settings();
    for (int index :
        IntStream.range(0, names.size())
            .boxed()
            .sorted(
                Comparator.<Integer>comparingLong(i -> -bytes(weights, names.get(i)))
                    .thenComparingDouble(i -> i * 0.618034 % 1))
            .toList()) {
      long bytes = bytes(weights, names.get(index));
      if (bytes <= room && bytes >= SMALLEST_STREAMED_ELEMENTS * Float.BYTES) {
        room -= bytes;
        settings =
            settings.with(StorageOptions.OVERRIDES.storage(), names.get(index), Storage.ON_CHIP);
      }
    }
    return new Design(at.design().model(), settings);
  }

  private static long bytes(Map<String, ForwardOrder.Weight> weights, String name) {
    return requireNonNull(weights.get(name)).bytes();
  }
}
