package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.plan.ConvProblem;
import dev.tilewright.compiler.plan.Planned;
import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.tensor.Shape;

/** A planned convolution or matmul within a cost rule, with the rearranging that it demands. */
final class Contraction {
  /**
   * An operand that more tiles than this need is first copied into the plan's layout, to keep the
   * broadcast's code small (inViewMaxBroadcastDests in PopLibs' Convolution.cpp).
   */
  private static final int MOST_DIRECT_READERS = 7;

  private final Costing op;
  private final Planned planned;

  Contraction(Costing op, ConvProblem problem) {
    this.op = op;
    this.planned = Planner.plan(problem, op.target(), op.call().hints().proportion());
  }

  /** {@code groups} products of [m, k] by [k, n], in the precision of the op's first input. */
  static Contraction matmul(Costing op, long groups, long m, long k, long n) {
    return new Contraction(
        op, ConvProblem.matmul(groups, m, k, n, op.input(0).precision(), partials(op)));
  }

  static Precision partials(Costing op) {
    return op.call().hints().halfPartials() ? Precision.HALF : Precision.FLOAT;
  }

  /** Takes an input as the left operand. The matrix unit reads along {@code summedAxis}. */
  Contraction left(int input, int summedAxis) {
    return take(input, summedAxis, planned.left(), "left operand", PlanLayout.Side.ROWS);
  }

  Contraction right(int input, int summedAxis) {
    return take(input, summedAxis, planned.right(), "right operand", PlanLayout.Side.COLUMNS);
  }

  private Contraction take(
      int index, int summedAxis, TileMapping mapping, String name, PlanLayout.Side own) {
    Operand input = op.input(index);
    if (input.elements() == 0) {
      return this;
    }
    long stride = input.stride(summedAxis);
    Layout wanted = Layout.of(mapping, stride);
    boolean whole = wanted.bytes().sum() == input.elements() * wanted.elementBytes();
    Layout actual = op.place(index, whole ? wanted : op.linear(input).withInnerStride(stride));
    if (actual.innerStride() != stride && input.dim(summedAxis) != input.elements()) {
      op.transpose(name, actual);
      op.work().hold(op.linear(input).bytes());
    } else if (whole
        && mapping instanceof TileMapping.Blocked blocked
        && blocked.sharers() > MOST_DIRECT_READERS
        && !actual.isAlignedWith(wanted)) {
      long slices = serialSlices(own);
      TileRuns slice = wanted.bytes().map(bytes -> Math.ceilDiv(bytes, slices));
      op.work()
          .repeat(new WorkBuilder(op.target()).exchange("lay out " + name, slice).build(), slices)
          .hold(slice);
    }
    if (input.integer() && input.elementBytes() == 1) {
      // The matrix unit has no integer arithmetic, so bytes become halves less their zero point.
      Layout halves = actual.withElementBytes(Short.BYTES);
      op.loop("widen " + name, halves, Rate.CAST_INTEGER.then(Rate.ADD));
      op.work().hold(halves.bytes());
    }
    return this;
  }

  /** The pieces in which a looping plan takes an operand. Only one at a time is laid out. */
  private long serialSlices(PlanLayout.Side own) {
    return planned.work().plan().flatMap(PlanReport::layout).stream()
        .flatMap(layout -> layout.splits().stream())
        .filter(split -> split.side() == own || split.side() == PlanLayout.Side.INNER)
        .mapToLong(PlanLayout.Split::loops)
        .reduce(1, (a, b) -> a * b);
  }

  /** Runs the plan and returns where its result is, contiguous along {@code resultStride}. */
  Layout run(long macs, long resultStride) {
    op.work().then(planned.work()).macs(macs);
    return Layout.of(planned.result(), resultStride);
  }

  /** Adds a bias of shape {@code bias} to the op's result. */
  static void addBias(Costing op, Shape bias, Layout result) {
    Operand output = op.output();
    Layout layout = result.bytes().isZero() ? op.linear(output) : result;
    TileRuns received = op.broadcastBytes(bias, output.elementBytes(), output.shape(), layout);
    op.loop("add bias", layout, Rate.ADD, received);
    op.markEndsElementwise();
  }
}
