package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Gradients of the normalisations. Most are one internal op, once the tensors are shaped so that
 * the scale broadcasts.
 */
final class NormGradients {
  private static final float USUAL_EPSILON = 1e-5f;

  private NormGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx(
        "LayerNormalization RMSNormalization",
        b ->
            normalise(
                b,
                b.x(0).shape(),
                ContractionGradients.padded(b.x(1).shape(), b.x(0).rank()),
                LongStream.range(b.axis(-1), b.x(0).rank()).toArray()));
    rules.onnx(
        "InstanceNormalization",
        b ->
            normalise(
                b,
                b.x(0).shape(),
                perChannel(b.x(0)),
                LongStream.range(2, b.x(0).rank()).toArray()));
    rules.onnx("GroupNormalization", NormGradients::group);
    rules.graphcore("GroupNormalization", NormGradients::group);
    rules.onnx("BatchNormalization", NormGradients::batch);
    rules.onnx(
        "MeanVarianceNormalization",
        b ->
            b.give(
                0,
                e ->
                    emit(
                            e,
                            b.attributes().getLongs("axes", 0, 2, 3),
                            1e-18f,
                            true,
                            b.x(0),
                            e.reshape(
                                e.number(b.y().type(), 1),
                                ContractionGradients.padded(Shape.SCALAR, b.y().rank())),
                            b.dy())
                        .getFirst()));
    rules.onnx("LpNormalization", NormGradients::lp);
    rules.onnx("LRN", NormGradients::localResponse);
  }

  static long[] allButChannels(Tensor x) {
    return LongStream.range(0, x.rank()).filter(axis -> axis != 1).toArray();
  }

  private static Shape perChannel(Tensor x) {
    return ContractionGradients.padded(Shape.SCALAR, x.rank()).withDim(1, x.dim(1));
  }

  private static void group(Backward b) {
    Tensor x = b.x(0);
    long groups = b.attributes().getLong("num_groups");
    // At opset 18 there is a scale for each group, and later one for each channel.
    normalise(
        b,
        Shape.of(x.dim(0), groups, x.dim(1) / groups, x.shape().slice(2, x.rank()).elements()),
        Shape.of(1, groups, b.x(1).info().elements() / groups, 1),
        new long[] {2, 3});
  }

  private static void normalise(Backward b, Shape data, Shape scale, long[] axes) {
    b.requireOnlyFirstOutput();
    Emitter e = b.emit();
    List<Tensor> gradients =
        emit(
            e,
            axes,
            b.attributes().getFloat("epsilon", USUAL_EPSILON),
            !b.operator().is("RMSNormalization"),
            e.reshape(b.x(0), data),
            e.reshape(b.x(1), scale),
            e.reshape(b.dy(), data));
    b.give(0, _ -> gradients.get(0));
    b.give(1, _ -> gradients.get(1));
    b.give(2, _ -> b.x(2).shape().equals(b.x(1).shape()) ? gradients.get(2) : b.dy());
  }

  private static List<Tensor> emit(
      Emitter e, long[] axes, float epsilon, boolean centred, Tensor x, Tensor scale, Tensor dy) {
    List<Tensor> gradients =
        Stream.of(x, scale, scale)
            .map(tensor -> tensor.like(Ir.GRADIENT_PREFIX + tensor.name()))
            .toList();
    e.add(
        new Action.Compute(
            InternalOp.NORM_GRAD.with(
                Attributes.EMPTY
                    .withInts("axes", axes)
                    .with("epsilon", epsilon)
                    .with("centred", centred ? 1 : 0))),
        List.of(x, scale, dy),
        gradients);
    return gradients;
  }

  private static void batch(Backward b) {
    Tensor x = b.x(0);
    if (b.op().writes().size() > 1 || b.attributes().getBoolean("training_mode", false)) {
      normalise(b, x.shape(), perChannel(x), allButChannels(x));
      return;
    }
    Emitter shared = b.emit();
    IntFunction<Tensor> channels =
        input -> shared.cast(shared.reshape(b.x(input), perChannel(x)), x.type());
    Tensor deviation =
        shared.op(
            "Sqrt",
            shared.plus(
                channels.apply(4),
                shared.number(x.type(), b.attributes().getFloat("epsilon", USUAL_EPSILON))));
    b.give(0, e -> e.times(b.dy(), e.over(channels.apply(1), deviation)));
    b.give(
        1,
        e ->
            e.over(
                e.sum(e.times(b.dy(), e.minus(x, channels.apply(3))), allButChannels(x)),
                deviation));
    b.give(2, e -> e.sum(b.dy(), allButChannels(x)));
  }

  private static void lp(Backward b) {
    int p = b.attributes().getInt("p", 2);
    b.give(
        0,
        e -> {
          Tensor norm = e.op(p == 1 ? "ReduceL1" : "ReduceL2", b.x(0), e.longs(b.axis(-1)));
          Tensor along = e.sum(e.times(b.dy(), b.y()), b.axis(-1));
          return e.over(
              e.minus(b.dy(), e.times(along, ReductionGradients.normSlope(e, b.x(0), norm, p))),
              norm);
        });
  }

  private static void localResponse(Backward b) {
    long size = b.attributes().getLong("size");
    float alpha = b.attributes().getFloat("alpha", 1e-4f);
    float beta = b.attributes().getFloat("beta", 0.75f);
    Tensor x = b.x(0);
    b.give(
        0,
        e -> {
          Tensor base =
              e.plus(
                  e.times(channelMean(e, e.times(x, x), (size - 1) / 2, size / 2), alpha),
                  e.number(x.type(), b.attributes().getFloat("bias", 1)));
          Tensor neighbours =
              channelMean(e, e.over(e.times(b.dy(), b.y()), base), size / 2, (size - 1) / 2);
          return e.minus(
              e.times(b.dy(), e.op("Pow", base, e.number(x.type(), -beta))),
              e.times(e.times(x, neighbours), 2.0 * alpha * beta));
        });
  }

  private static Tensor channelMean(Emitter e, Tensor x, long before, long after) {
    Attributes window =
        Attributes.EMPTY
            .withInts("kernel_shape", before + after + 1, 1)
            .withInts("pads", before, 0, after, 0)
            .with("count_include_pad", 1);
    return e.reshape(
        e.op(
            "AveragePool",
            window,
            e.reshape(x, x.dim(0), 1, x.dim(1), x.shape().slice(2, x.rank()).elements())),
        x.shape());
  }
}
