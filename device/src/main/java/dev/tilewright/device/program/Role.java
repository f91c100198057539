package dev.tilewright.device.program;

/** What a buffer holds, which decides how long it lives. */
public enum Role {
  /** Written and read within a run: an input, an activation, a gradient, a loaded copy. */
  ACTIVATION,
  /** Earlier micro-batches' values of one tensor in a pipeline, stacked along a new first axis. */
  STASH,
  CONSTANT,
  WEIGHT,
  OPTIMIZER_STATE,
  /** What one step hands to the next, such as a cache of keys and values. */
  STATE,
  /** A running sum of gradients or of an anchor, which starts at zero. */
  ACCUMULATOR;

  /**
   * Whether the buffer holds a value before the run starts and keeps one after it: it is always
   * live.
   */
  public boolean isPersistent() {
    return this != ACTIVATION && this != STASH;
  }
}
