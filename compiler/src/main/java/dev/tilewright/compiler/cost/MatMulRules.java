package dev.tilewright.compiler.cost;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;

/** Matrix products and the operators that are built from them. */
final class MatMulRules {
  private MatMulRules() {}

  static void register(CostTable rules) {
    rules.onnx("MatMul MatMulInteger", op -> product(op, 1));
    rules.onnx("QLinearMatMul", op -> op.loop("requantise", product(op, 3), Rate.REQUANTISE));
    rules.onnx("Gemm", MatMulRules::gemm);

    rules.onnx("Attention", MatMulRules::attention);
    rules.onnx("DFT STFT", MatMulRules::fourier);
    rules.onnx("Det", MatMulRules::determinant);
    rules.internal(InternalOp.MATMUL_GRAD, op -> product(op, 1));
  }

  /** An axis that only one operand has is not a group: it lengthens that operand's free side. */
  private static Layout product(Costing op, int rightIndex) {
    Operand a = op.input(0);
    Operand b = op.input(rightIndex);
    int summedA = a.rank() > 1 && op.flag("transA") ? -2 : -1;
    int summedB = b.rank() == 1 || op.flag("transB") ? -1 : -2;
    long k = a.dim(summedA);
    long groups = 1;
    for (int axis = -3; axis >= -Math.min(a.rank(), b.rank()); axis--) {
      groups *= a.dim(axis) == b.dim(axis) ? a.dim(axis) : 1;
    }
    long divisor = Math.max(1, groups * k);
    long m = a.elements() / divisor;
    long n = b.elements() / divisor;
    Layout result =
        Contraction.matmul(op, groups, m, k, n)
            .left(0, summedA)
            .right(rightIndex, summedB)
            .run(Math.multiplyExact(a.elements(), n), 1);
    if (!op.call().choices().fullyConnectedPass()
        && op.call().operator().is(InternalOp.MATMUL_GRAD)
        && op.attributes().getInt("operand", 0) == 1) {
      // Planned by itself, a weight's gradient does not come out where the weight is.
      op.work().exchange("lay out gradient", result.bytes());
    }
    op.result(0, result);
    return result;
  }

  private static void gemm(Costing op) {
    Layout result = product(op, 1);
    if (op.optionalInput(2).isPresent() || op.attributes().getFloat("alpha", 1) != 1) {
      Contraction.addBias(op, op.optionalInput(2).map(Operand::shape).orElse(Shape.SCALAR), result);
    }
  }

  /**
   * Scores, softmax and the weighted sum; the scores are held in full. Query heads that share their
   * keys are rows of one product, so each key is read once.
   */
  private static void attention(Costing op) {
    Operand query = op.input(0);
    long heads = query.rank() == 4 ? query.dim(1) : op.attributes().getLong("q_num_heads", 1);
    long keyHeads =
        query.rank() == 4 ? op.input(1).dim(1) : op.attributes().getLong("kv_num_heads", 1);
    long groups = query.dim(0) * keyHeads;
    long rows = query.dim(-2) * heads / keyHeads;
    long keys = op.input(1).dim(-2) + op.optionalInput(4).map(past -> past.dim(-2)).orElse(0L);
    long depth = query.elements() / (groups * rows);
    long valueDepth = op.output().elements() / (groups * rows);
    Layout scores =
        Contraction.matmul(op, groups, rows, depth, keys)
            .left(0, -1)
            .right(1, -1)
            .run(groups * rows * keys * depth, 1);
    op.work().hold(scores.bytes());
    op.loop("scale and mask", scores, Rate.SCALED_ADD);
    NormalizationRules.softmax(
        op, new Reduction(Shape.of(groups * rows, keys), Shape.of(groups * rows, 1), scores));
    op.result(
        0,
        Contraction.matmul(op, groups, rows, keys, valueDepth)
            .right(2, -2)
            .run(groups * rows * keys * valueDepth, 1));
  }

  /** On this hardware a transform is fastest as a product with the matrix of its basis. */
  private static void fourier(Costing op) {
    Operand input = op.input(0);
    Operand output = op.output();
    boolean shortTime = op.type().equals("STFT");
    List<Double> given = op.optionalInput(2).map(Operand::values).orElse(List.of());
    int fallback = op.call().operator().opset() < 20 ? op.axis(1) : -2;
    int axis = shortTime ? -2 : given.size() == 1 ? given.getFirst().intValue() : fallback;
    long bins = output.dim(axis);
    boolean halved = op.attributes().getBoolean("onesided", shortTime);
    long length = (halved ? Math.max(1, 2 * (bins - 1)) : bins) * input.dim(-1);
    long columns = bins * output.dim(-1);
    long signals = output.elements() / columns;
    op.work().hold(op.linear(length * columns, input.elementBytes()).bytes());
    op.result(
        0, Contraction.matmul(op, 1, signals, length, columns).run(output.elements() * length, 1));
  }

  /** Elimination: one rank-one update for each column. */
  private static void determinant(Costing op) {
    Layout layout = op.place(0);
    Costing column = op.body();
    column.loop("eliminate", layout, Rate.SCALED_ADD, layout.bytes());
    op.work().repeat(column.finish().work(), Math.max(1, op.input(0).dim(-1))).hold(layout.bytes());
  }
}
