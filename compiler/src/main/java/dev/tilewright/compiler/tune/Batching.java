package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.tensor.Dim;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/** The micro-batch, and the accumulation that keeps a global batch with it. */
final class Batching {
  /** How far the samples of an update may be from the global batch. */
  private static final double TOLERANCE = 0.0195;

  private static final double[] STEPS = {2, 1.5, 1.25, 1.1, 0.85, 0.67, 0.5};

  private Batching() {}

  /** The micro-batch can be changed where it is a named dimension that leads the first input. */
  static Optional<String> dimension(Design design) {
    return design.model().graph().requiredInputs().stream()
        .findFirst()
        .filter(
            input ->
                design.settings().find(InputOptions.SHAPES, input.name()).isEmpty()
                    && !input.dims().isEmpty())
        .flatMap(
            input ->
                input.dims().getFirst() instanceof Dim.Symbolic symbolic
                        && symbolic.names().size() == 1
                        && symbolic.factor() == 1
                    ? Optional.of(symbolic.names().getFirst())
                    : Optional.empty());
  }

  static boolean isFree(Design design, Goal goal) {
    return goal.choosesBatch()
        && dimension(design)
            .filter(name -> !goal.held().contains(InputOptions.DIMS.keyFor(name)))
            .isPresent();
  }

  /** Whether a compiled design has the goal's global batch, if there is one. */
  static boolean meetsGoal(Situation at) {
    return isNear(
        at.run().batchSize() * at.run().replicas() * accumulation(at.settings()), at.goal());
  }

  private static boolean isNear(long samples, Goal goal) {
    long wanted = goal.globalBatch().orElse(samples);
    return Math.max(samples, wanted) <= Math.min(samples, wanted) * (1 + TOLERANCE);
  }

  private static int accumulation(Settings settings) {
    return settings.get(TrainingOptions.GRADIENT_ACCUMULATION)
        ? settings.get(TrainingOptions.ACCUMULATION_FACTOR)
        : 1;
  }

  /**
   * The design with the first micro-batch, from {@code size} on in steps of {@code direction}, that
   * gives the global batch with at least so much accumulation. A direction of 0 tries only one.
   */
  static Optional<Design> near(
      Design design, long size, int direction, int leastAccumulation, Goal goal) {
    Settings settings = design.settings();
    long replicas = settings.get(PlacementOptions.REPLICAS);
    long most =
        goal.globalBatch().stream()
            .map(global -> global / replicas / leastAccumulation + 1)
            .findFirst()
            .orElse(size);
    boolean accumulates =
        goal.globalBatch().isPresent()
            && settings.isTraining()
            && !goal.holds(TrainingOptions.ACCUMULATION_FACTOR);
    for (long batch = direction < 0 ? Math.min(size, most) : size;
        batch >= 1 && batch <= most;
        batch += direction == 0 ? most : direction) {
      long factor =
          accumulates
              ? Math.round((double) goal.globalBatch().getAsLong() / (batch * replicas))
              : accumulation(settings);
      if (isNear(batch * replicas * factor, goal)
          && (!accumulates || factor >= leastAccumulation)
          && factor <= Integer.MAX_VALUE) {
        long chosen = batch;
        Design sized =
            isFree(design, goal)
                ? design.with(
                    s -> s.with(InputOptions.DIMS, dimension(design).orElseThrow(), chosen))
                : design;
        return Optional.of(
            accumulates
                ? sized
                    .with(TrainingOptions.GRADIENT_ACCUMULATION, factor > 1)
                    .with(TrainingOptions.ACCUMULATION_FACTOR, (int) factor)
                : sized);
      }
    }
    return Optional.empty();
  }

  static List<Move> moves(Situation at) {
    return DoubleStream.of(STEPS)
        .mapToObj(step -> scaled(at, step))
        .flatMap(Optional::stream)
        .collect(
            Collectors.toMap(Move::title, move -> move, (first, _) -> first, LinkedHashMap::new))
        .values()
        .stream()
        .toList();
  }

  /** The move to a micro-batch of about {@code factor} times the present one. */
  static Optional<Move> scaled(Situation at, double factor) {
    if (!isFree(at.design(), at.goal())) {
      return Optional.empty();
    }
    long now = at.run().batchSize();
    boolean up = factor > 1;
    long aim =
        up
            ? Math.max(now + 1, Math.round(now * factor))
            : Math.min(now - 1, Math.max(1, (long) (now * factor)));

    return near(at.design(), aim, up ? 1 : -1, at.estimate().stages(), at.goal())
        .map(
            design -> {
              long size =
                  design
                      .settings()
                      .find(InputOptions.DIMS, dimension(design).orElseThrow())
                      .orElse(aim);
              return new Move(
                  (up ? "Raise" : "Lower") + " the batch size to " + size,
                  up ? Move.Effect.FASTER : Move.Effect.SMALLER,
                  () -> design,
                  Topic.BATCH);
            });
  }
}
