package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.integer;
import static dev.tilewright.device.settings.ValueKind.listOf;

import java.util.List;

/** When gradients are summed, exchanged and applied. None of these changes what is trained. */
public final class UpdateOptions {
  static final OptionTable TABLE = new OptionTable("The weight update");

  public static final Option<Boolean> DELAY_UPDATES =
      TABLE.add(
          "delayVarUpdates",
          "Update as late as possible",
          FLAG,
          true,
          "Accumulating and updating wait for the end of the backward pass or stage, so all its gradients are live at once. Phases, batch serialisation, explicit recomputation and explicit loops turn it off.",
          Condition.TRAINING);
  public static final Option<Boolean> ACCUMULATE_EARLY =
      TABLE.add(
          "scheduleNonWeightUpdateGradientConsumersEarly",
          "Accumulate at once",
          FLAG,
          false,
          "Each gradient is accumulated, and freed, as soon as it exists.",
          Condition.TRAINING,
          Condition.ACCUMULATING);
  public static final Option<Boolean> DECOMPOSE_SUMS =
      TABLE.add(
          "decomposeGradSum",
          "Sum gradients as they come",
          FLAG,
          false,
          "The parts of a gradient are added one by one, instead of all being kept for one sum.",
          Condition.TRAINING);
  public static final Option<Boolean> TIED_GATHER =
      TABLE.add(
          "patterns.TiedGather",
          "Look up in the layout of the matmul",
          FLAG,
          false,
          "A table that a matmul also reads is kept in that matmul's layout, so that neither copies it.");
  public static final Option<Boolean> TIED_ACCUMULATE =
      TABLE.add(
          "patterns.TiedGatherAccumulate",
          "Accumulate looked-up rows only",
          FLAG,
          false,
          "The gradient of such a table goes straight into its accumulator, row by row and piece by piece.",
          Condition.TRAINING,
          Condition.ACCUMULATING,
          Condition.flag(() -> UpdateOptions.TIED_GATHER));
  public static final Option<Choices.UpdateSchedule> SCHEDULE =
      TABLE.add(
          "accumulateOuterFragmentSettings.schedule",
          "Order of the update over IPUs",
          choice(Choices.UpdateSchedule.class),
          Choices.UpdateSchedule.SERIAL,
          "Whether the IPUs of a replica exchange and update their weights in turn or side by side.",
          Condition.ACCUMULATING,
          Condition.SEVERAL_IPUS);
  public static final Option<List<Integer>> EXCLUDED_IPUS =
      TABLE.add(
          "accumulateOuterFragmentSettings.excludedVirtualGraphs",
          "IPUs that update alone",
          listOf(integer(0, DeviceOptions.MOST_IPUS - 1)),
          List.of(),
          "These take their turn before the others overlap.",
          Condition.ACCUMULATING,
          Condition.of(
              "unless the schedule overlaps", at -> UpdateOptions.overlaps(at.settings())));
  public static final Option<Boolean> GROUP_COLLECTIVES =
      TABLE.add(
          "replicatedCollectivesSettings.prepareScheduleForMergingCollectives",
          "Group collectives",
          FLAG,
          false,
          "The collectives that are to be merged run next to each other.",
          Condition.TRAINING,
          Condition.REPLICATED);
  public static final Option<Boolean> MERGE_ALL_REDUCE =
      TABLE.add(
          "replicatedCollectivesSettings.mergeAllReduceCollectives",
          "Merge all-reduces",
          FLAG,
          false,
          "Neighbouring all-reduces become one, which waits for the links once.",
          Condition.TRAINING,
          Condition.REPLICATED);
  public static final Option<Boolean> MERGE_REDUCE_SCATTER =
      TABLE.add(
          "replicatedCollectivesSettings.mergeReduceScatterCollectives",
          "Merge reduce-scatters",
          FLAG,
          false,
          "Neighbouring reduce-scatters become one, which waits for the links once.",
          Condition.TRAINING,
          Condition.REPLICATED);
  public static final Option<Boolean> MERGE_ALL_GATHER =
      TABLE.add(
          "replicatedCollectivesSettings.mergeAllGatherCollectives",
          "Merge all-gathers",
          FLAG,
          false,
          "Neighbouring all-gathers become one, which waits for the links once.",
          Condition.TRAINING,
          Condition.REPLICATED);

  private UpdateOptions() {}

  /** Whether the IPUs of a replica update their weights side by side. */
  public static boolean overlaps(Settings settings) {
    Choices.UpdateSchedule schedule = settings.get(SCHEDULE);
    return schedule == Choices.UpdateSchedule.OVERLAP_CYCLE_OPTIMIZED
        || schedule == Choices.UpdateSchedule.OVERLAP_MEMORY_OPTIMIZED;
  }
}
