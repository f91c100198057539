package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.NON_NEGATIVE;
import static dev.tilewright.device.settings.ValueKind.SIZE;
import static dev.tilewright.device.settings.ValueKind.TEXT;
import static dev.tilewright.device.settings.ValueKind.listOf;
import static dev.tilewright.device.settings.ValueKind.oneOf;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rest of PopART's {@code SessionOptions}, so that any application's settings can be read. */
final class PassedOptions {
  static final OptionTable TABLE = new OptionTable("Passed to PopART");

  static {
    add("dotOpNames", "Op names in dot files", FLAG, false);
    add("separateCallOpPdfs", "A dot file for each call", FLAG, true);
    add("exportPoplarComputationGraph", "Write Poplar's computation graph", FLAG, false);
    add("exportPoplarVertexGraph", "Write Poplar's vertex graph", FLAG, false);
    add("rearrangeAnchorsOnHost", "Rearrange anchors on the host", FLAG, true);
    add("rearrangeStreamsOnHost", "Rearrange inputs on the host", FLAG, false);
    add("enablePrefetchDatastreams", "Prefetch inputs on the host", FLAG, true);
    add("disableGradAccumulationTensorStreams", "No streams for accumulators", FLAG, false);
    add("disableOptimizerStateTensorStreams", "No streams for optimiser state", FLAG, false);
    add("compileEngine", "Compile the engine", FLAG, true);
    add("enableEngineCaching", "Cache the executable", FLAG, false);
    add("enableVariablesCaching", "Cache the weights with it", FLAG, true);
    add("enableFloatingPointChecks", "Stop at floating-point exceptions", FLAG, false);
    add("_enableRngStateManagement", "Manage the random state", FLAG, false);
    add("enableLoadAndOffloadRNGState", "Stream the random state", FLAG, false);
    add("enableDistributedReplicatedGraphs", "Replicas in several processes", FLAG, false);
    add("strictOpVersions", "Refuse newer opsets", FLAG, true);
    add("opxAliasChecking", "Check the aliasing of ops", FLAG, false);
    add("opxModifyChecking", "Check what ops modify", FLAG, false);
    add("enableInplaceAmbiguityChecking", "Check in-place ops", FLAG, false);
    add("enableEfficientOverlapIOTopoCons", "Fewer constraints for overlapped IO", FLAG, false);
    add("enableSupportedDataTypeCasting", "Narrow 64-bit integers", FLAG, true);
    add("groupNormStridedChannelGrouping", "Strided groups in GroupNormalization", FLAG, false);
    add("ensureFp32LossScaleTensor", "Loss scaling in float32", FLAG, false);
    add("createImplicitPipeliningFwdOnlyProgram", "A forward-only pipeline too", FLAG, false);
    add("throwIfLog2ScaleTensorNotInRange", "Check FP8 scales", FLAG, true);
    add(
        "enableConstantFoldingOfMultipleConsumers",
        "Fold constants that have several readers",
        FLAG,
        true);
    add("useLoopCandidateCreator", "Lay tensors out for loops", FLAG, false);
    add(
        "stashAllTensorsInferencePipeline",
        "Stash everything in an inference pipeline",
        FLAG,
        false);
    add("automaticLossScalingSettings.enabled", "Automatic loss scaling", FLAG, false);
    add(
        "experimentalSettings.createHostTransferableTensorWithOffset",
        "Spread streamed tensors",
        FLAG,
        false);
    add("firstDotOp", "First op in dot files", SIZE, 0L);
    add("finalDotOp", "Last op in dot files", SIZE, 10000L);
    add("mergeVarUpdateMemThreshold", "Bytes of a merged update", SIZE, 1000000L);
    add("looseThresholdAtPeak", "Slack of a merged update", SIZE, 8000L);
    add("defaultBufferingDepth", "Depth of stream buffers", SIZE, 1L);
    add("defaultPrefetchBufferingDepth", "Depth of prefetch buffers", SIZE, null);
    add("swapLimitScheduler", "Swaps that the scheduler may try", SIZE, 1000000000L);
    add(
        "transitiveClosureOptimizationThreshold",
        "Largest graph that the scheduler simplifies",
        SIZE,
        100000L);
    add("globalReplicationFactor", "Replicas in all processes", SIZE, 1L);
    add("globalReplicaOffset", "First replica of this process", SIZE, 0L);
    add("compilationProgressTotal", "Steps of progress", SIZE, 100L);
    add(
        "automaticLossScalingSettings.updatePeriod",
        "Updates between changes of the loss scaling",
        SIZE,
        1L);
    add("timeLimitScheduler", "Seconds that the scheduler may take", NON_NEGATIVE, 1e9);
    add(
        "automaticLossScalingSettings.binEdgeLocation",
        "Edge of the upper gradient bin",
        NON_NEGATIVE,
        0.125);
    add(
        "automaticLossScalingSettings.thresholdUpperCountProportion",
        "Share of gradients in the upper bin",
        NON_NEGATIVE,
        1e-7);
    add(
        "developerSettings.timePartitionLoggerThresholdPercentage",
        "Least share of time that is logged",
        NON_NEGATIVE,
        1.0);
    add("logDir", "Folder for logs", TEXT, null);
    add("cachePath", "Folder for cached executables", TEXT, null);
    add("customCodeletCompileFlags", "Flags for custom codelets", TEXT, null);
    add("serializedPoprithmsShiftGraphsDir", "Folder for the scheduler's graphs", TEXT, null);
    add("kahnTieBreaker", "Tie-breaker of the scheduler", TEXT, null);
    add("dotChecks", "When to write dot files", listOf(TEXT), null);
    add("customCodelets", "Custom codelets", listOf(TEXT), null);
    add("updatableNamedBuffers", "Buffers that the host may update", listOf(TEXT), null);
    add(
        "automaticLossScalingSettings.toTrackTensors",
        "Tensors that steer the loss scaling",
        listOf(TEXT),
        null);
    add(
        "mergeVarUpdate",
        "Merging of updates",
        oneOf("None", "All", "AutoLoose", "AutoTight"),
        "None");
    add(
        "autodiffSettings.stitchStrategy",
        "Stitching of backward subgraphs",
        oneOf("SafeAddFwdOutputs", "RecomputeMinimal", "RecomputeAllNonInputs", "AddFwdOutputs"),
        "SafeAddFwdOutputs");
    add(
        "automaticLossScalingSettings.gradientTensorTrackingMethod",
        "Gradients that steer the loss scaling",
        oneOf(
            "AllNonViewChangingGradientTensors",
            "ConvAndMatmulGradients",
            "GradientsOfUserSpecifiedTensors"),
        "AllNonViewChangingGradientTensors");
    add("bufferingDepthMap.*", "Depth of one stream's buffer", SIZE, null);
    add("prefetchBufferingDepthMap.*", "Depth of one prefetch buffer", SIZE, null);
    add(
        "experimentalSettings.customTransformApplierSettings.*",
        "Custom transforms at a point",
        listOf(TEXT),
        null);
    for (String tensors : List.of("activation", "weight", "optimizerState", "accumulator")) {
      String domain = tensors + "TensorLocationSettings.location.shardingDomain.";
      add(
          domain + "type",
          "Replicas that share " + tensors + " shards",
          oneOf("All", "Consecutive", "Orthogonal"),
          "All");
      add(
          domain + "replicaGroupSize",
          "Size of a group that shares " + tensors + " shards",
          SIZE,
          0L);
    }
  }

  private PassedOptions() {}

  private static <T> void add(String key, String label, ValueKind<T> kind, @Nullable T fallback) {
    TABLE.add(key, label, kind, fallback, label + ".", Condition.POPLAR);
  }
}
