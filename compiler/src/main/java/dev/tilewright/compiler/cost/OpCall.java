package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.target.Target;
import java.util.List;
import java.util.Optional;

/**
 * One use of an operator. Equal calls cost the same, which lets repeated layers share their cost.
 *
 * @param inputs an omitted one is empty
 * @param target the tiles that it runs on
 * @param fused whether it can continue the element-wise loop of the op before it
 */
public record OpCall(
    Operator operator,
    List<Optional<Operand>> inputs,
    List<Optional<Operand>> outputs,
    PlanHints hints,
    Target target,
    LibraryChoices choices,
    boolean fused) {}
