package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.target.Target;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * The fewest cycles that a variation of a compiled design can take, found without compiling it. A
 * node that changes IPU takes its cycles along, and one with another plan costs {@link Replanning
 * at least that plan}.
 */
final class Bound {
  /** A change may also save its neighbours something, through other layouts and calls. */
  private static final double SIDE_EFFECTS = 0.01;

  private static final Set<String> PLACING = Set.of(Annotations.IPU, Annotations.PIPELINE_STAGE);
  private static final Set<String> PLANNING =
      Set.of(
          Annotations.AVAILABLE_MEMORY,
          Annotations.PARTIALS_TYPE,
          Annotations.SERIALIZE_MODE,
          Annotations.SERIALIZE_FACTOR,
          Annotations.SERIALIZE_PRECISION);

  private final Situation from;

  /** The longest copy between IPUs, which another cut could shorten. */
  private final double copyCycles;

  private final ForwardOrder order;

  // For each node in the order: its IPU, all the cycles that serve it, and those of its passes.
  private final int[] ipus;
  private final double[] all;
  private final double[] passes;
  private final double[] recomputed;

  /** The planned ops of each node's passes. */
  private final Map<NodeId, List<OpProfile>> planned;

  Bound(Situation from) {
    this.from = from;
    order = from.order();
    planned = from.planned().stream().collect(Collectors.groupingBy(op -> op.id().orElseThrow()));
    copyCycles =
        (double)
            from.profile().steps().stream()
                .filter(step -> step.kind() == StepProfile.Kind.IPU_COPY)
                .mapToLong(step -> step.work().cycles())
                .max()
                .orElse(0);
    ipus = new int[order.nodes().size()];
    all = new double[ipus.length];
    passes = new double[ipus.length];
    recomputed = new double[ipus.length];
    for (OpProfile op : from.profile().firstReplicaOps()) {
      int node = order.positionOf(op);
      if (node < 0) {
        continue;
      }
      double cycles = (double) op.cycles().total();
      all[node] += cycles;
      switch (op.pass()) {
        case FORWARD, BACKWARD -> {
          ipus[node] = from.ipuOf(op);
          passes[node] += cycles;
        }
        case RECOMPUTE -> recomputed[node] += cycles;
        case UPDATE, IO -> {}
      }
    }
  }

  /** The least that a design's cycles can be, as a multiple of the compiled one's; 0 if unknown. */
  double leastShare(Design to) {
    if (from.settings().equals(to.settings())
        || to.settings().equals(Split.followed(from.design()).settings())) {
      return afterAnnotating(to);
    }
    boolean streamsState =
        UpdateMoves.streamsState(to.settings())
            && !UpdateMoves.streamsState(from.settings())
            && to.equals(UpdateMoves.offChip(from.design()));
    return streamsState && from.run().ioTiles() == 0
        ? 1 + streamingCycles() / from.estimate().cycles()
        : 0;
  }

  private double afterAnnotating(Design to) {
    List<Node> before = from.design().model().graph().nodes();
    List<Node> after = to.model().graph().nodes();
    double[] busy = from.estimate().busyCycles().stream().mapToDouble(Long::doubleValue).toArray();
    double period = period(busy);
    BitSet touched = new BitSet();
    boolean recut = false;
    for (int i = 0; i < before.size(); i++) {
      Attributes old = before.get(i).attributes();
      Attributes now = after.get(i).attributes();
      Integer node = old.equals(now) ? null : order.positions().get(before.get(i).id());
      if (node == null) {
        continue;
      }
      boolean replanned = !without(old, PLACING).equals(without(now, PLACING));
      int ipu = after.get(i).annotations().ipu().orElse(ipus[node]);
      if (ipu >= busy.length
          || (replanned
              && !without(without(old, PLACING), PLANNING)
                  .equals(without(without(now, PLACING), PLANNING)))) {
        return 0;
      }
      if (ipu != ipus[node]) {
        recut = true;
        touched.set(ipu);
        touched.set(ipus[node]);
        busy[ipus[node]] -= all[node];
        // The last stage recomputes nothing.
        busy[ipu] +=
            replanned ? 0 : passes[node] + (ipu == ipus[ipus.length - 1] ? 0 : recomputed[node]);
      } else if (replanned) {
        touched.set(ipu);
        busy[ipu] += replanned(before.get(i), after.get(i)) - passes[node] - recomputed[node];
      }
    }
    touched.stream().forEach(ipu -> busy[ipu] *= 1 - SIDE_EFFECTS);
    double least = period(busy) - (recut ? copyCycles : 0);
    return from.phases() > 0
        ? 0
        : Math.max(
            Math.min(1, least / period),
            least * from.run().microBatches() / from.estimate().cycles());
  }

  private double replanned(Node before, Node after) {
    return planned.getOrDefault(before.id(), List.of()).stream()
        .mapToDouble(
            op ->
                (double)
                    Replanning.leastCycles(
                        op, before.annotations(), after.annotations(), from.target()))
        .sum();
  }

  private static Attributes without(Attributes attributes, Set<String> names) {
    return attributes.filter(name -> !names.contains(name));
  }

  /** The IPUs of a pipeline work side by side, and others in turn. */
  private double period(double[] busy) {
    DoubleStream each = DoubleStream.of(busy);
    return from.estimate().stages() > 1 ? each.max().orElse(0) : each.sum();
  }

  /** Each update loads and stores all the state, at best with a link to itself for each IPU. */
  private double streamingCycles() {
    long[] bytes = new long[from.ipus()];
    for (MemoryProfile.Variable variable : from.profile().memory().variables()) {
      long held =
          variable.alwaysLive() && ResidentState.isState(variable.name(), from)
              ? variable.bytes().sum()
              : 0;
      bytes[variable.ipu() / from.tensorParallel()] +=
          held >= Float.BYTES * UpdateMoves.SMALLEST_STREAMED_ELEMENTS ? held : 0;
    }
    Target target = from.target();
    long oneWay =
        target.transferCycles(target.links().remote(), LongStream.of(bytes).max().orElse(0));
    return 2.0 * oneWay * from.settings().get(FlowOptions.BATCHES_PER_STEP);
  }
}
