package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Moves the ops that read only constants into the set-up, where they run once and cost no cycles.
 */
public final class HoistConstants {
  /**
   * A constant may grow to this size; past it, computing it in each run is cheaper than holding it.
   */
  private static final long FREE_GROWTH_BYTES = 64 << 10;

  private HoistConstants() {}

  public static void run(Ir ir) {
    Map<Tensor, Tensor> constants = new HashMap<>();
    List<Op> remaining = new ArrayList<>();
    for (Op original : ir.ops()) {
      Op op =
          original.reads().stream().anyMatch(constants::containsKey)
              ? original.substitute(constants)
              : original;
      if (isConstant(op)) {
        op.writes()
            .forEach(
                result ->
                    constants.put(result, Tensor.of(result.name(), result.info(), Role.CONSTANT)));
        ir.addSetup(op.substitute(constants));
      } else {
        remaining.add(op);
      }
    }
    ir.rebind(tensor -> constants.getOrDefault(tensor, tensor));
    ir.setOps(remaining);
  }

  private static boolean isConstant(Op op) {
    Operator operator = op.operator();
    return operator != null
        && !operator.is("Multinomial")
        && !Prune.hasSideEffect(op)
        && op.reads().stream().allMatch(tensor -> tensor.role() == Role.CONSTANT)
        // Dequantising multiplies the size too, and the point of quantised weights is to stay
        // small.
        && bytes(op.writes()) <= Math.max(FREE_GROWTH_BYTES, bytes(op.reads()));
  }

  private static long bytes(List<Tensor> tensors) {
    return tensors.stream().mapToLong(tensor -> tensor.info().bytes()).sum();
  }
}
