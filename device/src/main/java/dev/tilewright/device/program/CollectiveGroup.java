package dev.tilewright.device.program;

/** The IPUs that take part in a collective. */
public enum CollectiveGroup {
  /** The same IPU of every replica. */
  REPLICAS,
  /** The neighbours within a replica over which tensors are split. */
  TENSOR
}
