package dev.tilewright.resources;

import dev.tilewright.onnx.model.Model;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The bundled examples. */
public final class Examples {
  /** What marks a model's name as that of an example, as in {@code example:mlp}. */
  public static final String PREFIX = "example:";

  private static final String TRAINING =
      """
      loss = "loss"
      optimizer.type = "Adam"
      optimizer.defaultLearningRate = 0.001
      """;

  private static final String OUTLINED =
      """
      enableOutlining = true
      enableOutliningCopyCostPruning = false
      outlineThreshold = -1.0
      aliasZeroCopy = true
      """;

  private static final String NOT_OUTLINED = "enableOutlining = false\n";

  private static final List<Example> ALL =
      List.of(
          trainable("mlp", "Three dense layers that classify digits.", Networks::mlp, 64),
          trainable(
              "cnn",
              "Three convolutions with pooling that classify small images.",
              Networks::cnn,
              8),
          trainable(
              "transformer",
              "One transformer block: attention, then a feed-forward network.",
              Networks::transformer,
              4),
          new Example(
              "matmul",
              "One matrix product on 16 tiles, small enough to follow tile by tile.",
              Demonstrations::oneMatMul,
              "target = \"toy\"\n"),
          new Example(
              "too-big",
              "A batch so large that the model does not fit one Mk2.",
              Demonstrations::tooBig,
              "dims.batch = 49152\n"),
          fourIpus(),
          phaseOverlap(),
          batchOverlap(),
          decoder(),
          bert());

  private Examples() {}

  /** All examples, simplest first. */
  public static List<Example> all() {
    return ALL;
  }

  /** The example with a name, given without the {@link #PREFIX}. */
  public static Optional<Example> named(String name) {
    return ALL.stream().filter(example -> example.name().equals(name)).findFirst();
  }

  private static Example trainable(
      String name, String description, Supplier<Model> generator, int batch) {
    String settings = "dims.batch = " + batch + "\n";
    return new Example(name, description, generator, settings)
        .withVariant("train", settings + TRAINING);
  }

  private static Example decoder() {
    String sizes = "target = \"toy\"\ndims.batch = 1\ndims.tokens = 1\ndims.past = 255\n";
    String carried =
        sizes
            + "carriedState.\"past_key_values.*\" = \"present.*\"\nipus = 4\nvirtualGraphMode = \"Auto\"\n"
            + "enableOutlining = false\n";
    return new Example(
            "decoder",
            "A language model with a cache, too large for one small IPU.",
            LanguageModel::decoder,
            sizes)
        .withVariant("sharded", carried)
        .withVariant("tensor-parallel", carried + "tensorParallel = 4\n");
  }

  /** The variant has the settings that Graphcore published for a Bow Pod16. */
  private static Example bert() {
    String plain =
        """
      target = "bow"
      dims.batch = 32
      loss = "loss"
      optimizer.type = "Adam"
      optimizer.mode = "LambNoBias"
      optimizer.defaultWeightDecay = 0.01
      enableGradientAccumulation = true
      accumulationFactor = 512
      accumulationAndReplicationReductionType = "Mean"
      enableReplicatedGraphs = true
      replicatedGraphCount = 4
      virtualGraphMode = "Manual"
      enablePipelining = true
      subgraphCopyingStrategy = "JustInTime"
      outlineThreshold = 10.0
      patterns.TiedGather = "true"
      patterns.TiedGatherAccumulate = "true"
      accumulateOuterFragmentSettings.schedule = "OverlapMemoryOptimized"
      accumulateOuterFragmentSettings.excludedVirtualGraphs = [0]
      scheduleNonWeightUpdateGradientConsumersEarly = true
      """;
    String fitted =
        plain
            + """
      autoRecomputation = "Pipeline"
      partialsType = "half"
      optimizerStateTensorLocationSettings.location.storage = "OffChip"
      optimizerStateTensorLocationSettings.location.replicatedTensorSharding = "On"
      """;
    return new Example(
            "bert",
            "BERT-base in training, pipelined over four IPUs. It has no weights.",
            Bert::pretraining,
            fitted)
        .withVariant("too-big", plain);
  }

  private static Example fourIpus() {
    String common = "dims.batch = 64\nbatchesPerStep = 16\n";
    String sharded = common + "ipus = 4\nvirtualGraphMode = \"Manual\"\n";
    return new Example(
            "four-ipu",
            "Four layers on four IPUs, one after another or pipelined.",
            Demonstrations::fourIpus,
            sharded)
        .withVariant("one-ipu", common + "ipus = 1\nvirtualGraphMode = \"Off\"\n")
        .withVariant("serial", sharded)
        .withVariant("pipelined", sharded + "enablePipelining = true\n");
  }

  private static Example phaseOverlap() {
    UnaryOperator<String> schedule =
        name -> streamed(1) + "executionPhaseSettings.schedule = \"" + name + "\"\n";
    String interleaving = schedule.apply("Interleaving") + NOT_OUTLINED;
    return new Example(
            "phase-overlap",
            "Training in phases, with weights streamed in while the phase before computes.",
            () -> Demonstrations.phased(1),
            interleaving)
        .withVariant("interleaving", interleaving)
        .withVariant("batch", schedule.apply("Batch") + NOT_OUTLINED)
        .withVariant("clustered-io", schedule.apply("BatchClusteredIO") + NOT_OUTLINED)
        .withVariant("clustered-io-outlined", schedule.apply("BatchClusteredIO") + OUTLINED);
  }

  private static Example batchOverlap() {
    int phaseStep = 4;
    UnaryOperator<String> schedule =
        name ->
            streamed(phaseStep)
                + """
        executionPhaseSettings.activationIOSchedule = "OnDemand"
        batchSerializationSettings.factor = 4
        batchSerializationSettings.concatOnVirtualGraphChange = false
        batchSerializationSettings.concatOnExecutionPhaseChange = false
        batchSerializationSettings.concatOnPipelineStageChange = false
        batchSerializationSettings.batchSchedule = "%s"
        """
                    .formatted(name);
    String isomorphic = schedule.apply("Isomorphic") + NOT_OUTLINED;
    return new Example(
            "batch-overlap",
            "A batch cut in four, with one part's activations streamed while another computes.",
            () -> Demonstrations.phased(phaseStep),
            isomorphic)
        .withVariant("isomorphic", isomorphic)
        .withVariant("overlap-on-compute", schedule.apply("OverlapOnCompute") + NOT_OUTLINED)
        .withVariant("overlap-on-compute-outlined", schedule.apply("OverlapOnCompute") + OUTLINED);
  }

  /** Training on two replicas, with every tensor kept off the chip and moved by IO tiles. */
  private static String streamed(int phaseStep) {
    return TRAINING
        + """
        ipus = 2
        enableReplicatedGraphs = true
        replicatedGraphCount = 2
        numIOTiles = 192
        autoRecomputation = "Standard"
        explicitRecomputation = true
        virtualGraphMode = "ExecutionPhases"
        executionPhaseSettings.stages = 1
        executionPhaseSettings.phases = %s
        """
            .formatted(Demonstrations.LAYERS * phaseStep)
        + offChip("activation", "Off")
        + offChip("weight", "On")
        + offChip("optimizerState", "On");
  }

  private static String offChip(String kind, String sharding) {
    return """
        %1$s.minElementsForOffChip = 0
        %1$s.minElementsForReplicatedTensorSharding = 2
        %1$s.location.storage = "OffChip"
        %1$s.location.loadTileSet = "IO"
        %1$s.location.storageTileSet = "IO"
        %1$s.location.replicatedTensorSharding = "%2$s"
        """
        .formatted(kind + "TensorLocationSettings", sharding);
  }
}
