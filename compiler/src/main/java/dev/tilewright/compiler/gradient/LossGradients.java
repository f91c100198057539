package dev.tilewright.compiler.gradient;

import static dev.tilewright.compiler.gradient.GradientRules.ofFirst;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Shape;

/** Gradients of the losses of ONNX and of ai.graphcore. */
final class LossGradients {
  private LossGradients() {}

  static void addTo(GradientRules rules) {
    rules.graphcore("IdentityLoss", ofFirst(b -> perElement(b, 1).expand(b.x().shape())));
    rules.graphcore("L1", ofFirst(LossGradients::absolute));
    rules.graphcore(
        "Nll", ofFirst(b -> b.dx(InternalOp.NLL_GRAD, b.attributes(), b.x(), b.input(1), b.dy())));
    rules.unary("NegativeLogLikelihoodLoss", LossGradients::likelihood);
    rules.unary("SoftmaxCrossEntropyLoss", LossGradients::crossEntropy);
  }

  private static Term absolute(Backward b) {
    return b.x().apply("Sign").times(perElement(b, b.setting("lambda")));
  }

  private static Term perElement(Backward b, double factor) {
    boolean mean = b.text("reduction").equals("Mean");
    return b.dy().times(mean ? factor / b.x().info().elements() : factor);
  }

  private static Term crossEntropy(Backward b) {
    Term ofLoss = likelihood(b);
    Term ofLogarithms = b.optionalDy(1).map(ofLoss::plus).orElse(ofLoss);
    Term logarithms = b.writes(1) ? b.y(1) : b.x().along("LogSoftmax", 1);
    Attributes classes = Attributes.EMPTY.withInts("axes", 1).with("log", 1);
    return b.dx(InternalOp.SOFTMAX_GRAD, classes, logarithms, ofLogarithms);
  }

  /** The gradient with respect to the log-probabilities. Class weights are not trained. */
  private static Term likelihood(Backward b) {
    Term scores = b.x();
    Shape perSample = scores.shape().withDim(1, 1);
    Term labels = b.input(1).asIndex().reshape(perSample);
    Term isLabel = labels.equalTo(b.positions(scores, 1));
    if (b.attributes().has("ignore_index")) {
      Term ignored = labels.equalTo(b.longs(b.integer("ignore_index")));
      isLabel = isLabel.apply("And", ignored.apply("Not"));
    }
    Term weights =
        b.has(2)
            ? isLabel.select(b.input(2).reshape(Broadcast.along(1, scores.shape())))
            : isLabel.cast(scores.type());
    Term dy =
        switch (b.text("reduction")) {
          case "none" -> b.dy().reshape(perSample);
          case "sum" -> b.dy();
          default -> b.dy().over(weights.apply("ReduceSum"));
        };
    return weights.times(dy.negated());
  }
}
