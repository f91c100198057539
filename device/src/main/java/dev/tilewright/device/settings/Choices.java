package dev.tilewright.device.settings;

import java.util.Locale;

/** The values of the options that take one of a few names. */
public final class Choices {
  private Choices() {}

  /** What runs the program. */
  public enum Device {
    MODEL,
    POPLAR_MODEL,
    IPU;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Whether float32 tensors keep their type. */
  public enum Precision {
    MODEL,
    HALF;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Who places ops on IPUs. */
  public enum VirtualGraphMode {
    OFF,
    MANUAL,
    AUTO,
    EXECUTION_PHASES
  }

  /** The order of transfers and compute within an execution phase. */
  public enum PhaseSchedule {
    INTERLEAVING,
    BATCH,
    BATCH_CLUSTERED_IO
  }

  /** When an off-chip tensor is loaded. */
  public enum LoadSchedule {
    PRELOAD,
    ON_DEMAND
  }

  /** The order of the slices of a serialised batch. */
  public enum BatchSchedule {
    SCHEDULER,
    ISOMORPHIC,
    OVERLAP_ON_IO,
    OVERLAP_ON_COMPUTE;

    /** The one name in which PopART does not write IO in capitals. */
    @Override
    public String toString() {
      return this == OVERLAP_ON_IO ? "OverlapOnIo" : name();
    }
  }

  /** Which forward ops run again in the backward pass. */
  public enum Recomputation {
    NONE,
    STANDARD,
    NORM_ONLY,
    PIPELINE,
    RECOMPUTE_ALL
  }

  /** How gradients combine over micro-batches and replicas. */
  public enum Reduction {
    SUM,
    MEAN
  }

  /** When a mean's division happens. */
  public enum MeanStrategy {
    RUNNING,
    POST
  }

  /** Where a tensor rests between its uses. */
  public enum Storage {
    ON_CHIP,
    OFF_CHIP
  }

  /** The two sets into which an IPU's tiles are divided. */
  public enum TileSet {
    COMPUTE,
    IO
  }

  /** A switch that PopART spells as a name. */
  public enum Switch {
    OFF,
    ON
  }

  /** Whether host transfers overlap compute. */
  public enum ExchangeStrategy {
    JUST_IN_TIME,
    OVERLAP_INNER_LOOP,
    OVERLAP_LOOPS
  }

  /** The family of optimiser. */
  public enum OptimizerType {
    SGD,
    ADAM,
    ADAPTIVE
  }

  /** The variant within a family; each family's first is its default. */
  public enum OptimizerMode {
    COMBINED(OptimizerType.SGD),
    SEPARATE(OptimizerType.SGD),
    ADAM(OptimizerType.ADAM),
    ADAM_NO_BIAS(OptimizerType.ADAM),
    ADA_MAX(OptimizerType.ADAM),
    LAMB(OptimizerType.ADAM),
    LAMB_NO_BIAS(OptimizerType.ADAM),
    RMS_PROP(OptimizerType.ADAPTIVE),
    CENTERED_RMS_PROP(OptimizerType.ADAPTIVE),
    ADA_GRAD(OptimizerType.ADAPTIVE),
    ADA_DELTA(OptimizerType.ADAPTIVE);

    private final OptimizerType type;

    OptimizerMode(OptimizerType type) {
      this.type = type;
    }

    public OptimizerType type() {
      return type;
    }
  }

  /** Whether weight decay passes through the optimiser's moments. */
  public enum WeightDecayMode {
    DECAY,
    L2_REGULARIZATION
  }

  /** When a call copies its arguments and results. */
  public enum CopyingStrategy {
    ON_ENTER_AND_EXIT,
    JUST_IN_TIME
  }

  /** How the IPUs of a replica share the time of the weight update. */
  public enum UpdateSchedule {
    SCHEDULER,
    SERIAL,
    OVERLAP_CYCLE_OPTIMIZED,
    OVERLAP_MEMORY_OPTIMIZED
  }

  /** What stands in for the inputs when nothing is streamed. */
  public enum SyntheticData {
    OFF,
    ZEROS,
    RANDOM_NORMAL,
    RANDOM_UNIFORM
  }

  /** The type of an accumulator or of optimiser state. Undefined means the weight's. */
  public enum StateType {
    UNDEFINED,
    FLOAT,
    FLOAT16
  }
}
