package dev.tilewright.compiler.outline;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What two ops must share to run the same code. */
record Signature(Object action, List<Optional<TensorInfo>> operands, PlanHints hints, Home home) {
  private static final double HEAVY_OP = 1000;
  private static final double CHEAP_OP = 0.1;
  private static final Pattern HEAVY_TYPES =
      Pattern.compile("MatMul|Conv|Norm|Recurrent|Adam|Adaptive");

  static Signature of(Op op) {
    List<Optional<TensorInfo>> operands = new ArrayList<>();
    op.inputs().forEach(tensor -> operands.add(Optional.ofNullable(tensor).map(Tensor::info)));
    op.outputs().forEach(tensor -> operands.add(Optional.ofNullable(tensor).map(Tensor::info)));
    Object action = op.action() instanceof Action.Transfer ? op.origin().type() : op.action();
    return new Signature(action, operands, op.hints(), op.placement().home());
  }

  /** PopART's worth of sharing this op's code: high where there is much of it. */
  double value() {
    if (action instanceof Action.Compute(Operator operator)) {
      boolean planned =
          operator.is(Trait.MATMUL)
              || operator.is(Trait.CONVOLUTION)
              || operator.is(Trait.RECURRENT);
      return planned || HEAVY_TYPES.matcher(operator.type()).find() ? HEAVY_OP : CHEAP_OP;
    }
    return HEAVY_OP;
  }
}
