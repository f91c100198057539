package dev.tilewright.device.program;

/**
 * An exchange within a {@link CollectiveGroup}. A shard is a flat run of ceil(elements / members)
 * elements, padded with zeros.
 */
public enum CollectiveKind {
  /** Every member gets the sum. */
  ALL_REDUCE,
  /** Every member gets its shard of the sum. */
  REDUCE_SCATTER,
  /** Every member gets the whole tensor, from everyone's shards. */
  ALL_GATHER
}
