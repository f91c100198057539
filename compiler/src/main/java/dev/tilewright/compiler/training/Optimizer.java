package dev.tilewright.compiler.training;

import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.Choices.OptimizerMode;
import dev.tilewright.device.settings.Choices.OptimizerType;
import dev.tilewright.device.settings.Choices.WeightDecayMode;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;

/**
 * The optimiser that the settings describe: its state tensors and the operator that updates them.
 */
record Optimizer(Settings settings, OptimizerMode mode) {
  private static final double USUAL_RATE = 0.1;
  private static final double ADAPTIVE_RATE = 0.01;

  static final String STEP = "Step___";
  static final String COMBINED_VELOCITY = "Accl___";

  static Optimizer of(Settings settings) {
    return new Optimizer(settings, TrainingOptions.mode(settings));
  }

  /** The name in reports. */
  String label() {
    return mode.type() == OptimizerType.SGD
        ? "SGD"
        : isLamb() ? "Lamb" : mode.type() == OptimizerType.ADAM ? "Adam" : "Adaptive";
  }

  boolean isLamb() {
    return mode == OptimizerMode.LAMB || mode == OptimizerMode.LAMB_NO_BIAS;
  }

  /**
   * The prefixes of the state tensors in the order of the update's operands, with an empty one for
   * each that is absent.
   */
  List<String> statePrefixes() {
    boolean momentum = settings.get(TrainingOptions.MOMENTUM) != 0;
    String third = momentum ? "Accl3___" : "";
    return switch (mode) {
      case COMBINED -> momentum ? List.of(COMBINED_VELOCITY) : List.of();
      case SEPARATE -> momentum ? List.of("Accl1___") : List.of();
      case ADAM, ADA_MAX, LAMB -> List.of("Accl1___", "Accl2___", STEP);
      case ADAM_NO_BIAS, LAMB_NO_BIAS -> List.of("Accl1___", "Accl2___");
      case ADA_GRAD, RMS_PROP -> List.of("Accl1___", "", third);
      case CENTERED_RMS_PROP, ADA_DELTA -> List.of("Accl1___", "Accl2___", third);
    };
  }

  TensorInfo stateInfo(String prefix, Tensor weight) {
    return switch (prefix) {
      case STEP -> TensorInfo.of(ElementType.FLOAT32);
      case COMBINED_VELOCITY -> weight.info();
      default -> typed(weight, List.of("Accl1___", "Accl2___", "Accl3___").indexOf(prefix) + 1);
    };
  }

  TensorInfo accumulatorInfo(Tensor weight) {
    return typed(weight, 0);
  }

  private TensorInfo typed(Tensor weight, int index) {
    return switch (TrainingOptions.stateTypes(settings).get(index)) {
      case UNDEFINED -> weight.info();
      case FLOAT -> weight.info().withType(ElementType.FLOAT32);
      case FLOAT16 -> weight.info().withType(ElementType.FLOAT16);
    };
  }

  /** The multiple of its weight at which a state tensor starts. */
  double initialShare(String prefix) {
    return prefix.equals(COMBINED_VELOCITY)
        ? intoVelocity() * settings.get(TrainingOptions.WEIGHT_DECAY)
        : 0;
  }

  /** The factor with which a gradient enters SGD's stored velocity. */
  double intoVelocity() {
    return (1 - settings.get(TrainingOptions.DAMPENING))
        * settings.get(TrainingOptions.VELOCITY_SCALING);
  }

  /**
   * Whether the velocity can double as the gradient accumulator. Nesterov's step and clipping need
   * the gradient by itself.
   */
  boolean accumulatesInVelocity() {
    return statePrefixes().contains(COMBINED_VELOCITY)
        && !settings.get(TrainingOptions.NESTEROV)
        && TrainingOptions.clipNorm(settings).isEmpty();
  }

  /**
   * With scaled state the loss scaling stays in the gradient, and what is added to it grows too.
   */
  Operator update(double gradientScale) {
    boolean scaledState =
        mode.type() == OptimizerType.ADAM && settings.get(TrainingOptions.SCALED_STATE);
    float kept = scaledState ? number(TrainingOptions.LOSS_SCALING) : 1;
    boolean l2 =
        settings.get(TrainingOptions.WEIGHT_DECAY_MODE) == WeightDecayMode.L2_REGULARIZATION;
    Attributes attributes =
        Attributes.EMPTY
            .with("mode", mode.name())
            .with("gradientScale", (float) gradientScale * kept)
            .with(
                "learningRate",
                settings
                    .find(TrainingOptions.LEARNING_RATE)
                    .orElse(mode.type() == OptimizerType.ADAPTIVE ? ADAPTIVE_RATE : USUAL_RATE)
                    .floatValue())
            .with("weightDecay", number(TrainingOptions.WEIGHT_DECAY) * (l2 ? kept : 1));
    Attributes scaled =
        attributes.with("eps", number(TrainingOptions.EPS) * kept).with("l2", l2 ? 1 : 0);
    return switch (mode.type()) {
      case SGD ->
          InternalOp.SGD_UPDATE.with(
              attributes
                  .with("momentum", number(TrainingOptions.MOMENTUM))
                  .with("dampening", number(TrainingOptions.DAMPENING))
                  .with("velocityScaling", number(TrainingOptions.VELOCITY_SCALING))
                  .with("nesterov", settings.get(TrainingOptions.NESTEROV) ? 1 : 0));
      case ADAM ->
          InternalOp.ADAM_UPDATE.with(
              scaled
                  .with("beta1", number(TrainingOptions.BETA1))
                  .with("beta2", number(TrainingOptions.BETA2))
                  .with("maxWeightNorm", number(TrainingOptions.MAX_WEIGHT_NORM)));
      case ADAPTIVE ->
          InternalOp.ADAPTIVE_UPDATE.with(
              scaled
                  .with("alpha", number(TrainingOptions.ALPHA))
                  .with("momentum", number(TrainingOptions.MOMENTUM)));
    };
  }

  private float number(Option<Double> option) {
    return settings.get(option).floatValue();
  }
}
