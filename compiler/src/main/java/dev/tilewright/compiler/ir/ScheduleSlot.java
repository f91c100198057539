package dev.tilewright.compiler.ir;

/** When, within its execution phase or pipeline cycle, an op should run. */
public enum ScheduleSlot {
  /** Among the compute ops. */
  IN_ORDER,
  /** With the loads for the next phase. */
  AHEAD,
  /** With the weight updates and stores that end the phase. */
  DEFERRED,
  /** With the copies between stages that end a pipeline cycle. */
  CYCLE_END
}
