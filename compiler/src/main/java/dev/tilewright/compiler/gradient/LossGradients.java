package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;

/** Gradients of the losses of ONNX and of ai.graphcore. */
final class LossGradients {
  private LossGradients() {}

  static void addTo(GradientRules rules) {
    rules.graphcore(
        "IdentityLoss", b -> b.give(0, e -> e.expand(perElement(b, e, 1), b.x(0).shape())));
    rules.graphcore(
        "L1",
        b ->
            b.give(
                0,
                e ->
                    e.times(
                        e.op("Sign", b.x(0)),
                        perElement(b, e, b.attributes().getFloat("lambda", 1)))));
    rules.graphcore(
        "Nll",
        b ->
            b.give(
                0,
                e ->
                    e.emit(
                        InternalOp.NLL_GRAD.with(b.attributes()),
                        b.x(0).info(),
                        b.x(0),
                        b.x(1),
                        b.dy())));
    rules.onnx("NegativeLogLikelihoodLoss", b -> b.give(0, e -> likelihood(b, e)));
    rules.onnx(
        "SoftmaxCrossEntropyLoss",
        b ->
            b.give(
                0,
                e -> {
                  Tensor direct = b.optionalDy(1);
                  Tensor ofLogarithms =
                      direct == null ? likelihood(b, e) : e.plus(likelihood(b, e), direct);
                  Tensor logarithms =
                      b.op().optionalOutput(1) != null
                          ? b.op().output(1)
                          : e.op("LogSoftmax", Attributes.EMPTY.with("axis", 1), b.x(0));
                  return e.emit(
                      InternalOp.SOFTMAX_GRAD.with(
                          Attributes.EMPTY.withInts("axes", 1).with("log", 1)),
                      b.x(0).info(),
                      logarithms,
                      ofLogarithms);
                }));
  }

  private static Tensor perElement(Backward b, Emitter e, double factor) {
    return e.times(
        b.dy(),
        b.attributes().getString("reduction", "Mean").equals("Mean")
            ? factor / b.x(0).info().elements()
            : factor);
  }

  /** The gradient with respect to the log-probabilities. Class weights are not trained. */
  private static Tensor likelihood(Backward b, Emitter e) {
    Tensor scores = b.x(0);
    Shape perSample = scores.shape().withDim(1, 1);
    Tensor labels = e.reshape(e.cast(b.x(1), ElementType.INT64), perSample);
    Tensor isLabel = e.op("Equal", labels, ContractionGradients.positions(e, scores, 1));
    if (b.attributes().has("ignore_index")) {
      isLabel =
          e.op(
              "And",
              isLabel,
              e.op("Not", e.op("Equal", labels, e.longs(b.attributes().getLong("ignore_index")))));
    }
    Tensor classWeights = b.op().optionalInput(2);
    Tensor weights =
        classWeights == null
            ? e.cast(isLabel, scores.type())
            : e.masked(
                isLabel,
                e.reshape(
                    classWeights,
                    ContractionGradients.padded(Shape.SCALAR, scores.rank())
                        .withDim(1, scores.dim(1))));
    Tensor dy =
        switch (b.attributes().getString("reduction", "mean")) {
          case "none" -> e.reshape(b.dy(), perSample);
          case "sum" -> b.dy();
          default -> e.over(b.dy(), e.op("ReduceSum", weights));
        };
    return e.times(weights, e.op("Neg", dy));
  }
}
