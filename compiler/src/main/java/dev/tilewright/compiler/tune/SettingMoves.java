package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices.BatchSchedule;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.Precision;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import java.util.ArrayList;
import java.util.List;

/** Moves that change one setting for the whole model. */
final class SettingMoves {
  private final Situation at;
  private final Design design;
  private final Settings settings;
  private final List<Move> moves = new ArrayList<>();

  private SettingMoves(Situation at) {
    this.at = at;
    design = at.design();
    settings = at.settings();
  }

  static List<Move> of(Situation at) {
    SettingMoves builder = new SettingMoves(at);
    if (at.goal().mayHalve()) {
      builder.precision();
    }
    builder.batchSerialisation();
    builder.outlining();
    builder.hostIo();
    return builder.moves;
  }

  private void precision() {
    if (settings.get(PlanningOptions.PRECISION) != Precision.HALF) {
      moves.add(
          Move.either(
              Topic.PRECISION,
              "Use half precision",
              () -> design.with(PlanningOptions.PRECISION, Precision.HALF)));
    }
    if (!settings.get(PlanningOptions.PARTIALS_TYPE).equals("half")) {
      moves.add(
          Move.either(
              Topic.PRECISION,
              "Use half partials",
              () -> design.with(PlanningOptions.PARTIALS_TYPE, "half")));
    }
  }

  private void batchSerialisation() {
    int factor = Math.max(1, settings.get(SerialisingOptions.BATCH_FACTOR));
    for (int more : new int[] {2 * factor, 4 * factor}) {
      if (at.run().batchSize() % more == 0) {
        moves.add(
            Move.smaller(
                Topic.SERIALISATION,
                "Serialise the batch into " + more + " slices",
                () -> design.with(SerialisingOptions.BATCH_FACTOR, more)));
      }
    }
    if (factor > 1) {
      moves.add(
          Move.faster(
              Topic.SERIALISATION,
              "Serialise the batch into half as many slices",
              () -> design.with(SerialisingOptions.BATCH_FACTOR, factor / 2)));
    }
    if (factor > 1 && at.phases() > 1 && settings.get(DeviceOptions.IO_TILES) > 0) {
      moves.add(
          Move.faster(
              Topic.SERIALISATION,
              "Overlap the slices' transfers with compute",
              () ->
                  design
                      .with(SerialisingOptions.BATCH_SCHEDULE, BatchSchedule.OVERLAP_ON_COMPUTE)
                      .with(SerialisingOptions.CONCAT_ON_PHASE, false)
                      .with(StorageOptions.ACTIVATIONS.schedule(), LoadSchedule.ON_DEMAND)));
    }
  }

  private void outlining() {
    boolean on = settings.get(CodeOptions.OUTLINING);
    moves.add(
        Move.either(
            Topic.CODE,
            on ? "Turn outlining off" : "Turn outlining on",
            () -> design.with(CodeOptions.OUTLINING, !on)));
  }

  private void hostIo() {
    boolean worthIt =
        at.profile().cycles().io() > at.profile().cycles().total() / 20
            && at.run().microBatches() > 3
            && at.phases() == 0;
    if (worthIt
        && settings.get(FlowOptions.EXCHANGE_STRATEGY) == ExchangeStrategy.JUST_IN_TIME
        && at.target().tilesPerIpu() > 128) {
      moves.add(
          Move.faster(
              Topic.HOST_IO,
              "Overlap host IO through 32 IO tiles",
              () ->
                  design
                      .with(DeviceOptions.IO_TILES, 32)
                      .with(FlowOptions.EXCHANGE_STRATEGY, ExchangeStrategy.OVERLAP_INNER_LOOP)
                      .with(FlowOptions.HOST_COPY_OPS, true)
                      .with(FlowOptions.EXPLICIT_MAIN_LOOPS, true)
                      .with(CodeOptions.EXPLICIT_RECOMPUTATION, true)
                      .with(
                          s ->
                              s.find(PlacementOptions.VIRTUAL_GRAPH_MODE)
                                          .orElse(VirtualGraphMode.OFF)
                                      == VirtualGraphMode.OFF
                                  ? s.with(
                                      PlacementOptions.VIRTUAL_GRAPH_MODE, VirtualGraphMode.AUTO)
                                  : s)));
    }
  }
}
