package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.profile.Latency;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.timing.Estimate;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.LongRange;

/**
 * Whatever the placement and the transforms, a model computes what it does on one IPU with none of
 * them.
 */
class TransformsPropertyTest {
  private static final int WIDTH = 6;
  private static final int ROWS = 5;

  /**
   * Lamb scales every step to the weight's norm, so without decay it would magnify a gradient that
   * is only rounding noise.
   */
  private static final String LAMB =
      "Adam optimizer.mode=Lamb optimizer.defaultEps=0.1 optimizer.defaultWeightDecay=0.1";

  @Property(tries = 150, seed = "20", shrinking = ShrinkingMode.OFF)
  void transformsKeepOutputsAndTrainedWeights(@ForAll @LongRange(max = 1_000_000) long seed) {
    Draw draw = new Draw(new SplittableRandom(seed));
    Model model = draw.model();
    String semantics = draw.semantics();
    String transforms = semantics + draw.transforms();
    try {

      Fixtures.assertClose(
          twoRuns(model, transforms),
          twoRuns(
              model.withGraph(
                  model
                      .graph()
                      .mapNodes(
                          node -> node.withAttributes(node.attributes().withoutAnnotations()))),
              semantics + " enableOutlining=false"));
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(transforms + "\n" + e, e);
    }
  }

  /** Each version follows another of the same model, as in a search or while a user edits. */
  @Property(tries = 40, seed = "21", shrinking = ShrinkingMode.OFF)
  void compilingWithReuseEqualsCompilingWithout(@ForAll @LongRange(max = 1_000_000) long seed) {
    Draw draw = new Draw(new SplittableRandom(seed));
    Model model = draw.model();
    Recompiler recompiler = new Recompiler();
    String settings = draw.semantics() + draw.transforms();
    for (int version = 0; version < 5; version++) {
      Profile fresh = Fixtures.profile(model, settings);
      assertThat(recompiler.compile(model, Fixtures.settings(settings)).profile())
          .as(settings)
          .isEqualTo(fresh);
      assertEstimates(recompiler.lower(model, Fixtures.settings(settings)).estimate(), fresh);
      model = draw.reannotated(model);
      settings =
          version % 2 == 0 ? settings : draw.semantics() + draw.transforms() + draw.planning();
    }
  }

  private static void assertEstimates(Estimate estimate, Profile profile) {
    assertThat(estimate.cycles()).isEqualTo(profile.cycles().total());
    assertThat(estimate.latency()).isEqualTo(Latency.of(profile));
    assertThat(estimate.marginal()).isEqualTo(profile.marginal());
    for (int ipu = 0; ipu < estimate.ipus().size(); ipu++) {
      MemoryProfile.Ipu memory = profile.memory().ipus().get(ipu);
      assertThat(estimate.ipus().get(ipu).bytes()).isEqualTo(memory.bytes().max());
      assertThat(estimate.ipus().get(ipu).bytesWithGaps())
          .isEqualTo(memory.bytes().plus(memory.gaps()).max());
    }
  }

  private static Map<String, NdArray> twoRuns(Model model, String settings) {
    try (Session session = Sessions.open(model, Fixtures.settings(settings))) {
      session.run(RunInputs.random(session.dataFlow(), 1));
      Map<String, NdArray> results =
          new TreeMap<>(session.run(RunInputs.random(session.dataFlow(), 2)));
      if (settings.contains("loss=")) {
        session.readWeights().forEach((name, value) -> results.put("final " + name, value));
      }
      return results;
    }
  }

  private enum Placing {
    NONE,
    MANUAL,
    AUTO,
    PIPELINED,
    PHASED
  }

  /** One random model with settings that are valid for it. */
  private static final class Draw {
    private final SplittableRandom random;
    private final Placing placing;
    private final boolean training;
    private final int layers;
    private final int replicas;
    private final int stride;
    private final int phaseStages;

    Draw(SplittableRandom random) {
      this.random = random;
      placing = pick(Placing.values());
      training = random.nextInt(4) > 0;
      layers = random.nextInt(2, 5);
      replicas = pick(1, 1, 2, 3);
      stride = pick(1, 1, 3);
      phaseStages = pick(1, 2);
    }

    Model model() {
      ModelBuilder b = new ModelBuilder(pick(11, 17));
      List<String> tensors =
          new ArrayList<>(List.of(b.input("x", ElementType.FLOAT32, ROWS, WIDTH)));
      String mask = b.input("mask", ElementType.FLOAT32, ROWS, 1);
      String shared = b.randomWeight("shared", WIDTH);
      String tied = b.randomWeight("tied", WIDTH, WIDTH);
      for (int i = 0; i < layers; i++) {
        int ipu =
            placing == Placing.PHASED
                ? i * stride % phaseStages
                : placing == Placing.PIPELINED && i < 2 ? i : random.nextInt(3);
        try (var _ =
                placing == Placing.NONE || placing == Placing.AUTO
                    ? Fixtures.NO_SCOPE
                    : b.virtualGraph(ipu);
            var _ = placing == Placing.PHASED ? b.executionPhase(i * stride) : b.pipelineStage(i)) {
          NodeBuilder product =
              b.node(
                  "MatMul",
                  tensors.getLast(),
                  i > 0 && random.nextInt(3) == 0
                      ? b.op("Transpose", tied)
                      : b.randomWeight("w" + i, WIDTH, WIDTH));
          if (random.nextInt(4) == 0) {
            product =
                product
                    .set(
                        Annotations.SERIALIZE_MODE,
                        pick("input_channels", "reducing_dim", "output_channels"))
                    .set(Annotations.SERIALIZE_FACTOR, 2)
                    .set(Annotations.SERIALIZE_PRECISION, 1);
          }
          String h = product.output("m" + i);
          for (int extra = random.nextInt(3); extra > 0; extra--) {
            h = decorate(b, h, tensors, mask, shared);
          }
          if (random.nextInt(3) == 0) {
            h =
                b.op(
                    "Add",
                    h,
                    b.op(
                        "Gather",
                        tied,
                        b.ints(LongStream.range(0, ROWS).map(row -> row * row % WIDTH).toArray())));
          }
          tensors.add(b.node("Tanh", h).output("h" + i));
          if (i == layers - 1) {
            b.node("ReduceMean", b.op("Mul", tensors.getLast(), tensors.getLast()))
                .set("keepdims", 0)
                .output("loss");
          }
        }
      }
      b.output(tensors.getLast());
      return b.build();
    }

    private String decorate(
        ModelBuilder b, String h, List<String> earlier, String mask, String bias) {
      return switch (random.nextInt(9)) {
        case 7 -> b.node("Identity", h).set(Annotations.RECOMPUTE, 1).output();
        case 8 ->
            b.node(
                    "Concat",
                    b.op("Sigmoid", b.op("Slice", h, b.ints(0), b.ints(2), b.ints(1))),
                    b.op("Slice", h, b.ints(2), b.ints(WIDTH), b.ints(1)))
                .set("axis", 1)
                .output();
        case 0 -> b.op("Add", h, earlier.get(random.nextInt(earlier.size())));
        case 1 -> b.op("Mul", h, mask);
        case 2 -> b.op("Add", h, bias);
        case 3 -> b.node("Softmax", h).set("axis", 1).output();
        case 4 -> b.op("Sub", h, b.node("ReduceMean", h).setInts("axes", pick(0, 1)).output());
        case 5 ->
            b.op(
                "Reshape", b.op("Sigmoid", b.op("Reshape", h, b.ints(-1, 2))), b.ints(ROWS, WIDTH));
        default -> b.op("Transpose", b.op("Elu", b.op("Transpose", h)));
      };
    }

    /** The settings that change the results. */
    String semantics() {
      boolean accumulating = training && (placing == Placing.PIPELINED || random.nextBoolean());
      String flow =
          "tilesPerIpu=64 batchesPerStep="
              + (accumulating ? 2 : 12)
              + " anchors.h"
              + (layers - 1)
              + "=All anchors.m0="
              + pick("All", "Final", "Sum")
              + " enableReplicatedGraphs=true replicatedGraphCount="
              + replicas;
      return flow
          + (!training
              ? ""
              : " loss=loss optimizer.defaultLearningRate=0.02 anchors.w0="
                  + pick("All", "Final")
                  + maybe(" anchors.Gradient___h0=All")
                  + " optimizer.type="
                  + pick(
                      "SGD",
                      "SGD optimizer.defaultMomentum=0.5 optimizer.defaultWeightDecay=0.1",
                      "Adam optimizer.defaultEps=0.1",
                      LAMB,
                      "Adaptive optimizer.defaultEps=0.1")
                  + maybe(" accumulationAndReplicationReductionType=Mean")
                  + maybe(" optimizer.clipNormSettings.maxNorm=0.05")
                  + (accumulating
                      ? " enableGradientAccumulation=true accumulationFactor="
                          + (placing == Placing.PIPELINED ? 10 : 3)
                      : ""));
    }

    /** The settings that must not. */
    String transforms() {
      StringBuilder text =
          new StringBuilder(
              switch (placing) {
                case NONE -> "";
                case MANUAL -> " virtualGraphMode=Manual";
                case AUTO -> " virtualGraphMode=Auto ipus=" + 2 * replicas;
                case PIPELINED -> " enablePipelining=true";
                case PHASED ->
                    " virtualGraphMode=ExecutionPhases executionPhaseSettings.stages="
                        + phaseStages
                        + " executionPhaseSettings.schedule="
                        + pick("Interleaving", "Batch", "BatchClusteredIO");
              });
      boolean explicit = random.nextBoolean();
      text.append(
              explicit
                  ? " explicitRecomputation=true useHostCopyOps=true enableExplicitMainLoops=true"
                      + maybe(" aliasZeroCopy=true")
                  : maybe(" groupHostSync=true"))
          .append(maybe(" subgraphCopyingStrategy=JustInTime"))
          .append(maybe(" decomposeGradSum=true"))
          .append(maybe(" delayVarUpdates=false"))
          .append(maybe(" scheduleNonWeightUpdateGradientConsumersEarly=true"))
          .append(maybe(" patterns.TiedGather=true patterns.TiedGatherAccumulate=true"))
          .append(maybe(" replicatedCollectivesSettings.prepareScheduleForMergingCollectives=true"))
          .append(
              maybe(
                  " accumulateOuterFragmentSettings.schedule="
                      + pick("OverlapCycleOptimized", "OverlapMemoryOptimized")))
          .append(maybe(" accumulateOuterFragmentSettings.excludedVirtualGraphs=0"))
          .append(maybe(" enableMergeExchange=false"))
          .append(maybe(" outlineThreshold=-1 enableOutliningCopyCostPruning=false"))
          .append(maybe(" meanAccumulationAndReplicationReductionStrategy=Running"));
      if (placing != Placing.NONE && random.nextBoolean()) {
        text.append(" numIOTiles=32")
            .append(explicit ? maybe(" exchangeStrategy=OverlapLoops") : "");
      }
      if (training) {
        text.append(" autoRecomputation=")
            .append(
                pick(
                    "None",
                    "Standard",
                    "RecomputeAll",
                    placing == Placing.PIPELINED ? "Pipeline" : "NormOnly"));
      }
      if (random.nextBoolean()) {
        text.append(" batchSerializationSettings.factor=")
            .append(pick(2, 3, 5))
            .append(" batchSerializationSettings.batchSchedule=")
            .append(pick("Scheduler", "Isomorphic", "OverlapOnIo", "OverlapOnCompute"));
        Stream.of("VirtualGraph", "ExecutionPhase", "PipelineStage")
            .forEach(
                change ->
                    text.append(
                        maybe(" batchSerializationSettings.concatOn" + change + "Change=false")));
      }
      for (String kind :
          placing == Placing.PIPELINED
              ? List.of("weight", "optimizerState", "accumulator")
              : List.of("activation", "weight", "optimizerState", "accumulator")) {
        String key = " " + kind + "TensorLocationSettings.";
        text.append(maybe(key + "location.storage=OffChip"))
            .append(maybe(key + "location.loadTileSet=IO"))
            .append(maybe(key + "location.storageTileSet=IO"))
            .append(
                maybe(
                    key
                        + "location.replicatedTensorSharding=On"
                        + key
                        + "minElementsForReplicatedTensorSharding=0"))
            .append(" executionPhaseSettings.")
            .append(kind)
            .append("IOSchedule=")
            .append(pick("Preload", "OnDemand"));
      }
      return text.toString();
    }

    String planning() {
      return maybe(" availableMemoryProportion=0.02")
          + maybe(" precision=half")
          + maybe(" partialsType=half");
    }

    Model reannotated(Model model) {
      int layer = random.nextInt(layers);
      Attributes change = Attributes.EMPTY;
      change =
          switch (random.nextInt(4)) {
            case 0 -> change.with(Annotations.AVAILABLE_MEMORY, pick(0.001f, 0.1f, 0.9f));
            case 1 -> change.with(Annotations.RECOMPUTE, pick(0, 1));
            case 2 ->
                change
                    .with(Annotations.SERIALIZE_MODE, "output_channels")
                    .with(Annotations.SERIALIZE_FACTOR, pick(2, 3))
                    .with(Annotations.SERIALIZE_PRECISION, 1);
            default ->
                placing == Placing.MANUAL
                    ? change.with(Annotations.IPU, random.nextInt(3))
                    : change.with(Annotations.AVAILABLE_MEMORY, 0.01f);
          };
      Attributes chosen = change;
      return Fixtures.annotated(model, "m" + layer, own -> own.withAll(chosen));
    }

    private String maybe(String text) {
      return random.nextBoolean() ? text : "";
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
      return choices[random.nextInt(choices.length)];
    }
  }
}
