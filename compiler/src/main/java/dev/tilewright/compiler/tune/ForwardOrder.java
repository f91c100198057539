package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Passes;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.place.Cuts;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.onnx.model.NodeId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A model's working nodes in the order in which they run.
 *
 * @param cuts the indices before which the model may be split
 * @param weights the bytes of each weight, by name, with the node that first reads it
 */
record ForwardOrder(List<NodeId> nodes, List<Integer> cuts, Map<String, Weight> weights) {
  /** Enough places to balance 64 IPUs closely, and few enough to search every pair. */
  private static final int MOST_CUTS = 600;

  record Weight(int reader, long bytes) {}

  static ForwardOrder of(Design design) {
    Ir ir =
        Passes.forward(
            design.model(),
            design
                .settings()
                .with(PlanningOptions.CONSTANT_WEIGHTS, false)
                .without(PlanningOptions.PRECISION.key()));

    Map<NodeId, Integer> positions = new LinkedHashMap<>();
    Map<String, Weight> weights = new LinkedHashMap<>();
    int[] startsNode = new int[ir.ops().size()];
    for (int i = 0; i < startsNode.length; i++) {
      Op op = ir.ops().get(i);
      NodeId node = requireNonNull(op.origin().node());
      startsNode[i] = positions.containsKey(node) ? 0 : positions.size();
      int position = positions.computeIfAbsent(node, _ -> positions.size());
      op.reads().stream()
          .filter(tensor -> tensor.role() == Role.WEIGHT)
          .forEach(
              tensor ->
                  weights.putIfAbsent(tensor.name(), new Weight(position, tensor.info().bytes())));
    }
    // The narrowest half of all places: wide enough to cut inside a transformer's layer, where the
    // residual is open too.
    List<Integer> cuts =
        Cuts.narrow(ir, startsNode.length < 32 ? startsNode.length : startsNode.length / 2).stream()
            .map(op -> startsNode[op])
            .filter(node -> node > 0)
            .toList();
    int stride = Math.ceilDiv(Math.max(1, cuts.size()), MOST_CUTS);
    return new ForwardOrder(
        List.copyOf(positions.keySet()),
        IntStream.range(0, cuts.size()).filter(i -> i % stride == 0).mapToObj(cuts::get).toList(),
        weights);
  }

  /** Each node's cycles in a profile, all passes together and transfers left out. */
  double[] cycles(Profile profile) {
    Map<NodeId, Double> byNode = new HashMap<>();
    profile.ops().stream()
        .filter(op -> op.replica() == 0 && op.pass() != Pass.IO && op.pass() != Pass.UPDATE)
        .forEach(
            op ->
                op.id()
                    .ifPresent(id -> byNode.merge(id, (double) op.cycles().total(), Double::sum)));
    return nodes.stream().mapToDouble(id -> byNode.getOrDefault(id, 0.0) + 1).toArray();
  }

  double[] weightBytes() {
    double[] bytes = new double[nodes.size()];
    weights.values().forEach(weight -> bytes[weight.reader()] += weight.bytes());
    return bytes;
  }
}
