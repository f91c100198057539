package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.device.settings.UpdateOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Moves on the weight update, and on where the optimiser's state lives. */
final class UpdateMoves {
  private static final StorageOptions.Location STATE = StorageOptions.OPTIMIZER_STATE.location();

  /** Smaller state costs a transfer's latency and saves next to nothing. */
  static final long SMALLEST_STREAMED_ELEMENTS = 8192;

  private UpdateMoves() {}

  /** The design with the options that Graphcore's applications set, as far as they apply to it. */
  static Design withUsualOptions(Design design, int ipusPerReplica, boolean tied) {
    Settings settings = design.settings();
    if (!settings.isTraining()) {
      return design;
    }
    boolean accumulates = settings.get(TrainingOptions.ACCUMULATION_FACTOR) > 1;
    Settings usual = Settings.DEFAULTS.with(UpdateOptions.DECOMPOSE_SUMS, true);
    if (settings.get(CodeOptions.OUTLINING)) {
      usual = usual.with(CodeOptions.COPYING_STRATEGY, Choices.CopyingStrategy.JUST_IN_TIME);
    }
    if (accumulates) {
      usual = usual.with(UpdateOptions.ACCUMULATE_EARLY, true);
    }
    if (accumulates && ipusPerReplica > 1) {
      usual = usual.with(UpdateOptions.SCHEDULE, Choices.UpdateSchedule.OVERLAP_MEMORY_OPTIMIZED);
    }
    if (tied) {
      usual = usual.with(UpdateOptions.TIED_GATHER, true);
      usual = accumulates ? usual.with(UpdateOptions.TIED_ACCUMULATE, true) : usual;
    }
    if (settings.get(PlacementOptions.REPLICAS) > 1) {
      usual =
          usual
              .with(UpdateOptions.GROUP_COLLECTIVES, true)
              .with(UpdateOptions.MERGE_ALL_REDUCE, true)
              .with(UpdateOptions.MERGE_REDUCE_SCATTER, true);
    }
    return new Design(design.model(), usual.with(settings));
  }

  /** How many tensors of state the optimiser keeps for each weight. */
  static int states(Settings settings) {
    boolean sgd = settings.get(TrainingOptions.OPTIMIZER_TYPE) == Choices.OptimizerType.SGD;
    return !settings.isTraining()
        ? 0
        : !sgd ? 2 : settings.get(TrainingOptions.MOMENTUM) != 0 ? 1 : 0;
  }

  static boolean streamsState(Settings settings) {
    return settings.get(STATE.storage()) == Choices.Storage.OFF_CHIP;
  }

  static Design offChip(Design design) {
    return design
        .with(STATE.storage(), Choices.Storage.OFF_CHIP)
        .with(StorageOptions.OPTIMIZER_STATE.minElementsForOffChip(), SMALLEST_STREAMED_ELEMENTS);
  }

  static Design sharded(Design design) {
    return design.with(STATE.sharding(), Choices.Switch.ON);
  }

  static List<Move> of(Situation at) {
    Settings settings = at.settings();
    Design design = at.design();
    List<Move> moves = new ArrayList<>();
    if (states(settings) > 0) {
      if (at.run().replicas() > 1) {
        moves.add(
            settings.get(STATE.sharding()) == Choices.Switch.OFF
                ? Move.smaller(
                    Topic.STATE,
                    "Shard the optimiser state over the replicas",
                    () -> sharded(design))
                : Move.faster(
                    Topic.STATE,
                    "Keep the optimiser state whole",
                    () -> design.withoutKeys(STATE.sharding().key()::equals)));
      }
      moves.add(
          !streamsState(settings)
              ? Move.smaller(
                  Topic.STATE, "Keep the optimiser state off chip", () -> offChip(design))
              : Move.faster(
                  Topic.STATE,
                  "Keep the optimiser state on chip",
                  () ->
                      design.withoutKeys(
                          Set.of(
                                  STATE.storage().key(),
                                  StorageOptions.OPTIMIZER_STATE.minElementsForOffChip().key())
                              ::contains)));

      ResidentState.release(at).ifPresent(moves::add);
    }
    if (settings.isTraining() && settings.find(UpdateOptions.DECOMPOSE_SUMS).isEmpty()) {
      moves.add(
          Move.smaller(
              Topic.UPDATE,
              "Sum and accumulate each gradient as soon as it exists",
              () -> withUsualOptions(design, at.ipus(), !at.order().tiedEnds().isEmpty())));
    }
    if (settings.get(UpdateOptions.GROUP_COLLECTIVES)
        && settings.get(STATE.sharding()) == Choices.Switch.ON) {
      moves.add(
          Move.smaller(
              Topic.UPDATE,
              "Exchange and apply the gradients one by one",
              () -> design.withoutKeys(key -> key.startsWith("replicatedCollectivesSettings"))));
    }
    return moves;
  }
}
