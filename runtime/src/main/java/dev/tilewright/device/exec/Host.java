package dev.tilewright.device.exec;

import dev.tilewright.device.program.Origin;
import dev.tilewright.onnx.tensor.NdArray;

/** The host's side of a run. Arrays handed to it are valid only during the call. */
public interface Host {
  /** The next micro-batch of an input stream for a replica. */
  NdArray next(String stream, int replica);

  /** Takes an anchor's value, which stands for the given number of micro-batches. */
  void receive(String stream, int replica, NdArray value, int microBatches);

  /** Sees each computed tensor of each replica. */
  void computed(Origin origin, String tensor, NdArray value);

  /** Learns that finite operands, or a finite input, gave an infinity in float16. */
  void overflowed(Origin origin, String tensor);

  /** Whether products should do without the copy of their weights that speeds up later runs. */
  boolean savesMemory();
}
