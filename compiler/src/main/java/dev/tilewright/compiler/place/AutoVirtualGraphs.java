package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.model.Problem;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Splits the forward graph over IPUs as PopART does: by memory alone, at the cuts nearest to even
 * shares.
 */
final class AutoVirtualGraphs {
  private AutoVirtualGraphs() {}

  static Map<Op, Integer> assign(Ir ir, Strategy strategy, List<Problem> problems) {
    List<Op> ops = ir.ops();
    int ipus = strategy.machine().ipusPerReplica();
    List<Integer> cuts = Cuts.narrow(ir, ipus - 1);
    if (cuts.size() < ipus - 1) {
      problems.add(
          Problem.error(
              "The graph has only " + ops.size() + " ops, too few to split over " + ipus + " IPUs",
              "Lower ipus."));
      return Map.of();
    }
    double[] before = cumulativeCost(ir, strategy);
    List<Double> ratios = ir.settings().get(PlacementOptions.SPLIT_RATIOS);
    Map<Op, Integer> assigned = new HashMap<>();
    double share = 0;
    int firstFree = 0;
    int start = 0;
    for (int ipu = 0; ipu < ipus; ipu++) {
      share += ratios.size() == ipus ? ratios.get(ipu) : 1.0 / ipus;
      double aim = share * before[ops.size()];
      int end = ops.size();
      if (ipu < ipus - 1) {
        // Enough cuts are left for the boundaries that follow.
        int nearest =
            IntStream.range(firstFree, cuts.size() - (ipus - 2 - ipu))
                .boxed()
                .min(Comparator.comparingDouble(cut -> Math.abs(before[cuts.get(cut)] - aim)))
                .orElseThrow();
        end = cuts.get(nearest);
        firstFree = nearest + 1;
      }
      for (Op op : ops.subList(start, end)) {
        assigned.put(op, ipu);
      }
      start = end;
    }
    return assigned;
  }

  private static double[] cumulativeCost(Ir ir, Strategy strategy) {
    long[] weights = Assignment.weightBytes(ir.ops());
    double[] before = new double[weights.length + 1];
    for (int i = 0; i < weights.length; i++) {
      // In training an op's results are kept for the backward pass. The last term spreads graphs
      // that have no weights.
      long kept =
          ir.settings().isTraining()
              ? ir.ops().get(i).writes().stream().mapToLong(tensor -> tensor.info().bytes()).sum()
              : 0;
      before[i + 1] = before[i] + weights[i] * (strategy.accumulates() ? 2.0 : 1.0) + kept + 1;
    }
    return before;
  }
}
