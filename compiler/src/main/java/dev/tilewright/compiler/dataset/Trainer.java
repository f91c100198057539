package dev.tilewright.compiler.dataset;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.SetMetadata;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Trains on a data set, epoch by epoch. The split, each epoch's order and each step's random
 * numbers follow from {@code randomSeed} alone, so training that is stopped resumes exactly.
 */
public final class Trainer {
  /** In a checkpoint's metadata: the steps that it has had, and how the data was dealt. */
  private static final String STEPS = "tilewright.trainedSteps";

  private static final String DEALING = "tilewright.trainedOn";

  /**
   * The end of an epoch.
   *
   * @param step the steps so far
   * @param loss the mean over the epoch's steps in this session
   */
  public record Epoch(
      int number, long step, double loss, OptionalDouble heldBackLoss, OptionalDouble accuracy) {
    @Override
    public String toString() {
      return String.format(Locale.ROOT, "Epoch %d: loss %.4g", number, loss)
          + (heldBackLoss.isEmpty()
              ? ""
              : String.format(Locale.ROOT, "; held back: loss %.4g", heldBackLoss.getAsDouble()))
          + (accuracy.isEmpty()
              ? ""
              : String.format(Locale.ROOT, ", accuracy %.1f%%", 100 * accuracy.getAsDouble()));
    }
  }

  /** Follows the training, on its thread. */
  public interface Observer {
    /** Before the first step, with a sentence on how the samples are dealt. */
    default void started(Session session, String dealing) {}

    /** After each step, counted from 1; false stops the training. */
    boolean stepped(long step, long steps, double loss);

    void finished(Epoch epoch);
  }

  /**
   * What the training gave.
   *
   * @param history {@code loss} for each step; {@code held_back_loss} and {@code accuracy} for each
   *     epoch
   * @param isComplete false if the training was stopped
   */
  public record Result(Model checkpoint, Map<String, NdArray> history, boolean isComplete) {}

  private final Model model;
  private final DataSet data;
  private final TrainingPlan plan;
  private final String loss;
  private final long seed;
  private final int[] heldBack;
  private final int[] training;

  public Trainer(Model model, DataSet data, TrainingPlan plan) {
    this.model = model;
    this.data = data;
    this.plan = plan;
    loss =
        data.settings()
            .find(TrainingOptions.LOSS)
            .orElseThrow(
                () ->
                    new SettingsException(
                        "training needs a loss; set loss, or add one with add-loss"));
    seed = data.settings().get(FlowOptions.RANDOM_SEED);
    int[] order = shuffled(IntStream.range(0, data.size()).toArray(), 0);
    int kept = (int) Math.round(plan.heldBack() * data.size());
    heldBack = Arrays.copyOfRange(order, 0, kept);
    training = Arrays.copyOfRange(order, kept, order.length);
  }

  /**
   * Trains until the plan's last epoch, or until the observer says to stop.
   *
   * @param resumes whether to go on after the steps that the model, a checkpoint, has had
   */
  public Result run(boolean resumes, Observer observer, RunListener listener) {
    try (Session session = Sessions.open(model, Forward.anchoring(data.settings(), List.of(loss)));
        Evaluator evaluator = heldBack.length == 0 ? null : evaluator()) {
      int perStep = data.runOf(session.dataFlow());
      int perEpoch = training.length / perStep;
      if (perEpoch == 0) {
        throw new ModelException(
            "A step takes "
                + Units.counted(perStep, "sample")
                + ", but there are only "
                + training.length
                + " to train on",
            "Use a smaller batch, or hold back less.");
      }
      String dealing =
          training.length
              + " samples in steps of "
              + perStep
              + ", "
              + heldBack.length
              + " held back, seed "
              + seed;
      long steps = (long) perEpoch * plan.epochs();
      long step = resumes ? stepsSoFar(dealing) : 0;
      if (step >= steps) {
        throw new ModelException(
            "The checkpoint has had " + Units.counted(step / perEpoch, "epoch") + " already",
            "Ask for more epochs in all.");
      }
      int over = training.length % perStep;
      observer.started(
          session,
          "Training on "
              + dealing
              + "."
              + (over == 0
                  ? ""
                  : " Each epoch leaves out " + over + " others, which would not fill a step."));
      boolean goesOn = true;
      Map<String, List<Double>> curves = new LinkedHashMap<>();
      BiConsumer<String, Double> note =
          (name, value) -> curves.computeIfAbsent(name, _ -> new ArrayList<>()).add(value);
      while (goesOn && step < steps) {
        int epoch = (int) (step / perEpoch) + 1;
        int[] order = shuffled(training, epoch);
        DoubleSummaryStatistics losses = new DoubleSummaryStatistics();
        while (goesOn && step < (long) epoch * perEpoch) {
          int start = (int) (step % perEpoch) * perStep;
          session.scaleLearningRate(plan.rateFactor(step, steps));
          session.setRandomSeed(seed * 31 + step);
          double value =
              Evaluator.mean(
                  requireNonNull(
                      session
                          .run(
                              data.inputsFor(
                                  session.dataFlow(),
                                  Arrays.copyOfRange(order, start, start + perStep)),
                              listener)
                          .get(loss)));
          if (!Double.isFinite(value)) {
            throw new ModelException(
                "The loss is " + value + " at step " + (step + 1),
                "Lower the learning rate, or look for such values in the data.");
          }
          losses.accept(value);
          note.accept("loss", value);
          goesOn = observer.stepped(++step, steps, value);
        }
        if (step == (long) epoch * perEpoch) {
          Epoch ended = evaluated(epoch, step, losses.getAverage(), session, evaluator);
          ended.heldBackLoss().ifPresent(value -> note.accept("held_back_loss", value));
          ended.accuracy().ifPresent(value -> note.accept("accuracy", value));
          observer.finished(ended);
        }
      }
      Model checkpoint =
          new SetMetadata(STEPS, Optional.of(Long.toString(step))).apply(session.checkpoint());
      Map<String, NdArray> history = new LinkedHashMap<>();
      curves.forEach(
          (name, values) ->
              history.put(
                  name,
                  NdArray.ofDoubles(
                      Shape.of(values.size()),
                      values.stream().mapToDouble(Double::doubleValue).toArray())));
      return new Result(
          new SetMetadata(DEALING, Optional.of(dealing)).apply(checkpoint), history, step == steps);
    }
  }

  private long stepsSoFar(String dealing) {
    String steps = model.metadata().getOrDefault(STEPS, "");
    if (!steps.matches("[0-9]{1,18}")) {
      throw new ModelException(
          "The model is not a checkpoint of training on a data set, so there is nothing to resume",
          "");
    }
    // Another split would put samples that were trained on among those that are held back.
    if (!dealing.equals(model.metadata().get(DEALING))) {
      throw new ModelException(
          "The checkpoint was trained on "
              + model.metadata().get(DEALING)
              + ", but this would be "
              + dealing,
          "Use the same data and settings, or start afresh.");
    }
    return Long.parseLong(steps);
  }

  /** On the IPU model whatever the device, since the device is busy with the training. */
  private Evaluator evaluator() {
    Settings settings =
        Forward.plain(data.settings())
            .with(PlanningOptions.CONSTANT_WEIGHTS, false)
            .with(PlanningOptions.PRECISION, data.settings().get(PlanningOptions.PRECISION));
    return new Evaluator(new SetMode(false).apply(model), settings, data, List.of(loss));
  }

  private Epoch evaluated(
      int number, long step, double mean, Session session, @Nullable Evaluator evaluator) {
    if (evaluator == null) {
      return new Epoch(number, step, mean, OptionalDouble.empty(), OptionalDouble.empty());
    }
    Map<String, NdArray> weights = new HashMap<>(session.readWeights());
    weights.keySet().retainAll(evaluator.session().readWeights().keySet());
    evaluator.session().writeWeights(weights);
    Evaluator.Result result = evaluator.run(heldBack, RunListener.NONE, _ -> {});
    return new Epoch(
        number,
        step,
        mean,
        OptionalDouble.of(Evaluator.mean(requireNonNull(result.tensors().get(loss)))),
        result.accuracy());
  }

  private int[] shuffled(int[] samples, int round) {
    List<Integer> order = new ArrayList<>(Arrays.stream(samples).boxed().toList());
    Collections.shuffle(order, new SplittableRandom(seed * 1_000_003 + round));
    return order.stream().mapToInt(Integer::intValue).toArray();
  }
}
