package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.PROPORTION;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.oneOf;

import dev.tilewright.device.settings.Choices.Precision;

/** Precision, and what the planners may use. */
public final class PlanningOptions {
  static final OptionTable TABLE = new OptionTable("Precision and planning");

  private static final ValueKind<String> PARTIALS = oneOf("float", "half");

  public static final Option<Precision> PRECISION =
      TABLE.add(
          "precision",
          "Precision",
          choice(Precision.class),
          Precision.MODEL,
          "With half, every float32 tensor is stored and rounded as float16.");
  public static final Option<String> PARTIALS_TYPE =
      TABLE.add(
          "partialsType",
          "Partial sums",
          PARTIALS,
          "float",
          "The type in which convolutions and matmuls accumulate, unless annotated.");
  public static final Option<Double> AVAILABLE_MEMORY_PROPORTION =
      TABLE.add(
          "availableMemoryProportion",
          "Available memory proportion",
          PROPORTION,
          0.6,
          "The share of a tile that a planned op may use for temporary data, unless annotated.");
  public static final Option<String> MATMUL_PARTIALS_TYPE =
      TABLE.add(
          "partialsTypeMatMuls",
          "Partial sums of matmuls",
          PARTIALS,
          null,
          "Replaces partialsType for matmuls.");
  public static final Planner CONVOLUTION =
      planner("convolutionOptions", "convolutions", Condition.ALWAYS);
  public static final Planner MATMUL = planner("matmulOptions", "matmuls", Condition.ALWAYS);
  public static final Planner LSTM = planner("lstmOptions", "LSTMs and GRUs", Condition.POPLAR);
  public static final Option<Boolean> CONSTANT_WEIGHTS =
      TABLE.add(
          "constantWeights",
          "Constant weights",
          FLAG,
          true,
          "In inference, initialisers are constants that may be folded. Turn it off to write weights between runs.",
          Condition.INFERENCE);

  public static final Option<Boolean> FULLY_CONNECTED_PASS =
      TABLE.add(
          "enableFullyConnectedPass",
          "Plan matmuls with their gradients",
          FLAG,
          true,
          "A weight's gradient comes out in the weight's own layout.",
          Condition.TRAINING);
  public static final Option<Boolean> SERIALIZED_MATMULS =
      TABLE.add(
          "enableSerializedMatmuls",
          "Serialise annotated matmuls",
          FLAG,
          true,
          "Off, the annotations that serialise matmuls are ignored.");
  public static final Option<Boolean> NON_STABLE_SOFTMAX =
      TABLE.add(
          "enableNonStableSoftmax",
          "Softmax without its maximum",
          FLAG,
          false,
          "Saves the pass that subtracts the maximum. The IPU model still computes the stable values.");
  public static final Option<Boolean> STABLE_NORM =
      TABLE.add(
          "enableStableNorm",
          "Variance in two passes",
          FLAG,
          false,
          "Norms subtract the mean before they sum the squares, which costs a pass.");

  private PlanningOptions() {}

  /** The defaults of one planner, which replace the general ones. */
  public record Planner(
      Option<Double> proportion,
      Option<String> partials,
      Option<Boolean> wideLoads,
      Option<Boolean> fastReduce) {}

  private static Planner planner(String map, String subject, Condition modelled) {
    return new Planner(
        TABLE.add(
            map + ".availableMemoryProportion",
            "Memory proportion of " + subject,
            PROPORTION,
            null,
            "Replaces availableMemoryProportion for " + subject + "."),
        TABLE.add(
            map + ".partialsType",
            "Partial sums of " + subject,
            PARTIALS,
            null,
            "Replaces partialsType for " + subject + "."),
        TABLE.add(
            map + ".use128BitConvUnitLoad",
            "Wide weight loads in " + subject,
            FLAG,
            false,
            "The matrix unit loads the weights of " + subject + " twice as fast.",
            modelled),
        TABLE.add(
            map + ".enableFastReduce",
            "Fast reductions in " + subject,
            FLAG,
            false,
            "Partial sums of " + subject + " are read twice as fast.",
            modelled));
  }
}
