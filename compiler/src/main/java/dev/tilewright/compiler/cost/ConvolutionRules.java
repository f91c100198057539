package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.plan.ConvProblem;
import dev.tilewright.compiler.plan.SliceProblem;
import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;

/** Convolutions and their gradients. All keep the channel axis contiguous. */
final class ConvolutionRules {
  private static final int BATCH = 0;
  private static final int CHANNELS = 1;

  private ConvolutionRules() {}

  static void register(CostTable rules) {
    rules.onnx("Conv", op -> bias(op, 2, forward(op, 1)));
    rules.onnx("ConvInteger", op -> forward(op, 1));
    rules.onnx("QLinearConv", op -> op.loop("requantise", forward(op, 3), Rate.REQUANTISE));
    rules.onnx("ConvTranspose", op -> bias(op, 2, transposed(op)));
    rules.onnx("DeformConv", ConvolutionRules::deformable);
    rules.internal(InternalOp.CONV_DATA_GRAD, ConvolutionRules::transposed);
    rules.internal(InternalOp.CONV_WEIGHTS_GRAD, ConvolutionRules::weightGradient);
  }

  /** The convolution from {@code x} to {@code y}, whichever way the op runs it. */
  private static ConvProblem problem(Costing op, Operand x, Operand weights, Operand y) {
    long groups = op.attributes().getLong("group", 1);
    long[] strides = op.ints("strides");
    long[] dilations = op.ints("dilations");
    List<ConvProblem.Axis> axes = new ArrayList<>();
    for (int i = 0; i < x.rank() - 2; i++) {
      long stride = i < strides.length ? strides[i] : 1;
      long dilation = i < dilations.length ? dilations[i] : 1;
      axes.add(
          new ConvProblem.Axis(
              x.dim(i + 2), y.dim(i + 2), weights.dim(i + 2), stride, dilation, 1));
    }
    long inputs = x.dim(CHANNELS) / groups;
    long outputs = y.dim(CHANNELS) / groups;
    Precision precision = op.input(0).precision();
    return new ConvProblem(
        groups, x.dim(BATCH), inputs, outputs, axes, precision, Contraction.partials(op));
  }

  /** Every element of {@code y} takes one product with each weight of its channel. */
  private static long macs(Operand weights, Operand y) {
    return Math.multiplyExact(y.elements(), weights.span(1, weights.rank()));
  }

  private static Layout forward(Costing op, int weightsIndex) {
    Operand weights = op.input(weightsIndex);
    Operand y = op.output();
    Layout result =
        new Contraction(op, problem(op, op.input(0), weights, y))
            .left(0, CHANNELS)
            .right(weightsIndex, CHANNELS)
            .run(macs(weights, y), y.stride(CHANNELS));
    op.result(0, result);
    return result;
  }

  /** A transposed convolution is the input gradient of the one that runs the other way. */
  private static Layout transposed(Costing op) {
    Operand weights = op.input(1);
    Operand x = op.output();
    Layout result =
        new Contraction(op, problem(op, x, weights, op.input(0)).inputGradient())
            .left(0, CHANNELS)
            .right(1, 0)
            .run(macs(weights, op.input(0)), x.stride(CHANNELS));
    op.result(0, result);
    return result;
  }

  /** It sums over positions, so both operands have to be turned away from their channels. */
  private static void weightGradient(Costing op) {
    Operand weights = op.output();
    op.result(
        0,
        new Contraction(op, problem(op, op.input(0), weights, op.input(1)).weightGradient())
            .left(0, -1)
            .right(1, -1)
            .run(macs(weights, op.input(1)), weights.stride(0)));
  }

  /** The input is sampled at four corners for every tap, and the samples are multiplied out. */
  private static void deformable(Costing op) {
    Operand x = op.input(0);
    Operand weights = op.input(1);
    long positions = op.output().elements() / op.output().dim(CHANNELS);
    long lookups = 4 * positions * weights.span(2, weights.rank());
    long channels = Math.max(1, x.dim(CHANNELS));
    var sampling =
        new SliceProblem(1, x.elements() / channels, channels, lookups, x.elementBytes(), false);
    op.work().then(SliceRules.plan(op, sampling).work());
    bias(op, 3, forward(op, 1));
  }

  private static void bias(Costing op, int index, Layout result) {
    if (op.optionalInput(index).isPresent()) {
      Shape perSample = op.output().shape().slice(CHANNELS, op.output().rank());
      Contraction.addBias(op, Broadcast.along(0, perSample), result);
    }
  }
}
