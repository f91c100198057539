#include "plan.hpp"

#include <clocale>
#include <cstdlib>
#include <map>
#include <set>
#include <stdexcept>

#include <popart/adam.hpp>
#include <popart/adaptive.hpp>
#include <popart/clipnormsettings.hpp>
#include <popart/dataflow.hpp>
#include <popart/inputshapeinfo.hpp>
#include <popart/patterns/patterns.hpp>
#include <popart/sessionoptions.hpp>
#include <popart/sgd.hpp>
#include <popart/tensorlocation.hpp>

namespace tilewright {
namespace {

using namespace popart;

template <typename T>
T named(const std::string &word, std::initializer_list<std::pair<const char *, T>> members) {
  for (const auto &member : members) {
    if (word == member.first) {
      return member.second;
    }
  }
  throw std::invalid_argument("the bridge does not know '" + word + "'");
}

// One overload for each type that a field can have. Members go by name, never by number.
#define M(member) {#member, E::member}
#define READ_ENUM(Type, ...)                                                                       \
  void read(const std::string &word, Type &into) {                                                 \
    using E = Type;                                                                                \
    into = named<E>(word, {__VA_ARGS__});                                                          \
  }

READ_ENUM(VirtualGraphMode, M(Off), M(Manual), M(Auto), M(ExecutionPhases))
READ_ENUM(RecomputationType, M(None), M(Standard), M(NormOnly), M(Pipeline), M(RecomputeAll))
READ_ENUM(ReductionType, M(Sum), M(Mean))
READ_ENUM(MeanReductionStrategy, M(Running), M(Post))
READ_ENUM(Instrumentation, M(Outer), M(Inner))
READ_ENUM(ExecutionPhaseSchedule, M(Interleaving), M(Batch), M(BatchClusteredIO))
READ_ENUM(ExecutionPhaseIOSchedule, M(Preload), M(OnDemand))
READ_ENUM(BatchSerializationBatchSchedule, M(Scheduler), M(Isomorphic), M(OverlapOnIo),
          M(OverlapOnCompute))
READ_ENUM(BatchSerializationMethod, M(UnrollDynamic), M(UnrollStatic), M(Loop))
READ_ENUM(BatchSerializationTransformContext, M(Fwd), M(Bwd))
READ_ENUM(TensorStorage, M(OnChip), M(OffChip))
READ_ENUM(TileSet, M(Compute), M(IO))
READ_ENUM(ReplicatedTensorSharding, M(Off), M(On))
READ_ENUM(ExchangeStrategy, M(JustInTime), M(OverlapInnerLoop), M(OverlapLoops))
READ_ENUM(SyncPattern, M(Full), M(SinglePipeline), M(ReplicaAndLadder))
READ_ENUM(PatternsLevel, M(NoPatterns), M(Minimal), M(Default), M(All))
READ_ENUM(SGDAccumulatorAndMomentum, M(Combined), M(Separate))
READ_ENUM(AdamMode, M(Adam), M(AdamNoBias), M(AdaMax), M(Lamb), M(LambNoBias))
READ_ENUM(AdaptiveMode, M(AdaGrad), M(RMSProp), M(CenteredRMSProp), M(AdaDelta))
READ_ENUM(MergeVarUpdateType, M(None), M(All), M(AutoLoose), M(AutoTight))
READ_ENUM(AutodiffStitchStrategy, M(SafeAddFwdOutputs), M(RecomputeMinimal),
          M(RecomputeAllNonInputs), M(AddFwdOutputs))
READ_ENUM(GradientTensorTrackingMethod, M(AllNonViewChangingGradientTensors),
          M(ConvAndMatmulGradients), M(GradientsOfUserSpecifiedTensors))
READ_ENUM(SubgraphCopyingStrategy, M(OnEnterAndExit), M(JustInTime))
READ_ENUM(SyntheticDataMode, M(Off), M(Zeros), M(RandomNormal), M(RandomUniform))
READ_ENUM(AccumulateOuterFragmentSchedule, M(Scheduler), M(Serial), M(OverlapCycleOptimized),
          M(OverlapMemoryOptimized))
READ_ENUM(CommGroupType, M(All), M(Consecutive), M(Orthogonal))
READ_ENUM(DataType, M(UNDEFINED), M(FLOAT), M(FLOAT16))
READ_ENUM(WeightDecayMode, M(Decay), M(L2Regularization))

void read(const std::string &word, bool &into) { into = word == "true"; }
void read(const std::string &word, int &into) { into = std::stoi(word); }
void read(const std::string &word, int64_t &into) { into = std::stoll(word); }
void read(const std::string &word, unsigned &into) { into = std::stoul(word); }
void read(const std::string &word, size_t &into) { into = std::stoull(word); }
void read(const std::string &word, std::string &into) { into = word; }
void read(const std::string &word, SessionOptions::NumIOTiles &into) { into = std::stoi(word); }

// The JVM adopts the user's locale, in which strtof might expect a decimal comma.
void read(const std::string &word, float &into) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  into = strtof_l(word.c_str(), nullptr, plain);
}

void read(const std::string &word, double &into) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  into = strtod_l(word.c_str(), nullptr, plain);
}

template <typename T> T parsed(const std::string &word) {
  T value{};
  read(word, value);
  return value;
}

template <typename T> void assign(const Words &values, T &field) { read(values.at(0), field); }

template <typename T> void assign(const Words &values, std::vector<T> &field) {
  field.clear();
  for (const auto &word : values) {
    field.push_back(parsed<T>(word));
  }
}

template <typename T> void assign(const Words &values, std::set<T> &field) {
  field.clear();
  for (const auto &word : values) {
    field.insert(parsed<T>(word));
  }
}

void assign(const Words &values, nonstd::optional<std::vector<TensorId>> &field) { field = values; }

// Fields come and go between releases. One that this release lacks is refused when it is set.
template <typename Reach>
auto assignIfPresent(const Words &values, SessionOptions &options, Reach reach, int)
    -> decltype(reach(options), true) {
  assign(values, reach(options));
  return true;
}
template <typename Reach> bool assignIfPresent(const Words &, SessionOptions &, Reach, long) {
  return false;
}

// A setting's key is the path of its field, so each line both names and reaches one.
#define FIELD(member)                                                                              \
  if (path == #member &&                                                                           \
      assignIfPresent(                                                                             \
          values, options, [](auto &all) -> decltype((all.member)) { return all.member; }, 0)) {   \
    return;                                                                                        \
  }
#define TENSOR_CLASS(settings)                                                                     \
  FIELD(settings.location.storage)                                                                 \
  FIELD(settings.location.loadTileSet)                                                             \
  FIELD(settings.location.storageTileSet)                                                          \
  FIELD(settings.location.replicatedTensorSharding)                                                \
  FIELD(settings.location.shardingDomain.type)                                                     \
  FIELD(settings.location.shardingDomain.replicaGroupSize)                                         \
  FIELD(settings.minElementsForOffChip)                                                            \
  FIELD(settings.minElementsForReplicatedTensorSharding)

void setOption(SessionOptions &options, const std::string &path, const Words &values) {
  FIELD(_enableRngStateManagement)
  FIELD(accumulateOuterFragmentSettings.excludedVirtualGraphs)
  FIELD(accumulateOuterFragmentSettings.schedule)
  FIELD(accumulationAndReplicationReductionType)
  FIELD(accumulationFactor)
  FIELD(aliasZeroCopy)
  FIELD(autoRecomputation)
  FIELD(autodiffSettings.stitchStrategy)
  FIELD(automaticLossScalingSettings.binEdgeLocation)
  FIELD(automaticLossScalingSettings.enabled)
  FIELD(automaticLossScalingSettings.gradientTensorTrackingMethod)
  FIELD(automaticLossScalingSettings.thresholdUpperCountProportion)
  FIELD(automaticLossScalingSettings.toTrackTensors)
  FIELD(automaticLossScalingSettings.updatePeriod)
  FIELD(batchSerializationSettings.batchSchedule)
  FIELD(batchSerializationSettings.concatOnExecutionPhaseChange)
  FIELD(batchSerializationSettings.concatOnPipelineStageChange)
  FIELD(batchSerializationSettings.concatOnVirtualGraphChange)
  FIELD(batchSerializationSettings.factor)
  FIELD(batchSerializationSettings.method)
  FIELD(batchSerializationSettings.transformContext)
  FIELD(cachePath)
  FIELD(compilationProgressTotal)
  FIELD(compileEngine)
  FIELD(constantWeights)
  FIELD(createImplicitPipeliningFwdOnlyProgram)
  FIELD(customCodeletCompileFlags)
  FIELD(customCodelets)
  FIELD(decomposeGradSum)
  FIELD(defaultBufferingDepth)
  FIELD(defaultPrefetchBufferingDepth)
  FIELD(delayVarUpdates)
  FIELD(developerSettings.timePartitionLoggerThresholdPercentage)
  FIELD(disableGradAccumulationTensorStreams)
  FIELD(disableOptimizerStateTensorStreams)
  FIELD(dotChecks)
  FIELD(dotOpNames)
  FIELD(enableConstantFoldingOfMultipleConsumers)
  FIELD(enableDistributedReplicatedGraphs)
  FIELD(enableEfficientOverlapIOTopoCons)
  FIELD(enableEngineCaching)
  FIELD(enableExplicitMainLoops)
  FIELD(enableFloatingPointChecks)
  FIELD(enableFullyConnectedPass)
  FIELD(enableGradientAccumulation)
  FIELD(enableInplaceAmbiguityChecking)
  FIELD(enableLoadAndOffloadRNGState)
  FIELD(enableMergeExchange)
  FIELD(enableNonStableSoftmax)
  FIELD(enableOutlining)
  FIELD(enableOutliningCopyCostPruning)
  FIELD(enablePipelining)
  FIELD(enablePrefetchDatastreams)
  FIELD(enableReplicatedGraphs)
  FIELD(enableSerializedMatmuls)
  FIELD(enableStableNorm)
  FIELD(enableStochasticRounding)
  FIELD(enableSupportedDataTypeCasting)
  FIELD(enableVariablesCaching)
  FIELD(ensureFp32LossScaleTensor)
  FIELD(executionPhaseSettings.accumulatorIOSchedule)
  FIELD(executionPhaseSettings.activationIOSchedule)
  FIELD(executionPhaseSettings.optimizerStateIOSchedule)
  FIELD(executionPhaseSettings.phases)
  FIELD(executionPhaseSettings.schedule)
  FIELD(executionPhaseSettings.stages)
  FIELD(executionPhaseSettings.weightIOSchedule)
  FIELD(experimentalSettings.createHostTransferableTensorWithOffset)
  FIELD(explicitRecomputation)
  FIELD(exportPoplarComputationGraph)
  FIELD(exportPoplarVertexGraph)
  FIELD(finalDotOp)
  FIELD(firstDotOp)
  FIELD(globalReplicaOffset)
  FIELD(globalReplicationFactor)
  FIELD(groupHostSync)
  FIELD(groupNormStridedChannelGrouping)
  FIELD(hardwareInstrumentations)
  FIELD(instrumentWithHardwareCycleCounter)
  FIELD(kahnTieBreaker)
  FIELD(logDir)
  FIELD(looseThresholdAtPeak)
  FIELD(meanAccumulationAndReplicationReductionStrategy)
  FIELD(mergeVarUpdate)
  FIELD(mergeVarUpdateMemThreshold)
  FIELD(numIOTiles)
  FIELD(opxAliasChecking)
  FIELD(opxModifyChecking)
  FIELD(outlineSequenceBreakCost)
  FIELD(outlineThreshold)
  FIELD(partialsTypeMatMuls)
  FIELD(rearrangeAnchorsOnHost)
  FIELD(rearrangeStreamsOnHost)
  FIELD(replicatedCollectivesSettings.mergeAllGatherCollectives)
  FIELD(replicatedCollectivesSettings.mergeAllReduceCollectives)
  FIELD(replicatedCollectivesSettings.mergeReduceScatterCollectives)
  FIELD(replicatedCollectivesSettings.prepareScheduleForMergingCollectives)
  FIELD(replicatedGraphCount)
  FIELD(scheduleNonWeightUpdateGradientConsumersEarly)
  FIELD(separateCallOpPdfs)
  FIELD(serializedPoprithmsShiftGraphsDir)
  FIELD(stashAllTensorsInferencePipeline)
  FIELD(strictOpVersions)
  FIELD(subgraphCopyingStrategy)
  FIELD(swapLimitScheduler)
  FIELD(syntheticDataMode)
  FIELD(throwIfLog2ScaleTensorNotInRange)
  FIELD(timeLimitScheduler)
  FIELD(transitiveClosureOptimizationThreshold)
  FIELD(updatableNamedBuffers)
  FIELD(useHostCopyOps)
  FIELD(useLoopCandidateCreator)
  FIELD(virtualGraphMode)
  TENSOR_CLASS(accumulatorTensorLocationSettings)
  TENSOR_CLASS(activationTensorLocationSettings)
  TENSOR_CLASS(optimizerStateTensorLocationSettings)
  TENSOR_CLASS(weightTensorLocationSettings)
  throw std::invalid_argument("this release of PopART has no option " + path);
}

std::map<std::string, std::string> &stringMap(SessionOptions &options, const std::string &name) {
  return *named<std::map<std::string, std::string> *>(
      name, {{"convolutionOptions", &options.convolutionOptions},
             {"engineOptions", &options.engineOptions},
             {"gclOptions", &options.gclOptions},
             {"lstmOptions", &options.lstmOptions},
             {"matmulOptions", &options.matmulOptions},
             {"reportOptions", &options.reportOptions}});
}

// Older releases have no experimental settings.
template <typename Options>
auto customTransforms(Options &options, const std::string &key, int)
    -> decltype(&options.experimentalSettings.customTransformApplierSettings[key]) {
  return &options.experimentalSettings.customTransformApplierSettings[key];
}
template <typename Options> Words *customTransforms(Options &, const std::string &, long) {
  throw std::invalid_argument("this release of PopART has no custom transforms");
}

// An entry of a map whose values are not text.
void setMember(SessionOptions &options, const std::string &map, const std::string &key,
               const Words &values) {
  if (map == "bufferingDepthMap") {
    assign(values, options.bufferingDepthMap[key]);
  } else if (map == "prefetchBufferingDepthMap") {
    assign(values, options.prefetchBufferingDepthMap[key]);
  } else if (map == "experimentalSettings.customTransformApplierSettings") {
    *customTransforms(options, key, 0) = values;
  } else {
    throw std::invalid_argument("the bridge does not know the map " + map);
  }
}

// anchor NAME TYPE PERIOD EXCHANGE
AnchorReturnType returnType(const Words &s) {
  const auto exchange = parsed<ExchangeStrategy>(s.at(4));
  const auto tiles = exchange == ExchangeStrategy::JustInTime ? TileSet::Compute : TileSet::IO;
  return s.at(2) == "EveryN" ? AnchorReturnType(s.at(2), parsed<int>(s.at(3)), tiles, exchange)
                             : AnchorReturnType(s.at(2), tiles, exchange);
}

// device ipu|model IPUS TILES ARCHITECTURE SYNC_PATTERN
std::shared_ptr<DeviceInfo> attach(const Words &s) {
  auto &manager = DeviceManager::createDeviceManager();
  if (s.at(1) == "model") {
    std::map<std::string, std::string> options{
        {"numIPUs", s.at(2)}, {"tilesPerIPU", s.at(3)}, {"ipuVersion", s.at(4)}};
    return manager.createIpuModelDevice(options);
  }
  auto device = manager.tryAcquireAvailableDevice(parsed<int>(s.at(2)), parsed<int>(s.at(3)),
                                                  parsed<SyncPattern>(s.at(5)));
  if (!device) {
    throw std::runtime_error("no device of " + s.at(2) + " IPU(s) is free");
  }
  return device;
}

using Hyperparameters = std::map<std::string, std::pair<float, bool>>;

// training LOSS OPTIMIZER MODE WEIGHT_DECAY_MODE ACCUM ACCL1 ACCL2 ACCL3 SCALED_STATE [MAX_NORM]
std::unique_ptr<Optimizer> createOptimizer(const Words &s, const Hyperparameters &values) {
  const auto decay = parsed<WeightDecayMode>(s.at(4));
  const auto type = [&](int index) { return parsed<DataType>(s.at(5 + index)); };
  std::vector<ClipNormSettings> clipping;
  if (s.size() > 10) {
    clipping.push_back(ClipNormSettings::clipAllWeights(parsed<float>(s.at(10))));
  }
  if (s.at(2) == "SGD") {
    return std::make_unique<SGD>(values, clipping, parsed<SGDAccumulatorAndMomentum>(s.at(3)),
                                 type(0), type(1));
  }
  if (s.at(2) == "Adam") {
    return std::make_unique<Adam>(values, parsed<AdamMode>(s.at(3)), decay, type(0), type(1),
                                  type(2), clipping, parsed<bool>(s.at(9)));
  }
  return std::make_unique<Adaptive>(values, parsed<AdaptiveMode>(s.at(3)), decay, type(0), type(1),
                                    type(2), type(3));
}

struct Plan {
  Words device;
  SessionOptions options;
  Patterns patterns;
  int batchesPerStep = 1;
  std::map<TensorId, AnchorReturnType> anchors;
  Words training;
  Hyperparameters hyperparameters;

  void add(const Words &s) {
    const auto &kind = s.at(0);
    if (kind == "device") {
      device = s;
    } else if (kind == "option") {
      setOption(options, s.at(1), Words(s.begin() + 2, s.end()));
    } else if (kind == "entry") {
      stringMap(options, s.at(1))[s.at(2)] = s.at(3);
    } else if (kind == "member") {
      setMember(options, s.at(1), s.at(2), Words(s.begin() + 3, s.end()));
    } else if (kind == "location") {
      options.tensorLocationSettingsOverride[s.at(1)] =
          TensorLocation(parsed<TensorStorage>(s.at(2)), parsed<TileSet>(s.at(3)),
                         parsed<TileSet>(s.at(4)), parsed<ReplicatedTensorSharding>(s.at(5)));
    } else if (kind == "patterns") {
      const auto level = parsed<PatternsLevel>(s.at(1));
      patterns = Patterns(level);
      // The check demands the mandatory patterns, so with it NoPatterns could never compile.
      patterns.enableRuntimeAsserts(level != PatternsLevel::NoPatterns);
    } else if (kind == "pattern") {
      patterns.enablePattern(s.at(1), parsed<bool>(s.at(2)));
    } else if (kind == "batches") {
      read(s.at(1), batchesPerStep);
    } else if (kind == "anchor") {
      anchors.emplace(s.at(1), returnType(s));
    } else if (kind == "training") {
      training = s;
    } else if (kind == "hyperparameter") {
      hyperparameters[s.at(1)] = {parsed<float>(s.at(2)), true};
    } else {
      throw std::invalid_argument("the bridge does not know the statement " + kind);
    }
  }
};

} // namespace

OpenSession createSession(const std::string &modelFile, const std::vector<Words> &statements) {
  Plan plan;
  for (const auto &statement : statements) {
    plan.add(statement);
  }
  const DataFlow flow(plan.batchesPerStep, plan.anchors);
  OpenSession open;
  open.device = attach(plan.device);
  if (plan.training.empty()) {
    open.session = InferenceSession::createFromOnnxModel(
        modelFile, flow, open.device, InputShapeInfo(), plan.options, plan.patterns);
  } else {
    open.session = TrainingSession::createFromOnnxModel(
        modelFile, flow, plan.training.at(1), *createOptimizer(plan.training, plan.hyperparameters),
        open.device, InputShapeInfo(), plan.options, plan.patterns);
  }
  return open;
}

} // namespace tilewright
