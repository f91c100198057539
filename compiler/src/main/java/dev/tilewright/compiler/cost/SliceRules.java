package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.plan.Planned;
import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.compiler.plan.SliceProblem;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;

/** Operators that read or write rows at indices that are only known at run time. */
final class SliceRules {
  private SliceRules() {}

  static void register(CostTable rules) {
    rules.onnx("Gather", SliceRules::gather);
    rules.onnx("GatherElements", op -> gatherElements(op, op.axis(0)));
    rules.onnx("ReverseSequence", op -> gatherElements(op, op.attributes().getInt("time_axis", 0)));
    rules.onnx("GatherND", SliceRules::gatherNd);
    rules.onnx("GridSample RoiAlign MaxRoiPool", SliceRules::sample);
    rules.onnx("Scatter ScatterElements", op -> scatterElements(op, 2, 0));
    rules.onnx("ScatterND", SliceRules::scatterNd);
    rules.onnx("TensorScatter", op -> scatterRows(op, 1, op.axis(-2)));
    rules.onnx("MaxUnpool", op -> scatterElements(op, 0, -1));
    rules.graphcore("ScatterReduce", op -> scatterElements(op, 0, -1));
    rules.internal(InternalOp.GATHER_GRAD, op -> scatterRows(op, 1, op.axis(0)));
  }

  private static void gather(Costing op) {
    Operand table = op.input(0);
    Operand indices = op.input(1);
    if (indices.rank() == 0 && indices.values().size() == 1) {
      // One known index is only a slice.
      MovementRules.copy(op);
      return;
    }
    long rows = table.dim(op.axis(0));
    read(op, 1, rows, table.elements() / Math.max(1, rows), indices.elements());
  }

  private static void gatherElements(Costing op, int axis) {
    long lookups = op.output().dim(axis);
    read(op, op.output().elements() / lookups, op.input(0).dim(axis), 1, lookups);
  }

  private static void gatherNd(Costing op) {
    Operand table = op.input(0);
    int batchAxes = op.attributes().getInt("batch_dims", 0);
    int indexed = batchAxes + (int) op.input(1).dim(-1);
    long groups = table.span(0, batchAxes);
    long width = table.span(indexed, table.rank());
    read(
        op, groups, table.span(batchAxes, indexed), width, op.output().elements() / groups / width);
  }

  /** Each output position blends the channels of four positions of the image. */
  private static void sample(Costing op) {
    Operand image = op.input(0);
    long channels = Math.max(1, image.dim(1));
    int corners = 4;
    read(op, 1, image.elements() / channels, channels, corners * op.output().elements() / channels);
    op.loop("interpolate", op.linear(op.output()), Rate.SCALED_ADD.times(corners));
  }

  private static void read(Costing op, long groups, long rows, long width, long lookups) {
    wrapIndices(op);
    Operand table = op.input(0);
    Planned planned =
        plan(op, new SliceProblem(groups, rows, width, lookups, table.elementBytes(), false));
    Layout wanted = Layout.of(planned.right(), 1);
    // A gather may leave part of its table unread, and that part needs a home too.
    if (wanted.bytes().sum() == table.bytes() && !op.place(0, wanted).isAlignedWith(wanted)) {
      op.work().exchange("lay out table", wanted.bytes());
      op.work().hold(wanted.bytes());
    }
    op.work().then(planned.work());
    op.result(0, Layout.of(planned.result(), 1));
  }

  private static void scatterElements(Costing op, int updatesIndex, int fallbackAxis) {
    Operand updates = op.input(updatesIndex);
    int axis = op.axis(fallbackAxis);
    long lookups = updates.dim(axis);
    long lanes = updates.elements() / Math.max(1, lookups);
    // Indices that are broadcast along the other axes move whole rows.
    long groups = Math.clamp(op.input(1).elements() / Math.max(1, lookups), 1, Math.max(1, lanes));
    write(op, groups, op.output().dim(axis), lanes / groups, lookups);
  }

  private static void scatterRows(Costing op, int updatesIndex, int axis) {
    long rows = op.output().dim(axis);
    long width = op.output().elements() / rows;
    write(op, 1, rows, width, op.input(updatesIndex).elements() / width);
  }

  private static void scatterNd(Costing op) {
    Operand table = op.output();
    long rows = table.span(0, (int) op.input(1).dim(-1));
    long width = table.elements() / rows;
    write(op, 1, rows, width, op.input(2).elements() / width);
  }

  private static void write(Costing op, long groups, long rows, long width, long lookups) {
    wrapIndices(op);
    Operand output = op.output();
    Planned planned =
        plan(op, new SliceProblem(groups, rows, width, lookups, output.elementBytes(), true));
    Layout table = Layout.of(planned.result(), 1);
    Layout layout = table.bytes().sum() == output.bytes() ? table : op.linear(output);
    op.loop("initialise", layout, Rate.CAST);
    op.work().then(planned.work());
    op.result(0, layout);
  }

  /** PopART reads indices as unsigned, so the export adds the length to those that are negative. */
  private static void wrapIndices(Costing op) {
    Operator operator = op.call().operator();
    if (operator.isStandard() && operator.is(Trait.INDEXED) && op.input(1).mayBeNegative()) {
      Rate wrapping = Rate.COMPARE.then(Rate.ADD, Rate.COMPARE, Rate.MAX);
      op.loop("wrap indices", op.linear(op.input(1)), wrapping);
    }
  }

  static Planned plan(Costing op, SliceProblem problem) {
    return Planner.plan(problem, op.target(), op.call().hints().proportion());
  }
}
