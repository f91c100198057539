package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.integer;

import dev.tilewright.device.settings.Choices.PhaseSchedule;

/** Execution phases and their schedule. */
public final class PhaseOptions {
  static final OptionTable TABLE = new OptionTable("Execution phases");

  public static final Option<Integer> PHASES =
      TABLE.add(
          "executionPhaseSettings.phases",
          "Phases",
          integer(0, 65536),
          null,
          "Forward phases. By default as many as are annotated.");
  public static final Option<Integer> PHASE_STAGES =
      TABLE.add(
          "executionPhaseSettings.stages",
          "Stages of phases",
          integer(1, 2),
          null,
          "With 2, even and odd IPUs take turns. By default it follows the IPUs in use.",
          Condition.PHASED);
  public static final Option<PhaseSchedule> PHASE_SCHEDULE =
      TABLE.add(
          "executionPhaseSettings.schedule",
          "Order within a phase",
          choice(PhaseSchedule.class),
          PhaseSchedule.INTERLEAVING,
          "The order of transfers, collectives and compute within a phase.",
          Condition.PHASED);
  public static final Option<Boolean> MERGE_EXCHANGE =
      TABLE.add(
          "enableMergeExchange",
          "Merge transfers",
          FLAG,
          true,
          "Neighbouring transfers become one, which pays its latency once.");

  private PhaseOptions() {}
}
