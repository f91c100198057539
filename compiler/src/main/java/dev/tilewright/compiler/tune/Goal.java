package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import java.time.Duration;
import java.util.Comparator;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;

/**
 * What the tuner aims for, and how long it may look.
 *
 * @param mayHalve whether it may choose half precision and half partials
 * @param mayChangeBatch whether it may change the batch size, or the micro-batches in each update
 * @param headroom the share of each tile to keep free; without one, as much as keeps the result
 *     from being marginal
 * @param trials the most designs to compile; with the same seed, the same number gives the same
 *     answer
 * @param globalBatch the samples in each update, or in inference each step, of all replicas; it
 *     then chooses the micro-batch, the accumulation and the replicas
 * @param held the keys of the settings that must stay as they are
 */
public record Goal(
    Objective objective,
    boolean mayHalve,
    boolean mayChangeBatch,
    OptionalDouble headroom,
    Duration time,
    int trials,
    long seed,
    OptionalLong globalBatch,
    Set<String> held) {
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
    if (globalBatch.orElse(1) < 1) {
      throw new SettingsException("the global batch must be at least 1");
    }
    held.forEach(Settings::optionFor);
    held = Set.copyOf(held);
  }

  /** A goal with no global batch that holds no setting. */
  public Goal(
      Objective objective,
      boolean mayHalve,
      boolean mayChangeBatch,
      OptionalDouble headroom,
      Duration time,
      int trials,
      long seed) {
    this(
        objective,
        mayHalve,
        mayChangeBatch,
        headroom,
        time,
        trials,
        seed,
        OptionalLong.empty(),
        Set.of());
  }

  public Goal withGlobalBatch(OptionalLong samples) {
    return new Goal(
        objective, mayHalve, mayChangeBatch, headroom, time, trials, seed, samples, held);
  }

  public Goal holding(Set<String> keys) {
    return new Goal(
        objective, mayHalve, mayChangeBatch, headroom, time, trials, seed, globalBatch, keys);
  }

  boolean holds(Option<?> option) {
    return held.contains(option.key());
  }

  /** Whether the micro-batch, the accumulation and the replicas are the tuner's to choose. */
  boolean choosesBatch() {
    return mayChangeBatch || globalBatch.isPresent();
  }

  /** A goal that only the number of trials ends, and that is therefore repeatable. */
  public Goal withTrials(int count) {
    return new Goal(
        objective,
        mayHalve,
        mayChangeBatch,
        headroom,
        Duration.ofDays(1),
        count,
        seed,
        globalBatch,
        held);
  }

  /** The figure that the objective makes least. */
  double cost(Trial trial) {
    return switch (objective) {
      case THROUGHPUT -> trial.cyclesPerSample();
      case LATENCY -> trial.cyclesPerBatch();
      case MEMORY -> (double) trial.maxTileBytes();
    };
  }

  /** Best first: designs that fit by the objective, and the others by how far over they are. */
  Comparator<Trial> ranking() {
    return Comparator.comparingLong(Trial::totalOverflowBytes)
        .thenComparingDouble(this::cost)
        .thenComparingDouble(Trial::cyclesPerSample)
        .thenComparingInt(Trial::number);
  }
}
