package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.Choices.OptimizerType.ADAM;
import static dev.tilewright.device.settings.Choices.OptimizerType.ADAPTIVE;
import static dev.tilewright.device.settings.Choices.OptimizerType.SGD;
import static dev.tilewright.device.settings.ValueKind.COUNT;
import static dev.tilewright.device.settings.ValueKind.DECAY;
import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.NON_NEGATIVE;
import static dev.tilewright.device.settings.ValueKind.POSITIVE;
import static dev.tilewright.device.settings.ValueKind.TEXT;
import static dev.tilewright.device.settings.ValueKind.choice;

import dev.tilewright.device.settings.Choices.MeanStrategy;
import dev.tilewright.device.settings.Choices.OptimizerMode;
import dev.tilewright.device.settings.Choices.OptimizerType;
import dev.tilewright.device.settings.Choices.Reduction;
import dev.tilewright.device.settings.Choices.WeightDecayMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The loss, the optimiser and accumulation. */
public final class TrainingOptions {
  static final OptionTable TABLE = new OptionTable("Training");

  public static final Option<String> LOSS =
      TABLE.add(
          "loss",
          "Loss",
          TEXT,
          null,
          "The scalar tensor to minimise. Setting it turns training on.");
  public static final Option<OptimizerType> OPTIMIZER_TYPE =
      TABLE.add(
          "optimizer.type",
          "Optimiser",
          choice(OptimizerType.class),
          OptimizerType.SGD,
          "The family of optimiser.",
          Condition.TRAINING);
  public static final Option<OptimizerMode> OPTIMIZER_MODE =
      TABLE.add(
          "optimizer.mode",
          "Optimiser variant",
          choice(OptimizerMode.class),
          null,
          "The variant. By default Combined for SGD, Adam for Adam and RMSProp for Adaptive.",
          Condition.TRAINING);
  public static final Option<Double> LEARNING_RATE =
      TABLE.add(
          "optimizer.defaultLearningRate",
          "Learning rate",
          POSITIVE,
          null,
          "The step size. By default 0.1, and 0.01 for Adaptive.",
          Condition.TRAINING);
  public static final Option<Double> WEIGHT_DECAY =
      TABLE.add(
          "optimizer.defaultWeightDecay",
          "Weight decay",
          NON_NEGATIVE,
          0.0,
          "Pulls weights towards zero.",
          Condition.TRAINING);
  public static final Option<WeightDecayMode> WEIGHT_DECAY_MODE =
      TABLE.add(
          "optimizer.weightDecayMode",
          "Kind of weight decay",
          choice(WeightDecayMode.class),
          WeightDecayMode.DECAY,
          "Adam and Adaptive: decay the weight directly, or add the decay to the gradient.",
          Condition.TRAINING,
          Condition.optimizer(ADAM, ADAPTIVE),
          Condition.nonZero(() -> TrainingOptions.WEIGHT_DECAY));
  public static final Option<Double> LOSS_SCALING =
      TABLE.add(
          "optimizer.lossScaling",
          "Loss scaling",
          POSITIVE,
          1.0,
          "Multiplies all gradients, so that small ones survive half precision.",
          Condition.TRAINING);
  public static final Option<Double> MOMENTUM =
      TABLE.add(
          "optimizer.defaultMomentum",
          "Momentum",
          NON_NEGATIVE,
          0.0,
          "SGD and Adaptive: the share of the velocity that is kept.",
          Condition.TRAINING,
          Condition.optimizer(SGD, ADAPTIVE));
  public static final Option<Double> DAMPENING =
      TABLE.add(
          "optimizer.defaultDampening",
          "Dampening",
          NON_NEGATIVE,
          0.0,
          "SGD: the share of the gradient that is dropped.",
          Condition.TRAINING,
          Condition.optimizer(SGD));
  public static final Option<Double> VELOCITY_SCALING =
      TABLE.add(
          "optimizer.defaultVelocityScaling",
          "Velocity scaling",
          POSITIVE,
          1.0,
          "SGD: multiplies the stored velocity.",
          Condition.TRAINING,
          Condition.optimizer(SGD));
  public static final Option<Boolean> NESTEROV =
      TABLE.add(
          "optimizer.nesterov",
          "Nesterov momentum",
          FLAG,
          false,
          "SGD: use Nesterov's momentum.",
          Condition.TRAINING,
          Condition.optimizer(SGD),
          Condition.nonZero(() -> TrainingOptions.MOMENTUM));
  public static final Option<Double> BETA1 =
      TABLE.add(
          "optimizer.defaultBeta1",
          "Beta 1",
          DECAY,
          0.9,
          "Adam: decay of the first moment.",
          Condition.TRAINING,
          Condition.optimizer(ADAM));
  public static final Option<Double> BETA2 =
      TABLE.add(
          "optimizer.defaultBeta2",
          "Beta 2",
          DECAY,
          0.999,
          "Adam: decay of the second moment.",
          Condition.TRAINING,
          Condition.optimizer(ADAM));
  public static final Option<Double> EPS =
      TABLE.add(
          "optimizer.defaultEps",
          "Epsilon",
          POSITIVE,
          1e-6,
          "Adam and Adaptive: added to the denominator.",
          Condition.TRAINING,
          Condition.optimizer(ADAM, ADAPTIVE));
  public static final Option<Double> MAX_WEIGHT_NORM =
      TABLE.add(
          "optimizer.defaultMaxWeightNorm",
          "Largest weight norm",
          NON_NEGATIVE,
          10.0,
          "Lamb: caps the weight's norm in the trust ratio.",
          Condition.TRAINING,
          Condition.optimizer(ADAM),
          Condition.mode(OptimizerMode.LAMB, OptimizerMode.LAMB_NO_BIAS));
  public static final Option<Double> ALPHA =
      TABLE.add(
          "optimizer.defaultAlpha",
          "Alpha",
          DECAY,
          0.99,
          "Adaptive: decay of the running squares.",
          Condition.TRAINING,
          Condition.optimizer(ADAPTIVE),
          Condition.mode(
              OptimizerMode.RMS_PROP, OptimizerMode.CENTERED_RMS_PROP, OptimizerMode.ADA_DELTA));
  public static final Option<Boolean> GRADIENT_ACCUMULATION =
      TABLE.add(
          "enableGradientAccumulation",
          "Accumulate gradients",
          FLAG,
          false,
          "Sum the gradients of several micro-batches before each update.",
          Condition.TRAINING);
  public static final Option<Integer> ACCUMULATION_FACTOR =
      TABLE.add(
          "accumulationFactor",
          "Micro-batches per update",
          COUNT,
          1,
          "How many gradients are summed before the weights change. More of them keep a pipeline fuller.",
          Condition.TRAINING);
  public static final Option<Reduction> GRADIENT_REDUCTION =
      TABLE.add(
          "accumulationAndReplicationReductionType",
          "Combining gradients",
          choice(Reduction.class),
          Reduction.SUM,
          "How gradients combine over micro-batches and replicas.",
          Condition.TRAINING,
          Condition.COMBINING);
  public static final Option<MeanStrategy> MEAN_STRATEGY =
      TABLE.add(
          "meanAccumulationAndReplicationReductionStrategy",
          "When a mean divides",
          choice(MeanStrategy.class),
          MeanStrategy.POST,
          "Divide a mean while accumulating, which avoids overflow, or afterwards.",
          Condition.TRAINING,
          Condition.COMBINING,
          Condition.is(() -> TrainingOptions.GRADIENT_REDUCTION, Reduction.MEAN));

  public static final Option<Choices.StateType> ACCUMULATOR_TYPE =
      TABLE.add(
          "optimizer.accumType",
          "Type of accumulators",
          choice(Choices.StateType.class),
          Choices.StateType.UNDEFINED,
          "The type in which gradients are accumulated; UNDEFINED is the weight's.",
          Condition.TRAINING,
          Condition.ACCUMULATING);
  public static final Option<Choices.StateType> FIRST_STATE_TYPE =
      TABLE.add(
          "optimizer.accl1Type",
          "Type of the first state",
          choice(Choices.StateType.class),
          null,
          "The type of Accl1. By default the weight's for SGD, and otherwise FLOAT.",
          Condition.TRAINING,
          Condition.of(
              "when optimizer.mode is Combined",
              at -> TrainingOptions.mode(at.settings()) != OptimizerMode.COMBINED));
  public static final Option<Choices.StateType> SECOND_STATE_TYPE =
      TABLE.add(
          "optimizer.accl2Type",
          "Type of the second state",
          choice(Choices.StateType.class),
          Choices.StateType.FLOAT,
          "The type of Accl2.",
          Condition.TRAINING,
          Condition.optimizer(ADAM, ADAPTIVE));
  public static final Option<Choices.StateType> THIRD_STATE_TYPE =
      TABLE.add(
          "optimizer.accl3Type",
          "Type of the third state",
          choice(Choices.StateType.class),
          Choices.StateType.FLOAT,
          "The type of Accl3.",
          Condition.TRAINING,
          Condition.optimizer(ADAPTIVE),
          Condition.nonZero(() -> TrainingOptions.MOMENTUM));
  public static final Option<Boolean> SCALED_STATE =
      TABLE.add(
          "optimizer.scaledOptimizerState",
          "Keep the loss scaling in the state",
          FLAG,
          false,
          "Adam: the moments are of the scaled gradients, so that small ones survive half precision.",
          Condition.TRAINING,
          Condition.optimizer(ADAM));
  public static final Option<Double> CLIP_NORM =
      TABLE.add(
          "optimizer.clipNormSettings.maxNorm",
          "Largest gradient norm",
          POSITIVE,
          null,
          "All gradients are scaled down together when their joint norm is larger.",
          Condition.TRAINING,
          Condition.optimizer(SGD, ADAM));

  private TrainingOptions() {}

  /** The variant that is set, or else the first of the optimiser's family. */
  public static OptimizerMode mode(Settings settings) {
    OptimizerType type = settings.get(OPTIMIZER_TYPE);
    return settings
        .find(OPTIMIZER_MODE)
        .orElseGet(
            () ->
                Stream.of(OptimizerMode.values())
                    .filter(mode -> mode.type() == type)
                    .findFirst()
                    .orElseThrow());
  }

  /** The types of the accumulators and then of Accl1, Accl2 and Accl3. */
  public static List<Choices.StateType> stateTypes(Settings settings) {
    boolean sgd = settings.get(OPTIMIZER_TYPE) == SGD;
    return List.of(
        settings.get(ACCUMULATOR_TYPE),
        settings
            .find(FIRST_STATE_TYPE)
            .orElse(sgd ? Choices.StateType.UNDEFINED : Choices.StateType.FLOAT),
        settings.get(SECOND_STATE_TYPE),
        settings.get(THIRD_STATE_TYPE));
  }

  /** The norm to which gradients are clipped. PopART's Adaptive optimisers cannot clip. */
  public static Optional<Double> clipNorm(Settings settings) {
    return settings.find(CLIP_NORM).filter(_ -> settings.get(OPTIMIZER_TYPE) != ADAPTIVE);
  }
}
