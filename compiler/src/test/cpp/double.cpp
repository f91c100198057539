// The double's behaviour. It reads no model, so a test steers it through engineOptions:
//   tensor.NAME = "FLOAT 2 3"   what getInfo answers; weight.NAME does the same for a weight
//   fail = "CALL HOW"           prepareDevice or run; then memory, host, error, crash or hang
//   negate = "inputs"           a run ends by negating its float inputs where they lie
// Every call is appended to the file that DOUBLE_LOG names. A run fills each anchor with twice
// the first input, and in training takes the learning rate off every weight.
#include "double.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace popart {
namespace {

template <typename... Words> std::string join(const Words &...words) {
  std::ostringstream out;
  ((out << ' ' << words), ...);
  return out.str().substr(1);
}

template <typename... Words> void record(const Words &...words) {
  std::ofstream(std::getenv("DOUBLE_LOG"), std::ios::app) << join(words...) << std::endl;
}

struct TooBig : memory_allocation_err {
  TooBig() : memory_allocation_err("tile 7 needs 700000 bytes") {}
  std::string getSummaryReport() const override {
    return "Non-interleaved: 9,000,000 B\nMaximum (Excluding Gaps): 700,000 (683.6 K) on tile 7\n";
  }
};

} // namespace

DataType TensorInfo::dataType() const {
  return type == "FLOAT" ? DataType::FLOAT : type == "INT32" ? DataType::INT32 : DataType::UNDEFINED;
}

int64_t TensorInfo::nelms() const {
  int64_t count = 1;
  for (auto length : dims) {
    count *= length;
  }
  return count;
}

Patterns::Patterns(PatternsLevel level)
    : text(join(int(level))), empty(level == PatternsLevel::NoPatterns) {}

Patterns &Patterns::enablePattern(const std::string &name, bool on) {
  text = join(text, name, on);
  return *this;
}

AnchorReturnType::AnchorReturnType(std::string type, TileSet tiles, ExchangeStrategy exchange)
    : text(join(type, int(tiles), int(exchange))) {}

AnchorReturnType::AnchorReturnType(std::string type, int period, TileSet tiles,
                                   ExchangeStrategy exchange)
    : text(join(type, period, int(tiles), int(exchange))) {}

Optimizer::Optimizer(const Values &given, std::set<std::string> keys, std::string text)
    : text(text), values(given) {
  keys.insert({"defaultLearningRate", "defaultWeightDecay", "lossScaling"});
  for (const auto &[key, value] : given) {
    if (!keys.count(key)) {
      throw error(text + " has no " + key);
    }
  }
}

SGD::SGD(const Values &given, const std::vector<ClipNormSettings> &, SGDAccumulatorAndMomentum mode,
         DataType, DataType, const DebugContext &)
    : Optimizer(given,
                {"defaultMomentum", "defaultDampening", "defaultVelocityScaling", "nesterov"},
                join("SGD", int(mode))) {}

Adam::Adam(const Values &given, AdamMode mode, WeightDecayMode decay, DataType, DataType, DataType,
           const std::vector<ClipNormSettings> &, bool, const DebugContext &)
    : Optimizer(given, {"defaultBeta1", "defaultBeta2", "defaultEps", "defaultMaxWeightNorm"},
                join("Adam", int(mode), int(decay))) {}

Adaptive::Adaptive(const Values &given, AdaptiveMode mode, WeightDecayMode decay, DataType,
                   DataType, DataType, DataType, bool, const DebugContext &)
    : Optimizer(given, {"defaultAlpha", "defaultMomentum", "defaultEps"},
                join("Adaptive", int(mode), int(decay))) {}

void DeviceInfo::detach() { record("detach"); }

DeviceManager &DeviceManager::createDeviceManager() {
  static DeviceManager manager;
  return manager;
}

// A card of two IPUs.
std::vector<std::shared_ptr<DeviceInfo>>
DeviceManager::enumerateDevices(SyncPattern, int ipus, DeviceType, DeviceConnectionType, int) {
  std::vector<std::shared_ptr<DeviceInfo>> found;
  for (int i = 0; i < 2 / ipus; i++) {
    found.emplace_back(new DeviceInfo{ipus == 1 ? i : 2, ipus, true});
  }
  return found;
}

std::shared_ptr<DeviceInfo> DeviceManager::tryAcquireAvailableDevice(int ipus, int tiles,
                                                                     SyncPattern pattern,
                                                                     DeviceConnectionType,
                                                                     DeviceSelectionCriterion) {
  record("tryAcquireAvailableDevice", ipus, tiles, int(pattern));
  if (ipus & (ipus - 1)) {
    throw error("IPUs come in powers of two");
  }
  auto found = enumerateDevices(pattern, ipus);
  return found.empty() ? nullptr : found.front();
}

std::shared_ptr<DeviceInfo> DeviceManager::createIpuModelDevice(StringMap &given) {
  record("createIpuModelDevice", given.at("numIPUs"), given.at("tilesPerIPU"),
         given.at("ipuVersion"));
  return std::shared_ptr<DeviceInfo>(new DeviceInfo{0, std::stoi(given.at("numIPUs")), false});
}

void Session::configure(const std::string &model, const DataFlow &flow, const DeviceInfo &device,
                        const SessionOptions &given, const Patterns &patterns) {
  if (!std::ifstream(model)) {
    throw error("there is no model " + model);
  }
  if (given.instrumentWithHardwareCycleCounter && !device.real) {
    throw error("only hardware counts cycles");
  }
  if (patterns.empty && patterns.checked) {
    throw error("a mandatory pattern is off");
  }
  options = given;
  record("batches", flow.batches);
  record("patterns", patterns.text);
  for (const auto &[name, type] : flow.anchors) {
    record("anchor", name, type.text);
  }
  // One field of each type.
  record("virtualGraphMode", int(given.virtualGraphMode));
  record("numIOTiles", int(given.numIOTiles));
  record("outlineThreshold", given.outlineThreshold);
  record("enableOutlining", given.enableOutlining);
  record("accumulationFactor", given.accumulationFactor);
  record("partialsTypeMatMuls", given.partialsTypeMatMuls);
  record("weightStorage", int(given.weightTensorLocationSettings.location.storage));
  for (const auto &[name, location] : given.tensorLocationSettingsOverride) {
    record("override", name, int(location.storage), int(location.loadTileSet));
  }
  for (const auto &[key, value] : given.convolutionOptions) {
    record("convolutionOptions", key, value);
  }
  for (const auto &[key, value] : given.engineOptions) {
    if (key.rfind("weight.", 0) == 0) {
      toSend[key.substr(7)].resize(getInfo(key.substr(7)).nelms());
    }
  }
}

std::unique_ptr<InferenceSession> InferenceSession::createFromOnnxModel(
    const std::string &model, const DataFlow &flow, std::shared_ptr<DeviceInfo> device,
    const InputShapeInfo &, const SessionOptions &given, const Patterns &patterns,
    const std::string) {
  record("InferenceSession");
  auto session = std::make_unique<InferenceSession>();
  session->configure(model, flow, *device, given, patterns);
  return session;
}

std::unique_ptr<TrainingSession> TrainingSession::createFromOnnxModel(
    const std::string &model, const DataFlow &flow, const TensorId &loss,
    const Optimizer &optimizer, std::shared_ptr<DeviceInfo> device, const InputShapeInfo &,
    const SessionOptions &given, const Patterns &patterns, const std::string) {
  record("TrainingSession", loss, optimizer.text);
  auto session = std::make_unique<TrainingSession>();
  for (const auto &[name, value] : optimizer.values) {
    record("hyperparameter", name, value.first);
    if (name == "defaultLearningRate") {
      session->learningRate = value.first;
    }
  }
  session->configure(model, flow, *device, given, patterns);
  return session;
}

void Session::failIfAsked(const std::string &call) const {
  record(call, getpid());
  std::cout << "the double prints during " << call << std::endl;
  const auto asked = options.engineOptions.find("fail");
  const auto is = [&](const char *how) {
    return asked != options.engineOptions.end() && asked->second == join(call, how);
  };
  if (is("memory")) {
    throw TooBig();
  }
  if (is("host")) {
    throw std::bad_alloc();
  }
  if (is("error")) {
    throw error("injected \xc3\xa9rror");
  }
  if (is("crash")) {
    std::raise(SIGABRT);
  }
  while (is("hang")) {
    pause();
  }
}

void Session::prepareDevice(bool) { failIfAsked("prepareDevice"); }

void Session::weightsFromHost() {
  record("weightsFromHost");
  onDevice = toSend;
}

void Session::weightsToHost() { received = onDevice; }

void Session::readWeights(const IWeightsIO &io) {
  for (const auto &[name, target] : io.weights) {
    const auto &values = received.at(name);
    std::copy(values.begin(), values.end(), static_cast<float *>(target.data));
  }
}

void Session::writeWeights(const IWeightsIO &io) {
  for (const auto &[name, source] : io.weights) {
    std::copy_n(static_cast<float *>(source.data), source.info.nelms(), toSend.at(name).begin());
  }
}

void Session::run(IStepIO &io, std::string) {
  failIfAsked("run");
  for (const auto *side : {&io.in, &io.out}) {
    for (const auto &[name, array] : *side) {
      if (array.dataType() != getInfo(name).dataType()) {
        throw error("the wrong type for " + name);
      }
    }
  }
  IArray &input = io.in.begin()->second;
  const bool integers = input.dataType() == DataType::INT32;
  for (auto &[name, anchor] : io.out) {
    for (size_t i = 0; i < anchor.nelms(); i++) {
      const size_t from = i % input.nelms();
      if (integers) {
        static_cast<int32_t *>(anchor.data())[i] = 2 * static_cast<int32_t *>(input.data())[from];
      } else {
        static_cast<float *>(anchor.data())[i] = 2 * static_cast<float *>(input.data())[from];
      }
    }
  }
  for (auto &[name, values] : onDevice) {
    for (float &value : values) {
      value -= learningRate;
    }
  }
  if (options.engineOptions.count("negate")) {
    for (auto &[name, array] : io.in) {
      auto *values = static_cast<float *>(array.data());
      std::transform(values, values + array.nelms(), values, std::negate<>());
    }
  }
  hasRun = true;
  profiledRuns++;
}

void Session::setRandomSeed(uint64_t seed) { record("setRandomSeed", seed); }

TensorInfo Session::getInfo(TensorId id) const {
  for (const char *kind : {"tensor.", "weight."}) {
    const auto found = options.engineOptions.find(kind + id);
    if (found != options.engineOptions.end()) {
      std::istringstream words(found->second);
      std::string type;
      Shape shape;
      words >> type;
      for (int64_t length; words >> length;) {
        shape.push_back(length);
      }
      return TensorInfo(type, shape);
    }
  }
  throw error("there is no tensor " + id);
}

uint64_t Session::getCycleCount(std::string id) {
  if (!hasRun || !options.instrumentWithHardwareCycleCounter) {
    throw error("no cycles were counted");
  }
  if (!id.empty() || !options.hardwareInstrumentations.count(Instrumentation::Outer)) {
    throw error("there is no counter '" + id + "'");
  }
  return 5000000000;
}

std::string Session::getSummaryReport(bool reset) const {
  const auto profiling = options.engineOptions.find("autoReport.all");
  if (profiling == options.engineOptions.end() || profiling->second != "true") {
    throw error("profiling is off");
  }
  const auto report = "Execution:\n  Total cycles: " + std::to_string(profiledRuns) + ",000\n";
  profiledRuns = reset ? 0 : profiledRuns;
  return report;
}

} // namespace popart
