package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.cost.View;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpKind;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import org.jspecify.annotations.Nullable;

/**
 * What lowering asks about every op that computes, answered once for each {@link OpKind}.
 *
 * @param covered whether it can run on tiles
 * @param planned whether costing it searches for a plan
 * @param view how it only renames the elements of its first input, if it does
 * @param renames whether its operator never does more than that
 * @param regroups whether it joins or cuts tensors
 * @param multiplies whether it is a matmul
 * @param convolves whether it is a convolution, or a gradient of one
 */
record Conduct(
    OpKind kind,
    boolean covered,
    boolean planned,
    @Nullable View view,
    boolean renames,
    boolean regroups,
    boolean multiplies,
    boolean convolves) {
  static Conduct of(Op op, OpKind kind) {
    Operator operator = requireNonNull(op.operator());
    Tensor input = op.optionalInput(0);
    Tensor output = op.optionalOutput(0);
    boolean covered = CostRules.covers(operator);
    return new Conduct(
        kind,
        covered,
        CostRules.isPlanned(operator),
        !covered || input == null || output == null
            ? null
            : View.of(operator, input.info(), output.info()).orElse(null),
        operator.is(Trait.VIEW),
        operator.is(Trait.REGROUPS),
        operator.is(Trait.MATMUL),
        operator.is(Trait.CONVOLUTION)
            || operator.is(InternalOp.CONV_DATA_GRAD)
            || operator.is(InternalOp.CONV_WEIGHTS_GRAD));
  }
}
