package dev.tilewright.device.exec;

import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Cuts tensors into the replicas' padded shards, and joins them again. */
final class Shards {
  private Shards() {}

  static Cell cut(Pool pool, NdArray whole, TensorInfo shard, int replica) {
    Cell cell = pool.zeros(shard);
    long start = Math.min(replica * shard.bytes(), whole.info().bytes());
    MemorySegment.copy(
        whole.data(),
        start,
        cell.array.data(),
        0,
        Math.min(shard.bytes(), whole.info().bytes() - start));
    return cell;
  }

  static void join(List<NdArray> shards, NdArray whole) {
    long at = 0;
    for (NdArray shard : shards) {
      long length = Math.min(shard.info().bytes(), whole.info().bytes() - at);
      MemorySegment.copy(shard.data(), 0, whole.data(), at, length);
      at += length;
    }
  }
}
