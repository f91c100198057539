package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.cost.Reduction.Kind;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.tensor.Shape;
import java.util.stream.LongStream;

/** Softmax and the normalisations: statistics by reduction, then a loop that applies them. */
final class NormalizationRules {
  private NormalizationRules() {}

  static void register(CostTable rules) {
    rules.onnx("Softmax LogSoftmax", op -> softmax(op, softmaxAxes(op)));
    rules.onnx("Hardmax", NormalizationRules::hardmax);
    rules.onnx("LayerNormalization", op -> normalize(op, trailingAxes(op, -1), true));
    rules.onnx("RMSNormalization", op -> normalize(op, trailingAxes(op, -1), false));
    rules.onnx("LpNormalization", op -> normalize(op, ReductionRules.alongAxis(op, -1), false));
    rules.onnx("InstanceNormalization", op -> normalize(op, op.over(axis -> axis >= 2), true));
    rules.onnx("GroupNormalization", NormalizationRules::groupNorm);
    rules.onnx("BatchNormalization", NormalizationRules::batchNorm);
    rules.onnx("MeanVarianceNormalization", op -> normalize(op, listedAxes(op, 0, 2, 3), true));
    rules.onnx("LRN", NormalizationRules::localResponse);
    rules.graphcore("GroupNormalization", NormalizationRules::groupNorm);

    rules.internal(InternalOp.SOFTMAX_GRAD, NormalizationRules::softmaxGradient);
    rules.internal(InternalOp.NORM_GRAD, NormalizationRules::normGradient);
  }

  private static Reduction trailingAxes(Costing op, int fallback) {
    int first = op.input(0).axis(op.axis(fallback));
    return op.over(axis -> axis >= first);
  }

  private static Reduction listedAxes(Costing op, long... fallback) {
    long[] axes = op.attributes().getLongs("axes", fallback);
    return op.over(axis -> LongStream.of(axes).anyMatch(a -> op.input(0).axis(a) == axis));
  }

  /** Before opset 13 these operators flatten their input to two axes. */
  private static Reduction softmaxAxes(Costing op) {
    return op.call().operator().opset() < 13
        ? trailingAxes(op, 1)
        : ReductionRules.alongAxis(op, -1);
  }

  static void softmax(Costing op, Reduction rows) {
    if (op.call().choices().stableSoftmax()) {
      rows.run(op, "maximum", Kind.EXTREME);
      rows.applyBack(op, "Sub", 1, Rate.ADD);
    }
    op.loop("Exp", rows.layout(), Rate.EXP);
    op.loop("Reciprocal", rows.run(op, "sum", Kind.SUM), Rate.RECIPROCAL);
    rows.applyBack(op, "Mul", 1, Rate.ADD);
    finish(op, rows);
  }

  private static void hardmax(Costing op) {
    Reduction rows = softmaxAxes(op);
    rows.run(op, "maximum", Kind.ARG_EXTREME);
    rows.applyBack(op, "Equal", 1, Rate.COMPARE);
    finish(op, rows);
  }

  private static void normalize(Costing op, Reduction statistics, boolean centred) {
    if (centred) {
      statistics.run(op, "mean", Kind.SUM);
    }
    if (centred && op.call().choices().stableNorm()) {
      statistics.applyBack(op, "Sub", 1, Rate.ADD);
      op.work().hold(statistics.layout().bytes());
    }
    Layout squares = statistics.run(op, "mean square", Kind.SUM);
    op.loop("InverseStdDev", squares, Rate.SCALED_ADD.then(Rate.INVERSE_SQRT));
    whiten(op, statistics, centred);
    if (op.optionalInput(1).isPresent()) {
      boolean perChannel = !op.type().startsWith("Layer") && !op.type().startsWith("RMS");
      scaleAndShift(op, statistics.layout(), perChannel);
    }
    finish(op, statistics);
  }

  /** The library subtracts the mean and multiplies by the inverse deviation in separate loops. */
  private static void whiten(Costing op, Reduction statistics, boolean centred) {
    if (centred) {
      statistics.applyBack(op, "Sub", 1, Rate.ADD);
    }
    statistics.applyBack(op, "Mul", 1, Rate.ADD);
  }

  private static void scaleAndShift(Costing op, Layout layout, boolean perChannel) {
    Operand input = op.input(0);
    Shape scale = perChannel ? op.over(axis -> axis != 1).kept() : op.input(1).shape();
    TileRuns received = op.broadcastBytes(scale, 2 * input.elementBytes(), input.shape(), layout);
    op.loop("scale and shift", layout, Rate.ADD.times(2), received);
  }

  /** Reduced for each channel; combining a group's few channels is part of the last stage. */
  private static void groupNorm(Costing op) {
    normalize(op, op.over(axis -> axis >= 2), true);
  }

  /** In inference the statistics are known, and fold into the scale and the shift. */
  private static void batchNorm(Costing op) {
    Reduction channels = op.over(axis -> axis != 1);
    if (op.optionalOutput(1).isPresent() || op.flag("training_mode")) {
      normalize(op, channels, true);
    } else {
      scaleAndShift(op, channels.layout(), true);
      finish(op, channels);
    }
  }

  private static void localResponse(Costing op) {
    Layout layout = op.place(0);
    Rate window = Rate.SCALED_ADD.times(op.attributes().getInt("size", 1));
    op.loop("LRN", layout, window.then(Rate.LOG, Rate.ADD, Rate.EXP, Rate.ADD), layout.bytes());
    op.result(0, layout);
  }

  private static void softmaxGradient(Costing op) {
    Reduction rows = listedAxes(op, -1);
    productWithGradient(op, rows.layout(), 1);
    rows.run(op, "sum", Kind.SUM);
    rows.applyBack(op, "SoftmaxGrad", 1, Rate.ADD.times(2));
    op.result(0, rows.layout());
  }

  private static void normGradient(Costing op) {
    Reduction statistics = listedAxes(op, -1);
    Layout layout = statistics.layout();
    boolean centred = op.attributes().getBoolean("centred", true);
    int sums = centred ? 2 : 1;
    // The statistics are kept from the forward pass.
    whiten(op, statistics, centred);
    productWithGradient(op, layout, 2);
    for (int index = 1; index <= 2; index++) {
      op.optionalOutput(index)
          .map(gradient -> new Reduction(statistics.shape(), gradient.shape(), layout))
          .ifPresent(sum -> sum.run(op, "parameter gradient", Kind.SUM));
    }
    if (op.optionalOutput(0).isPresent()) {
      for (int i = 0; i < sums; i++) {
        statistics.run(op, "gradient sums", Kind.SUM);
      }
      statistics.applyBack(op, "NormGrad", sums, Rate.ADD.times(4));
    }
    op.result(0, layout);
  }

  private static void productWithGradient(Costing op, Layout layout, int gradient) {
    op.loop(
        "Mul", layout, Rate.ADD, ElementwiseRules.align(op, op.place(gradient, layout), layout));
    op.work().hold(layout.bytes());
  }

  private static void finish(Costing op, Reduction reduction) {
    op.result(0, reduction.layout());
    op.markElementwise();
  }
}
