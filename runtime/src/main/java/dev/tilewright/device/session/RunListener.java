package dev.tilewright.device.session;

import dev.tilewright.device.program.Origin;
import dev.tilewright.onnx.tensor.NdArray;

/** Follows a run. */
public interface RunListener {
  RunListener NONE = new RunListener() {};

  /**
   * Reports the share of the run's micro-batches that have been returned or started, from 0 to 1.
   */
  default void progress(double share) {}

  /** Shows a tensor that an op has just computed. The array is valid only during the call. */
  default void computed(Origin origin, String tensor, NdArray value) {}

  /**
   * Reports that an op, or the conversion of an input, turned finite values into an infinity in
   * float16.
   */
  default void overflowed(Origin origin, String tensor) {}

  /**
   * Offers one micro-batch of an anchor as it leaves the IPU model. The array is valid only during
   * the call. An anchor that is always taken is not kept, and is missing from the run's results.
   */
  default boolean take(String anchor, NdArray value) {
    return false;
  }

  /**
   * Whether the IPU model should do without the second copy of the constant weights that speeds up
   * later runs, as when there will be none.
   */
  default boolean savesMemory() {
    return false;
  }
}
