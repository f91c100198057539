package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The parts of persistent tensors that each replica holds under replicated tensor sharding. */
public final class Shards {
  private final Locations locations;
  private final int replicas;
  private final Map<Tensor, Tensor> shards = new HashMap<>();
  private final Map<Tensor, Tensor> wholes = new HashMap<>();
  private final Set<Tensor> onlyInShards = new HashSet<>();

  public Shards(Locations locations, int replicas) {
    this.locations = locations;
    this.replicas = replicas;
  }

  /** One replica's part of a tensor. From now on reading the whole gathers it from these. */
  public Tensor insteadOf(Tensor whole) {
    onlyInShards.add(whole);
    return beside(whole, locations.of(whole));
  }

  /** A shard that exists besides the whole tensor, at a location of its own. */
  public Tensor beside(Tensor whole, Location location) {
    return shards.computeIfAbsent(
        whole,
        _ -> {
          Buffer.Initial initial = whole.initial();
          TensorInfo info = info(whole.info());
          Tensor shard =
              initial == null
                  ? Tensor.of(whole.name(), info, whole.role())
                  : Tensor.stored(
                      whole.name(),
                      info,
                      whole.role(),
                      new Buffer.Initial(
                          initial.name(),
                          initial.whole(),
                          true,
                          initial.data(),
                          initial.splitAxis()));
          wholes.put(shard, whole);
          locations.fix(shard, location.unsharded());
          return shard;
        });
  }

  public TensorInfo info(TensorInfo whole) {
    return TensorInfo.of(whole.type(), Math.ceilDiv(whole.elements(), replicas));
  }

  boolean replace(Tensor whole) {
    return onlyInShards.contains(whole);
  }

  Optional<Tensor> existing(Tensor whole) {
    return Optional.ofNullable(shards.get(whole));
  }

  Optional<Tensor> wholeOf(Tensor shard) {
    return Optional.ofNullable(wholes.get(shard));
  }
}
