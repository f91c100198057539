// A test double of PopART: the declarations that the bridge uses, written from PopART's published
// API. It stands behind every <popart/...> header in the tests, and is never shipped. Parameters
// and fields have PopART's types; a member called text or values is the double's own.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace nonstd {
template <typename T> struct optional {
  optional &operator=(const T &given) { return value = given, *this; }
  T value;
};
} // namespace nonstd

namespace popart {

using TensorId = std::string;
using Shape = std::vector<int64_t>;
using StringMap = std::map<std::string, std::string>;
using Values = std::map<std::string, std::pair<float, bool>>;

enum class DataType { FLOAT, FLOAT16, INT32, UNDEFINED };
enum class DeviceType { IpuModel, Cpu, Ipu, OfflineIpu, Sim };
enum class DeviceConnectionType { Always, OnDemand, Never };
enum class DeviceSelectionCriterion { First, Random };
enum class VirtualGraphMode { Off, Manual, Auto, ExecutionPhases };
enum class RecomputationType { None, Standard, NormOnly, Pipeline, RecomputeAll };
enum class ReductionType { Sum, Mean, NoReduction };
enum class MeanReductionStrategy { Running, Post };
enum class Instrumentation { Outer, Inner };
enum class ExecutionPhaseSchedule { Interleaving, Batch, BatchClusteredIO };
enum class ExecutionPhaseIOSchedule { Preload, OnDemand };
enum class BatchSerializationBatchSchedule { Scheduler, Isomorphic, OverlapOnIo, OverlapOnCompute };
enum class BatchSerializationMethod { UnrollDynamic, UnrollStatic, Loop };
enum class BatchSerializationTransformContext { Fwd, Bwd };
enum class TensorStorage { OnChip, OffChip };
enum class TileSet { Compute, IO };
enum class ReplicatedTensorSharding { Off, On };
enum class ExchangeStrategy { JustInTime, OverlapInnerLoop, OverlapLoops, OverlapStep };
enum class SyncPattern { Full, SinglePipeline, ReplicaAndLadder };
enum class PatternsLevel { NoPatterns, Minimal, Default, All };
enum class SGDAccumulatorAndMomentum { Combined, Separate };
enum class AdamMode { Adam, AdamNoBias, AdaMax, Lamb, LambNoBias };
enum class AdaptiveMode { AdaGrad, RMSProp, CenteredRMSProp, AdaDelta };
enum class MergeVarUpdateType { None, All, AutoLoose, AutoTight };
enum class AutodiffStitchStrategy { SafeAddFwdOutputs, RecomputeMinimal, RecomputeAllNonInputs,
    AddFwdOutputs };
enum class GradientTensorTrackingMethod { AllNonViewChangingGradientTensors, ConvAndMatmulGradients,
    GradientsOfUserSpecifiedTensors };
enum class SubgraphCopyingStrategy { OnEnterAndExit, JustInTime };
enum class SyntheticDataMode { Off, Zeros, RandomNormal, RandomUniform };
enum class AccumulateOuterFragmentSchedule { Scheduler, Serial, OverlapCycleOptimized,
    OverlapMemoryOptimized };
enum class CommGroupType { All, Consecutive, Orthogonal };
enum class WeightDecayMode { Decay, L2Regularization };

struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct memory_allocation_err : error {
  using error::error;
  virtual std::string getSummaryReport() const = 0;
};

class TensorInfo {
public:
  TensorInfo() = default;
  TensorInfo(std::string type, const Shape &shape) : type(type), dims(shape) {}
  const std::string &data_type() const { return type; }
  DataType dataType() const;
  const Shape &shape() const { return dims; }
  int rank() const { return dims.size(); }
  int64_t dim(int axis) const { return dims.at(axis); }
  int64_t nelms() const;

private:
  std::string type;
  Shape dims;
};

struct IArray {
  virtual ~IArray() = default;
  virtual void *data() = 0;
  virtual DataType dataType() const = 0;
  virtual std::size_t rank() const = 0;
  virtual int64_t dim(size_t) const = 0;
  virtual std::size_t nelms() const = 0;
  virtual const Shape shape() const = 0;
};

class IStepIO {
protected:
  friend class Session;
  std::map<TensorId, IArray &> in, out;
};

struct StepIO : IStepIO {
  StepIO(std::map<TensorId, IArray &> inputs, std::map<TensorId, IArray &> outputs) {
    in.swap(inputs);
    out.swap(outputs);
  }
};

struct MutableVoidData {
  void *data = nullptr;
  TensorInfo info;
};

class IWeightsIO {
protected:
  friend class Session;
  std::map<TensorId, MutableVoidData> weights;
};

struct WeightsIO : IWeightsIO {
  void insert(TensorId id, MutableVoidData data) { weights[id] = data; }
};

struct TensorLocation {
  TensorLocation() = default;
  TensorLocation(TensorStorage a, TileSet b, TileSet c, ReplicatedTensorSharding d)
      : storage(a), loadTileSet(b), storageTileSet(c), replicatedTensorSharding(d) {}
  TensorStorage storage{};
  TileSet loadTileSet{}, storageTileSet{};
  ReplicatedTensorSharding replicatedTensorSharding{};
  struct {
    CommGroupType type{};
    unsigned replicaGroupSize = 0;
  } shardingDomain;
};

struct TensorLocationSettings {
  TensorLocation location;
  int minElementsForOffChip = 2, minElementsForReplicatedTensorSharding = 8192;
};

struct SessionOptions {
  struct NumIOTiles {
    NumIOTiles() = default;
    NumIOTiles(int count) : value(count) {}
    NumIOTiles &operator=(const int &count) { return value = count, *this; }
    operator int() const { return value; }
    int value = 0;
  } numIOTiles;
  struct {
    int phases = 0, stages = 2;
    ExecutionPhaseIOSchedule weightIOSchedule{}, activationIOSchedule{}, accumulatorIOSchedule{},
        optimizerStateIOSchedule = ExecutionPhaseIOSchedule::OnDemand;
    ExecutionPhaseSchedule schedule{};
  } executionPhaseSettings;
  struct {
    int factor = 0;
    bool concatOnVirtualGraphChange = true, concatOnExecutionPhaseChange = true,
         concatOnPipelineStageChange = true;
    BatchSerializationTransformContext transformContext{};
    BatchSerializationMethod method{};
    BatchSerializationBatchSchedule batchSchedule = BatchSerializationBatchSchedule::Isomorphic;
  } batchSerializationSettings;
  bool aliasZeroCopy = false, constantWeights = true, enableExplicitMainLoops = false,
       enableGradientAccumulation = false, enableMergeExchange = true, enableOutlining = true,
       enableOutliningCopyCostPruning = true, enablePipelining = false,
       enableReplicatedGraphs = false, enableStochasticRounding = false,
       explicitRecomputation = false, instrumentWithHardwareCycleCounter = false,
       useHostCopyOps = false;
  int64_t accumulationFactor = 1, replicatedGraphCount = 1;
  float outlineThreshold = 1;
  bool dotOpNames{}, separateCallOpPdfs{}, exportPoplarComputationGraph{},
      exportPoplarVertexGraph{}, rearrangeAnchorsOnHost{}, rearrangeStreamsOnHost{},
      enablePrefetchDatastreams{}, disableGradAccumulationTensorStreams{},
      disableOptimizerStateTensorStreams{}, compileEngine{}, enableEngineCaching{},
      enableVariablesCaching{}, enableFloatingPointChecks{}, _enableRngStateManagement{},
      enableLoadAndOffloadRNGState{}, enableDistributedReplicatedGraphs{}, strictOpVersions{},
      opxAliasChecking{}, opxModifyChecking{}, enableInplaceAmbiguityChecking{},
      enableEfficientOverlapIOTopoCons{}, enableSupportedDataTypeCasting{},
      groupNormStridedChannelGrouping{}, ensureFp32LossScaleTensor{},
      createImplicitPipeliningFwdOnlyProgram{}, throwIfLog2ScaleTensorNotInRange{},
      enableConstantFoldingOfMultipleConsumers{}, useLoopCandidateCreator{},
      stashAllTensorsInferencePipeline{}, groupHostSync{}, enableFullyConnectedPass{},
      enableSerializedMatmuls{}, enableNonStableSoftmax{}, enableStableNorm{}, delayVarUpdates{},
      scheduleNonWeightUpdateGradientConsumersEarly{}, decomposeGradSum{};
  int firstDotOp{}, finalDotOp{}, compilationProgressTotal{};
  int64_t mergeVarUpdateMemThreshold{}, looseThresholdAtPeak{}, swapLimitScheduler{},
      globalReplicationFactor{}, globalReplicaOffset{};
  unsigned defaultBufferingDepth{}, defaultPrefetchBufferingDepth{};
  size_t transitiveClosureOptimizationThreshold{};
  double timeLimitScheduler{};
  std::string logDir{}, cachePath{}, customCodeletCompileFlags{},
      serializedPoprithmsShiftGraphsDir{}, kahnTieBreaker{};
  std::set<std::string> dotChecks{};
  std::vector<std::string> customCodelets{};
  std::vector<TensorId> updatableNamedBuffers{};
  MergeVarUpdateType mergeVarUpdate{};
  SubgraphCopyingStrategy subgraphCopyingStrategy{};
  float outlineSequenceBreakCost{};
  SyntheticDataMode syntheticDataMode{};
  std::map<TensorId, unsigned> bufferingDepthMap, prefetchBufferingDepthMap;
  struct {
    bool enabled{};
    int updatePeriod{};
    float binEdgeLocation{}, thresholdUpperCountProportion{};
    nonstd::optional<std::vector<TensorId>> toTrackTensors{};
    GradientTensorTrackingMethod gradientTensorTrackingMethod{};
  } automaticLossScalingSettings;
  struct {
    bool createHostTransferableTensorWithOffset{};
    std::map<std::string, std::vector<std::string>> customTransformApplierSettings;
  } experimentalSettings;
  struct {
    double timePartitionLoggerThresholdPercentage{};
  } developerSettings;
  struct {
    AutodiffStitchStrategy stitchStrategy{};
  } autodiffSettings;
  struct {
    bool prepareScheduleForMergingCollectives{}, mergeAllReduceCollectives{},
        mergeReduceScatterCollectives{}, mergeAllGatherCollectives{};
  } replicatedCollectivesSettings;
  struct {
    AccumulateOuterFragmentSchedule schedule{};
    std::vector<int> excludedVirtualGraphs{};
  } accumulateOuterFragmentSettings;
  std::string partialsTypeMatMuls;
  ReductionType accumulationAndReplicationReductionType{};
  MeanReductionStrategy meanAccumulationAndReplicationReductionStrategy =
      MeanReductionStrategy::Post;
  RecomputationType autoRecomputation{};
  VirtualGraphMode virtualGraphMode{};
  std::set<Instrumentation> hardwareInstrumentations{Instrumentation::Outer};
  TensorLocationSettings activationTensorLocationSettings, weightTensorLocationSettings,
      optimizerStateTensorLocationSettings, accumulatorTensorLocationSettings;
  std::map<TensorId, TensorLocation> tensorLocationSettingsOverride;
  StringMap convolutionOptions, engineOptions, gclOptions, lstmOptions, matmulOptions,
      reportOptions;
};

struct Patterns {
  Patterns(PatternsLevel level = PatternsLevel::Default);
  Patterns &enablePattern(const std::string &name, bool on);
  Patterns &enableRuntimeAsserts(bool on) { return checked = on, *this; }
  std::string text;

private:
  friend class Session;
  bool empty, checked = true;
};

struct AnchorReturnType {
  AnchorReturnType(std::string type, TileSet = TileSet::Compute,
                   ExchangeStrategy = ExchangeStrategy::JustInTime);
  AnchorReturnType(std::string type, int period, TileSet = TileSet::Compute,
                   ExchangeStrategy = ExchangeStrategy::JustInTime);
  std::string text;
};

struct DataFlow {
  DataFlow(int batches, const std::map<TensorId, AnchorReturnType> &anchors)
      : batches(batches), anchors(anchors) {}
  int batches;
  std::map<TensorId, AnchorReturnType> anchors;
};

struct InputShapeInfo {};
struct ClipNormSettings {
  static ClipNormSettings clipAllWeights(float maxNorm) { return {maxNorm}; }
  float maxNorm;
};

struct DebugContext {};

struct Optimizer {
  virtual ~Optimizer() = default;
  std::string text;
  Values values;

protected:
  // Refuses a key that is neither common to all optimisers nor among its own.
  Optimizer(const Values &, std::set<std::string> ownKeys, std::string text);
};

struct SGD : Optimizer {
  SGD(const Values &, const std::vector<ClipNormSettings> & = {},
      SGDAccumulatorAndMomentum = SGDAccumulatorAndMomentum::Combined,
      DataType accum = DataType::UNDEFINED, DataType accl1 = DataType::UNDEFINED,
      const DebugContext & = {});
};

struct Adam : Optimizer {
  Adam(const Values &, AdamMode, WeightDecayMode, DataType accum, DataType accl1, DataType accl2,
       const std::vector<ClipNormSettings> & = {}, bool scaledState = false,
       const DebugContext & = {});
};

struct Adaptive : Optimizer {
  Adaptive(const Values &, AdaptiveMode, WeightDecayMode, DataType accum, DataType accl1,
           DataType accl2, DataType accl3, bool likeTensorFlow = false, const DebugContext & = {});
};

struct DeviceInfo {
  int id, ipus;
  bool real;
  int getId() const { return id; }
  int getNumIpus() const { return ipus; }
  int getTilesPerIPU() const { return 1472; }
  std::string getIpuVersion() const { return "ipu2"; }
  void detach();
};

struct DeviceManager {
  static DeviceManager &createDeviceManager();
  std::vector<std::shared_ptr<DeviceInfo>>
  enumerateDevices(SyncPattern = SyncPattern::Full, int ipus = 1, DeviceType = DeviceType::Ipu,
                   DeviceConnectionType = DeviceConnectionType::Always, int tiles = 0);
  // Null when none is free. Its twin without "try" throws instead.
  std::shared_ptr<DeviceInfo>
  tryAcquireAvailableDevice(int ipus = 1, int tiles = 0, SyncPattern = SyncPattern::Full,
                            DeviceConnectionType = DeviceConnectionType::Always,
                            DeviceSelectionCriterion = DeviceSelectionCriterion::First);
  // Some releases take a constant map; this is the stricter form.
  std::shared_ptr<DeviceInfo> createIpuModelDevice(StringMap &);
};

class Session {
public:
  virtual ~Session() = default;
  void prepareDevice(bool loadEngine = true);
  void weightsFromHost();
  void weightsToHost();
  void readWeights(const IWeightsIO &);
  void writeWeights(const IWeightsIO &);
  void run(IStepIO &, std::string debugName = "");
  void setRandomSeed(uint64_t);
  TensorInfo getInfo(TensorId) const;
  uint64_t getCycleCount(std::string id = "");
  std::string getSummaryReport(bool reset = true) const;

protected:
  void configure(const std::string &model, const DataFlow &, const DeviceInfo &,
                 const SessionOptions &, const Patterns &);
  void failIfAsked(const std::string &call) const;

  SessionOptions options;
  // As in PopART, what comes from the device does not land in what is sent to it.
  std::map<TensorId, std::vector<float>> toSend, onDevice, received;
  bool hasRun = false;
  float learningRate = 0;
  mutable int profiledRuns = 0;
};

struct InferenceSession : Session {
  static std::unique_ptr<InferenceSession>
  createFromOnnxModel(const std::string &, const DataFlow &, std::shared_ptr<DeviceInfo>,
                      const InputShapeInfo &, const SessionOptions &, const Patterns &,
                      const std::string name = "inference");
};

struct TrainingSession : Session {
  static std::unique_ptr<TrainingSession>
  createFromOnnxModel(const std::string &, const DataFlow &, const TensorId &loss,
                      const Optimizer &, std::shared_ptr<DeviceInfo>, const InputShapeInfo &,
                      const SessionOptions &, const Patterns &,
                      const std::string name = "training");
};

} // namespace popart
