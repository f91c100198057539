package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Machine;
import java.util.List;

/**
 * A model after every transform, ready to be lowered step for step.
 *
 * @param ir has the set-up, and the home of every value that an op reads or writes
 * @param ops one run, with its loops; an op may be reached from several places
 */
public record Scheduled(Ir ir, Machine machine, DataFlow dataFlow, List<Op> ops) {}
