package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.COUNT;
import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.SIZE;
import static dev.tilewright.device.settings.ValueKind.choice;

import dev.tilewright.device.settings.Choices.ExchangeStrategy;

/** What a run takes and returns, and how it travels. */
public final class FlowOptions {
  static final OptionTable TABLE = new OptionTable("Data flow");

  public static final Option<Integer> BATCHES_PER_STEP =
      TABLE.add("batchesPerStep", "Batches in a run", COUNT, 1, "Batches that one run consumes.");
  public static final Option<AnchorType> ANCHORS =
      TABLE.add(
          "anchors.*",
          "Tensor to return",
          AnchorType.KIND,
          null,
          "A tensor to return. With none, a run returns the graph's outputs, or in training the loss.");
  public static final Option<ExchangeStrategy> EXCHANGE_STRATEGY =
      TABLE.add(
          "exchangeStrategy",
          "Overlap of host transfers",
          choice(ExchangeStrategy.class),
          ExchangeStrategy.JUST_IN_TIME,
          "Whether inputs and anchors pass through IO tiles while the neighbouring micro-batch computes.");
  public static final Option<Boolean> HOST_COPY_OPS =
      TABLE.add(
          "useHostCopyOps",
          "Host copies as ops",
          FLAG,
          false,
          "With enableExplicitMainLoops, permits overlapped host IO and makes pipelining explicit.",
          Condition.flag(() -> FlowOptions.EXPLICIT_MAIN_LOOPS));
  public static final Option<Boolean> EXPLICIT_MAIN_LOOPS =
      TABLE.add(
          "enableExplicitMainLoops",
          "Explicit main loops",
          FLAG,
          false,
          "See useHostCopyOps, which it needs.");
  public static final Option<Long> RANDOM_SEED =
      TABLE.add("randomSeed", "Random seed", SIZE, 0L, "Seeds Dropout and the random operators.");

  public static final Option<Boolean> GROUP_HOST_SYNC =
      TABLE.add(
          "groupHostSync",
          "Group host transfers",
          FLAG,
          false,
          "Read all inputs at the start and write all anchors at the end: fewer waits, more live bytes.",
          Condition.is(() -> FlowOptions.HOST_COPY_OPS, false));
  public static final Option<Choices.SyntheticData> SYNTHETIC_DATA =
      TABLE.add(
          "syntheticDataMode",
          "Synthetic data",
          choice(Choices.SyntheticData.class),
          Choices.SyntheticData.OFF,
          "The inputs are fixed values on the chip, and no host transfer is timed.");

  private FlowOptions() {}
}
