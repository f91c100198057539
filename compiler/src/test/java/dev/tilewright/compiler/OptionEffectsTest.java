package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.STREAMED;
import static dev.tilewright.compiler.Fixtures.layers;
import static dev.tilewright.compiler.Fixtures.profile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each option moves the figure that it exists to move. */
class OptionEffectsTest {
  private static final Model DEEP = layers(12, 512, 256);
  private static final Model WIDE_BATCH = layers(4, 8192, 128);
  private static final Model PHASED = layers(4, 1024, 256, (b, i) -> b.executionPhase(4 * i));
  private static final String TRAIN = " loss=loss optimizer.type=Adam ";
  private static final String FOUR_IPUS = " ipus=4 virtualGraphMode=Auto ";
  private static final String TWO_REPLICAS = " enableReplicatedGraphs=true replicatedGraphCount=2 ";
  private static final String PHASES =
      TRAIN
          + STREAMED
          + " numIOTiles=64 enableOutlining=false autoRecomputation=Standard explicitRecomputation=true ";
  private static final String SLICES =
      PHASES
          + " batchSerializationSettings.factor=4 executionPhaseSettings.activationIOSchedule=OnDemand ";
  private static final String LOOSE_SLICES =
      SLICES + " batchSerializationSettings.concatOnExecutionPhaseChange=false ";

  private static final ToLongFunction<Profile> CYCLES = profile -> profile.cycles().total();
  private static final ToLongFunction<Profile> IO = profile -> profile.cycles().io();
  private static final ToLongFunction<Profile> EXPOSED = profile -> -profile.cycles().overlapped();
  private static final ToLongFunction<Profile> LARGEST_TILE =
      profile -> profile.memory().maxTileBytes();
  private static final ToLongFunction<Profile> CODE =
      profile ->
          Stream.of(MemoryCategory.values())
              .filter(MemoryCategory::isCode)
              .mapToLong(profile.memory()::totalBytes)
              .sum();
  private static final ToLongFunction<Profile> DATA =
      profile -> profile.memory().totalBytes() - CODE.applyAsLong(profile);
  private static final ToLongFunction<Profile> ACTIVATIONS = bytesOf(MemoryCategory.ACTIVATIONS);

  private static ToLongFunction<Profile> bytesOf(MemoryCategory category) {
    return profile -> profile.memory().totalBytes(category);
  }

  private static void lowers(
      ToLongFunction<Profile> figure, Model model, String base, String change) {
    assertThat(figure.applyAsLong(profile(model, base + " " + change)))
        .as(change)
        .isLessThan(figure.applyAsLong(profile(model, base)));
  }

  private static void raises(
      ToLongFunction<Profile> figure, Model model, String base, String change) {
    lowers(profile -> -figure.applyAsLong(profile), model, base, change);
  }

  @Test
  void virtualGraphsSpreadTheWeights() {
    lowers(LARGEST_TILE, DEEP, TRAIN, FOUR_IPUS);
    raises(IO, DEEP, TRAIN, FOUR_IPUS);
  }

  @Test
  void splitRatiosMoveTheBoundary() {
    raises(
        profile -> profile.ops().stream().filter(op -> op.ipu() == 0).count(),
        DEEP,
        "ipus=2 virtualGraphMode=Auto",
        "virtualGraphSplitRatios=[0.75,0.25]");
  }

  @Test
  void sixtyFourIpusEachGetWork() {
    assertThat(
            profile(
                    layers(64, 4, 8),
                    "ipus=64 virtualGraphMode=Auto enablePipelining=true batchesPerStep=128"
                        + TRAIN)
                .ops()
                .stream()
                .map(OpProfile::ipu)
                .distinct())
        .hasSize(64);
  }

  @Test
  void pipeliningRunsStagesSideBySideAndPaysInStashes() {
    String accumulating =
        TRAIN + FOUR_IPUS + "enableGradientAccumulation=true accumulationFactor=32";
    lowers(CYCLES, DEEP, FOUR_IPUS + "batchesPerStep=32", "enablePipelining=true");
    lowers(CYCLES, DEEP, accumulating, "enablePipelining=true");
    raises(ACTIVATIONS, DEEP, accumulating, "enablePipelining=true");
    lowers(
        ACTIVATIONS, DEEP, accumulating + " enablePipelining=true", "autoRecomputation=Pipeline");
  }

  @Test
  void aStashHoldsOneSlotForEachStageOnTheWayThereAndBack() {
    Program program =
        Compiler.compile(
                layers(3, 4, 8, ModelBuilder::virtualGraph),
                Fixtures.settings(TRAIN + "enablePipelining=true batchesPerStep=5"))
            .program();
    Map<Home, Long> slots =
        program.buffers().stream()
            .filter(buffer -> buffer.role() == Role.STASH)
            .collect(
                Collectors.toMap(Buffer::home, buffer -> buffer.info().shape().dim(0), Math::max));
    assertThat(slots)
        .isEqualTo(Map.of(Placement.FIRST_IPU.home(), 5L, Placement.FIRST_IPU.onIpu(1).home(), 3L));
  }

  @Test
  void accumulationSavesUpdatesAndHoldsSums() {
    String accumulating = "batchesPerStep=1 enableGradientAccumulation=true accumulationFactor=8";
    lowers(CYCLES, DEEP, TRAIN + TWO_REPLICAS + "batchesPerStep=8", accumulating);
    raises(bytesOf(MemoryCategory.OPTIMIZER_STATE), DEEP, TRAIN, accumulating);
    lowers(
        bytesOf(MemoryCategory.OPTIMIZER_STATE),
        DEEP,
        TRAIN + accumulating,
        "accumulatorTensorLocationSettings.location.storage=OffChip");
  }

  @Test
  void replicasPayForCollectivesAndShardingSavesMemory() {
    raises(IO, DEEP, TRAIN, TWO_REPLICAS);
    lowers(
        bytesOf(MemoryCategory.OPTIMIZER_STATE),
        DEEP,
        TRAIN + TWO_REPLICAS,
        "optimizerStateTensorLocationSettings.location.replicatedTensorSharding=On");
    String sharded = "weightTensorLocationSettings.location.replicatedTensorSharding=On";
    lowers(bytesOf(MemoryCategory.WEIGHTS), DEEP, TWO_REPLICAS, sharded);
    raises(
        bytesOf(MemoryCategory.WEIGHTS),
        DEEP,
        TWO_REPLICAS + sharded,
        "weightTensorLocationSettings.minElementsForReplicatedTensorSharding=100000");
  }

  @Test
  void streamingMemoryTakesTheWeightsOffTheChip() {
    String offChip =
        "executionPhaseSettings.phases=6 weightTensorLocationSettings.location.storage=OffChip";
    lowers(DATA, DEEP, "", offChip);
    assertThat(profile(DEEP, offChip).memory().remoteBytes()).isEqualTo(12 * 256 * 256 * 4);
    assertThat(
            profile(DEEP, "tensorLocationSettingsOverride.w3.storage=OffChip")
                .memory()
                .remoteBytes())
        .isEqualTo(256 * 256 * 4);
    assertThat(
            profile(DEEP, offChip + " weightTensorLocationSettings.minElementsForOffChip=100000")
                .memory()
                .remoteBytes())
        .isZero();
    lowers(DATA, DEEP, offChip, "executionPhaseSettings.weightIOSchedule=OnDemand");
  }

  @Test
  void twoStagesStreamOnOneIpuWhileTheOtherComputes() {
    lowers(
        CYCLES,
        layers(24, 64, 256),
        "executionPhaseSettings.phases=3 weightTensorLocationSettings.location.storage=OffChip",
        "executionPhaseSettings.stages=2");
  }

  @Test
  void phaseSchedulesChangeWhatOverlaps() {
    String phases = PHASES + "executionPhaseSettings.phases=6";
    lowers(CYCLES, DEEP, phases, "executionPhaseSettings.schedule=Batch");
    lowers(
        CYCLES,
        DEEP,
        phases + " executionPhaseSettings.schedule=Batch",
        "executionPhaseSettings.schedule=BatchClusteredIO");
    raises(
        IO, DEEP, phases + " executionPhaseSettings.schedule=Batch", "enableMergeExchange=false");
    assertThat(
            profile(DEEP, phases + " executionPhaseSettings.schedule=BatchClusteredIO numIOTiles=0")
                .cycles()
                .overlapped())
        .isZero();
  }

  @Test
  void serialisingTheBatchShrinksActivations() {
    lowers(DATA, WIDE_BATCH, TRAIN, "batchSerializationSettings.factor=8");
    raises(CYCLES, WIDE_BATCH, TRAIN, "batchSerializationSettings.factor=8");
  }

  @Test
  void batchSchedulesOverlapOnlySlicesThatCrossPhasesApart() {
    lowers(
        EXPOSED, PHASED, LOOSE_SLICES, "batchSerializationSettings.batchSchedule=OverlapOnCompute");
    lowers(
        EXPOSED,
        PHASED,
        SLICES + "batchSerializationSettings.batchSchedule=OverlapOnCompute",
        "batchSerializationSettings.concatOnExecutionPhaseChange=false");
  }

  @ParameterizedTest
  @CsvSource({
    "Isomorphic, L0 C0 S0 L1 C1 S1 L2 C2 S2",
    "OverlapOnIo, L0 C0 L1 S0 C1 L2 S1 C2 S2",
    "OverlapOnCompute, L0 L1 C0 S0 L2 C1 S1 C2 S2"
  })
  void batchSchedulesOrderLoadsComputeAndStores(String schedule, String expected) {
    Settings settings =
        Fixtures.settings(
            LOOSE_SLICES
                + "enableMergeExchange=false batchSerializationSettings.factor=3 batchSerializationSettings.batchSchedule="
                + schedule);
    String order =
        Passes.rest(Passes.forward(PHASED, settings, Map.of()), new Reuse()).ops().stream()
            .filter(op -> op.placement().phase() == 4 && op.slice() != Op.WHOLE_BATCH)
            .flatMap(
                op ->
                    Stream.ofNullable(
                            Map.of("RemoteLoad", "L", "MatMul", "C", "RemoteStore", "S")
                                .get(op.origin().type()))
                        .map(letter -> letter + op.slice()))
            .collect(Collectors.joining(" "));
    assertThat(order).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"input_channels", "reducing_dim", "output_channels"})
  void serialisingAMatMulShrinksItsTemporaries(String mode) {
    Model whole = layers(1, 2048, 1024);
    Model pieces =
        Fixtures.annotated(
            whole,
            "m0",
            a ->
                a.with(Annotations.SERIALIZE_MODE, mode)
                    .with(Annotations.SERIALIZE_FACTOR, 8)
                    .with(Annotations.SERIALIZE_PRECISION, 0));
    ToLongFunction<Model> temporaries =
        model ->
            profile(model, "").ops().stream().mapToLong(OpProfile::tempBytes).max().orElseThrow();
    assertThat(temporaries.applyAsLong(pieces)).isLessThan(temporaries.applyAsLong(whole));
  }

  @Test
  void recomputationTradesCyclesForActivations() {
    Model model = layers(40, 2048, 64);
    lowers(ACTIVATIONS, model, TRAIN, "autoRecomputation=Standard");
    raises(CYCLES, model, TRAIN, "autoRecomputation=Standard");
    raises(CYCLES, model, TRAIN + "autoRecomputation=Standard", "autoRecomputation=RecomputeAll");
    raises(
        CODE,
        DEEP,
        TRAIN + "autoRecomputation=RecomputeAll enableOutlining=false",
        "explicitRecomputation=true");
  }

  @Test
  void onlyMarkedOrNormalisingOpsAreRecomputed() {
    ModelBuilder b = new ModelBuilder(17);
    String norm =
        b.node(
                "LayerNormalization",
                b.input("x", ElementType.FLOAT32, 4, 8),
                b.randomWeight("scale", 8))
            .named("norm")
            .output();
    String h =
        b.node("Tanh", b.op("MatMul", norm, b.randomWeight("w", 8, 8))).named("tanh").output("h");
    b.output(b.graphcore("IdentityLoss", h).set("reduction", "Sum").output("loss"));
    BiFunction<Model, String, Stream<String>> recomputed =
        (model, more) ->
            profile(model, TRAIN + more).ops().stream()
                .filter(op -> op.pass() == Pass.RECOMPUTE)
                .map(OpProfile::node);
    assertThat(recomputed.apply(b.build(), "autoRecomputation=NormOnly")).containsExactly("norm");
    assertThat(
            recomputed.apply(
                Fixtures.annotated(
                    b.build(), "h", a -> a.with(Annotations.RECOMPUTE, Annotations.RECOMPUTE_CODE)),
                ""))
        .containsExactly("tanh");
  }

  @Test
  void outliningSavesCodeAndCostsCopies() {
    String unpruned = "enableOutliningCopyCostPruning=false explicitRecomputation=true ";
    lowers(CODE, DEEP, unpruned + "enableOutlining=false", "enableOutlining=true");
    raises(CYCLES, DEEP, unpruned + "enableOutlining=false", "enableOutlining=true");
    raises(CODE, DEEP, unpruned, "outlineThreshold=1e6");
    lowers(CYCLES, DEEP, unpruned, "aliasZeroCopy=true");
    lowers(
        CYCLES,
        DEEP,
        unpruned + "outlineThreshold=-1 " + TRAIN,
        "enableOutliningCopyCostPruning=true");
  }

  @Test
  void hostIoOverlapsThroughIoTiles() {
    String ioTiles =
        "virtualGraphMode=Auto numIOTiles=64 useHostCopyOps=true enableExplicitMainLoops=true batchesPerStep=16";
    assertThat(profile(DEEP, ioTiles).cycles().overlapped()).isZero();
    lowers(CYCLES, DEEP, ioTiles, "exchangeStrategy=OverlapInnerLoop");
    assertThat(
            profile(DEEP.withMetadata(Map.of("__exchange_strategy/x", "1")), ioTiles)
                .cycles()
                .overlapped())
        .isPositive();
  }

  /** PopART: transforms/overlapio.cpp decomposes the step loop too. */
  @Test
  void overlapLoopsReadsTheNextBatchDuringTheUpdate() {
    lowers(
        CYCLES,
        DEEP,
        TRAIN
            + " virtualGraphMode=Auto numIOTiles=64 useHostCopyOps=true enableExplicitMainLoops=true batchesPerStep=4 enableGradientAccumulation=true accumulationFactor=4 exchangeStrategy=OverlapInnerLoop",
        "exchangeStrategy=OverlapLoops");
  }

  @Test
  void aLoopingPlanLaysOutOneSliceOfItsOperandAtATime() {
    Profile profile = profile(layers(2, 49_152, 1024), "availableMemoryProportion=0.05");
    MemoryProfile.Ipu ipu = profile.memory().ipus().getFirst();
    assertThat(
            ipu.byCategory().get(MemoryCategory.MESSAGES).max()
                + ipu.byCategory().get(MemoryCategory.TEMPORARIES).max())
        .isLessThan(64 * 1024);
  }

  @Test
  void halfPrecisionHalvesTheWeights() {
    assertThat(profile(DEEP, "precision=half").memory().totalBytes(MemoryCategory.WEIGHTS))
        .isEqualTo(profile(DEEP, "").memory().totalBytes(MemoryCategory.WEIGHTS) / 2);
    lowers(CYCLES, DEEP, "precision=half", "partialsTypeMatMuls=half");
  }

  @Test
  void anAnnotationBeatsThePlannersDefaultWhichBeatsTheGeneralOne() {
    Model model =
        Fixtures.annotated(layers(2, 8, 8), "m0", a -> a.with(Annotations.AVAILABLE_MEMORY, 0.25f));
    List<Double> proportions =
        Passes.rest(
                Passes.forward(
                    model,
                    Fixtures.settings(
                        TRAIN
                            + "enableOutlining=false availableMemoryProportion=0.1 matmulOptions.availableMemoryProportion=0.4"),
                    Map.of()),
                new Reuse())
            .ops()
            .stream()
            .filter(op -> op.origin().type().equals("MatMul") && op.operator() != null)
            .map(op -> op.hints().proportion())
            .toList();
    assertThat(proportions).containsExactly(0.25, 0.4, 0.4, 0.4, 0.25);
  }

  @Test
  void aDeformableConvolutionTakesTheOptionsOfConvolutions() {
    ModelBuilder b = new ModelBuilder(19);
    b.output(
        b.op(
            "DeformConv",
            b.input("x", ElementType.FLOAT32, 1, 4, 8, 8),
            b.randomWeight("w", 4, 4, 3, 3),
            b.input("offsets", ElementType.FLOAT32, 1, 18, 6, 6)));

    Profile profile =
        Fixtures.profile(b.build(), "convolutionOptions.availableMemoryProportion=0.3");

    assertThat(profile.ops().stream().flatMap(op -> op.plan().stream()).map(PlanReport::proportion))
        .containsExactly(0.3);
  }
}
