package dev.tilewright.compiler.ir;

/**
 * What steers an op's planner: its annotations, or else the settings' defaults for its kind.
 *
 * @param proportion the available memory proportion, in (0,1]
 * @param halfPartials whether half-precision operands accumulate in half
 */
public record PlanHints(double proportion, boolean halfPartials) {
  public static final PlanHints DEFAULT = new PlanHints(0.6, false);
}
