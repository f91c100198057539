#!/usr/bin/env python3
"""Compiles the model.onnx beside this script with PopART, and runs one step.

Written by Tilewright. It needs an enabled Poplar SDK. Poplar's reports are left
beside the script: open summary.txt in Tilewright, or give profile.pop to
read_profile.py.
"""
import argparse
import os
import sys
import zipfile

import numpy
import popart

# SESSION


def acquire(on_hardware):
    manager = popart.DeviceManager()
    if not on_hardware:
        return manager.createIpuModelDevice(
            {"numIPUs": IPUS, "tilesPerIPU": TILES_PER_IPU, "ipuVersion": ARCHITECTURE}
        )
    count = 1 << (IPUS - 1).bit_length()
    tiles = 0 if WHOLE_CHIP else TILES_PER_IPU
    device = manager.tryAcquireAvailableDevice(count, tiles, SYNC_PATTERN)
    if device is None:
        sys.exit("No device of %d IPUs is free." % count)
    return device


def create_session(options, device):
    arguments = {
        "fnModel": "model.onnx",
        "dataFlow": data_flow(),
        "deviceInfo": device,
        "userOptions": options,
        "patterns": patterns(),
    }
    if LOSS is None:
        return popart.InferenceSession(**arguments)
    return popart.TrainingSession(loss=LOSS, optimizer=optimizer(), **arguments)


def read_inputs(path):
    """The arrays of an .npz file or, without one, normal floats and integers of 0 or 1."""
    given = numpy.load(path) if path else None
    random = numpy.random.RandomState(0)
    inputs = {}
    for name, (kind, shape) in INPUTS.items():
        if given is None:
            values = random.standard_normal(shape) if "float" in kind else random.randint(0, 2, shape)
        elif name not in given:
            sys.exit("%s has no array %a." % (path, name))
        else:
            values = given[name]
        if list(numpy.shape(values)) != shape:
            sys.exit("The input %a should have the shape %s." % (name, shape))
        # The IPU has no 64-bit integers.
        inputs[name] = numpy.array(values, dtype=kind.replace("int64", "int32"), order="C")
        if "int" in kind and (inputs[name] != values).any():
            sys.exit("The input %a has values that %s cannot hold." % (name, inputs[name].dtype))
    return inputs


def write_outputs(path, anchors):
    # numpy.savez takes names as keywords, and so cannot store one called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in anchors.items():
            with archive.open(name + ".npy", "w", force_zip64=True) as entry:
                numpy.lib.format.write_array(entry, values)


def write_summary(source):
    """Whether there is one: Poplar has none without profiling, or for a cached executable."""
    try:
        text = source.getSummaryReport()
    except (popart.popart_exception, popart.poplar_exception) as error:
        print("Poplar has no summary: %s" % error)
        return False
    with open("summary.txt", "w", encoding="utf-8") as summary:
        summary.write(text)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["ipu", "poplar-model"], default=DEVICE)
    parser.add_argument("--inputs", type=os.path.abspath, help="an .npz file; random by default")
    parser.add_argument("--outputs", type=os.path.abspath, help="an .npz file for the anchors")
    parser.add_argument("--save-model", type=os.path.abspath, help="the model after the step")
    arguments = parser.parse_args()
    inputs = read_inputs(arguments.inputs)

    # PopART looks for external weights in the working directory.
    os.chdir(os.path.dirname(os.path.abspath(__file__)))
    on_hardware = arguments.device == "ipu"
    options = session_options(on_hardware)
    session = create_session(options, acquire(on_hardware))
    try:
        session.prepareDevice()
    except popart.OutOfMemoryException as error:
        advice = "Open summary.txt in Tilewright." if write_summary(error) else str(error)
        sys.exit("The model does not fit. " + advice)
    session.setRandomSeed(SEED)
    session.weightsFromHost()

    anchors = session.initAnchorArrays()
    session.run(popart.PyStepIO(inputs, anchors))
    for name, values in anchors.items():
        print("%a: %s %s" % (name, values.dtype, list(values.shape)))
    counts_whole_run = popart.Instrumentation.Outer in options.hardwareInstrumentations
    if options.instrumentWithHardwareCycleCounter and counts_whole_run:
        print("%d cycles, measured" % session.getCycleCount())
    if arguments.outputs:
        write_outputs(arguments.outputs, anchors)
    if arguments.save_model:
        session.modelToHost(arguments.save_model)
    write_summary(session)


if __name__ == "__main__":
    main()
