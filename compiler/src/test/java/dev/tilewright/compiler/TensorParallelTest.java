package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TensorParallelTest {
  private static Model annotatedEverywhere(Model model, int ranks) {
    return model.mapGraphs(
        graph ->
            graph.mapNodes(
                node ->
                    node.withAttributes(
                        node.attributes().with(Annotations.TENSOR_PARALLEL, ranks))));
  }

  private static long macsOn(Profile profile, int ipu) {
    return profile.ops().stream().filter(op -> op.ipu() == ipu).mapToLong(OpProfile::macs).sum();
  }

  static List<RuntimeCase> cases() throws IOException {
    return RuntimeCase.all().stream()
        .filter(
            example ->
                example
                    .operator()
                    .matches(".*(MatMul|Gemm|Attention|MoE|Embed|Gather|FusedConv).*"))
        .toList();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aSplitOperatorGivesTheSameValues(RuntimeCase example) {
    try (Session whole = Sessions.open(example.model(), settings("target=toy"));
        Session split =
            Sessions.open(annotatedEverywhere(example.model(), 2), settings("target=toy"))) {
      assertThat(split.profile().run().ipus()).isEqualTo(2);
      assertClose(split.run(example.inputs()), whole.run(example.inputs()));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ipus=2",
        "ipus=4 virtualGraphMode=Auto",
        "ipus=4 virtualGraphMode=Auto enablePipelining=true",
        "ipus=4 virtualGraphMode=Auto enablePipelining=true autoRecomputation=Pipeline",
        "ipus=2 autoRecomputation=Standard",
        "ipus=2 batchSerializationSettings.factor=2",
        "ipus=2 virtualGraphMode=ExecutionPhases executionPhaseSettings.phases=2 weightTensorLocationSettings.location.storage=OffChip",
        "ipus=4 enableReplicatedGraphs=true replicatedGraphCount=2",
        "ipus=4 enableReplicatedGraphs=true replicatedGraphCount=2 optimizerStateTensorLocationSettings.location.replicatedTensorSharding=On optimizerStateTensorLocationSettings.minElementsForReplicatedTensorSharding=2"
      })
  void trainingEndsInTheSameWeightsAndOptimiserState(String arrangement) {
    assertTrainsAlike(arrangement, "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ipus=2",
        "ipus=4 virtualGraphMode=Auto enablePipelining=true",
        "ipus=2 virtualGraphMode=ExecutionPhases executionPhaseSettings.phases=2 weightTensorLocationSettings.location.storage=OffChip",
        "ipus=4 enableReplicatedGraphs=true replicatedGraphCount=2 optimizerStateTensorLocationSettings.location.replicatedTensorSharding=On optimizerStateTensorLocationSettings.minElementsForReplicatedTensorSharding=2"
      })
  void lambAndClippingTakeTheNormsOfWholeTensors(String arrangement) {
    assertTrainsAlike(
        arrangement,
        "optimizer.mode=Lamb optimizer.defaultEps=0.1 optimizer.defaultWeightDecay=0.1 ");
    assertTrainsAlike(
        arrangement, "optimizer.defaultEps=0.1 optimizer.clipNormSettings.maxNorm=0.05 ");
  }

  private static void assertTrainsAlike(String arrangement, String optimizer) {
    String training =
        "target=toy loss=loss optimizer.type=Adam enableGradientAccumulation=true accumulationFactor=4 "
            + optimizer;
    String replicas =
        arrangement.contains("replicatedGraphCount")
            ? "enableReplicatedGraphs=true replicatedGraphCount=2"
            : "";
    Model model = layers(5, 4, 32);
    try (Session whole = Sessions.open(model, settings(training + replicas));
        Session split =
            Sessions.open(model, settings(training + arrangement + " tensorParallel=2"))) {
      Map<String, NdArray> inputs = RunInputs.random(whole.dataFlow(), 1);
      assertClose(split.run(inputs), whole.run(inputs));
      assertClose(split.readWeights(), whole.readWeights());
    }
  }

  @Test
  void attentionAndEmbeddingsTrainInParts() {
    ModelBuilder b = new ModelBuilder(23);
    String table = b.randomWeight("table", 64, 32);
    String x = b.op("Gather", table, b.input("ids", ElementType.INT64, 2, 3));
    String[] projected =
        Stream.of("q", "k", "v")
            .map(
                name ->
                    b.op(
                        "Add",
                        b.op("MatMul", x, b.randomWeight(name, 32, 32)),
                        b.randomWeight(name + "b", 32)))
            .toArray(String[]::new);
    String mixed =
        b.node("Attention", projected).set("q_num_heads", 4).set("kv_num_heads", 4).output();
    String normal =
        b.op(
            "LayerNormalization",
            b.op("MatMul", mixed, b.randomWeight("o", 32, 32)),
            b.randomWeight("scale", 32));
    b.output(
        b.graphcore("L1", b.op("MatMul", normal, b.op("Transpose", table)))
            .set("lambda", 0.1f)
            .set("reduction", "Sum")
            .output("loss"));
    String training = "target=toy loss=loss anchors.loss=All anchors.Gradient___q=All";
    try (Session whole = Sessions.open(b.build(), settings(training));
        Session split = Sessions.open(b.build(), settings(training + " tensorParallel=2"))) {
      Map<String, NdArray> inputs = RunInputs.random(whole.dataFlow(), 1);
      assertClose(split.run(inputs), whole.run(inputs));
      assertClose(split.readWeights(), whole.readWeights());
      assertThat(macsOn(split.profile(), 1)).isEqualTo(macsOn(whole.profile(), 0) / 2);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneProductForQueriesKeysAndValuesIsSplitByHeads(boolean packed) {
    ModelBuilder b = new ModelBuilder(21);
    String x = b.input("x", ElementType.FLOAT32, 1, 1, 32);
    NdArray fields = NdArray.zeros(TensorInfo.of(ElementType.UINT8, 64, 1, 16));
    LongStream.range(0, fields.size()).forEach(i -> fields.setLong(i, i * i % 251));
    String all =
        packed
            ? b.custom(
                    Domains.MICROSOFT,
                    "MatMulNBits",
                    x,
                    b.initializer("fields", fields),
                    b.randomWeight("scales", 64))
                .set("K", 32)
                .set("N", 64)
                .set("block_size", 32)
                .output()
            : b.op("MatMul", x, b.randomWeight("qkv", 32, 64));
    List<String> results =
        b.custom(
                Domains.MICROSOFT,
                "GroupQueryAttention",
                b.op("Add", all, b.randomWeight("bias", 64)),
                "",
                "",
                b.input("past.key", ElementType.FLOAT32, 1, 2, 3, 8),
                b.input("past.value", ElementType.FLOAT32, 1, 2, 3, 8),
                b.constant(NdArray.ofLongs(ElementType.INT32, Shape.of(1), 3)),
                b.constant(NdArray.scalar(ElementType.INT32, 4)))
            .set("num_heads", 4)
            .set("kv_num_heads", 2)
            .outputs("mixed", "present.key", "present.value");
    b.output(
        b.op("MatMul", results.getFirst(), b.randomWeight("o", 32, 32)),
        results.get(1),
        results.get(2));
    assertStateIsSplit(b.build(), 1);
  }

  private static void assertStateIsSplit(Model model, int collectives) {
    String carried = "target=toy" + Decoders.CARRIED;
    try (Session whole = Sessions.open(model, settings(carried));
        Session split = Sessions.open(model, settings(carried + "tensorParallel=2"))) {
      for (int step = 0; step < 3; step++) {
        Map<String, NdArray> inputs = RunInputs.random(whole.dataFlow(), step);
        assertClose(split.run(inputs), whole.run(inputs));
      }
      assertThat(split.profile().memory().totalBytes(MemoryCategory.CARRIED_STATE))
          .isEqualTo(whole.profile().memory().totalBytes(MemoryCategory.CARRIED_STATE));
      assertThat(split.profile().steps())
          .filteredOn(step -> step.kind() == StepProfile.Kind.COLLECTIVE)
          .hasSize(collectives);
    }
  }

  @Test
  void headsStaySplitThroughANormOfRowsThatMixThemWithTokens() {
    ModelBuilder b = new ModelBuilder(23);
    String x =
        b.op("MatMul", b.input("x", ElementType.FLOAT32, 2, 3, 32), b.randomWeight("q", 32, 32));
    String rows =
        b.op("RMSNormalization", b.op("Reshape", x, b.ints(0, -1, 8)), b.randomWeight("scale", 8));
    b.output(b.op("MatMul", b.op("Reshape", rows, b.ints(0, -1, 32)), b.randomWeight("o", 32, 32)));
    try (Session whole = Sessions.open(b.build(), settings("target=toy"));
        Session split = Sessions.open(b.build(), settings("target=toy tensorParallel=2"))) {
      Map<String, NdArray> inputs = RunInputs.random(whole.dataFlow(), 1);
      assertClose(split.run(inputs), whole.run(inputs));
      assertThat(split.profile().steps())
          .filteredOn(step -> step.kind() == StepProfile.Kind.COLLECTIVE)
          .hasSize(1);
    }
  }

  /** A convolution over time and then linear attention, as in Qwen3.5. */
  @ParameterizedTest
  @ValueSource(ints = {1, 70})
  void theStateOfLinearAttentionAndOfItsConvolutionIsSplit(int tokens) {
    ModelBuilder b = new ModelBuilder(21);
    String x =
        b.op(
            "MatMul",
            b.input("x", ElementType.FLOAT32, 2, tokens, 32),
            b.randomWeight("in", 32, 64));
    List<String> convolved =
        b.custom(
                Domains.MICROSOFT,
                "CausalConvWithState",
                b.node("Transpose", x).setInts("perm", 0, 2, 1).output(),
                b.randomWeight("taps", 64, 1, 4),
                b.randomWeight("bias", 64),
                b.input("past.conv", ElementType.FLOAT32, 2, 64, 3))
            .outputs("convolved", "present.conv");
    List<String> parts =
        b.node(
                "Split",
                b.node("Transpose", convolved.getFirst()).setInts("perm", 0, 2, 1).output(),
                b.ints(16, 16, 32))
            .set("axis", 2)
            .outputs("q", "k", "v");
    List<String> mixed =
        b.custom(
                Domains.MICROSOFT,
                "LinearAttention",
                parts.get(0),
                parts.get(1),
                parts.get(2),
                b.input("past.memory", ElementType.FLOAT32, 2, 4, 8, 8))
            .set("q_num_heads", 2)
            .set("kv_num_heads", 4)
            .set("update_rule", "linear")
            .set("scale", 0.01f)
            .outputs("mixed", "present.memory");
    b.output(
        b.op("MatMul", mixed.getFirst(), b.randomWeight("out", 32, 32)),
        convolved.get(1),
        mixed.get(1));
    assertStateIsSplit(b.build(), 2);
  }

  @Test
  void stateThatEveryIpuHoldsWholeIsSaid() {
    ModelBuilder b = new ModelBuilder(17);
    String x =
        b.op("MatMul", b.input("h_in", ElementType.FLOAT32, 32, 32), b.randomWeight("w", 32, 32));
    b.output(b.node("Softmax", x).output("h_out"));
    assertThat(profile(b.build(), "tensorParallel=2 carriedState.h_in=h_out").warnings())
        .anyMatch(warning -> warning.contains("holds the whole state"));
  }

  @Test
  void twoProductsInARowShareOneCollectiveAndEveryIpuHoldsItsPart() {
    Profile whole = profile(layers(2, 8, 512), "");
    Profile split = profile(layers(2, 8, 512), "tensorParallel=4");
    assertThat(split.tensorParallel()).isEqualTo(4);
    assertThat(split.steps())
        .filteredOn(step -> step.kind() == StepProfile.Kind.COLLECTIVE)
        .hasSize(1);
    assertThat(IntStream.range(0, 4).mapToLong(ipu -> macsOn(split, ipu)))
        .containsOnly(macsOn(whole, 0) / 4);
    assertThat(split.memory().ipus()).hasSize(4);
    assertThat(split.memory().totalBytes(MemoryCategory.WEIGHTS))
        .isEqualTo(whole.memory().totalBytes(MemoryCategory.WEIGHTS));
    assertThat(
            split.timeline().stream()
                .filter(Span.Event.class::isInstance)
                .map(span -> ((Span.Event) span).ipu()))
        .contains(0, 1, 2, 3);
  }

  @Test
  void annotationsChooseTheOpsThatAreSplit() {
    Model model = layers(2, 8, 64);
    long each = 8 * 64 * 64;
    assertThat(
            macsOn(
                profile(
                    annotated(model, "m1", own -> own.with(Annotations.TENSOR_PARALLEL, 2)), ""),
                1))
        .isEqualTo(each + each / 2);
    assertThat(
            macsOn(
                profile(
                    annotated(model, "m1", own -> own.with(Annotations.TENSOR_PARALLEL, 1)),
                    "tensorParallel=4"),
                1))
        .isEqualTo(each + each / 4);
    assertThatThrownBy(
            () ->
                profile(
                    annotated(model, "m1", own -> own.with(Annotations.TENSOR_PARALLEL, 2)),
                    "tensorParallel=4"))
        .hasMessageContaining("MatMul 'm1'");
  }

  @Test
  void whatDoesNotDivideIsSaid() {
    assertThat(profile(layers(1, 8, 50), "tensorParallel=4").warnings())
        .anyMatch(warning -> warning.contains("do not divide among 4"));
    assertThatThrownBy(() -> profile(layers(1, 8, 64), "tensorParallel=4 ipus=6"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("multiple of 4");
    assertThatThrownBy(
            () -> PopartExport.of(layers(1, 8, 64), settings("tensorParallel=2")).model())
        .hasMessageContaining("tensorParallel");
  }

  @Test
  void autoBalancesComputeWhereMemoryIsAmple() {
    ModelBuilder b = new ModelBuilder(17);
    String x = b.input("x", ElementType.FLOAT32, 512, 64);
    for (int layer = 0; layer < 8; layer++) {
      x = b.op("MatMul", x, b.randomWeight("w", 64, 64));
    }
    b.output(
        b.op(
            "MatMul",
            b.node("ReduceMean", x).setInts("axes", 0).output(),
            b.randomWeight("head", 64, 1024)));
    Profile profile = profile(b.build(), "ipus=2 virtualGraphMode=Auto");
    assertThat((double) macsOn(profile, 0) / (double) macsOn(profile, 1)).isBetween(0.6, 1.7);
  }
}
