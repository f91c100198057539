package dev.tilewright.device.profile;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * The ops of all replicas, of which only the first replica's are stored: the others do the same.
 */
public final class ReplicatedOps extends AbstractList<OpProfile> implements RandomAccess {
  private final List<OpProfile> first;
  private final int replicas;
  private final int ipusPerReplica;

  public ReplicatedOps(List<OpProfile> first, int replicas, int ipusPerReplica) {
    this.first = List.copyOf(first);
    this.replicas = replicas;
    this.ipusPerReplica = ipusPerReplica;
  }

  List<OpProfile> first() {
    return first;
  }

  @Override
  public int size() {
    return Math.multiplyExact(first.size(), replicas);
  }

  @Override
  public OpProfile get(int index) {
    int replica = Objects.checkIndex(index, size()) / first.size();
    OpProfile op = first.get(index % first.size());
    return replica == 0 ? op : op.copiedTo(replica * ipusPerReplica + op.ipu(), replica);
  }
}
