package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Annotations;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parts from which a model is laid out from scratch. */
final class Arrangements {
  /**
   * With this many micro-batches for each stage, fill and flush take a few percent of a pipeline's
   * time.
   */
  private static final int DEPTH_PER_STAGE = 16;

  static final List<String> BALANCES = List.of("cycles", "cycles and weights", "weights");

  /** A split, and what it evens out. */
  record Balanced(Split split, String by) {}

  private Arrangements() {}

  /** The design on one IPU of each replica, with no placement, phases or streaming. */
  static Design plain(Design design) {
    return design
        .without(Annotations.IPU, Annotations.EXECUTION_PHASE, Annotations.PIPELINE_STAGE)
        .withoutKeys(
            key ->
                key.startsWith("executionPhaseSettings")
                    || key.startsWith("tensorLocationSettingsOverride")
                    || key.matches(".*TensorLocationSettings.location.(storage|.*TileSet)")
                    || Stream.of(
                            PlacementOptions.SPLIT_RATIOS,
                            PlacementOptions.PIPELINING,
                            PlacementOptions.TENSOR_PARALLEL,
                            DeviceOptions.IO_TILES,
                            FlowOptions.EXCHANGE_STRATEGY,
                            PlacementOptions.VIRTUAL_GRAPH_MODE)
                        .anyMatch(option -> option.key().equals(key))
                    || (key.equals(CodeOptions.AUTO_RECOMPUTATION.key())
                        && design.settings().get(CodeOptions.AUTO_RECOMPUTATION)
                            == Recomputation.PIPELINE));
  }

  /** Splits of a plain design that balance cycles, weights, or the two alike. */
  static List<Balanced> splits(Design design, Situation plain, int ipus) {
    double[] cycles = shares(plain.order().cycles(plain.profile()));
    double[] weights = shares(plain.order().weightBytes());
    return IntStream.range(0, BALANCES.size())
        .boxed()
        .flatMap(
            mix ->
                Split.balanced(
                    design,
                    plain.order(),
                    IntStream.range(0, cycles.length)
                        .mapToDouble(i -> (2.01 - mix) * cycles[i] + mix * weights[i])
                        .toArray(),
                    ipus)
                    .map(split -> new Balanced(split, BALANCES.get(mix)))
                    .stream())
        .toList();
  }

  /** The stages of a pipeline over so many IPUs, the backward ones included. */
  static int stages(Design pipelined, int ipus, ForwardOrder order) {
    int forward = ipus + (Split.mustWrap(pipelined, order) ? 1 : 0);
    return pipelined.settings().isTraining() ? 2 * forward - 1 : forward;
  }

  /**
   * The design with pipelining on and enough micro-batches to fill it, unless that would change
   * what training computes or is not {@link #suitsPipeline suitable}.
   */
  static Optional<Design> pipelined(
      Design plain, int ipus, boolean wasPipelined, Goal goal, ForwardOrder order) {
    Settings settings = plain.settings();
    if (!wasPipelined && !suitsPipeline(settings)) {
      return Optional.empty();
    }
    Design design = plain.with(PlacementOptions.PIPELINING, true);
    int stages = stages(design, ipus, order);
    boolean accumulates =
        settings.get(TrainingOptions.GRADIENT_ACCUMULATION)
            && settings.get(TrainingOptions.ACCUMULATION_FACTOR) > 1;
    if (settings.isTraining() && (accumulates || !wasPipelined)) {
      return accumulates && settings.get(TrainingOptions.ACCUMULATION_FACTOR) >= stages
          ? Optional.of(design)
          : Optional.of(
                  design
                      .with(TrainingOptions.GRADIENT_ACCUMULATION, true)
                      .with(TrainingOptions.ACCUMULATION_FACTOR, DEPTH_PER_STAGE * stages))
              .filter(_ -> goal.choosesBatch());
    }
    return Optional.of(
        settings.get(FlowOptions.BATCHES_PER_STEP) >= stages
            ? design
            : design.with(FlowOptions.BATCHES_PER_STEP, DEPTH_PER_STAGE * stages));
  }

  /** A step on carried state may need the last one's result, as a generated token does. */
  static boolean suitsPipeline(Settings settings) {
    return settings.all(InputOptions.CARRIED_STATE).isEmpty();
  }

  /** PopART's own split at each single proportion, so that the tuner never ends behind it. */
  static List<Move> automatic(Design design, boolean splits) {
    return Stream.of(1.0, 0.8, 0.6, 0.45, 0.3, 0.2, 0.15, 0.1, 0.05)
        .map(
            rung ->
                Move.either(
                    Topic.LAYOUT,
                    (splits ? "Split automatically, with" : "Give every op")
                        + " the proportion "
                        + rung,
                    () ->
                        (splits
                                ? design.with(
                                    PlacementOptions.VIRTUAL_GRAPH_MODE, VirtualGraphMode.AUTO)
                                : design)
                            .with(PlanningOptions.AVAILABLE_MEMORY_PROPORTION, rung)))
        .toList();
  }

  /** Phases that each hold about an eighth, a thirty-second or a hundredth of an IPU's memory. */
  static List<Move> phased(Situation plain) {
    double chips =
        Arrays.stream(plain.order().weightBytes()).sum()
            / plain.target().bytesPerIpu()
            * (plain.settings().isTraining() ? 4 : 1);
    return IntStream.of(8, 32, 100)
        .map(
            each ->
                Math.clamp(
                    (long) Math.ceil(chips * each), 2, Math.max(2, plain.order().weights().size())))
        .distinct()
        .mapToObj(
            phases ->
                Move.smaller(
                    Topic.STREAMING,
                    "Stream the weights in " + phases + " execution phases",
                    () -> StreamingMoves.phased(plain.design(), phases)))
        .toList();
  }

  private static double[] shares(double[] values) {
    double total = Math.max(1, Arrays.stream(values).sum());
    return Arrays.stream(values).map(value -> value / total).toArray();
  }
}
