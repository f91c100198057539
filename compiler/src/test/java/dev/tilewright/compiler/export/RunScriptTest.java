package dev.tilewright.compiler.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilewright.compiler.Fixtures;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the exported script against the stand-in for PopART in src/test/python. */
class RunScriptTest {
  private static final String INPUT =
      "in\"put'\\\n\"\"\"); import sys; sys.exit(9) # SESSION\n\u00e9\uD83D\uDE00";
  private static final String WEIGHT = "w{0}%s\r";
  private static String python;

  @TempDir Path folder;

  @BeforeAll
  static void findPython() throws InterruptedException {
    python = Programs.works("python3", "-c", "import numpy") ? "python3" : "/usr/bin/python3";
    assumeTrue(
        Programs.works(python, "-c", "import numpy"),
        "the exported script needs python3 with numpy");
  }

  private Programs.Outcome run(
      Settings settings, Map<String, String> variables, String... arguments) throws Exception {
    var b = new ModelBuilder(17);
    String y =
        b.node("MatMul", b.input(INPUT, ElementType.FLOAT32, 1, 2), b.randomWeight(WEIGHT, 2, 2))
            .output("file");
    b.output(y, b.node("ReduceSum", y).set("keepdims", 0).output("the \"loss\""));
    PopartExport.of(b.build(), settings).writeTo(folder.resolve("out"));
    Map<String, String> all = new HashMap<>(variables);
    all.putAll(
        Map.of(
            "PYTHONPATH",
            Path.of("src/test/python").toAbsolutePath().toString(),
            "PYTHONDONTWRITEBYTECODE",
            "1"));
    return Programs.run(
        folder,
        all,
        Stream.concat(Stream.of(python, "out/run.py"), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private JsonNode calls() {
    return JsonMapper.shared().readTree(folder.resolve("calls.json"));
  }

  @Test
  void infersOnGivenInputs() throws Exception {
    TensorFiles.write(
        folder.resolve("in.npz"), Map.of(INPUT, NdArray.ofFloats(Shape.of(1, 2), 3, 4)));
    Programs.Outcome outcome =
        run(Settings.DEFAULTS, Map.of(), "--inputs", "in.npz", "--outputs", "result.npz");
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(TensorFiles.read(folder.resolve("result.npz")).get("file").toDoubles())
        .containsExactly(6, 8);
    assertThat(calls().path("device").path("tilesPerIPU").asInt()).isEqualTo(1472);
    assertThat(folder.resolve("out/summary.txt")).hasContent("Total cycles: 1,234");
  }

  @Test
  void trainsWithTheSameOptions() throws Exception {
    Settings settings =
        Fixtures.settings(
                "device=ipu batchesPerStep=4 optimizer.type=Adam optimizer.defaultEps=1e-8 autoRecomputation=None executionPhaseSettings.phases=2 patterns.InPlace=false"
                    + " optimizer.accl1Type=FLOAT16 optimizer.clipNormSettings.maxNorm=2 optimizer.scaledOptimizerState=true bufferingDepthMap.x=3")
            .with(TrainingOptions.LOSS, "the \"loss\"")
            .with(FlowOptions.ANCHORS, "Gradient___" + WEIGHT, AnchorType.everyN(2))
            .with(StorageOptions.OVERRIDES.storage(), WEIGHT, Choices.Storage.OFF_CHIP)
            .with("engineOptions.a\"b", "c\\d")
            .with("outlineThreshold", "1e10");
    Programs.Outcome outcome = run(settings, Map.of());
    assertThat(outcome.output()).contains("1234 cycles, measured");
    JsonNode calls = calls();
    assertThat(calls.path("inputs").path(INPUT)).hasToString("[4,1,2]");
    assertThat(calls.path("loss").asString()).isEqualTo("the \"loss\"");
    assertThat(calls.path("flow").path(1).path("Gradient___" + WEIGHT))
        .hasToString("[\"EveryN\",2]");
    assertThat(calls.path("optimizer").path(0).path("defaultEps").path(0).asDouble())
        .isEqualTo(1e-8);
    assertThat(calls.path("patterns").path("InPlace").asBoolean(true)).isFalse();
    assertThat(calls.path("optimizer").toString())
        .endsWith("[\"UNDEFINED\",\"FLOAT16\",\"FLOAT\"],[2.0],true]");
    JsonNode options = calls.path("options");
    assertThat(options.path("bufferingDepthMap")).hasToString("{\"x\":3}");
    assertThat(options.path("virtualGraphMode").asString()).isEqualTo("ExecutionPhases");
    assertThat(options.path("executionPhaseSettings")).hasToString("{\"phases\":2,\"stages\":1}");
    assertThat(options.path("outlineThreshold").asDouble()).isEqualTo(1e10);
    assertThat(options.path("tensorLocationSettingsOverride").path(WEIGHT).path(0).asString())
        .isEqualTo("OffChip");
    assertThat(options.path("engineOptions").path("a\"b").asString()).isEqualTo("c\\d");
  }

  @Test
  void copesWithoutPatternsTheOuterCounterOrAProfile() throws Exception {
    Programs.Outcome outcome =
        run(
            Fixtures.settings(
                "device=ipu patterns=NoPatterns hardwareInstrumentations=Inner engineOptions.autoReport.all=false"),
            Map.of());
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output()).contains("no summary: profiling is off").doesNotContain("cycles");
    assertThat(calls().path("options").path("hardwareInstrumentations")).hasToString("[\"Inner\"]");
  }

  @ParameterizedTest
  @CsvSource({"SGD, 1, Combined", "Adaptive, 3, FLOAT"})
  void createsTheOptimiserOfTheBridge(String type, int argument, String expected) throws Exception {
    run(
        Fixtures.settings("optimizer.type=" + type).with(TrainingOptions.LOSS, "the \"loss\""),
        Map.of());
    assertThat(calls().path("optimizer").path(argument).asString()).isEqualTo(expected);
  }

  @Test
  void saysWhyItCannotRun() throws Exception {
    assertThat(
            run(
                    Fixtures.settings(
                        "device=ipu enableReplicatedGraphs=true replicatedGraphCount=4"),
                    Map.of())
                .output())
        .contains("No device of 4 IPUs is free.");
    assertThat(
            run(
                    Fixtures.settings("engineOptions.autoReport.all=false"),
                    Map.of("STAND_IN_FULL", "1"))
                .output())
        .contains("The model does not fit. tile 7 is full");
  }

  @Test
  void keepsTheSummaryOfAModelThatDoesNotFit() throws Exception {
    assertThat(run(Settings.DEFAULTS, Map.of("STAND_IN_FULL", "1")).status()).isEqualTo(1);
    assertThat(folder.resolve("out/summary.txt")).content().contains("out of memory");
  }
}
