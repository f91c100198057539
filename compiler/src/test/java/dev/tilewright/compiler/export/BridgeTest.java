package dev.tilewright.compiler.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilewright.compiler.Fixtures;
import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.poplar.PopartProcess;
import dev.tilewright.device.poplar.PoplarException;
import dev.tilewright.device.poplar.PoplarException.Kind;
import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Options;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds the real bridge against the double in src/test/cpp, and drives it through sessions. */
class BridgeTest {
  private static final List<String> HEADERS =
      List.of(
          "adam",
          "adaptive",
          "clipnormsettings",
          "dataflow",
          "devicemanager",
          "error",
          "iarray",
          "inputshapeinfo",
          "patterns/patterns",
          "session",
          "sessionoptions",
          "sgd",
          "stepio",
          "tensorinfo",
          "tensorlocation",
          "voiddata");
  private static final Model LAYER = Fixtures.layers(1, 1, 2);
  private static final NdArray X = NdArray.ofFloats(Shape.of(1, 2), 1.5f, -4);

  @TempDir static Path sdk;
  private static Map<String, String> environment;
  private static Bridge bridge;
  private static Path log;

  @BeforeAll
  static void build() throws Exception {
    assumeTrue(
        System.getProperty("os.name").equals("Linux")
            && Programs.works("g++", "--version")
            && Programs.works("cmake", "--version"),
        "the bridge needs Linux, g++ and cmake");
    Path sources = Path.of("src/test/cpp").toAbsolutePath();
    Files.createDirectories(sdk.resolve("include/popart/patterns"));
    for (String header : HEADERS) {
      Files.writeString(
          sdk.resolve("include/popart/" + header + ".hpp"),
          "#include <poplar/DataStream.hpp>\n#include \"" + sources.resolve("double.hpp") + "\"\n");
    }
    // As in the SDK, Poplar's headers have a root of their own.
    Path poplar = sdk.resolve("poplar");
    Files.createFile(
        Files.createDirectories(poplar.resolve("include/poplar")).resolve("DataStream.hpp"));
    Path libraries = Files.createDirectories(sdk.resolve("lib"));
    assertThat(
            Programs.run(
                libraries,
                Map.of(),
                "g++",
                "-std=c++17",
                "-shared",
                "-fPIC",
                sources.resolve("double.cpp").toString(),
                "-o",
                "libpopart.so"))
        .isEqualTo(new Programs.Outcome(0, ""));
    Programs.run(
        libraries, Map.of(), "g++", "-shared", "-x", "c++", "/dev/null", "-o", "libpoplar.so");
    log = sdk.resolve("calls.log");
    environment =
        Map.of(
            "PATH",
            System.getenv("PATH"),
            "POPLAR_SDK_ENABLED",
            sdk.toString(),
            "CMAKE_PREFIX_PATH",
            sdk + ":" + poplar,
            "XDG_DATA_HOME",
            sdk.resolve("data").toString(),
            "DOUBLE_LOG",
            log.toString());
    bridge = new Bridge(environment);
    assertThat(bridge.build()).isRegularFile();
  }

  @BeforeEach
  void forgetCalls() throws IOException {
    Files.writeString(log, "");
  }

  private static Settings settings(String assignments) {
    return Fixtures.settings("device=ipu " + assignments)
        .with("engineOptions.tensor.x", "FLOAT 1 2")
        .with("engineOptions.tensor.h0", "FLOAT 1 2")
        .with("engineOptions.tensor.loss", "FLOAT")
        .with("engineOptions.weight.w0", "FLOAT 2 2");
  }

  private static Session open(String assignments) {
    return Sessions.open(LAYER, settings(assignments), bridge);
  }

  private static Session failing(String how) {
    return Sessions.open(LAYER, settings("").with("engineOptions.fail", how), bridge);
  }

  private static List<String> calls() throws IOException {
    return Files.readAllLines(log);
  }

  private static void assertFails(Runnable action, Kind kind, String words) {
    assertThatThrownBy(action::run)
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(
            PoplarException.class, failure -> assertThat(failure.kind()).isEqualTo(kind));
  }

  @Test
  void listsDevices() {
    assertThat(bridge.devices())
        .containsExactly(
            new Bridge.Device(0, 1, 1472, "ipu2"),
            new Bridge.Device(1, 1, 1472, "ipu2"),
            new Bridge.Device(2, 2, 1472, "ipu2"));
  }

  @Test
  void runsAllBatchesOnAChipAndCountsItsCycles() throws IOException {
    NdArray result;
    try (Session session = open("batchesPerStep=2 randomSeed=7")) {
      result = session.run(Map.of("x", NdArray.ofFloats(Shape.of(2, 1, 2), 1, 2, 3, 4))).get("h0");
      assertThat(session.getCycleCount()).isEqualTo(5_000_000_000L);
      assertThat(session.cycleSource()).isEqualTo(Profile.Source.MEASURED);
      assertThat(session.profile().source()).isEqualTo(Profile.Source.ESTIMATED);
      assertThat(session.reports().getLast()).content().contains("Total cycles");
    }
    assertThat(result.shape()).isEqualTo(Shape.of(2, 1, 2));
    assertThat(result.toDoubles()).containsExactly(2, 4, 6, 8);
    assertThat(calls())
        .containsSubsequence(
            "tryAcquireAvailableDevice 1 0 0",
            "InferenceSession",
            "batches 2",
            "anchor h0 All 0 0",
            "weightsFromHost",
            "setRandomSeed 7",
            "detach");
  }

  @Test
  void theIpuModelOfPoplarCountsOnlyTheLatestRun() throws IOException {
    try (Session session =
        open("device=poplar-model target=mk1 instrumentWithHardwareCycleCounter=true")) {
      session.run(Map.of("x", X));
      session.run(Map.of("x", X));
      assertThat(session.getCycleCount()).isEqualTo(1000);
    }
    assertThat(calls()).contains("createIpuModelDevice 1 1216 ipu1");
  }

  @Test
  void withoutTheOuterCounterCyclesComeFromTheProfile() {
    try (Session session = open("hardwareInstrumentations=Inner")) {
      session.run(Map.of("x", X));
      assertThat(session.getCycleCount()).isEqualTo(1000);
    }
  }

  @Test
  void runsWithoutPatternsOrProfiling() {
    try (Session session =
        open("device=poplar-model patterns=NoPatterns engineOptions.autoReport.all=false")) {
      assertThat(session.run(Map.of("x", X)).get("h0").toDoubles()).containsExactly(3, -8);
      assertFails(session::getCycleCount, Kind.FAILED, "engineOptions.autoReport.all = true");
      assertFails(session::reports, Kind.FAILED, "Poplar made no report");
    }
  }

  @Test
  void narrowsIntegersAndKeepsAwkwardNames() {
    String name = "a b\n\uD83D\uDE00";
    var b = new ModelBuilder(17);
    b.output(b.node("Neg", b.input(name, ElementType.INT64, 2)).output("y"));
    Settings settings =
        settings("")
            .with("engineOptions.tensor." + name, "INT32 2")
            .with("engineOptions.tensor.y", "INT32 2");
    try (Session session = Sessions.open(b.build(), settings, bridge)) {
      NdArray y = session.run(Map.of(name, NdArray.vector(3, -5))).get("y");
      assertThat(y.type()).isEqualTo(ElementType.INT64);
      assertThat(y.toLongs()).containsExactly(6, -10);
      assertThatThrownBy(() -> session.run(Map.of(name, NdArray.vector(1, 1L << 31))))
          .hasMessageContaining("does not fit the IPU's int32");
    }
  }

  /** The double negates its inputs where it finds them, which shows whose memory they are. */
  @Test
  void anAllocatedInputIsReadInPlaceRunAfterRun() {
    try (Session session = open("engineOptions.negate=inputs")) {
      NdArray x = RunInputs.completed(Map.of(), session, 0).get("x");
      x.data().copyFrom(X.data());
      NdArray first = session.run(Map.of("x", x)).get("h0");
      assertThat(x.toDoubles()).containsExactly(-1.5, 4);
      x.setDouble(0, 5);
      assertThat(session.run(Map.of("x", x)).get("h0").toDoubles()).containsExactly(10, 8);
      assertThat(first.toDoubles()).containsExactly(3, -8);

      NdArray ordinary = NdArray.ofFloats(Shape.of(1, 2), 1, 2);
      session.run(Map.of("x", ordinary));
      assertThat(ordinary.toDoubles()).containsExactly(1, 2);
    }
  }

  @ParameterizedTest
  @CsvSource({"ipu, INT32, 6", "model, INT64, 3"})
  void anAllocatedInputHasTheTypeOfItsDevice(String device, ElementType type, long result) {
    var b = new ModelBuilder(17);
    b.output(
        b.node("Add", b.input("a", ElementType.INT64, 1), b.input("b", ElementType.INT64, 1))
            .output("y"));
    Settings settings = settings("device=" + device);
    for (String name : List.of("a", "b", "y")) {
      settings = settings.with("engineOptions.tensor." + name, "INT32 1");
    }
    try (Session session = Sessions.open(b.build(), settings, bridge)) {
      NdArray a = session.allocateInput("a");
      assertThat(a.type()).isEqualTo(type);
      a.setLong(0, 3);
      assertThat(session.run(Map.of("a", a, "b", NdArray.vector(0))).get("y").toLongs())
          .containsExactly(result);
      assertThatThrownBy(() -> session.allocateInput("c"))
          .hasMessageContaining("There is no input 'c'");
    }
  }

  @Test
  void trainsAndSavesWeightsWithTheirState() throws IOException {
    Settings settings =
        settings(
                "loss=loss optimizer.defaultLearningRate=0.25 optimizer.defaultMomentum=0.5 optimizer.defaultBeta1=0.1")
            .with("engineOptions.weight.Accl___w0", "FLOAT 2 2");
    try (Session session = Sessions.open(LAYER, settings, bridge)) {
      session.run(Map.of("x", X));
      session.writeWeights(Map.of("w0", NdArray.ofFloats(Shape.of(2, 2), 1, 2, 3, 4)));
      assertThat(session.run(Map.of("x", X)).get("loss").toDoubles()).containsExactly(3);
      Graph saved = session.checkpoint().graph();
      assertThat(saved.initializer("w0").orElseThrow().load().toDoubles())
          .containsExactly(0.75, 1.75, 2.75, 3.75);
      assertThat(saved.initializer("Accl___w0").orElseThrow().load().toDoubles())
          .containsOnly(-0.5);
    }
    assertThat(calls())
        .contains("TrainingSession loss SGD 0", "hyperparameter defaultMomentum 0.5")
        .noneMatch(call -> call.contains("Beta1"));
  }

  @Test
  void settingsReachTheirFields() throws IOException {
    open("""
        loss=loss optimizer.type=Adam optimizer.mode=Lamb optimizer.weightDecayMode=L2Regularization ipus=2
        virtualGraphMode=Auto virtualGraphSplitRatios=[0.25,0.75] numIOTiles=32 outlineThreshold=2.5 enableOutlining=false
        enableGradientAccumulation=true accumulationFactor=3 partialsType=half availableMemoryProportion=0.2
        weightTensorLocationSettings.location.storage=OffChip tensorLocationSettingsOverride.w0.loadTileSet=IO
        patterns=all patterns.InPlace=false syncPattern=SinglePipeline batchesPerStep=4 anchors.h0=EveryN(2)
        """)
        .close();
    assertThat(calls())
        .contains(
            "tryAcquireAvailableDevice 2 0 1",
            "TrainingSession loss Adam 3 1",
            "virtualGraphMode 1",
            "numIOTiles 32",
            "outlineThreshold 2.5",
            "enableOutlining 0",
            "accumulationFactor 3",
            "partialsTypeMatMuls half",
            "convolutionOptions partialsType half",
            "convolutionOptions availableMemoryProportion 0.2",
            "weightStorage 1",
            "override w0 0 1",
            "patterns 3 InPlace 0",
            "anchor h0 EveryN 2 0 0");
  }

  /**
   * The bridge refuses an option or a name that it does not know, so a new setting fails here until
   * it is mapped.
   */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4})
  void knowsEverySettingAndChoice(int round) {
    Settings all = Settings.DEFAULTS.with("loss", "loss");
    for (Option<?> option : Options.all()) {
      List<String> choices = option.kind().choices();
      String value =
          choices.isEmpty() ? option.fallbackText() : choices.get(round % choices.size());
      if (!value.isEmpty() && !option.key().equals("optimizer.mode")) {
        all = all.with(option.keyFor("w0"), value);
      }
    }
    SessionPlan plan =
        SessionPlan.of(all, new Machine(Targets.MK2, 1, 1, 0), Map.of("h0", AnchorType.FINAL));
    assertThat(plan.options()).hasSizeGreaterThan(55);
    PopartProcess.open(bridge, LAYER, plan).close();
  }

  @Test
  void outOfMemoryComesWithPoplarsSummary() {
    assertThatThrownBy(() -> failing("prepareDevice memory"))
        .hasMessageContaining("tile 7 needs 700000 bytes")
        .isInstanceOfSatisfying(
            PoplarException.class,
            failure -> {
              assertThat(failure.kind()).isEqualTo(Kind.OUT_OF_MEMORY);
              assertThat(failure.summary().orElseThrow()).contains("700,000");
            });
    assertFails(() -> failing("prepareDevice host"), Kind.FAILED, "the host ran out of memory");
  }

  @Test
  void anErrorLeavesTheSessionUsable() {
    try (Session session = failing("run error")) {
      assertFails(() -> session.run(Map.of("x", X)), Kind.FAILED, "injected érror");
      assertThat(session.reports()).isNotEmpty();
    }
    assertFails(
        () -> open("enableReplicatedGraphs=true replicatedGraphCount=4"),
        Kind.FAILED,
        "no device of 4 IPU(s) is free");
  }

  @Test
  void aCrashEndsOnlyTheChild() {
    try (Session session = failing("run crash")) {
      assertThatThrownBy(() -> session.run(Map.of("x", X)))
          .hasMessageContainingAll("Poplar crashed (signal 6)", "the double prints during run");
      assertFails(() -> session.run(Map.of("x", X)), Kind.CRASHED, "has ended");
    }
  }

  @Test
  void cancellingACompilationKillsIt() throws Exception {
    var outcome = new CompletableFuture<Session>();
    Thread compiling =
        Thread.ofPlatform()
            .start(() -> outcome.completeAsync(() -> failing("prepareDevice hang"), Runnable::run));
    Optional<String> started = Optional.empty();
    while (started.isEmpty() && !compiling.join(Duration.ofMillis(20))) {
      started = calls().stream().filter(call -> call.startsWith("prepareDevice ")).findFirst();
    }
    ProcessHandle child =
        ProcessHandle.of(Long.parseLong(started.orElseThrow().substring("prepareDevice ".length())))
            .orElseThrow();
    compiling.interrupt();
    assertThatThrownBy(outcome::join).hasCauseInstanceOf(CancellationException.class);
    assertThat(child.isAlive()).isFalse();
  }

  @Test
  void aLibraryThatDoesNotLoadSaysHowToRebuildIt(@TempDir Path data) throws IOException {
    Files.writeString(
        Files.createDirectories(data.resolve("tilewright/bridge"))
            .resolve("libtilewright_bridge.so"),
        "not a library");
    Map<String, String> other = new HashMap<>(environment);
    other.put("XDG_DATA_HOME", data.toString());
    assertFails(new Bridge(other)::devices, Kind.MISSING, "--build-bridge");
  }
}
