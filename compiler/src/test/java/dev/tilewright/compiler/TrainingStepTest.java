package dev.tilewright.compiler;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the options of a whole training step do to its time, its memory and its values. */
class TrainingStepTest {
  private static final String TRAIN =
      "loss=loss enableGradientAccumulation=true accumulationFactor=16 ";
  private static final String REPLICAS = "enableReplicatedGraphs=true replicatedGraphCount=4 ";
  private static final String STATE =
      "optimizer.type=Adam optimizerStateTensorLocationSettings.location.storage=OffChip ";
  private static final Model DEEP = Fixtures.layers(8, 64, 256);

  /** An embedding whose table the last layer multiplies by, in a stage on {@code headIpu}. */
  private static Model tied(int headIpu) {
    ModelBuilder b = new ModelBuilder(11);
    String table = b.randomWeight("table", 4096, 64);
    String h;
    try (var _ = b.virtualGraph(0);
        var _ = b.pipelineStage(0)) {
      h = b.op("Gather", table, b.input("words", ElementType.INT32, 16));
    }
    try (var _ = b.virtualGraph(1);
        var _ = b.pipelineStage(1)) {
      h = b.op("Tanh", b.op("MatMul", h, b.randomWeight("w", 64, 64)));
    }
    try (var _ = b.virtualGraph(headIpu);
        var _ = b.pipelineStage(2)) {
      String scores = b.op("Softmax", b.op("MatMul", h, b.op("Transpose", table)));
      b.output(b.node("ReduceSumSquare", scores).set("keepdims", 0).output("loss"));
    }
    return b.build();
  }

  private static long cycles(Model model, String settings) {
    return Fixtures.profile(model, settings).cycles().total();
  }

  private static long bytes(Model model, String settings, MemoryCategory category) {
    return Fixtures.profile(model, settings).memory().totalBytes(category);
  }

  private static Map<String, NdArray> trained(Model model, String settings) {
    try (Session session = Sessions.open(model, Fixtures.settings(settings))) {
      session.run(RunInputs.random(session.dataFlow(), 1));
      return session.readWeights();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', syntheticDataMode=Zeros",
    "'', matmulOptions.use128BitConvUnitLoad=true",
    "enableFullyConnectedPass=false, enableFullyConnectedPass=true",
    REPLICAS
        + "replicatedCollectivesSettings.prepareScheduleForMergingCollectives=true, replicatedCollectivesSettings.mergeAllReduceCollectives=true",
    STATE
        + "virtualGraphMode=Auto ipus=2 target=c600, accumulateOuterFragmentSettings.schedule=OverlapMemoryOptimized",
    STATE
        + "virtualGraphMode=Auto ipus=2 target=c600 accumulateOuterFragmentSettings.schedule=OverlapMemoryOptimized, accumulateOuterFragmentSettings.schedule=OverlapCycleOptimized"
  })
  void savesCycles(String base, String change) {
    assertThat(cycles(DEEP, TRAIN + base + " " + change)).isLessThan(cycles(DEEP, TRAIN + base));
  }

  @ParameterizedTest
  @CsvSource({
    "'', scheduleNonWeightUpdateGradientConsumersEarly=true, ACTIVATIONS",
    "'', delayVarUpdates=false, ACTIVATIONS",
    "'', optimizer.accumType=FLOAT16, OPTIMIZER_STATE",
    "optimizer.type=Adam, optimizer.accl1Type=FLOAT16, OPTIMIZER_STATE",
    "optimizer.type=Adam, optimizer.accl2Type=FLOAT16, OPTIMIZER_STATE"
  })
  void savesMemory(String base, String change, MemoryCategory category) {
    assertThat(bytes(DEEP, TRAIN + base + " " + change, category))
        .isLessThan(bytes(DEEP, TRAIN + base, category));
  }

  @Test
  void aCheckpointKeepsTheRecomputedLayersApart() {
    ModelBuilder b = new ModelBuilder(11);
    String h = b.input("x", ElementType.FLOAT32, 4096, 64);
    for (int layer = 0; layer < 6; layer++) {
      for (int i = 0; i < 4; i++) {
        h = b.op("Tanh", b.op("MatMul", h, b.randomWeight("w" + layer + i, 64, 64)));
      }
      h = b.node("Identity", h).set(Annotations.RECOMPUTE, 1).output();
    }
    b.output(b.node("ReduceSum", h).set("keepdims", 0).output("loss"));

    assertThat(
            bytes(
                b.build(), "loss=loss autoRecomputation=RecomputeAll", MemoryCategory.ACTIVATIONS))
        .isLessThan(bytes(b.build(), "loss=loss", MemoryCategory.ACTIVATIONS) * 2 / 3);
  }

  @ParameterizedTest
  @CsvSource({"0, ''", "2, ''", "0, patterns.TiedGather=true patterns.TiedGatherAccumulate=true"})
  void aTiedWeightTrainsAsWithoutAPipelineAndItsGradientIsNotStashed(int headIpu, String more) {
    String pipeline = TRAIN + "enablePipelining=true " + more;

    Fixtures.assertClose(
        trained(tied(headIpu), pipeline), trained(tied(0), TRAIN + "virtualGraphMode=Off"));
    assertThat(Fixtures.profile(tied(headIpu), pipeline).memory().variables())
        .noneMatch(
            variable ->
                variable.name().startsWith("Stash___") && variable.bytes().sum() >= 4096 * 64 * 4);
  }

  @Test
  void theTiedPatternsSpareTheTablesCopies() {
    String pipeline = TRAIN + "enablePipelining=true ";

    assertThat(cycles(tied(0), pipeline + "patterns.TiedGather=true"))
        .isLessThan(cycles(tied(0), pipeline));
    assertThat(
            cycles(
                tied(0), pipeline + "patterns.TiedGather=true patterns.TiedGatherAccumulate=true"))
        .isLessThan(cycles(tied(0), pipeline + "patterns.TiedGather=true"));
  }

  @Test
  void clippingBringsTheJointNormOfTheStepToItsLimit() {
    Model model = Fixtures.layers(2, 4, 4);
    String sgd = "loss=loss optimizer.defaultLearningRate=1 optimizer.lossScaling=8 ";
    Map<String, NdArray> clipped = trained(model, sgd + "optimizer.clipNormSettings.maxNorm=0.01");
    double squares = 0;
    for (String name : List.of("w0", "w1")) {
      double[] before = model.graph().initializer(name).orElseThrow().load().toDoubles();
      double[] after = requireNonNull(clipped.get(name)).toDoubles();
      squares +=
          IntStream.range(0, before.length)
              .mapToDouble(i -> Math.pow(after[i] - before[i], 2))
              .sum();
    }

    assertThat(Math.sqrt(squares)).isCloseTo(0.01, withinPercentage(0.1));
    Fixtures.assertClose(
        trained(model, sgd + "optimizer.clipNormSettings.maxNorm=1e6"), trained(model, sgd));
  }

  @Test
  void scaledStateTrainsTheSameWeightsFromLargerMoments() {
    Model model = Fixtures.layers(1, 4, 4);
    String adam =
        "loss=loss optimizer.type=Adam optimizer.defaultEps=0.1 optimizer.lossScaling=16 batchesPerStep=3 ";
    Map<String, NdArray> plain = trained(model, adam);
    Map<String, NdArray> scaled = trained(model, adam + "optimizer.scaledOptimizerState=true");

    Fixtures.assertClose(
        Map.of("w0", requireNonNull(scaled.get("w0"))),
        Map.of("w0", requireNonNull(plain.get("w0"))));
    assertThat(requireNonNull(scaled.get("Accl1___w0")).getDouble(0))
        .isCloseTo(
            16 * requireNonNull(plain.get("Accl1___w0")).getDouble(0), withinPercentage(0.1));
  }

  @Test
  void syntheticZerosReplaceTheInputs() {
    assertThat(
            requireNonNull(
                    Fixtures.run(Fixtures.layers(1, 2, 2), "syntheticDataMode=Zeros").get("h0"))
                .toDoubles())
        .containsOnly(0);
  }

  @Test
  void aThousandReplicasAreListedButStoredOnce() {
    Profile profile =
        Fixtures.profile(DEEP, TRAIN + "enableReplicatedGraphs=true replicatedGraphCount=1024");

    assertThat(profile.ops().size()).isEqualTo(1024 * profile.firstReplicaOps().size());
    assertThat(profile.ops().getLast().ipu()).isEqualTo(1023);
    assertThat(profile.likelyRange().orElseThrow().low()).isLessThan(profile.samplesPerSecond());
  }

  @Test
  void codePastTheExecutableRegionDoesNotFit(@TempDir Path folder) throws IOException {
    Path target =
        Files.writeString(folder.resolve("small.toml"), "memory.nonInterleavedBytes = 2000");
    Profile profile =
        Compiler.compile(DEEP, Settings.DEFAULTS.with("target", target.toString())).profile();

    assertThat(profile.memory().maxTileBytes()).isLessThan(profile.target().bytesPerTile());
    assertThat(profile.overflows()).isTrue();
  }
}
