package dev.tilewright.compiler.export;

import static dev.tilewright.compiler.Fixtures.layers;
import static dev.tilewright.onnx.tensor.ElementType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Fixtures;
import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The estimate and the export keep to what PopART 3.4 does. Paths are under its {@code willow/src}.
 */
class PopartSourceTest {
  private static PopartExport export(Model model, String settings) {
    return PopartExport.of(model, Fixtures.settings(settings));
  }

  private static List<String> blockers(Model model, String settings) {
    return export(model, settings).problems().stream()
        .filter(Problem::isError)
        .map(Problem::toString)
        .toList();
  }

  private static SessionPlan.Field option(String path, String value) {
    return new SessionPlan.Field(path, List.of(value), false);
  }

  /** popx/op/matmulx.cpp, appendPoplarOptionsForOp. */
  @Test
  void theMatMulsPartialsTypeGoesWhereItIsNotOverwritten() {
    SessionPlan plan =
        export(layers(1, 4, 8), "matmulOptions.partialsType=half partialsTypeMatMuls=float").plan();
    assertThat(plan.options()).contains(option("partialsTypeMatMuls", "half"));
    assertThat(plan.maps().get("matmulOptions")).doesNotContainKey("partialsType");
  }

  /** transforms/pipeline.cpp, addNewRestoreOp. */
  @Test
  void aRestoredTensorCanBeAnchored() {
    Model model = layers(2, 4, 8, (b, layer) -> b.virtualGraph(layer));
    String pipelined =
        "loss=loss optimizer.type=SGD enablePipelining=true enableGradientAccumulation=true accumulationFactor=4 anchors.h0=All ";
    Map<String, NdArray> results = Fixtures.run(model, pipelined + "anchors.Restored___h0=All");
    assertThat(results.get("Restored___h0")).isEqualTo(results.get("h0"));
    assertThatThrownBy(() -> Fixtures.profile(model, pipelined + "anchors.Restored___h1=All"))
        .hasMessageContaining("never restored");
  }

  /** A weight is loaded again for its backward phase: transforms/streamingmemoryopinserter.cpp. */
  @Test
  void eachLoadOfAWeightHasItsOwnPhase() {
    Model model = layers(4, 64, 128, (b, layer) -> b.executionPhase(layer));
    Profile profile =
        Fixtures.profile(
            model,
            "loss=loss optimizer.type=SGD weightTensorLocationSettings.location.storage=OffChip");
    assertThat(profile.ops())
        .filteredOn(op -> op.node().equals("m1") && op.type().equals("RemoteLoad"))
        .extracting(op -> op.phase().orElseThrow())
        .containsExactly(0, 4);
  }

  /** popx/op/gatherx.cpp reinterprets the indices as unsigned. */
  @Test
  void indicesThatArriveAtRunTimeAreWrapped() {
    var b = new ModelBuilder(11);
    b.output(
        b.node("Gather", b.randomWeight("table", 8, 4), b.input("i", ElementType.INT32, 3))
            .output("y"));
    assertThat(export(b.build(), "").model().graph().nodes())
        .extracting(Node::opType)
        .containsSubsequence("Less", "Where", "Gather");
  }

  /** op/lstm.cpp, op/gru.cpp, op/rnn.cpp and popx/op/rnnx.cpp. */
  @ParameterizedTest
  @CsvSource({"LSTM, 4, 0.1", "GRU, 3, 0.3", "RNN, 1, 0.6"})
  void aRecurrentLayerIsCreditedOnlyWithWhatItReads(String type, long gates, double proportion) {
    var b = new ModelBuilder(11);
    b.output(
        b.node(
                type,
                b.input("x", FLOAT32, 3, 8, 64),
                b.randomWeight("w", 1, gates * 64, 64),
                b.randomWeight("r", 1, gates * 64, 64))
            .set("hidden_size", 64)
            .output("y"));
    String settings = "lstmOptions.availableMemoryProportion=0.3 precision=half";
    Model limited =
        Fixtures.annotated(b.build(), "y", on -> on.with(Annotations.AVAILABLE_MEMORY, 0.1f));
    Profile profile = Fixtures.profile(limited, settings);
    assertThat(profile.ops().stream().flatMap(op -> op.plan().stream()))
        .extracting(PlanReport::proportion)
        .containsExactly(proportion);
    Profile halved =
        Fixtures.profile(
            Fixtures.annotated(limited, "y", on -> on.with(Annotations.PARTIALS_TYPE, "half")),
            settings);
    assertThat(halved.cycles()).isEqualTo(profile.cycles());
    assertThat(halved.warnings())
        .anyMatch(warning -> warning.startsWith("The partials type has no effect"));
  }

  /** op/matmul.cpp, ir.cpp, transforms/mainloops.cpp. */
  @Test
  void everyBlockerIsListedAtOnce() {
    Model model =
        Fixtures.annotated(
            layers(1, 4, 8),
            "m0",
            on ->
                on.with(Annotations.SERIALIZE_MODE, "output_channels")
                    .with(Annotations.SERIALIZE_FACTOR, 3)
                    .with(Annotations.SERIALIZE_PRECISION, 0));
    assertThat(
            blockers(
                model,
                "enableReplicatedGraphs=true replicatedGraphCount=3 batchesPerStep=4 anchors.h0=EveryN(2) useHostCopyOps=true enableExplicitMainLoops=true"))
        .satisfiesExactly(
            one -> assertThat(one).contains("3 replicas", "Use 2 or 4"),
            one -> assertThat(one).contains("EveryN(2) with explicit main loops"),
            one -> assertThat(one).contains("factor 3", "axis of 8", "such as 2"));
  }

  /**
   * popx/irlowering.cpp for EveryN; ir.cpp, getNumPipelineStages; transforms/pipeline.cpp for the
   * weight.
   */
  @Test
  void aPipelineHasNoGapsNoEveryNAndNoWeightOnTwoIpus() {
    var b = new ModelBuilder(11);
    String w = b.randomWeight("w", 8, 8);
    b.output(
        b.node("MatMul", b.node("MatMul", b.input("x", FLOAT32, 4, 8), w).output("a"), w)
            .output("y"));
    Model model =
        Fixtures.annotated(
            Fixtures.annotated(b.build(), "a", on -> on.with(Annotations.IPU, 0)),
            "y",
            on -> on.with(Annotations.IPU, 2));
    assertThat(
            blockers(
                model,
                "enablePipelining=true batchesPerStep=4 anchors.y=EveryN(2) constantWeights=false"))
        .satisfiesExactly(
            one -> assertThat(one).contains("with pipelining"),
            one -> assertThat(one).contains("stage 1 has no node"),
            one -> assertThat(one).contains("cannot copy a weight"));
  }

  /**
   * transforms/auto_virtual_graph.cpp would split over all four IPUs, and want ratios that sum to
   * exactly 1.
   */
  @Test
  void anAutomaticSplitIsWrittenOut() {
    PopartExport export =
        export(
            layers(3, 4, 8),
            "device=ipu ipus=3 virtualGraphMode=Auto virtualGraphSplitRatios=[0.333,0.333,0.3335]");
    assertThat(export.plan().hardware().ipus()).isEqualTo(4);
    assertThat(export.plan().options()).containsExactly(option("virtualGraphMode", "Manual"));
    assertThat(export.model().graph().nodes())
        .filteredOn(node -> node.is("MatMul"))
        .extracting(node -> node.annotations().ipu().orElseThrow())
        .containsExactly(0, 1, 2);
  }

  /** popx/irlowering.cpp: without virtual graphs the IPUs must be as many as the replicas. */
  @Test
  void unusedIpusAreNotAcquired() {
    assertThat(export(layers(1, 4, 8), "device=ipu ipus=4").plan().hardware().ipus()).isEqualTo(1);
  }

  /** tensorinfo.cpp, dataTypeFromString. */
  @Test
  void theOutputTypeHasItsOnnxName() {
    Model model =
        Fixtures.annotated(
            layers(1, 4, 8), "m0", on -> on.with(Annotations.OUTPUT_TYPE, "float32"));
    assertThat(
            export(model, "")
                .model()
                .graph()
                .producer("m0")
                .orElseThrow()
                .attributes()
                .getString(Annotations.OUTPUT_TYPE))
        .isEqualTo("FLOAT");
  }

  /** engineoptionscreator.cpp. */
  @Test
  void debugInformationIsKeptForTheReport() {
    assertThat(export(layers(1, 4, 8), "").plan().maps().get("engineOptions"))
        .containsEntry("debug.retainDebugInformation", "true");
  }

  /** ir.cpp, confirmNonReservedId. */
  @Test
  void aReservedPrefixIsRefusedAnywhereInAName() {
    var b = new ModelBuilder(11);
    b.output(b.op("Neg", b.node("Relu", b.input("x", FLOAT32, 2)).output("my/Index___1")));
    assertThat(blockers(b.build(), "")).singleElement().asString().contains("my/Index___1");
  }

  /** popx/irlowering.cpp, popType: an IPU has no 64-bit integers. */
  @Test
  void integersOnTheDeviceHave32Bits() {
    var b = new ModelBuilder(13);
    String shifted = b.op("Add", b.input("ids", ElementType.INT64, 2), b.ints(2));
    String rows =
        b.op("Reshape", b.op("Gather", b.randomWeight("table", 4, 3), shifted), b.ints(2, 3));
    b.output(b.node("ArgMax", rows).set("axis", 1).output("best"));
    Model exported = export(b.build(), "").model();
    assertThat(
            Stream.concat(exported.graph().inputs().stream(), exported.graph().outputs().stream()))
        .allMatch(value -> value.tensorType().orElseThrow().type() == ElementType.INT32);
    assertThat(StoredTensors.of(exported))
        .filteredOn(stored -> stored.info().type() == ElementType.INT64)
        .allMatch(stored -> stored.load().equals(NdArray.vector(2, 3)));
    assertThat(Fixtures.run(exported, "").get("best").toLongs())
        .isEqualTo(Fixtures.run(b.build(), "").get("best").toLongs());

    var large = new ModelBuilder(13);
    large.output(large.op("Mul", large.input("ids", ElementType.INT64, 2), large.ints(1L << 40)));
    assertThat(blockers(large.build(), "")).singleElement().asString().contains("1099511627776");
  }

  private static Arguments through(
      String file, String type, Function<ModelBuilder, NodeBuilder> node) {
    var b = new ModelBuilder(13);
    b.node("Conv", b.input("x", FLOAT32, 2, 3, 4, 5), b.randomWeight("w", 3, 3, 1, 1)).output("c");
    b.output(b.node("ReduceSumSquare", node.apply(b).output()).set("keepdims", 0).output("loss"));
    return Arguments.argumentSet(file, type, b.build());
  }

  static Stream<Arguments> withoutGradientInPopart() {
    return Stream.of(
        through(
            "op/batchnorm.cpp",
            "BatchNormalization",
            b ->
                b.node(
                    "BatchNormalization",
                    "c",
                    b.randomWeight("s", 3),
                    b.randomWeight("b", 3),
                    b.randomWeight("m", 3),
                    b.initializer("v", NdArray.ofFloats(Shape.of(3), 1, 2, 3)))),
        through(
            "popx/op/resizex.cpp",
            "Resize",
            b ->
                b.node("Resize", "c", "", b.constant(NdArray.ofFloats(Shape.of(4), 1, 1, 2, 0.7f)))
                    .set("mode", "linear")),
        through(
            "popx/op/resizex.cpp, corners",
            "Resize",
            b ->
                b.node("Resize", "c", "", "", b.ints(2, 3, 7, 9))
                    .set("mode", "linear")
                    .set("coordinate_transformation_mode", "align_corners")),
        through(
            "op/pad.cpp, reflect",
            "Pad",
            b -> b.node("Pad", "c", b.ints(0, 0, 2, 1, 0, 0, 1, 3)).set("mode", "reflect")),
        through(
            "op/pad.cpp, edge",
            "Pad",
            b -> b.node("Pad", "c", b.ints(0, 0, 2, 1, 0, 0, 1, 3)).set("mode", "edge")),
        through("op/prelu.cpp", "PRelu", b -> b.node("PRelu", "c", b.randomWeight("s", 3, 1, 1))));
  }

  @ParameterizedTest
  @MethodSource("withoutGradientInPopart")
  void whatPopartCannotTrainThroughIsRewrittenWithTheSameGradients(String type, Model model) {
    String training = "loss=loss anchors.loss=All anchors.Gradient___w=All";
    Model exported = export(model, training).model();
    assertThat(exported.graph().nodes()).noneMatch(node -> node.is(type));
    Fixtures.assertClose(Fixtures.run(exported, training), Fixtures.run(model, training));
    assertThat(export(model, "").model().graph().nodes()).anyMatch(node -> node.is(type));
  }

  /** op/scaledadd.cpp has no getGradOps. */
  @Test
  void anOperatorWithoutAGradientThereBlocksTraining() {
    Model model =
        (Model)
            through(
                    "op/scaledadd.cpp",
                    "ScaledAdd",
                    b -> b.graphcore("ScaledAdd", "c", "c").named("blend"))
                .get()[1];
    assertThat(blockers(model, "loss=loss"))
        .singleElement()
        .asString()
        .contains("'blend'", "no gradient");
    assertThat(blockers(model, "")).isEmpty();
  }

  @Test
  void anOldDropoutsUnusedMaskIsNoObstacle() {
    var b = new ModelBuilder(9);
    b.output(b.node("Dropout", b.input("x", FLOAT32, 1, 4)).outputs(2).getFirst());
    Fixtures.assertClose(
        Fixtures.run(export(b.build(), "").model(), ""), Fixtures.run(b.build(), ""));
  }

  @Test
  void aVeryLargeStreamIsNamedWithItsSize() {
    var b = new ModelBuilder(13);
    b.output(b.node("Expand", b.input("x", FLOAT32, 1), b.ints(40 << 20)).output("big"));
    assertThat(export(b.build(), "").problems())
        .singleElement()
        .asString()
        .contains("'big'", "160 MiB");
  }
}
