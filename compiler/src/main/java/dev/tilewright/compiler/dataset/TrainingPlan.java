package dev.tilewright.compiler.dataset;

import dev.tilewright.device.settings.SettingsException;
import java.util.Locale;

/**
 * How to go through a data set.
 *
 * @param heldBack the share of the samples that is only evaluated
 * @param warmUp the steps over which the learning rate rises from nothing
 */
public record TrainingPlan(int epochs, double heldBack, Schedule schedule, int warmUp) {
  public static final TrainingPlan USUAL = new TrainingPlan(1, 0.1, Schedule.CONSTANT, 0);

  /** How the learning rate falls between the warm-up and the last step. */
  public enum Schedule {
    CONSTANT,
    LINEAR,
    COSINE,
    /** To a tenth at half way, and to a hundredth at three quarters. */
    STEP;

    @Override
    public String toString() {
      return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
    }
  }

  public TrainingPlan {
    if (epochs < 1 || warmUp < 0 || !(heldBack >= 0 && heldBack < 1)) {
      throw new SettingsException(
          epochs < 1
              ? "training needs at least 1 epoch"
              : warmUp < 0
                  ? "the warm-up cannot be negative"
                  : "the share that is held back must be from 0 to below 1, such as 0.1, but is "
                      + heldBack);
    }
  }

  public TrainingPlan withEpochs(int total) {
    return new TrainingPlan(total, heldBack, schedule, warmUp);
  }

  /** The multiple of the learning rate at a step, counted from 0. */
  public double rateFactor(long step, long steps) {
    if (step < warmUp) {
      return (step + 1.0) / warmUp;
    }
    double done = (double) (step - warmUp) / (double) Math.max(1, steps - warmUp);
    return switch (schedule) {
      case CONSTANT -> 1;
      case LINEAR -> 1 - done;
      case COSINE -> (1 + Math.cos(Math.PI * done)) / 2;
      case STEP -> done < 0.5 ? 1 : done < 0.75 ? 0.1 : 0.01;
    };
  }
}
