package dev.tilewright.compiler.export;

import static dev.tilewright.onnx.tensor.ElementType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Fixtures;
import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.poplar.PoplarException;
import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.diff.TensorDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PopartExportTest {
  private static Model export(Model model, String settings) {
    return PopartExport.of(model, Fixtures.settings(settings)).model();
  }

  private static Model normalised() {
    var b = new ModelBuilder(20);
    String h = b.input("x", FLOAT32, 2, 8);
    try (var _ = b.virtualGraph(0)) {
      h = b.node("MatMul", h, b.randomWeight("w", 8, 8)).named("dense").output("m");
    }
    try (var _ = b.virtualGraph(1)) {
      h = b.node("LayerNormalization", h, b.randomWeight("s", 8)).named("norm").output("n");
    }
    b.recomputeOutputInBackwardPass(h);
    b.output(
        b.node("ReduceSum", b.node("Gelu", h).named("act").output("y"))
            .set("keepdims", 0)
            .output("loss"));
    return b.build();
  }

  @Test
  void everyNodeIsPlacedAndKeepsItsSourcesAnnotations() {
    PopartExport export =
        PopartExport.of(
            normalised(),
            Fixtures.settings(
                "enablePipelining=true batchesPerStep=4 loss=loss explicitRecomputation=true useHostCopyOps=true enableExplicitMainLoops=true"));
    List<Node> nodes = export.model().graph().nodes();
    assertThat(nodes)
        .allSatisfy(
            node ->
                assertThat(node.annotations().pipelineStage())
                    .isPresent()
                    .isEqualTo(node.annotations().ipu()));
    assertThat(nodes)
        .filteredOn(node -> node.name().startsWith("norm"))
        .hasSizeGreaterThan(5)
        .allMatch(node -> node.annotations().recompute().equals(Optional.of(true)));
    assertThat(nodes)
        .filteredOn(node -> node.name().startsWith("act"))
        .isNotEmpty()
        .allMatch(node -> node.annotations().ipu().equals(OptionalInt.of(1)));
    assertThat(export.plan().options())
        .contains(new SessionPlan.Field("virtualGraphMode", List.of("Manual"), false));
  }

  @Test
  void onlyWeightsAreInitialisersAndTrainingGivesTheSameGradients() {
    String training = "loss=loss anchors.Gradient___w=All anchors.n=All";
    Model exported = export(normalised(), training);
    assertThat(exported.graph().initializers())
        .extracting(Initializer::name)
        .containsExactly("w", "s");
    Fixtures.assertClose(Fixtures.run(exported, training), Fixtures.run(normalised(), training));
  }

  @Test
  void aCheckpointKeepsItsOptimiserState() {
    String training = "loss=loss optimizer.type=Adam";
    try (Session session = Sessions.open(normalised(), Fixtures.settings(training))) {
      assertThat(export(session.checkpoint(), training).graph().initializers())
          .extracting(Initializer::name)
          .contains("Accl1___w", "Step___s");
    }
  }

  @Test
  void halfPrecisionIsStoredRawAndNormalisesInPopartsOperator() {
    Model exported = export(normalised(), "precision=half anchors.y=All");
    Initializer weight =
        ModelReader.read(ModelWriter.toBytes(exported)).graph().initializer("w").orElseThrow();
    assertThat(weight.info().type()).isEqualTo(ElementType.FLOAT16);
    assertThat(weight.toProto().getRawData().size()).isEqualTo(128);
    assertThat(exported.graph().nodes())
        .allMatch(node -> node.annotations().ipu().isPresent())
        .anyMatch(node -> node.opType().equals("GroupNormalization"));
    assertThat(
            TensorDiff.between(
                Fixtures.run(exported, ""),
                Fixtures.run(normalised(), "anchors.y=All"),
                new Tolerance(0.02, 0.01)))
        .isEmpty();
  }

  @Test
  void typedFloat16DataBecomesRaw() {
    var b = new ModelBuilder(11);
    b.output(
        b.op(
            "Add",
            b.input("x", ElementType.FLOAT16, 2),
            b.initializer("w", NdArray.zerosOnHeap(TensorInfo.of(ElementType.FLOAT16, 2)))));
    Model model =
        StoredTensors.map(
            b.build(),
            stored ->
                Initializer.of(
                    stored.header().toBuilder().addInt32Data(0x3c00).addInt32Data(0x4000).build()));
    Initializer weight = export(model, "").graph().initializer("w").orElseThrow();
    assertThat(weight.toProto().getInt32DataCount()).isZero();
    assertThat(weight.load().toDoubles()).containsExactly(1, 2);

    Graph graph = model.graph();
    Node constant =
        Node.of(
            "",
            "Constant",
            List.of(),
            List.of("w"),
            Attributes.EMPTY.with("value", new Attribute.Tensor(graph.initializers().getFirst())));
    Model inline =
        model.withGraph(
            graph
                .withInitializers(List.of())
                .withNodes(List.of(constant, graph.nodes().getFirst())));
    assertThat(StoredTensors.of(export(inline, "")))
        .singleElement()
        .matches(stored -> stored.toProto().getRawData().size() == 4);
  }

  @Test
  void namesEachNodeThatCannotGoButNotThoseAfterItOrUnused(@TempDir Path folder) {
    var b = new ModelBuilder(17);
    String x = b.input("x", FLOAT32, 2, 2);
    b.node("Det", x).named("unused").output();
    b.output(
        b.op("Neg", b.node("NonZero", x).named("find").output()),
        b.op("Neg", b.node("Det", x).named("volume").output()));
    Model model = b.build();
    PopartExport export = PopartExport.of(model, Settings.DEFAULTS);
    assertThat(export.problems())
        .filteredOn(Problem::isError)
        .extracting(problem -> model.node(problem.nodes().getFirst()).orElseThrow().name())
        .containsExactly("find", "volume");
    assertThatThrownBy(() -> export.writeTo(folder))
        .hasMessageContainingAll("fixed shape", "PopART has no Det");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void stripsAnnotationsAndNothingElse() {
    Model model = normalised().withMetadata(Map.of("__tile_set/x", "1", "author", "a"));
    Model plain = PopartExport.withoutAnnotations(model);
    assertThat(plain.metadata()).containsOnlyKeys("author");
    assertThat(plain.graph().nodes())
        .hasSameSizeAs(model.graph().nodes())
        .allMatch(node -> node.annotations().only().isEmpty());
    assertThat(plain.graph().producer("loss").orElseThrow().attributes().has("keepdims")).isTrue();
  }

  @Test
  void withoutAnSdkNothingFallsBack() {
    Settings real = Fixtures.settings("device=ipu");
    assertThatThrownBy(() -> Sessions.open(normalised(), real, new Bridge(Map.of())))
        .isInstanceOf(PoplarException.class)
        .hasMessageContaining("No Poplar SDK");
    assertThat(Fixtures.profile(normalised(), "device=ipu").warnings())
        .anyMatch(warning -> warning.contains("this profile is an estimate"));
  }

  @Test
  void warningsAboutTheEstimateAreLeftOut() {
    Settings idle =
        Settings.DEFAULTS
            .with("engineOptions.debug.instrument", "true")
            .with("optimizer.lossScaling", "2");
    for (String device : List.of("model", "ipu")) {
      Settings settings = idle.with("device", device);
      assertThat(Compiler.compile(normalised(), settings).profile().warnings())
          .anyMatch(warning -> warning.contains("the IPU model"));
      assertThat(PopartExport.of(normalised(), settings).problems())
          .extracting(Problem::message)
          .noneMatch(message -> message.contains("the IPU model"))
          .anyMatch(message -> message.contains("lossScaling"));
    }
  }
}
