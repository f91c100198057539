package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Problem;
import java.util.List;
import java.util.Map;

/**
 * A model after every transform, ready to be lowered step for step.
 *
 * @param setup ops that compute constants on the host, once
 * @param ops one run, with its loops; an op may be reached from several places
 * @param homes the home of every value that an op reads or writes
 */
public record Scheduled(
    Settings settings,
    Machine machine,
    DataFlow dataFlow,
    List<Op> setup,
    List<Op> ops,
    Map<Tensor, Home> homes,
    List<Problem> warnings) {}
