package dev.tilewright.compiler.dataset;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.diff.TensorDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.edit.AddInput;
import dev.tilewright.onnx.edit.AddLayer;
import dev.tilewright.onnx.edit.AddLoss;
import dev.tilewright.onnx.edit.AddOutput;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.edit.FreezeWeights;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataSetTest {
  private static final Settings BATCH = Settings.DEFAULTS.with("dims.batch", "4");
  private static final Settings TRAINING =
      BATCH
          .with("loss", "loss")
          .with("optimizer.type", "Adam")
          .with("optimizer.defaultLearningRate", "0.05");

  /** Two dense layers with a dropout between them. */
  private static Model model() {
    Model empty = Model.of(Graph.EMPTY.withName("main"), 17);
    return EditScript.apply(
        empty,
        List.of(
            new AddInput(
                "x", ElementType.FLOAT32, Optional.of(List.of(Dim.named("batch"), Dim.of(2)))),
            new AddLayer("dense", "x", "hidden", Map.of("width", 8)),
            new Insert("hidden", "Dropout", "thinned", Attributes.EMPTY),
            new AddLayer("dense", "thinned", "scores", Map.of("width", 2)),
            new AddOutput("scores"),
            new AddLoss("scores", "cross-entropy", "label", "loss")));
  }

  /** The class is the larger of a sample's two numbers. */
  private static Map<String, NdArray> arrays(int samples) {
    double[] x = new SplittableRandom(1).doubles(2L * samples, -1, 1).toArray();
    return Map.of(
        "x",
        NdArray.ofDoubles(ElementType.FLOAT32, Shape.of(samples, 2), x),
        "label",
        NdArray.vector(
            IntStream.range(0, samples).mapToLong(i -> x[2 * i] > x[2 * i + 1] ? 0 : 1).toArray()));
  }

  private static Trainer.Result train(
      Model model, Settings settings, TrainingPlan plan, boolean resumes, long lastStep) {
    return new Trainer(model, new DataSet(arrays(103), model, settings), plan)
        .run(
            resumes,
            new Trainer.Observer() {
              @Override
              public boolean stepped(long step, long steps, double loss) {
                return step < lastStep;
              }

              @Override
              public void finished(Trainer.Epoch epoch) {}
            },
            RunListener.NONE);
  }

  private static NdArray weight(Model model, String name) {
    return model.graph().initializer(name).orElseThrow().load();
  }

  @Test
  void aRaggedLastBatchGivesWhatOneLargeBatchGives() {
    Model model = model();
    try (Evaluator batched = Evaluator.of(model, new DataSet(arrays(10), model, BATCH));
        Session whole = Sessions.open(model, Settings.DEFAULTS.with("dims.batch", "10"))) {
      assertThat(
              TensorDiff.between(
                  whole.run(arrays(10)),
                  batched.run(RunListener.NONE, _ -> {}).tensors(),
                  new Tolerance(1e-5, 1e-6)))
          .isEmpty();
    }
  }

  @Test
  void inferenceWithoutLabelsLeavesOutTheLoss() {
    Model model = model();
    try (Evaluator evaluator =
        Evaluator.of(
            model, new DataSet(Map.of("x", requireNonNull(arrays(6).get("x"))), model, BATCH))) {
      assertThat(evaluator.run(RunListener.NONE, _ -> {}).tensors()).containsOnlyKeys("scores");
    }
  }

  @Test
  void arraysOfUnequalLengthAreNamed() {
    assertThatThrownBy(
            () ->
                new DataSet(
                    Map.of("x", requireNonNull(arrays(8).get("x")), "label", NdArray.vector(0, 1)),
                    model(),
                    BATCH))
        .hasMessageContainingAll("'x' has 8", "'label' has 2");
  }

  @Test
  void stoppedTrainingResumesExactlyAndLearns() {
    Model model = new SetMode(true).apply(model());
    TrainingPlan plan = new TrainingPlan(3, 0.2, TrainingPlan.Schedule.COSINE, 5);
    Trainer.Result straight = train(model, TRAINING, plan, false, Long.MAX_VALUE);
    Trainer.Result stopped = train(model, TRAINING, plan, false, 27);
    assertThat(stopped.isComplete()).isFalse();
    assertThat(train(stopped.checkpoint(), TRAINING, plan, true, Long.MAX_VALUE).checkpoint())
        .isEqualTo(straight.checkpoint());
    assertThat(requireNonNull(straight.history().get("accuracy")).getDouble(2)).isGreaterThan(0.9);
    assertThatThrownBy(
            () -> train(stopped.checkpoint(), TRAINING.with("randomSeed", "9"), plan, true, 1))
        .hasMessageContaining("was trained on");
  }

  @ParameterizedTest
  @CsvSource({"SGD, Combined", "Adam, Adam", "Adam, Lamb", "Adaptive, RMSProp"})
  void aWarmUpScalesTheLearningRate(String type, String mode) {
    Settings settings = TRAINING.with("optimizer.type", type).with("optimizer.mode", mode);
    Model warmed =
        train(
                model(),
                settings,
                new TrainingPlan(1, 0, TrainingPlan.Schedule.CONSTANT, 5),
                false,
                1)
            .checkpoint();
    Model slower =
        train(
                model(),
                settings.with("optimizer.defaultLearningRate", "0.01"),
                new TrainingPlan(1, 0, TrainingPlan.Schedule.CONSTANT, 0),
                false,
                1)
            .checkpoint();
    assertThat(weight(warmed, "scores.weight").toDoubles())
        .containsExactly(weight(slower, "scores.weight").toDoubles(), within(1e-6));
  }

  @Test
  void frozenWeightsStayWhileTheOthersTrain() {
    Model trained =
        train(
                new FreezeWeights(List.of("hidden"), true).apply(model()),
                TRAINING,
                TrainingPlan.USUAL,
                false,
                3)
            .checkpoint();
    assertThat(weight(trained, "hidden.weight")).isEqualTo(weight(model(), "hidden.weight"));
    assertThat(weight(trained, "scores.weight")).isNotEqualTo(weight(model(), "scores.weight"));
  }

  @Test
  void aGivenValueOverridesADefaultWithoutReplacingIt() {
    ModelBuilder b = new ModelBuilder(17);
    b.output(b.node("Neg", b.initializer("k", NdArray.vector(1))).output("y"));
    Model model =
        b.build()
            .withGraph(
                b.build()
                    .graph()
                    .withInputs(List.of(ValueInfo.of("k", TensorType.of(ElementType.INT64, 1)))));
    GivenInputs given = GivenInputs.of(model, Map.of("k", NdArray.vector(7)));
    try (Session session = Sessions.open(given.model(), Settings.DEFAULTS)) {
      assertThat(session.run(given.arrays())).containsEntry("y", NdArray.vector(-7));
      assertThat(given.withDefaults(session.checkpoint())).isEqualTo(model);
    }
  }
}
