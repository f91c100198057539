package dev.tilewright.device.program;

/** Why steps are grouped. */
public enum BlockKind {
  /** The steps of one control-flow node. */
  SCOPE,
  /** One call of an outlined function, which the block's index names, with its argument copies. */
  CALL,
  /**
   * One micro-batch's work in the pipeline stage of the block's index. The same block recurs in
   * many cycles.
   */
  STAGE,
  /**
   * The cycles in which a pipeline fills. They hold only steps of the main cycle, so liveness can
   * skip them.
   */
  FILL,
  /** The loop of cycles in which every stage works. */
  MAIN,
  /** The cycles in which a pipeline drains; see {@link #FILL}. */
  FLUSH,
  /** Holds no steps: all IPUs of a replica wait for each other. */
  BARRIER
}
