"""A stand-in for PopART's Python module. It writes what a script did to calls.json.

A run fills each anchor with twice the first input. With STAND_IN_FULL set, nothing fits.
Names, keywords and refusals are those of the real bindings. The machine has two IPUs.
"""
import atexit
import json
import os
import types

import numpy

calls = {}
LOG = os.path.abspath("calls.json")


@atexit.register
def _save():
    with open(LOG, "w", encoding="ascii") as file:
        json.dump(calls, file, default=lambda x: sorted(x) if isinstance(x, set) else vars(x))


def _enum(members):
    return types.SimpleNamespace(**{member: member for member in members.split()})


AdamMode = _enum("Adam AdamNoBias AdaMax Lamb LambNoBias")
AdaptiveMode = _enum("AdaGrad RMSProp CenteredRMSProp AdaDelta")
DataType = _enum("FLOAT FLOAT16 UNDEFINED")
Instrumentation = _enum("Outer Inner")
PatternsLevel = _enum("NoPatterns Minimal Default All")
RecomputationType = _enum("NoRecompute Standard NormOnly Pipeline RecomputeAll")
ReplicatedTensorSharding = _enum("Off On")
SGDAccumulatorAndMomentum = _enum("Combined Separate")
SyncPattern = _enum("Full SinglePipeline ReplicaAndLadder")
TensorStorage = _enum("OnChip OffChip")
TileSet = _enum("Compute IO")
VirtualGraphMode = _enum("Off Manual Auto ExecutionPhases")
WeightDecayMode = _enum("Decay L2Regularization")


class popart_exception(Exception):
    pass


class poplar_exception(Exception):
    pass


def _summary(text):
    if calls["options"].engineOptions.get("autoReport.all") != "true":
        raise poplar_exception("profiling is off")
    return text


class OutOfMemoryException(popart_exception):
    def getSummaryReport(self):
        return _summary("1 tile(s) out of memory")


class SessionOptions:
    def __init__(self):
        self.executionPhaseSettings = types.SimpleNamespace()
        self.hardwareInstrumentations = {Instrumentation.Outer}


class Patterns:
    def __init__(self, level):
        self.level = level
        self.checked = True

    def enableRuntimeAsserts(self, on):
        self.checked = on

    def enablePattern(self, name, on):
        setattr(self, name, on)


class DeviceManager:
    def createIpuModelDevice(self, options):
        return options

    def tryAcquireAvailableDevice(self, numIpus, tilesPerIpu, pattern):
        return [numIpus, tilesPerIpu, pattern] if numIpus <= 2 else None


def _as_list(*arguments):
    return list(arguments)


AnchorReturnType = DataFlow = PyStepIO = TensorLocation = _as_list


def SGD(pyd, clip_norm_settings=(), accumulatorAndMomentum="Combined", accumType=None, accl1Type=None):
    return [pyd, accumulatorAndMomentum]


def Adaptive(values, mode, weight_decay_mode, accum_type, accl1_type, accl2_type, accl3_type):
    return [values, mode, weight_decay_mode, accl3_type]


def Adam(values, mode, weight_decay_mode, accum_type, accl1_type, accl2_type,
         clip_norm_settings=(), scaled_optimizer_state=False):
    types = [accum_type, accl1_type, accl2_type]
    return [values, mode, weight_decay_mode, types, clip_norm_settings, scaled_optimizer_state]


class ClipNormSettings:
    @staticmethod
    def clipAllWeights(maxNorm):
        return maxNorm


class InferenceSession:
    def __init__(self, fnModel, dataFlow, deviceInfo, userOptions, patterns):
        assert os.path.isfile(fnModel)
        if patterns.level == PatternsLevel.NoPatterns and patterns.checked:
            raise popart_exception("a mandatory pattern is off")
        calls.update(flow=dataFlow, device=deviceInfo, options=userOptions, patterns=patterns)

    def prepareDevice(self):
        if "STAND_IN_FULL" in os.environ:
            raise OutOfMemoryException("tile 7 is full")

    def setRandomSeed(self, seed):
        calls["seed"] = seed

    def weightsFromHost(self):
        calls["loaded"] = True

    def initAnchorArrays(self):
        return dict.fromkeys(calls["flow"][1])

    def run(self, io):
        assert calls["loaded"]
        inputs, anchors = io
        calls["inputs"] = {name: list(values.shape) for name, values in inputs.items()}
        for name in anchors:
            anchors[name] = numpy.asarray(2 * next(iter(inputs.values())))

    def getCycleCount(self):
        if Instrumentation.Outer not in calls["options"].hardwareInstrumentations:
            raise popart_exception("there is no outer counter")
        return 1234

    def getSummaryReport(self):
        return _summary("Total cycles: 1,234")


class TrainingSession(InferenceSession):
    def __init__(self, loss, optimizer, **others):
        super().__init__(**others)
        calls.update(loss=loss, optimizer=optimizer)
