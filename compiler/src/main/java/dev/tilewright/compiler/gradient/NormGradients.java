package dev.tilewright.compiler.gradient;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Normalisations;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Gradients of the normalisations. Most are one internal op, once the tensors are shaped so that
 * the scale broadcasts.
 */
final class NormGradients {
  private NormGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("LayerNormalization RMSNormalization", NormGradients::layer);
    rules.onnx(
        "InstanceNormalization",
        b -> normalise(b, b.x().shape(), perChannel(b), b.x().axesFrom(2)));
    rules.onnx("GroupNormalization", NormGradients::group);
    rules.graphcore("GroupNormalization", NormGradients::group);
    rules.onnx("BatchNormalization", NormGradients::batch);
    rules.unary("MeanVarianceNormalization", NormGradients::unscaled);
    rules.unary("LpNormalization", NormGradients::lp);
    rules.unary("LRN", NormGradients::localResponse);
  }

  private static Shape perChannel(Backward b) {
    return Broadcast.along(1, b.x().shape());
  }

  private static void layer(Backward b) {
    Term x = b.x();
    normalise(b, x.shape(), Broadcast.padded(b.input(1).shape(), x.rank()), x.axesFrom(b.axis(-1)));
  }

  private static void group(Backward b) {
    Term x = b.x();
    long groups = b.integer("num_groups");
    // At opset 18 there is a scale for each group, and later one for each channel.
    normalise(
        b,
        Shape.of(x.dim(0), groups, x.dim(1) / groups, x.shape().slice(2, x.rank()).elements()),
        Shape.of(1, groups, b.input(1).info().elements() / groups, 1),
        2,
        3);
  }

  private static void normalise(Backward b, Shape data, Shape scale, long... axes) {
    if (IntStream.range(1, b.outputCount()).anyMatch(output -> b.optionalDy(output).isPresent())) {
      throw b.unsupported("the loss depends on its statistics");
    }
    List<Term> operands =
        List.of(b.x().reshape(data), b.input(1).reshape(scale), b.dy().reshape(data));
    List<Term> gradients = fused(b, axes, Normalisations.epsilon(b), operands);
    b.give(0, () -> gradients.get(0));
    b.give(1, () -> gradients.get(1));
    b.give(2, () -> b.input(2).shape().equals(b.input(1).shape()) ? gradients.get(2) : b.dy());
  }

  private static Term unscaled(Backward b) {
    Term one = b.y().number(1).reshape(Broadcast.padded(Shape.SCALAR, b.y().rank()));
    return fused(b, b.ints("axes"), Normalisations.TINY_VARIANCE, List.of(b.x(), one, b.dy()))
        .getFirst();
  }

  /** From x, the scale and dy to the gradients of x, the scale and the bias. */
  private static List<Term> fused(Backward b, long[] axes, float epsilon, List<Term> operands) {
    List<Term> gradients =
        IntStream.of(0, 1, 1).mapToObj(operands::get).map(b::gradientFor).toList();
    Attributes attributes =
        Attributes.EMPTY
            .withInts("axes", axes)
            .with("epsilon", epsilon)
            .with("centred", b.type().equals("RMSNormalization") ? 0 : 1);
    b.emit(InternalOp.NORM_GRAD.with(attributes), operands, gradients);
    return gradients;
  }

  private static void batch(Backward b) {
    Term x = b.x();
    long[] axes = x.axesBut(1);
    if (IntStream.range(1, b.outputCount()).anyMatch(b::writes) || b.flag("training_mode")) {
      normalise(b, x.shape(), perChannel(b), axes);
      return;
    }
    IntFunction<Term> channels = input -> b.input(input).reshape(perChannel(b)).cast(x.type());
    Term deviation = channels.apply(4).plus(Normalisations.epsilon(b)).sqrt();
    b.give(0, () -> b.dy().times(channels.apply(1).over(deviation)));
    b.give(1, () -> b.dy().times(x.minus(channels.apply(3))).sum(axes).over(deviation));
    b.give(2, () -> b.dy().sum(axes));
  }

  private static Term lp(Backward b) {
    int p = (int) b.integer("p");
    Term norm = b.x().reduce(p == 1 ? "ReduceL1" : "ReduceL2", b.axis(-1));
    Term along = b.dy().times(b.y()).sum(b.axis(-1));
    return b.dy().minus(along.times(ReductionGradients.normSlope(b.x(), norm, p))).over(norm);
  }

  private static Term localResponse(Backward b) {
    long size = b.integer("size");
    double alpha = b.setting("alpha");
    double beta = b.setting("beta");
    Term squares = channelMean(b.x().squared(), (size - 1) / 2, size / 2);
    Term base = squares.times(alpha).plus(b.setting("bias"));
    Term neighbours = channelMean(b.dy().times(b.y()).over(base), size / 2, (size - 1) / 2);
    return b.dy().times(base.pow(-beta)).minus(b.x().times(neighbours).times(2.0 * alpha * beta));
  }

  private static Term channelMean(Term x, long before, long after) {
    Attributes window =
        Attributes.EMPTY
            .withInts("kernel_shape", before + after + 1, 1)
            .withInts("pads", before, 0, after, 0)
            .with("count_include_pad", 1);
    return x.reshape(x.dim(0), 1, x.dim(1), x.shape().slice(2, x.rank()).elements())
        .apply("AveragePool", window)
        .reshape(x.shape());
  }
}
