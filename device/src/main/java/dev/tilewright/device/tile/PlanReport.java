package dev.tilewright.device.tile;

import java.util.List;
import java.util.Optional;

/**
 * What a planner decided for one operation.
 *
 * @param proportion the available memory proportion that it was given
 * @param limitBytes floor(proportion × bytes per tile), as requested
 * @param tempBytes the temporary bytes on the busiest tile, as used
 * @param limit how the limit affected the choice
 * @param summary the plan in one line
 * @param details the plan in sentences
 * @param layout the plan in numbers; a profile of version 1 has none
 * @param problem what was planned, from which the other possible plans can be found
 * @param peakMacs what a tile's matrix unit can do in a cycle with these operands; 0 if unused
 */
public record PlanReport(
    double proportion,
    long limitBytes,
    long tempBytes,
    Limit limit,
    String summary,
    List<String> details,
    Optional<PlanLayout> layout,
    Problem problem,
    int peakMacs) {

  public PlanReport {
    details = List.copyOf(details);
  }

  /**
   * A planner's input as plain numbers, so that a saved profile can still be asked for the
   * trade-off between cycles and memory. Only the planner named by {@code kind} reads them.
   */
  public record Problem(String kind, int tiles, List<Long> parameters) {
    public Problem {
      parameters = List.copyOf(parameters);
    }
  }

  /** The effect of the memory limit on a plan. */
  public enum Limit {
    /** The fastest plan fits, so raising the proportion gains nothing. */
    SLACK,
    /** A faster plan exists but needs more memory. */
    BINDING,
    /** No plan fitted, so the limit was doubled until one did. */
    RELAXED,
    /** No plan fitted however far the limit was relaxed, so it was ignored. */
    DROPPED
  }
}
