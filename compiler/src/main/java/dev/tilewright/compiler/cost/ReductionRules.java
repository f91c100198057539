package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.cost.Reduction.Kind;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;

/** Reductions, scans, sorts and losses. */
final class ReductionRules {
  private ReductionRules() {}

  static void register(CostTable rules) {
    // The vertex can square its inputs and scale its result at no extra cost.
    rules.onnx("ReduceSum ReduceMean ReduceProd ReduceSumSquare", op -> reduce(op, Kind.SUM));
    rules.onnx("ReduceMax ReduceMin", op -> reduce(op, Kind.EXTREME));
    rules.onnx("ReduceL1", op -> reduce(op, Kind.SUM, Rate.NEGATE));
    rules.onnx("ReduceL2", op -> op.loop("Sqrt", reduce(op, Kind.SUM), Rate.SQRT));
    rules.onnx("ReduceLogSum", op -> op.loop("Log", reduce(op, Kind.SUM), Rate.LOG));
    rules.onnx("ReduceLogSumExp", op -> op.loop("Log", reduce(op, Kind.SUM, Rate.EXP), Rate.LOG));
    rules.onnx("ArgMax ArgMin", op -> alongAxis(op, 0).run(op, op.type(), Kind.ARG_EXTREME));
    rules.onnx("GlobalAveragePool GlobalLpPool", op -> global(op, Kind.SUM));
    rules.onnx("GlobalMaxPool", op -> global(op, Kind.EXTREME));
    rules.onnx("CumSum CumProd", ReductionRules::scan);
    rules.onnx("TopK", op -> sort(op, op.output().dim(op.axis(-1))));
    rules.onnx("Multinomial", op -> sort(op, op.output().dim(-1)));
    rules.onnx("DynamicQuantizeLinear", ReductionRules::quantize);
    rules.onnx("NegativeLogLikelihoodLoss", op -> loss(op, Rate.COMPARE));
    rules.onnx("SoftmaxCrossEntropyLoss", ReductionRules::crossEntropy);
    rules.graphcore("IdentityLoss", ReductionRules::total);
    rules.graphcore("L1", op -> loss(op, Rate.NEGATE.then(Rate.ADD)));
    rules.graphcore("Nll", op -> loss(op, Rate.COMPARE));
    rules.graphcore("Sort", op -> sort(op, op.input(0).dim(op.axis(-1))));
  }

  private static Layout reduce(Costing op, Kind kind, Rate before) {
    Layout layout = op.place(0);
    op.loop(op.type(), layout, before);
    op.work().hold(layout.bytes());
    return reduce(op, kind);
  }

  private static Layout reduce(Costing op, Kind kind) {
    Operand input = op.input(0);
    Operand output = op.output();
    long[] listed =
        op.optionalInput(1)
            .map(axes -> axes.values().stream().mapToLong(Double::longValue).toArray())
            .orElseGet(() -> op.ints("axes"));
    IntPredicate reduced =
        output.rank() == input.rank()
            ? axis -> output.dim(axis) != input.dim(axis)
            : axis ->
                listed.length == 0 || LongStream.of(listed).anyMatch(a -> input.axis(a) == axis);
    return op.over(reduced).run(op, op.type(), kind);
  }

  static Reduction alongAxis(Costing op, int fallback) {
    int reduced = op.input(0).axis(op.axis(fallback));
    return op.over(axis -> axis == reduced);
  }

  private static void global(Costing op, Kind kind) {
    op.over(axis -> axis >= 2).run(op, op.type(), kind);
  }

  private static void crossEntropy(Costing op) {
    NormalizationRules.softmax(op, op.over(axis -> axis == 1));
    loss(op, Rate.COMPARE);
  }

  private static void loss(Costing op, Rate perElement) {
    op.loop(op.type(), op.place(0), perElement);
    total(op);
  }

  /** With the reduction {@code None} only the axes that the output lacks are summed. */
  private static void total(Costing op) {
    int kept = op.output().rank();
    op.over(axis -> axis >= kept).run(op, op.type(), Kind.SUM);
  }

  /** Each tile scans its piece; the pieces' totals are then combined and added back. */
  private static void scan(Costing op) {
    Operand input = op.input(0);
    List<Double> given = op.input(1).values();
    int scanned = given.isEmpty() ? input.rank() - 1 : input.axis(given.getFirst().longValue());
    Reduction totals = op.over(axis -> axis == scanned);
    op.loop(op.type(), totals.layout(), Rate.ADD.times(2));
    totals.run(op, "totals", Kind.SUM);
    totals.applyBack(op, "Add", 1, Rate.ADD);
    op.result(0, totals.layout());
  }

  /** A bitonic network: sorted runs of {@code kept} elements, then merges that halve the data. */
  private static void sort(Costing op, long kept) {
    Layout layout = op.place(0);
    long length = op.input(0).dim(op.axis(-1));
    int levels = log2(kept);
    Costing round = op.body();
    // Keys and their indices move together.
    round.loop("compare and swap", layout, Rate.COMPARE.then(Rate.MAX.times(4)), layout.bytes());
    long merges = Math.min(2, log2(length) - levels) * (levels + 1L);
    op.work().repeat(round.finish().work(), Math.max(1, levels * (levels + 1L) / 2 + merges));
    op.work().hold(layout.bytes().times(2));
  }

  private static int log2(long value) {
    return Long.SIZE - Long.numberOfLeadingZeros(Math.max(1, value) - 1);
  }

  private static void quantize(Costing op) {
    Reduction all = op.over(_ -> true);
    all.run(op, "minimum", Kind.EXTREME);
    all.run(op, "maximum", Kind.EXTREME);
    all.applyBack(op, "QuantizeLinear", 2, Rate.SCALED_ADD.then(Rate.ROUND, Rate.CAST_INTEGER));
    op.result(0, all.layout());
  }
}
