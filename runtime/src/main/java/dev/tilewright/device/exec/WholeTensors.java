package dev.tilewright.device.exec;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.Machine;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;

/**
 * Moves persistent tensors between the host, where they are whole, and the ranks and shards that
 * hold them.
 */
final class WholeTensors {
  private final Machine machine;
  private final List<Replica> replicas;
  private final Pool pool;

  WholeTensors(Machine machine, List<Replica> replicas, Pool pool) {
    this.machine = machine;
    this.replicas = replicas;
    this.pool = pool;
  }

  /** Sets a persistent buffer everywhere from the whole tensor. */
  void load(Buffer buffer, NdArray value) {
    List<List<Integer>> ranks = Groups.all(machine, CollectiveGroup.REPLICAS);
    int axis = splitAxis(buffer);
    Cell whole = pool.copyOf(value, buffer.info().type());
    for (int rank = 0; rank < ranks.size(); rank++) {
      Cell part =
          axis == Buffer.Initial.UNSPLIT
              ? whole.share()
              : partOf(whole.array, axis, rank, ranks.size());
      List<Integer> holders = ranks.get(rank);
      for (int r = 0; r < holders.size(); r++) {
        replicas
            .get(holders.get(r))
            .write(
                buffer.id(),
                isSharded(buffer) ? Shards.cut(pool, part.array, buffer.info(), r) : part.share());
      }
      part.release();
    }
    whole.release();
  }

  private Cell partOf(NdArray whole, int axis, int rank, int ranks) {
    long length = whole.shape().dim(axis) / ranks;
    Cell part = pool.allocate(whole.info().withShape(whole.shape().withDim(axis, length)));
    Blocks.copy(whole, rank * length, part.array, 0, axis, length);
    return part;
  }

  /**
   * A copy of the whole tensor that a persistent buffer holds, from the first replica or from
   * everyone's shards.
   */
  NdArray read(Buffer buffer) {
    List<List<Integer>> ranks = Groups.all(machine, CollectiveGroup.REPLICAS);
    TensorInfo info = requireNonNull(buffer.initial()).whole();
    int axis = splitAxis(buffer);
    if (axis == Buffer.Initial.UNSPLIT) {
      return read(buffer, info, ranks.getFirst());
    }
    NdArray whole = NdArray.zeros(info);
    long length = info.shape().dim(axis) / ranks.size();
    for (int rank = 0; rank < ranks.size(); rank++) {
      Blocks.copy(
          read(buffer, info.withShape(info.shape().withDim(axis, length)), ranks.get(rank)),
          0,
          whole,
          rank * length,
          axis,
          length);
    }
    return whole;
  }

  private NdArray read(Buffer buffer, TensorInfo info, List<Integer> holders) {
    if (!isSharded(buffer)) {
      return replicas.get(holders.getFirst()).read(buffer).array.copy();
    }
    NdArray joined = NdArray.zeros(info);
    Shards.join(
        holders.stream().map(holder -> replicas.get(holder).read(buffer).array).toList(), joined);
    return joined;
  }

  private static int splitAxis(Buffer buffer) {
    return buffer.initial() == null ? Buffer.Initial.UNSPLIT : buffer.initial().splitAxis();
  }

  private static boolean isSharded(Buffer buffer) {
    return buffer.initial() != null && buffer.initial().sharded();
  }
}
