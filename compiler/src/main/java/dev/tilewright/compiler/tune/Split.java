package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Consecutive stretches of the order on consecutive IPUs.
 *
 * @param starts the first node of each IPU after the first
 */
record Split(ForwardOrder order, List<Integer> starts) {

  /**
   * The split into so many parts whose heaviest is lightest, and that leaves pinned nodes where
   * they are, if there is one.
   */
  static Optional<Split> balanced(Design design, ForwardOrder order, double[] load, int parts) {
    int[] ends =
        IntStream.concat(
                IntStream.of(0),
                IntStream.concat(
                    order.cuts().stream().mapToInt(cut -> cut), IntStream.of(load.length)))
            .toArray();
    double[] before = new double[load.length + 1];
    IntStream.range(0, load.length).forEach(i -> before[i + 1] = before[i] + load[i]);
    int[] pinned = pinnedIpus(design, order);
    double[] heaviest = new double[ends.length];
    Arrays.fill(heaviest, 1, ends.length, Double.POSITIVE_INFINITY);
    int[][] from = new int[parts][ends.length];
    for (int part = 0; part < parts; part++) {
      double[] next = new double[ends.length];
      Arrays.fill(next, Double.POSITIVE_INFINITY);
      int firstAllowed = 0;
      for (int end = 1; end < ends.length; end++) {
        for (int node = ends[end - 1]; node < ends[end]; node++) {
          firstAllowed = pinned[node] >= 0 && pinned[node] != part ? end : firstAllowed;
        }
        for (int start = firstAllowed; start < end; start++) {
          double worst = Math.max(heaviest[start], before[ends[end]] - before[ends[start]]);
          if (worst < next[end]) {
            next[end] = worst;
            from[part][end] = start;
          }
        }
      }
      heaviest = next;
    }
    if (Double.isInfinite(heaviest[ends.length - 1])) {
      return Optional.empty();
    }
    List<Integer> starts = new ArrayList<>();
    for (int part = parts - 1, end = ends.length - 1; part > 0; part--) {
      end = from[part][end];
      starts.addFirst(ends[end]);
    }
    return Optional.of(new Split(order, starts));
  }

  /** The split that a profile shows, if its IPUs rise one by one along the order. */
  static Optional<Split> shownBy(Profile profile, ForwardOrder order) {
    Map<NodeId, Integer> ipus = new HashMap<>();
    profile.ops().stream()
        .filter(op -> op.replica() == 0 && op.pass() == Pass.FORWARD)
        .forEach(op -> op.id().ifPresent(id -> ipus.putIfAbsent(id, op.ipu())));
    List<Integer> starts = new ArrayList<>();
    for (int i = 0; i < order.nodes().size(); i++) {
      int ipu = ipus.getOrDefault(order.nodes().get(i), starts.size());
      if (ipu == starts.size() + 1 && i > 0) {
        starts.add(i);
      } else if (ipu != starts.size()) {
        return Optional.empty();
      }
    }
    return starts.isEmpty() ? Optional.empty() : Optional.of(new Split(order, starts));
  }

  int parts() {
    return starts.size() + 1;
  }

  int ipuOf(int node) {
    int found = Collections.binarySearch(starts, node);
    return found >= 0 ? found + 1 : -found - 1;
  }

  /** Moves a boundary by some cuts, later if positive, unless that would empty an IPU. */
  Optional<Split> shifted(int boundary, int cuts) {
    int found = Collections.binarySearch(order.cuts(), starts.get(boundary));
    int index = (found >= 0 ? found : -found - (cuts > 0 ? 2 : 1)) + cuts;
    if (index < 0 || index >= order.cuts().size()) {
      return Optional.empty();
    }
    List<Integer> moved = new ArrayList<>(starts);
    moved.set(boundary, order.cuts().get(index));
    return IntStream.range(1, moved.size()).allMatch(i -> moved.get(i - 1) < moved.get(i))
        ? Optional.of(new Split(order, moved))
        : Optional.empty();
  }

  /** Annotates every node with its IPU, and in a pipeline with the same number as its stage. */
  Design applyTo(Design design) {
    Map<NodeId, Integer> ipus = new HashMap<>();
    IntStream.range(0, order.nodes().size()).forEach(i -> ipus.put(order.nodes().get(i), ipuOf(i)));
    boolean pipelined = design.settings().get(PlacementOptions.PIPELINING);
    return design
        .annotate(
            ipus::containsKey,
            (id, attributes) -> {
              int ipu = ipus.getOrDefault(id, 0);
              return (pipelined ? attributes.with(Annotations.PIPELINE_STAGE, ipu) : attributes)
                  .with(Annotations.IPU, ipu);
            })
        .with(PlacementOptions.VIRTUAL_GRAPH_MODE, VirtualGraphMode.MANUAL)
        .withoutKeys(PlacementOptions.SPLIT_RATIOS.key()::equals);
  }

  private static int[] pinnedIpus(Design design, ForwardOrder order) {
    Map<NodeId, Integer> pinned = new HashMap<>();
    design
        .nodes()
        .filter(Pins::isPinned)
        .forEach(
            node ->
                new Annotations(Pins.of(node)).ipu().ifPresent(ipu -> pinned.put(node.id(), ipu)));
    return order.nodes().stream().mapToInt(id -> pinned.getOrDefault(id, -1)).toArray();
  }
}
