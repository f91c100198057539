package dev.tilewright.device.poplar;

import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A PopART session in PopART's own terms. The bridge and the exported script both create their
 * session from it, so the two cannot differ.
 *
 * @param options fields of {@code SessionOptions}
 * @param maps its string maps, such as {@code engineOptions}
 * @param members the entries of its other maps, such as {@code bufferingDepthMap}
 * @param overrides by tensor, the storage, load tile set, storage tile set and sharding
 * @param exchange how anchors leave the device
 */
public record SessionPlan(
    Hardware hardware,
    List<Field> options,
    Map<String, Map<String, String>> maps,
    Map<String, List<Field>> members,
    Map<String, List<String>> overrides,
    Patterns patterns,
    int batchesPerStep,
    Map<String, AnchorType> anchors,
    String exchange,
    Optional<Training> training,
    long seed) {

  /**
   * The folder, relative to the working directory, in which Poplar leaves its reports unless told
   * otherwise.
   */
  public static final String REPORT_FOLDER = "profile";

  /** The entry of {@code engineOptions} that names another. */
  public static final String REPORT_KEY = "autoReport.directory";

  /** The option that makes the chip count cycles, which only a chip can. */
  public static final String CYCLE_COUNTER = "instrumentWithHardwareCycleCounter";

  private static final Map<String, String> ENUM_BY_FIELD =
      Map.ofEntries(
          Map.entry("virtualGraphMode", "VirtualGraphMode"),
          Map.entry("autoRecomputation", "RecomputationType"),
          Map.entry("accumulationAndReplicationReductionType", "ReductionType"),
          Map.entry("meanAccumulationAndReplicationReductionStrategy", "MeanReductionStrategy"),
          Map.entry("hardwareInstrumentations", "Instrumentation"),
          Map.entry("schedule", "ExecutionPhaseSchedule"),
          Map.entry("accumulateOuterFragmentSettings.schedule", "AccumulateOuterFragmentSchedule"),
          Map.entry("subgraphCopyingStrategy", "SubgraphCopyingStrategy"),
          Map.entry("syntheticDataMode", "SyntheticDataMode"),
          Map.entry("mergeVarUpdate", "MergeVarUpdateType"),
          Map.entry("stitchStrategy", "AutodiffStitchStrategy"),
          Map.entry("gradientTensorTrackingMethod", "GradientTensorTrackingMethod"),
          Map.entry("type", "CommGroupType"),
          Map.entry("weightIOSchedule", "ExecutionPhaseIOSchedule"),
          Map.entry("activationIOSchedule", "ExecutionPhaseIOSchedule"),
          Map.entry("optimizerStateIOSchedule", "ExecutionPhaseIOSchedule"),
          Map.entry("accumulatorIOSchedule", "ExecutionPhaseIOSchedule"),
          Map.entry("batchSchedule", "BatchSerializationBatchSchedule"),
          Map.entry("method", "BatchSerializationMethod"),
          Map.entry("transformContext", "BatchSerializationTransformContext"),
          Map.entry("storage", "TensorStorage"),
          Map.entry("loadTileSet", "TileSet"),
          Map.entry("storageTileSet", "TileSet"),
          Map.entry("replicatedTensorSharding", "ReplicatedTensorSharding"));

  /**
   * What to attach to.
   *
   * @param real IPUs, rather than Poplar's IPUModel
   * @param tiles on each IPU
   * @param allTiles whether a chip is to be used whole, whatever its size
   */
  public record Hardware(
      boolean real,
      int ipus,
      int tiles,
      boolean allTiles,
      String architecture,
      String syncPattern) {}

  /**
   * One field of {@code SessionOptions}.
   *
   * @param path its name, after those of the structures that hold it
   * @param values one, or the members of a list
   */
  public record Field(String path, List<String> values, boolean list) {
    /** PopART's name for the enumeration that the values belong to, if they do. */
    public Optional<String> enumeration() {
      return Optional.ofNullable(
          ENUM_BY_FIELD.getOrDefault(
              path, ENUM_BY_FIELD.get(path.substring(path.lastIndexOf('.') + 1))));
    }
  }

  /** A level of rewrite patterns, and the patterns that are then turned on or off by name. */
  public record Patterns(String level, Map<String, Boolean> changes) {}

  /**
   * The loss and the optimiser. Hyperparameters that are absent have PopART's defaults.
   *
   * @param types of the accumulators, then of the three state tensors
   * @param maxNorm the norm to which all gradients are clipped together
   */
  public record Training(
      String loss,
      String optimizer,
      String mode,
      String weightDecayMode,
      Map<String, Double> hyperparameters,
      List<Choices.StateType> types,
      boolean scaledState,
      Optional<Double> maxNorm) {}

  /**
   * The plan for some settings.
   *
   * @param settings with whatever follows from annotations filled in, since PopART would not
   * @throws dev.tilewright.device.settings.SettingsException for a value that PopART has no name
   *     for
   */
  public static SessionPlan of(
      Settings settings, Machine machine, Map<String, AnchorType> anchors) {
    return new PlanBuilder(settings).build(machine, anchors);
  }

  /** The statements from which the bridge's C++ rebuilds the plan. */
  List<List<String>> statements() {
    List<List<String>> all = new ArrayList<>();
    all.add(
        words(
            "device",
            hardware.real() ? "ipu" : "model",
            hardware.ipus(),
            hardware.real() && hardware.allTiles() ? 0 : hardware.tiles(),
            hardware.architecture(),
            hardware.syncPattern()));
    if (hardware.real()) {
      all.add(words("option", CYCLE_COUNTER, true));
    }
    options.stream()
        .filter(field -> hardware.real() || !field.path().equals(CYCLE_COUNTER))
        .forEach(field -> all.add(joined(words("option", field.path()), field.values())));
    maps.forEach(
        (map, entries) ->
            entries.forEach((key, value) -> all.add(words("entry", map, key, value))));
    members.forEach(
        (map, entries) ->
            entries.forEach(
                entry -> all.add(joined(words("member", map, entry.path()), entry.values()))));
    overrides.forEach((tensor, location) -> all.add(joined(words("location", tensor), location)));
    all.add(words("patterns", patterns.level()));
    patterns.changes().forEach((name, on) -> all.add(words("pattern", name, on)));
    all.add(words("batches", batchesPerStep));
    anchors.forEach(
        (name, type) -> all.add(words("anchor", name, returnType(type), type.period(), exchange)));
    training.ifPresent(
        chosen -> {
          List<String> line =
              new ArrayList<>(
                  words(
                      "training",
                      chosen.loss(),
                      chosen.optimizer(),
                      chosen.mode(),
                      chosen.weightDecayMode()));
          chosen.types().forEach(type -> line.add(type.name()));
          line.add(String.valueOf(chosen.scaledState()));
          chosen.maxNorm().ifPresent(norm -> line.add(norm.toString()));
          all.add(line);
          chosen
              .hyperparameters()
              .forEach((name, value) -> all.add(words("hyperparameter", name, value)));
        });
    return all;
  }

  /** PopART's name for a return type, without the period. */
  public static String returnType(AnchorType type) {
    return type.kind() == AnchorType.Kind.EVERY_N ? "EveryN" : type.toString();
  }

  /**
   * Whether the chip counts the cycles of a whole run, which only the outer counter does. Otherwise
   * they come from Poplar's profile.
   */
  boolean countsCycles() {
    return hardware.real()
        && !options.contains(new Field(CYCLE_COUNTER, List.of("false"), false))
        && options.stream()
            .filter(field -> field.path().equals("hardwareInstrumentations"))
            .allMatch(field -> field.values().contains("Outer"));
  }

  private static List<String> words(Object... words) {
    return Stream.of(words).map(String::valueOf).toList();
  }

  private static List<String> joined(List<String> first, List<String> rest) {
    return Stream.concat(first.stream(), rest.stream()).toList();
  }
}
