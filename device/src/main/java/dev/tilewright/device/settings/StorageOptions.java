package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.SIZE;
import static dev.tilewright.device.settings.ValueKind.choice;

import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.Storage;
import dev.tilewright.device.settings.Choices.Switch;
import dev.tilewright.device.settings.Choices.TileSet;

/** Where tensors rest between their uses. */
public final class StorageOptions {
  static final OptionTable TABLE = new OptionTable("Tensor locations");

  public static final TensorClass ACTIVATIONS =
      tensorClass(
          "activation",
          "activations",
          LoadSchedule.PRELOAD,
          Condition.ALWAYS,
          Condition.NEVER_SHARDED);
  public static final TensorClass WEIGHTS =
      tensorClass(
          "weight", "weights", LoadSchedule.PRELOAD, Condition.ALWAYS, Condition.REPLICATED);
  public static final TensorClass OPTIMIZER_STATE =
      tensorClass(
          "optimizerState",
          "optimiser state",
          LoadSchedule.ON_DEMAND,
          Condition.TRAINING,
          Condition.REPLICATED);
  public static final TensorClass ACCUMULATORS =
      tensorClass(
          "accumulator",
          "gradient accumulators",
          LoadSchedule.PRELOAD,
          Condition.ACCUMULATING,
          Condition.REPLICATED);
  public static final Location OVERRIDES =
      location(
          "tensorLocationSettingsOverride.*", "one tensor", Condition.ALWAYS, Condition.REPLICATED);

  private StorageOptions() {}

  /** The fields of a tensor location. */
  public record Location(
      Option<Storage> storage,
      Option<TileSet> loadTileSet,
      Option<TileSet> storageTileSet,
      Option<Switch> sharding) {}

  /** Where one class of tensors lives, and when it is loaded. */
  public record TensorClass(
      Location location,
      Option<Long> minElementsForOffChip,
      Option<Long> minElementsForSharding,
      Option<LoadSchedule> schedule) {}

  private static TensorClass tensorClass(
      String name, String subject, LoadSchedule schedule, Condition exists, Condition shardable) {
    String prefix = name + "TensorLocationSettings";
    Location location = location(prefix + ".location", subject, exists, shardable);
    return new TensorClass(
        location,
        TABLE.add(
            prefix + ".minElementsForOffChip",
            "Smallest " + subject + " off chip",
            SIZE,
            2L,
            "Smaller tensors stay on chip.",
            exists,
            Condition.is(location::storage, Storage.OFF_CHIP)),
        TABLE.add(
            prefix + ".minElementsForReplicatedTensorSharding",
            "Smallest sharded " + subject,
            SIZE,
            8192L,
            "Smaller tensors are not sharded.",
            exists,
            shardable,
            Condition.is(location::sharding, Switch.ON)),
        TABLE.add(
            "executionPhaseSettings." + name + "IOSchedule",
            "When to load " + subject,
            choice(LoadSchedule.class),
            schedule,
            "Load " + subject + " a phase ahead, or when needed.",
            exists,
            Condition.PHASED));
  }

  private static Location location(
      String prefix, String subject, Condition exists, Condition shardable) {
    return new Location(
        TABLE.add(
            prefix + ".storage",
            "Storage of " + subject,
            choice(Storage.class),
            Storage.ON_CHIP,
            "Keep " + subject + " on chip or in streaming memory.",
            exists),
        TABLE.add(
            prefix + ".loadTileSet",
            "Tiles that load " + subject,
            choice(TileSet.class),
            TileSet.COMPUTE,
            "The tiles that load and store " + subject + ".",
            exists,
            Condition.IO_TILES),
        TABLE.add(
            prefix + ".storageTileSet",
            "Tiles that hold " + subject,
            choice(TileSet.class),
            TileSet.COMPUTE,
            "The tiles that hold and update " + subject + ".",
            exists,
            Condition.IO_TILES),
        TABLE.add(
            prefix + ".replicatedTensorSharding",
            "Sharding of " + subject,
            choice(Switch.class),
            Switch.OFF,
            "Divide " + subject + " among the replicas. Activations are never divided.",
            exists,
            shardable));
  }
}
