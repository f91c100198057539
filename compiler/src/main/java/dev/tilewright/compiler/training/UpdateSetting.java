package dev.tilewright.compiler.training;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.streaming.Locations;
import dev.tilewright.compiler.streaming.Shards;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Attributes;
import java.util.HashMap;
import java.util.Map;

/** What the updates of all weights share. */
final class UpdateSetting {
  private final Ir ir;
  private final Strategy strategy;
  private final Locations locations;
  private final Shards shards;
  private final Optimizer optimizer;
  private final double early;
  private final double scale;
  private final Operator update;
  private final Map<Addition, Action> additions = new HashMap<>();

  private record Addition(float scale, boolean sparse) {}

  UpdateSetting(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    this.locations = locations;
    this.shards = shards;
    Settings settings = ir.settings();
    optimizer = Optimizer.of(settings);
    boolean mean = settings.get(TrainingOptions.GRADIENT_REDUCTION) == Choices.Reduction.MEAN;
    boolean running = settings.get(TrainingOptions.MEAN_STRATEGY) == Choices.MeanStrategy.RUNNING;
    early = mean && running && strategy.accumulates() ? 1.0 / strategy.accumulationFactor() : 1;
    scale =
        1
            / settings.get(TrainingOptions.LOSS_SCALING)
            / (mean ? (double) strategy.accumulationFactor() * strategy.replicas() : 1)
            / early;
    update = optimizer.update(scale);
  }

  Ir ir() {
    return ir;
  }

  Strategy strategy() {
    return strategy;
  }

  Locations locations() {
    return locations;
  }

  Shards shards() {
    return shards;
  }

  Optimizer optimizer() {
    return optimizer;
  }

  /** What turns the reduced sum of gradients into the gradient of the loss. */
  double scale() {
    return scale;
  }

  /** The part of a mean's division that is done while accumulating. */
  double early() {
    return early;
  }

  /** The optimiser's operator. */
  Operator update() {
    return update;
  }

  /** Adds a multiple of its second operand to its first. */
  Action addition(double factor, boolean sparse) {
    return additions.computeIfAbsent(
        new Addition((float) factor, sparse),
        _ -> {
          Attributes attributes = Attributes.EMPTY.with("scale", (float) factor);
          return new Action.Compute(
              InternalOp.ACCUMULATE.with(sparse ? attributes.with("sparse", 1) : attributes));
        });
  }
}
