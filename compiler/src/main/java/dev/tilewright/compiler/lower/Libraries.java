package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.cost.LibraryChoices;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.onnx.infer.Trait;
import java.util.HashMap;
import java.util.Map;

/** What the settings ask of PopLibs. */
final class Libraries {
  private final Settings settings;
  private final LibraryChoices choices;
  private final Map<Variant, Target> targets = new HashMap<>();

  private record Variant(boolean convolution, Target tiles) {}

  Libraries(Settings settings) {
    this.settings = settings;
    choices = LibraryChoices.of(settings);
  }

  LibraryChoices choices() {
    return choices;
  }

  /** The tiles with the faster vertices that the options of an operator's planner allow. */
  Target tilesFor(Operator operator, Target tiles) {
    if (!CostRules.isPlanned(operator)) {
      return tiles;
    }
    boolean convolution =
        operator.is(Trait.CONVOLUTION)
            || operator.is(InternalOp.CONV_DATA_GRAD)
            || operator.is(InternalOp.CONV_WEIGHTS_GRAD);
    PlanningOptions.Planner planner =
        convolution ? PlanningOptions.CONVOLUTION : PlanningOptions.MATMUL;
    return targets.computeIfAbsent(
        new Variant(convolution, tiles),
        _ ->
            tiles.with(
                tiles
                    .vertices()
                    .faster(
                        settings.get(planner.wideLoads()), settings.get(planner.fastReduce()))));
  }
}
