package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices.BatchSchedule;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.Precision;
import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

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

  static List<Move> of(Situation at, Goal goal) {
    SettingMoves builder = new SettingMoves(at);
    if (goal.mayHalve()) {
      builder.precision();
    }
    if (at.settings().isTraining()) {
      builder.recomputation();
    }
    builder.batchSerialisation();
    if (goal.mayChangeBatch()) {
      builder.batchSize();
    }
    builder.outlining();
    builder.hostIo();
    return builder.moves;
  }

  private void precision() {
    if (settings.get(PlanningOptions.PRECISION) != Precision.HALF) {
      moves.add(
          Move.either(
              "Use half precision", () -> design.with(PlanningOptions.PRECISION, Precision.HALF)));
    }
    if (!settings.get(PlanningOptions.PARTIALS_TYPE).equals("half")) {
      moves.add(
          Move.either(
              "Use half partials", () -> design.with(PlanningOptions.PARTIALS_TYPE, "half")));
    }
  }

  private void recomputation() {
    Recomputation now = settings.get(CodeOptions.AUTO_RECOMPUTATION);
    BiConsumer<Recomputation, String> offer =
        (type, title) -> {
          if (type != now) {
            moves.add(
                new Move(
                    title,
                    now == Recomputation.NONE ? Move.Effect.SMALLER : Move.Effect.EITHER,
                    () -> design.with(CodeOptions.AUTO_RECOMPUTATION, type)));
          }
        };
    if (settings.get(PlacementOptions.PIPELINING)) {
      offer.accept(Recomputation.PIPELINE, "Recompute each pipeline stage");
    }
    offer.accept(Recomputation.STANDARD, "Recompute between checkpoints");
    offer.accept(Recomputation.NORM_ONLY, "Recompute the normalisations");
    offer.accept(Recomputation.NONE, "Recompute nothing");
  }

  private void batchSerialisation() {
    int factor = Math.max(1, settings.get(SerialisingOptions.BATCH_FACTOR));
    for (int more : new int[] {2 * factor, 4 * factor}) {
      if (more <= at.profile().run().batchSize()) {
        moves.add(
            Move.smaller(
                "Serialise the batch into " + more + " slices",
                () -> design.with(SerialisingOptions.BATCH_FACTOR, more)));
      }
    }
    if (factor > 1) {
      moves.add(
          Move.faster(
              "Serialise the batch into half as many slices",
              () -> design.with(SerialisingOptions.BATCH_FACTOR, factor / 2)));
    }
    if (factor > 1 && at.phases() > 1 && settings.get(DeviceOptions.IO_TILES) > 0) {
      moves.add(
          Move.faster(
              "Overlap the slices' transfers with compute",
              () ->
                  design
                      .with(SerialisingOptions.BATCH_SCHEDULE, BatchSchedule.OVERLAP_ON_COMPUTE)
                      .with(SerialisingOptions.CONCAT_ON_PHASE, false)
                      .with(StorageOptions.ACTIVATIONS.schedule(), LoadSchedule.ON_DEMAND)));
    }
  }

  /** The batch size can be changed where it is a named dimension that leads the first input. */
  private void batchSize() {
    design.model().graph().requiredInputs().stream()
        .findFirst()
        .flatMap(ValueInfo::tensorType)
        .filter(type -> type.hasRank() && type.rank() > 0)
        .ifPresent(
            type -> {
              if (type.dim(0) instanceof Dim.Symbolic symbolic) {
                String name = symbolic.names().getFirst();
                long size = settings.find(InputOptions.DIMS, name).orElse(1L);
                if (size > 1) {
                  moves.add(
                      Move.smaller(
                          "Lower the batch size to " + size / 2,
                          () -> design.with(s -> s.with(InputOptions.DIMS, name, size / 2))));
                }
                moves.add(
                    Move.faster(
                        "Raise the batch size to " + 2 * size,
                        () -> design.with(s -> s.with(InputOptions.DIMS, name, 2 * size))));
              }
            });
  }

  private void outlining() {
    boolean on = settings.get(CodeOptions.OUTLINING);
    moves.add(
        Move.either(
            on ? "Turn outlining off" : "Turn outlining on",
            () -> design.with(CodeOptions.OUTLINING, !on)));
  }

  private void hostIo() {
    boolean worthIt =
        at.profile().cycles().io() > at.profile().cycles().total() / 20
            && at.profile().run().microBatches() > 3
            && at.phases() == 0;
    if (worthIt
        && settings.get(FlowOptions.EXCHANGE_STRATEGY) == ExchangeStrategy.JUST_IN_TIME
        && at.profile().target().tilesPerIpu() > 128) {
      moves.add(
          Move.faster(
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
