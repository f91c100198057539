package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.integer;

import dev.tilewright.device.settings.Choices.BatchSchedule;

/** Computing a batch in slices. */
public final class SerialisingOptions {
  static final OptionTable TABLE = new OptionTable("Batch serialisation");

  public static final Option<Integer> BATCH_FACTOR =
      TABLE.add(
          "batchSerializationSettings.factor",
          "Slices of the batch",
          integer(0, 4096),
          0,
          "Above 1, the batch is computed in this many slices.");
  public static final Option<BatchSchedule> BATCH_SCHEDULE =
      TABLE.add(
          "batchSerializationSettings.batchSchedule",
          "Order of the slices",
          choice(BatchSchedule.class),
          BatchSchedule.ISOMORPHIC,
          "The order of the slices' transfers and compute.",
          Condition.SLICED);
  public static final Option<Boolean> CONCAT_ON_IPU =
      TABLE.add(
          "batchSerializationSettings.concatOnVirtualGraphChange",
          "Join slices between IPUs",
          FLAG,
          true,
          "Join the slices where the IPU changes.",
          Condition.SLICED,
          Condition.SEVERAL_IPUS);
  public static final Option<Boolean> CONCAT_ON_PHASE =
      TABLE.add(
          "batchSerializationSettings.concatOnExecutionPhaseChange",
          "Join slices between phases",
          FLAG,
          true,
          "Join the slices where the phase changes.",
          Condition.SLICED,
          Condition.PHASED);
  public static final Option<Boolean> CONCAT_ON_STAGE =
      TABLE.add(
          "batchSerializationSettings.concatOnPipelineStageChange",
          "Join slices between stages",
          FLAG,
          true,
          "Join the slices where the pipeline stage changes.",
          Condition.SLICED,
          Condition.PIPELINED);

  private SerialisingOptions() {}
}
