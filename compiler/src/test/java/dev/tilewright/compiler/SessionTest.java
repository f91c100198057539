package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.Externalize;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionTest {
  /** y = x × w for a scalar x, with the loss y. */
  private static Model scaling() {
    ModelBuilder b = new ModelBuilder(11);
    b.output(
        b.node(
                "Mul",
                b.input("x", ElementType.FLOAT32),
                b.initializer("w", NdArray.scalar(ElementType.FLOAT32, 2)))
            .output("y"));
    return b.build();
  }

  private static Map<String, NdArray> counting(long... dims) {
    return Map.of(
        "x",
        NdArray.ofDoubles(
            ElementType.FLOAT32,
            Shape.of(dims),
            IntStream.rangeClosed(1, (int) Shape.of(dims).elements()).asDoubleStream().toArray()));
  }

  @ParameterizedTest
  @CsvSource({
    "All, 2 4 6 8 10 12 14 16, 3",
    "Final, 14 16, 1",
    "Sum, 32 40, 1",
    "EveryN(2), 6 8 14 16, 2"
  })
  void anchorsReturnTheirMicroBatchesForEachReplica(
      String type, String values, int rankWithBatches) {
    try (Session session =
        Sessions.open(
            scaling(),
            settings(
                "batchesPerStep=4 enableReplicatedGraphs=true replicatedGraphCount=2 anchors.y="
                    + type))) {
      session.run(counting(4, 2));
      NdArray y = session.run(counting(4, 2)).get("y");
      assertThat(y.toDoubles())
          .containsExactly(Stream.of(values.split(" ")).mapToDouble(Double::parseDouble).toArray());
      assertThat(y.shape().rank()).isEqualTo(Math.min(2, rankWithBatches));
    }
  }

  @Test
  void gradientsAreScaledAndWeightsAreShownAfterTheUpdate() {
    String training =
        "loss=y optimizer.lossScaling=4 optimizer.defaultLearningRate=0.5 batchesPerStep=2 enableGradientAccumulation=true accumulationFactor=2 anchors.w=All anchors.Gradient___w=All";
    try (Session session = Sessions.open(scaling(), settings(training))) {
      Map<String, NdArray> anchors = session.run(counting(2, 2));
      assertThat(anchors.get("Gradient___w").toDoubles()).containsExactly(4, 8, 12, 16);
      assertThat(anchors.get("w").toDoubles()).containsExactly(0.5, 0.5, -3, -3);
    }
  }

  @Test
  void anExportedExponentIsNotTrained() {
    ModelBuilder b = new ModelBuilder(20);
    b.output(
        b.node(
                "Pow",
                b.initializer("w", NdArray.scalar(ElementType.FLOAT32, 3)),
                b.initializer("val_7", NdArray.scalar(ElementType.FLOAT32, 2)))
            .output("y"));
    assertThat(
            Fixtures.run(b.build(), "loss=y batchesPerStep=2 optimizer.defaultLearningRate=1")
                .get("y")
                .toDoubles())
        .containsExactly(9, 9);
  }

  @Test
  void aBroadcastInputGoesToEveryReplica() {
    Model model = scaling().withMetadata(Map.of("__replicated_stream_mode/x", "0"));
    try (Session session =
        Sessions.open(
            model,
            settings("batchesPerStep=2 enableReplicatedGraphs=true replicatedGraphCount=2"))) {
      assertThat(session.run(counting(2)).get("y").toDoubles()).containsExactly(2, 2, 4, 4);
    }
  }

  @Test
  void weightsCanBeWrittenUnlessTheyAreConstants() {
    Map<String, NdArray> three = Map.of("w", NdArray.scalar(ElementType.FLOAT32, 3));
    try (Session variable = Sessions.open(scaling(), settings("constantWeights=false"));
        Session constant = Sessions.open(scaling(), Settings.DEFAULTS)) {
      variable.writeWeights(three);
      assertThat(variable.run(counting()).get("y").getDouble(0)).isEqualTo(3);
      assertThatThrownBy(
              () -> variable.writeWeights(Map.of("w", NdArray.ofFloats(Shape.of(2), 1, 2))))
          .hasMessageContainingAll("'w'", "float32[]", "float32[2]");
      assertThatThrownBy(() -> constant.writeWeights(three))
          .hasMessageContaining("constantWeights");
    }
  }

  @Test
  void wrongInputsSayWhatWasExpectedAndFound() {
    try (Session session = Sessions.open(scaling(), settings("batchesPerStep=3"))) {
      assertThatThrownBy(session::getCycleCount).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> session.run(counting(2)))
          .hasMessageContaining("'x' should be float32[3], but is float32[2]");
      assertThatThrownBy(() -> session.run(Map.of("x", NdArray.vector(1, 2, 3))))
          .hasMessageContaining("but is int64[3]");
      assertThatThrownBy(() -> session.run(Map.of("X", NdArray.vector(1))))
          .hasMessageContainingAll("no input 'X'", "Expected: x", "is missing");
      session.run(counting(3));
      assertThat(session.getCycleCount())
          .isPositive()
          .isEqualTo(session.profile().cycles().total());
    }
  }

  @Test
  void halfPrecisionRoundsEachResult() {
    ModelBuilder b = new ModelBuilder(11);
    String big = b.constant(NdArray.scalar(ElementType.FLOAT32, 4096));
    b.output(
        b.node("Sub", b.op("Add", b.input("x", ElementType.FLOAT32, 3), big), big).output("y"));
    try (Session session = Sessions.open(b.build(), settings("precision=half"))) {
      assertThat(session.run(counting(3)).get("y"))
          .isEqualTo(NdArray.ofFloats(Shape.of(3), 0, 0, 4));
    }
  }

  @Test
  void dropoutFollowsTheSeedAndSurvivesRecomputation() {
    ModelBuilder b = new ModelBuilder(11);
    String dropped =
        b.node(
                "Dropout",
                b.op("Mul", b.input("x", ElementType.FLOAT32, 64), b.randomWeight("w", 64)))
            .set("ratio", 0.5f)
            .output("dropped");
    b.output(b.node("ReduceSumSquare", dropped).output("loss"));
    String training = "loss=loss batchesPerStep=2 anchors.dropped=All anchors.Gradient___w=All ";
    Map<String, NdArray> kept = Fixtures.run(b.build(), training);
    double[] values = kept.get("dropped").toDoubles();
    assertThat(Arrays.stream(values).filter(x -> x == 0).count()).isBetween(40L, 88L);
    assertThat(IntStream.range(0, 64).anyMatch(i -> (values[i] == 0) != (values[64 + i] == 0)))
        .isTrue();
    assertThat(Fixtures.run(b.build(), training + "autoRecomputation=RecomputeAll"))
        .isEqualTo(kept);
    assertThat(Fixtures.run(b.build(), training + "randomSeed=1")).isNotEqualTo(kept);
    assertThat(Fixtures.run(b.build(), "anchors.dropped=All").get("dropped").toDoubles())
        .doesNotContain(0.0);
  }

  @Test
  void batchNormalisationMovesItsRunningStatistics() {
    ModelBuilder b = new ModelBuilder(15);
    Function<String, String> one = name -> b.initializer(name, NdArray.ofFloats(Shape.of(1), 1));
    String y =
        b.node(
                "BatchNormalization",
                b.input("x", ElementType.FLOAT32, 3, 1),
                one.apply("scale"),
                one.apply("bias"),
                one.apply("mean"),
                one.apply("variance"))
            .set("training_mode", 1)
            .set("momentum", 0.5f)
            .outputs(3)
            .getFirst();
    b.output(b.node("ReduceSum", y).output("loss"));
    try (Session session = Sessions.open(b.build(), settings("loss=loss"))) {
      session.run(counting(3, 1));
      assertThat(session.readWeights().get("mean").getDouble(0)).isEqualTo(1.5);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "SGD optimizer.defaultMomentum=0.5 optimizer.defaultWeightDecay=0.1, Accl___w0",
    "Adam, Accl1___w0 Accl2___w0 Step___w0",
    "Adaptive optimizer.mode=CenteredRMSProp, Accl1___w0 Accl2___w0"
  })
  void trainingResumesExactlyFromACheckpoint(String optimizer, String state, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("model.onnx");
    ModelWriter.write(
        new Externalize(List.of("w0"), "weights.bin").apply(Fixtures.layers(1, 2, 3)), file);
    Settings training = settings("loss=loss anchors.w0=Final optimizer.type=" + optimizer);
    try (Session straight = Sessions.open(ModelReader.read(file), training)) {
      Map<String, NdArray> inputs = RunInputs.random(straight.dataFlow(), 1);
      straight.run(inputs);
      straight.modelToHost(file);
      byte[] data = Files.readAllBytes(folder.resolve("weights.bin"));
      straight.modelToHost(file);
      assertThat(folder.resolve("weights.bin")).hasBinaryContent(data);
      Model saved = ModelReader.read(file);
      assertThat(saved.graph().initializers())
          .allMatch(tensor -> tensor.external().isPresent())
          .extracting(Initializer::name)
          .containsExactly(("w0 " + state).split(" "));
      try (Session resumed = Sessions.open(saved, training)) {
        assertThat(resumed.run(inputs)).isEqualTo(straight.run(inputs));
      }

      straight.updateExternallySavedTensorLocations("weights.bin", "later.bin");
      straight.modelToHost(folder.resolve("later.onnx"));
      assertThat(folder.resolve("weights.bin")).hasBinaryContent(data);
      assertThat(
              ModelReader.read(folder.resolve("later.onnx"))
                  .graph()
                  .initializer("w0")
                  .orElseThrow()
                  .load())
          .isEqualTo(straight.readWeights().get("w0"));
    }
  }

  @Test
  void aMissingWeightsFileProfilesButDoesNotRun(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("model.onnx");
    ModelWriter.write(
        new Externalize(List.of("w0"), "weights.bin").apply(Fixtures.layers(1, 2, 3)), file);
    long cycles = Fixtures.profile(ModelReader.read(file), "loss=loss").cycles().total();
    Files.delete(folder.resolve("weights.bin"));
    assertThat(Fixtures.profile(ModelReader.read(file), "loss=loss").cycles().total())
        .isEqualTo(cycles);
    assertThatThrownBy(() -> Sessions.open(ModelReader.read(file), Settings.DEFAULTS))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("weights.bin");
  }

  @Test
  void anInterruptCancelsARunAndTheSessionRunsAgain() {
    try (Session session = Sessions.open(scaling(), settings("batchesPerStep=4 anchors.y=Sum"))) {
      RunListener interrupter =
          new RunListener() {
            @Override
            public void progress(double share) {
              Thread.currentThread().interrupt();
            }
          };
      assertThatThrownBy(() -> session.run(counting(4), interrupter))
          .isInstanceOf(CancellationException.class);
      assertThat(Thread.interrupted()).isTrue();
      assertThat(session.run(counting(4)).get("y").getDouble(0)).isEqualTo(20);
    }
  }

  @Test
  void aProgramThatAlreadyUsesOnnxRuntimeCanRunAModel(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path source =
        Files.writeString(
            folder.resolve("Host.java"),
            """
   void main() {
     ai.onnxruntime.OrtEnvironment.getEnvironment();
     var model = dev.tilewright.compiler.Fixtures.layers(1, 2, 4);
     IO.println(dev.tilewright.compiler.Fixtures.run(model, "").keySet());
   }
   """);
    Process host =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                source.toString())
            .redirectErrorStream(true)
            .start();
    assertThat(host.inputReader(StandardCharsets.UTF_8).lines()).contains("[h0]");
    assertThat(host.waitFor()).isZero();
  }
}
