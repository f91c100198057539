package dev.tilewright.compiler.tune;

import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Cuts;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A model's working nodes in the order in which they run.
 *
 * @param positions each node's index
 * @param cuts the indices before which the model may be split
 * @param weights by name
 * @param results what the nodes compute from the inputs, in order
 */
record ForwardOrder(
    List<NodeId> nodes,
    Map<NodeId, Integer> positions,
    List<Integer> cuts,
    Map<String, Weight> weights,
    List<Result> results) {
  /** Enough places to balance 64 IPUs closely, and few enough to search every pair. */
  private static final int MOST_CUTS = 600;

  /** A weight, with the nodes that read it first and last. */
  record Weight(int reader, int lastReader, long bytes) {}

  /** A tensor, with the node that computes it and the last that reads it. */
  record Result(int node, int lastReader, long bytes, boolean view) {}

  static ForwardOrder of(Ir ir) {
    List<Op> ops = ir.ops();
    Map<NodeId, Integer> positions = new LinkedHashMap<>();
    int[] nodeOf = new int[ops.size()];
    for (int i = 0; i < nodeOf.length; i++) {
      NodeId node = ops.get(i).origin().node();
      nodeOf[i] =
          node == null
              ? Math.max(0, positions.size() - 1)
              : positions.computeIfAbsent(node, _ -> positions.size());
    }
    Map<String, Weight> weights = new LinkedHashMap<>();
    List<Result> results = new ArrayList<>();
    Tally<Tensor> lastReads = ir.lastReads();
    Set<Op> independent = Schedule.independentOfInputs(ir);
    for (int i = 0; i < nodeOf.length; i++) {
      Op op = ops.get(i);
      int position = i;
      for (Tensor tensor : op.reads()) {
        if (tensor.role() == Role.WEIGHT) {
          weights.putIfAbsent(
              tensor.name(),
              new Weight(nodeOf[i], nodeOf[lastReads.get(tensor)], tensor.info().bytes()));
        }
      }
      if (!independent.contains(op)) {
        boolean view = op.operator() != null && op.operator().is(Trait.VIEW);
        op.writes()
            .forEach(
                tensor ->
                    results.add(
                        new Result(
                            nodeOf[position],
                            nodeOf[lastReads.get(tensor) < 0 ? position : lastReads.get(tensor)],
                            tensor.info().bytes(),
                            view)));
      }
    }
    // The narrowest half of all places: wide enough to cut inside a transformer's layer, where the
    // residual is open too.
    List<Integer> cuts =
        Cuts.narrow(ir, ops.size() < 32 ? ops.size() : ops.size() / 2).stream()
            .filter(op -> nodeOf[op] > nodeOf[op - 1] && !independent.contains(ops.get(op - 1)))
            .map(op -> nodeOf[op])
            .distinct()
            .sorted()
            .toList();
    int stride = Math.ceilDiv(Math.max(1, cuts.size()), MOST_CUTS);
    return new ForwardOrder(
        List.copyOf(positions.keySet()),
        positions,
        IntStream.range(0, cuts.size()).filter(i -> i % stride == 0).mapToObj(cuts::get).toList(),
        weights,
        results);
  }

  /** The weights that both ends of the model read, as an embedding and the head tied to it do. */
  List<Weight> tiedEnds() {
    return weights.values().stream()
        .filter(weight -> weight.lastReader - weight.reader > nodes.size() / 2)
        .toList();
  }

  /** Each node's cycles in a profile, all passes together and transfers left out. */
  double[] cycles(Profile profile) {
    double[] cycles = new double[nodes.size()];
    Arrays.fill(cycles, 1);
    for (OpProfile op : profile.firstReplicaOps()) {
      int position = positionOf(op);
      if (op.pass() != Pass.IO && op.pass() != Pass.UPDATE && position >= 0) {
        cycles[position] += (double) op.cycles().total();
      }
    }
    return cycles;
  }

  /** The index of an op's node, or -1. */
  int positionOf(OpProfile op) {
    return op.id().isPresent() ? positions.getOrDefault(op.id().get(), -1) : -1;
  }

  double[] weightBytes() {
    double[] bytes = new double[nodes.size()];
    weights.values().forEach(weight -> bytes[weight.reader()] += weight.bytes());
    return bytes;
  }

  double totalWeightBytes() {
    return weights.values().stream().mapToDouble(Weight::bytes).sum();
  }

  /** The bytes that the nodes before each index compute. */
  double[] computedBefore() {
    double[] bytes = new double[nodes.size() + 1];
    results.stream()
        .filter(result -> !result.view)
        .forEach(result -> bytes[result.node + 1] += result.bytes);
    Arrays.parallelPrefix(bytes, Double::sum);
    return bytes;
  }

  /** The bytes that cross from the nodes before each index to the others. */
  double[] crossing() {
    double[] bytes = new double[nodes.size() + 2];
    for (Result result : results) {
      bytes[result.node + 1] += result.bytes;
      bytes[Math.max(result.node, result.lastReader) + 1] -= result.bytes;
    }
    Arrays.parallelPrefix(bytes, Double::sum);
    return bytes;
  }
}
