package dev.tilewright.compiler.place;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Problem;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Splits the forward graph over IPUs, at the cuts nearest to even shares of memory and compute.
 * Given shares are of memory alone, as in PopART.
 */
final class AutoVirtualGraphs {
  /**
   * Once the model fills this share of the IPUs, only memory counts: the rest goes to code and
   * temporaries.
   */
  private static final double FULL = 0.5;

  /** A tile does about so many multiply-accumulates in the time of one element-wise result. */
  private static final double MACS_PER_ELEMENT = 32;

  private AutoVirtualGraphs() {}

  /** A split whose largest share is within this of an even one is not worth wider cuts. */
  private static final double EVEN_ENOUGH = 1.25;

  static int[] assign(Ir ir, Strategy strategy, List<Problem> problems) {
    List<Op> ops = ir.ops();
    int ipus = strategy.machine().ipusPerReplica();
    List<Integer> cuts = Cuts.narrow(ir, ipus - 1);
    if (cuts.size() < ipus - 1) {
      problems.add(
          Problem.error(
              "The graph has only " + ops.size() + " ops, too few to split over " + ipus + " IPUs",
              "Lower ipus."));
      return new int[ops.size()];
    }
    List<Double> ratios = ir.settings().get(PlacementOptions.SPLIT_RATIOS);
    double[] before =
        ratios.isEmpty()
            ? withCompute(cumulativeBytes(ir, strategy), ops, strategy.machine())
            : cumulativeBytes(ir, strategy);
    int[] bounds = bounds(cuts, before, ratios, ipus);
    for (int count = 2 * cuts.size();
        ratios.isEmpty()
            && count > 0
            && count < 2 * ops.size()
            && largest(bounds, before) > EVEN_ENOUGH * before[ops.size()] / ipus;
        count *= 2) {
      int[] finer = bounds(Cuts.narrow(ir, count), before, ratios, ipus);
      bounds = EVEN_ENOUGH * largest(finer, before) < largest(bounds, before) ? finer : bounds;
    }
    int[] assigned = new int[ops.size()];
    for (int ipu = 0; ipu < ipus; ipu++) {
      Arrays.fill(assigned, bounds[ipu], bounds[ipu + 1], ipu);
    }
    return assigned;
  }

  /** The first op of each IPU, and then the number of ops. */
  private static int[] bounds(List<Integer> cuts, double[] before, List<Double> ratios, int ipus) {
    int[] bounds = new int[ipus + 1];
    bounds[ipus] = before.length - 1;
    double share = 0;
    int firstFree = 0;
    for (int ipu = 1; ipu < ipus; ipu++) {
      share += ratios.size() == ipus ? ratios.get(ipu - 1) : 1.0 / ipus;
      double aim = share * before[bounds[ipus]];
      // Enough cuts are left for the boundaries that follow.
      int nearest =
          IntStream.range(firstFree, cuts.size() - (ipus - 1 - ipu))
              .boxed()
              .min(Comparator.comparingDouble(cut -> Math.abs(before[cuts.get(cut)] - aim)))
              .orElseThrow();
      bounds[ipu] = cuts.get(nearest);
      firstFree = nearest + 1;
    }
    return bounds;
  }

  private static double largest(int[] bounds, double[] before) {
    return IntStream.range(1, bounds.length)
        .mapToDouble(ipu -> before[bounds[ipu]] - before[bounds[ipu - 1]])
        .max()
        .orElse(0);
  }

  /** The fuller the IPUs are, the more that memory counts. */
  private static double[] withCompute(double[] bytes, List<Op> ops, Machine machine) {
    double[] work = new double[bytes.length];
    for (int i = 0; i < ops.size(); i++) {
      work[i + 1] = work[i] + work(ops.get(i)) + 1;
    }
    double room =
        (double) machine.ipusPerReplica()
            * machine.target().tilesPerIpu()
            * machine.target().bytesPerTile();
    double memory = Math.min(1, bytes[ops.size()] / room / FULL);
    return IntStream.range(0, bytes.length)
        .mapToDouble(
            i -> memory * bytes[i] / bytes[ops.size()] + (1 - memory) * work[i] / work[ops.size()])
        .toArray();
  }

  /** A rough time, from shapes alone: planning every op twice would double the time to compile. */
  private static double work(Op op) {
    Operator operator = op.operator();
    if (operator == null || operator.is(Trait.VIEW) || op.writes().isEmpty()) {
      return 0;
    }
    Tensor result = op.writes().getFirst();
    double elements = (double) result.info().elements();
    if (!CostRules.isPlanned(operator)
        || operator.is(Trait.SLICING)
        || op.reads().size() < 2
        || op.input(0).rank() == 0
        || result.rank() < 2) {
      return operator.is(InternalOp.WRITE_STATE) ? 0 : elements;
    }
    double operands =
        op.reads().stream().mapToDouble(tensor -> (double) tensor.info().elements()).sum();
    double weights =
        op.reads().stream().skip(1).mapToDouble(tensor -> (double) tensor.info().elements()).sum();
    double macs =
        operator.is(Trait.CONVOLUTION)
            ? elements * weights / (double) Math.max(1, result.dim(1))
            : operator.is(Trait.RECURRENT)
                ? (double) op.input(0).shape().slice(0, 2).elements() * weights
                : elements
                    * (double)
                        (operator.is("Attention") ? 2 * op.input(1).dim(-2) : op.input(0).dim(-1));
    return macs / MACS_PER_ELEMENT + operands + elements;
  }

  private static double[] cumulativeBytes(Ir ir, Strategy strategy) {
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
