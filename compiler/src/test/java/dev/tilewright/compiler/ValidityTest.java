package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.annotated;
import static dev.tilewright.compiler.Fixtures.layers;
import static dev.tilewright.compiler.Fixtures.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidityTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      enableGradientAccumulation=true | needs training
      loss=loss accumulationFactor=4 | enableGradientAccumulation
      loss=h0 | must be a float scalar
      loss=los | did you mean 'loss'
      anchors.ghost=All | no tensor 'ghost'
      batchesPerStep=4 anchors.h0=EveryN(3) | does not divide
      virtualGraphMode=Manual | no node has an IPU
      virtualGraphMode=Off executionPhaseSettings.phases=2 | not ExecutionPhases
      virtualGraphMode=Auto numIOTiles=30 | even number from 32
      numIOTiles=32 | need virtual graphs
      aliasZeroCopy=true | needs explicitRecomputation
      enableExplicitMainLoops=true | needs useHostCopyOps
      enablePipelining=true | at least two IPUs
      virtualGraphMode=Auto ipus=2 enablePipelining=true | batchesPerStep of at least 2
      virtualGraphMode=Auto ipus=9 | too few to split
      virtualGraphMode=Auto ipus=2 virtualGraphSplitRatios=[0.5,0.2] | sum to 1
      ipus=3 enableReplicatedGraphs=true replicatedGraphCount=2 | cannot be divided
      batchSerializationSettings.factor=5 | only 4 samples
      exchangeStrategy=OverlapLoops | needs numIOTiles
      loss=loss optimizer.mode=Lamb | another optimizer.type
      tensorLocationSettingsOverride.w9.storage=OffChip | no tensor 'w9'
      dims.batch=2 | no symbolic dimension 'batch'
      """)
  void contradictorySettingsNameTheirCause(String settings, String cause) {
    assertThatThrownBy(() -> profile(layers(2, 4, 8), settings))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void allBrokenPlacementRulesComeAtOnceWithTheirNodes() {
    Model model =
        annotated(
            annotated(
                layers(3, 4, 8, ModelBuilder::virtualGraph),
                "m1",
                a -> a.with(Annotations.PIPELINE_STAGE, 1)),
            "m2",
            a -> a.with(Annotations.PIPELINE_STAGE, 0));
    List<Problem> problems =
        catchThrowableOfType(
                ModelException.class, () -> profile(model, "ipus=2 enablePipelining=true"))
            .problems();
    NodeId m2 = model.graph().producer("m2").orElseThrow().id();
    assertThat(problems).hasSize(4);
    assertThat(
            problems.stream().filter(problem -> problem.nodes().contains(m2)).map(Problem::message))
        .anyMatch(m -> m.contains("higher one"))
        .anyMatch(m -> m.contains("earlier pipeline stage"))
        .anyMatch(m -> m.contains("must be on one IPU"));
  }

  @Test
  void sizesPastTheLimitsAreRefusedAtOnce() {
    assertThatThrownBy(
            () -> profile(layers(130, 4096, 2), "batchSerializationSettings.factor=4096"))
        .hasMessageContaining("past the limit of 1000000 ops");
    assertThatThrownBy(
            () ->
                profile(
                    layers(2, 4, 8, (b, i) -> b.pipelineStage(1_000_000 * i)),
                    "enablePipelining=true batchesPerStep=2000000"))
        .hasMessageContaining("limit is 256 pipeline stages");
    assertThatThrownBy(() -> profile(layers(1, 1L << 50, 2), "")).hasMessageContaining("too large");
  }

  @Test
  void phasesMustExistAndSuitTheirIpus() {
    Model model =
        annotated(
            layers(3, 4, 8, ModelBuilder::executionPhase), "m0", a -> a.with(Annotations.IPU, 1));
    assertThatThrownBy(
            () -> profile(model, "executionPhaseSettings.phases=2 executionPhaseSettings.stages=2"))
        .hasMessageContainingAll("in a later one: MatMul 'm2'", "odd ones: MatMul 'm0'");
  }

  @Test
  void theFirstAnnotationTakesEffectAndItsReadersFollow() {
    Profile profile =
        profile(annotated(layers(2, 4, 8), "m1", a -> a.with(Annotations.IPU, 1)), "");
    assertThat(profile.ops().stream().filter(op -> op.pass() == Pass.FORWARD).map(OpProfile::ipu))
        .containsExactly(0, 0, 1, 1);
    assertThat(profile.warnings()).anyMatch(warning -> warning.contains("take their producer's"));
  }

  @Test
  void settingsWithNoEffectAreReported() {
    assertThat(
            profile(
                    layers(1, 4, 8),
                    "enableStochasticRounding=true engineOptions.autoReport.all=true")
                .warnings())
        .hasSize(1)
        .allMatch(warning -> warning.contains("no effect on the IPU model"));
  }

  @Test
  void anUnboundDimensionIsOneWithAWarning() {
    ModelBuilder b = new ModelBuilder(11);
    b.output(
        b.op(
            "Relu",
            b.input(
                "x",
                TensorType.of(
                    ElementType.FLOAT32,
                    List.of(new Dim.Symbolic(1, List.of("batch")), new Dim.Fixed(4))))));
    assertThat(profile(b.build(), "").warnings()).singleElement().asString().contains("dims.batch");
    assertThat(profile(b.build(), "dims.batch=3").run().batchSize()).isEqualTo(3);
    assertThat(
            Sessions.withShapesOf(
                    Map.of("x", NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, 7, 5, 4))),
                    b.build(),
                    Settings.DEFAULTS)
                .entries())
        .isEqualTo(Map.of("dims.batch", "5"));
  }

  @Test
  void theCompiledGraphShowsCopiesLoadsAndGradients() {
    Model model = layers(2, 4, 8, ModelBuilder::virtualGraph);
    CompiledGraph.View view =
        CompiledGraph.of(
            Compiler.compile(
                    model,
                    Fixtures.settings(
                        "loss=loss enablePipelining=true batchesPerStep=3 weightTensorLocationSettings.location.storage=OffChip"))
                .program());
    assertThat(view.model().graph().nodes())
        .extracting(Node::opType)
        .contains(
            "HostLoad",
            "RemoteLoad",
            "IpuCopy",
            "Stash",
            "Restore",
            "MatMulGrad",
            "SgdUpdate",
            "RemoteStore");
    assertThat(TopologicalOrder.of(view.model().graph()).blocked()).isEmpty();
    assertThat(view.sources().values()).allMatch(id -> model.node(id).isPresent());
  }
}
