package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.ModelException;
import java.util.Comparator;

/** Spreads a model over some IPUs, as annotations that the user can then move. */
public final class BalancedSplit {
  private BalancedSplit() {}

  /**
   * The design with the best of a few balanced splits, pipelined if its settings say so.
   *
   * @param ipus in each replica
   * @throws ModelException if the model does not compile, or cannot be cut so often
   */
  public static Design over(Design design, int ipus) {
    try (Workshop workshop = new Workshop(design, Goal.DEFAULT)) {
      return best(design, ipus, workshop).design();
    }
  }

  /** The most stages that a pipeline over so many IPUs has: a tied head adds one each way. */
  public static int mostStages(Settings settings, int ipus) {
    return settings.isTraining() ? 2 * ipus + 1 : ipus;
  }

  static Situation best(Design design, int ipus, Workshop workshop) {
    Settings settings = design.settings();
    int copies =
        settings.get(PlacementOptions.REPLICAS)
            * settings.find(PlacementOptions.TENSOR_PARALLEL).orElse(1);
    Design unplaced =
        design
            .without(Annotations.IPU, Annotations.PIPELINE_STAGE, Annotations.EXECUTION_PHASE)
            .withoutKeys(key -> key.startsWith("executionPhaseSettings"))
            .with(DeviceOptions.IPUS, ipus * copies);
    Situation plain =
        workshop.compile(Arrangements.plain(design).withoutKeys(DeviceOptions.IPUS.key()::equals));
    return Arrangements.splits(unplaced, plain, ipus).stream()
        .map(balanced -> workshop.compile(balanced.split().applyTo(unplaced)))
        .min(Comparator.comparing(at -> Trial.of(0, "", at), workshop.goal().ranking()))
        .orElseThrow(
            () ->
                new ModelException(
                    "The model cannot be cut into "
                        + ipus
                        + " parts that leave its pinned nodes and its tied weights as they are",
                    "Use fewer IPUs, or unpin the nodes."));
  }
}
