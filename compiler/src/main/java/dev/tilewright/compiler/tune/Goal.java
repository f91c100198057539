package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.SettingsException;
import java.time.Duration;
import java.util.Comparator;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;

/**
 * What the tuner aims for, and how long it may look.
 *
 * @param mayHalve whether it may choose half precision and half partials
 * @param mayChangeBatch whether it may change the batch size, or the micro-batches in each update
 * @param headroom the share of each tile to keep free; without one, as much as keeps the result
 *     from being marginal
 * @param trials the most designs to compile; with the same seed, the same number gives the same
 *     answer
 */
public record Goal(
    Objective objective,
    boolean mayHalve,
    boolean mayChangeBatch,
    OptionalDouble headroom,
    Duration time,
    int trials,
    long seed) {
  /** The highest throughput that 30 seconds find, at the model's own precision and batch size. */
  public static final Goal DEFAULT =
      new Goal(
          Objective.THROUGHPUT,
          false,
          false,
          OptionalDouble.empty(),
          Duration.ofSeconds(30),
          Integer.MAX_VALUE,
          0);

  /** What to make best among the designs that fit. */
  public enum Objective {
    THROUGHPUT,
    LATENCY,
    MEMORY
  }

  public Goal {
    if (!(headroom.orElse(0) >= 0 && headroom.orElse(0) < 1) || trials < 1 || time.isNegative()) {
      throw new SettingsException(
          "the headroom must be in [0,1), the trials at least 1 and the time not negative");
    }
  }

  /** A goal that only the number of trials ends, and that is therefore repeatable. */
  public Goal withTrials(int count) {
    return new Goal(objective, mayHalve, mayChangeBatch, headroom, Duration.ofDays(1), count, seed);
  }

  /** Best first: designs that fit by the objective, and the others by how far over they are. */
  Comparator<Trial> ranking() {
    ToDoubleFunction<Trial> cost =
        switch (objective) {
          case THROUGHPUT -> Trial::cyclesPerSample;
          case LATENCY -> Trial::cyclesPerBatch;
          case MEMORY -> trial -> (double) trial.maxTileBytes();
        };
    return Comparator.comparingLong(Trial::overflowBytes)
        .thenComparingDouble(cost)
        .thenComparingDouble(Trial::cyclesPerSample)
        .thenComparingInt(Trial::number);
  }
}
