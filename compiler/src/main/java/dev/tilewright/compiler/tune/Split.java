package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Consecutive stretches of the order on consecutive IPUs.
 *
 * @param starts the first node of each stretch after the first
 * @param wraps whether the last stretch, the head, is back on the first IPU
 */
record Split(ForwardOrder order, List<Integer> starts, boolean wraps) {
  /**
   * How often each IPU's load is squared before the sum: the heaviest decides, but the rest still
   * count.
   */
  private static final int SHARPNESS = 4;

  /** Whether PopART needs the head of this design on the IPU of the weights that it is tied to. */
  static boolean mustWrap(Design design, ForwardOrder order) {
    return keepsWeightsTogether(design) && !order.tiedEnds().isEmpty();
  }

  private static boolean keepsWeightsTogether(Design design) {
    return design.settings().isTraining() && design.settings().get(PlacementOptions.PIPELINING);
  }

  /** The last cut before any tied weight is read again. */
  static OptionalInt latestHead(ForwardOrder order) {
    int limit =
        order.tiedEnds().stream()
            .mapToInt(ForwardOrder.Weight::lastReader)
            .min()
            .orElse(order.nodes().size());
    return order.cuts().stream().mapToInt(cut -> cut).filter(cut -> cut <= limit).max();
  }

  /** The most even split that keeps pinned nodes where they are and tied weights together. */
  static Optional<Split> balanced(Design design, ForwardOrder order, double[] load, int ipus) {
    return balanced(
        design,
        order,
        load,
        ipus,
        mustWrap(design, order) && ipus > 1 ? latestHead(order) : OptionalInt.empty());
  }

  /** The same with the nodes from {@code head} onward on the first IPU. */
  static Optional<Split> balanced(
      Design design, ForwardOrder order, double[] load, int ipus, OptionalInt head) {
    int last = head.orElse(load.length);
    BitSet forbidden = forbiddenCuts(design, order);
    int[] ends =
        IntStream.concat(
                IntStream.of(0),
                IntStream.concat(
                    order.cuts().stream()
                        .mapToInt(cut -> cut)
                        .filter(cut -> cut < last && !forbidden.get(cut)),
                    IntStream.of(last)))
            .toArray();
    double[] before = new double[load.length + 1];
    double mean = Arrays.stream(load).sum() / ipus;
    IntStream.range(0, load.length).forEach(i -> before[i + 1] = before[i] + load[i] / mean);
    double headLoad = before[load.length] - before[last];
    int[] pinned = pinnedIpus(design, order);
    double[] least = new double[ends.length];
    Arrays.fill(least, 1, ends.length, Double.POSITIVE_INFINITY);
    int[][] from = new int[ipus][ends.length];
    for (int part = 0; part < ipus; part++) {
      double[] next = new double[ends.length];
      Arrays.fill(next, Double.POSITIVE_INFINITY);
      int firstAllowed = 0;
      for (int end = 1; end < ends.length; end++) {
        for (int node = ends[end - 1]; node < ends[end]; node++) {
          firstAllowed = pinned[node] >= 0 && pinned[node] != part ? end : firstAllowed;
        }
        // An earlier start only adds to the share, so the search ends once that alone is too much.
        for (int start = end - 1; start >= firstAllowed; start--) {
          double own = before[ends[end]] - before[ends[start]] + (part == 0 ? headLoad : 0);
          for (int i = 0; i < SHARPNESS; i++) {
            own *= own;
          }
          if (own > next[end]) {
            break;
          }
          if (least[start] + own <= next[end]) {
            next[end] = least[start] + own;
            from[part][end] = start;
          }
        }
      }
      least = next;
    }
    if (Double.isInfinite(least[ends.length - 1])) {
      return Optional.empty();
    }
    List<Integer> starts = new ArrayList<>(head.stream().boxed().toList());
    for (int part = ipus - 1, end = ends.length - 1; part > 0; part--) {
      end = from[part][end];
      starts.addFirst(ends[end]);
    }
    return Optional.of(new Split(order, starts, head.isPresent()));
  }

  /**
   * A cut may not part a weight's readers, except those at the two ends, which wrapping rejoins.
   */
  private static BitSet forbiddenCuts(Design design, ForwardOrder order) {
    BitSet forbidden = new BitSet();
    if (keepsWeightsTogether(design)) {
      for (ForwardOrder.Weight weight : order.weights().values()) {
        if (weight.lastReader() - weight.reader() > order.nodes().size() / 2) {
          forbidden.set(0, weight.reader() + 1);
        } else if (weight.reader() < weight.lastReader()) {
          forbidden.set(weight.reader() + 1, weight.lastReader() + 1);
        }
      }
    }
    return forbidden;
  }

  /** The split that a profile shows, if its IPUs rise one by one along the order. */
  static Optional<Split> shownBy(Situation at) {
    ForwardOrder order = at.order();
    int[] ipus = new int[order.nodes().size()];
    Arrays.fill(ipus, -1);
    for (OpProfile op : at.profile().firstReplicaOps().reversed()) {
      int position = op.pass() == Pass.FORWARD ? order.positionOf(op) : -1;
      if (position >= 0) {
        ipus[position] = at.ipuOf(op);
      }
    }
    List<Integer> starts = new ArrayList<>();
    int current = 0;
    boolean wraps = false;
    for (int i = 0; i < order.nodes().size(); i++) {
      int ipu = ipus[i] < 0 ? current : ipus[i];
      if (ipu != current) {
        if (wraps || i == 0 || (ipu != current + 1 && ipu != 0)) {
          return Optional.empty();
        }
        starts.add(i);
        wraps = ipu == 0;
        current = ipu;
      }
    }
    return starts.isEmpty() ? Optional.empty() : Optional.of(new Split(order, starts, wraps));
  }

  int stages() {
    return starts.size() + 1;
  }

  int ipus() {
    return wraps ? starts.size() : stages();
  }

  OptionalInt head() {
    return wraps ? OptionalInt.of(starts.getLast()) : OptionalInt.empty();
  }

  int stageOf(int node) {
    int found = Collections.binarySearch(starts, node);
    return found >= 0 ? found + 1 : -found - 1;
  }

  int ipuOfStage(int stage) {
    return stage % ipus();
  }

  int ipuOf(int node) {
    return ipuOfStage(stageOf(node));
  }

  /** The cut so many after a boundary, or before it if negative, where the weights allow it. */
  OptionalInt cutNear(Design design, int boundary, int cuts) {
    int found = Collections.binarySearch(order.cuts(), starts.get(boundary));
    int index = (found >= 0 ? found : -found - (cuts > 0 ? 2 : 1)) + cuts;
    boolean valid =
        index >= 0
            && index < order.cuts().size()
            && !forbiddenCuts(design, order).get(order.cuts().get(index))
            && (!wraps || order.cuts().get(index) <= latestHead(order).orElse(0));
    return valid ? OptionalInt.of(order.cuts().get(index)) : OptionalInt.empty();
  }

  /** Moves a boundary by some cuts, unless that would empty a stage. */
  Optional<Split> shifted(Design design, int boundary, int cuts) {
    OptionalInt cut = cutNear(design, boundary, cuts);
    List<Integer> moved = new ArrayList<>(starts);
    moved.set(boundary, cut.orElse(0));
    return cut.isPresent()
            && IntStream.range(1, moved.size()).allMatch(i -> moved.get(i - 1) < moved.get(i))
        ? Optional.of(new Split(order, moved, wraps))
        : Optional.empty();
  }

  /** Annotates every node with its IPU and, in a pipeline, its stage. */
  Design applyTo(Design design) {
    boolean pipelined = design.settings().get(PlacementOptions.PIPELINING);
    List<Attributes> places =
        IntStream.range(0, stages())
            .mapToObj(
                stage ->
                    (pipelined
                            ? Attributes.EMPTY.with(Annotations.PIPELINE_STAGE, stage)
                            : Attributes.EMPTY)
                        .with(Annotations.IPU, ipuOfStage(stage)))
            .toList();
    return followed(design)
        .annotate(
            order.positions()::containsKey,
            (id, attributes) ->
                attributes.withAll(places.get(stageOf(requireNonNull(order.positions().get(id))))));
  }

  /** The design with the settings under which its nodes go where they are annotated. */
  static Design followed(Design design) {
    return design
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
