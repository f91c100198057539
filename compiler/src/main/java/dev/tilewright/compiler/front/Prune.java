package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Drops the ops on which nothing wanted depends. */
public final class Prune {
  private Prune() {}

  /** Keeps what the anchors and the loss need, and whatever has an effect of its own. */
  public static void run(Ir ir) {
    Set<Tensor> needed = new HashSet<>(ir.wanted());
    List<Op> kept = new ArrayList<>();
    for (Op op : ir.ops().reversed()) {
      if (hasSideEffect(op) || op.writes().stream().anyMatch(needed::contains)) {
        needed.addAll(op.reads());
        kept.add(op);
      }
    }
    ir.setOps(new ArrayList<>(kept.reversed()));
  }

  /** Whether an op prints, or changes a tensor that outlives the run. */
  public static boolean hasSideEffect(Op op) {
    Operator operator = op.operator();
    return (operator != null && operator.is(Trait.SIDE_EFFECT))
        || op.writes().stream().anyMatch(tensor -> tensor.role().isPersistent());
  }
}
