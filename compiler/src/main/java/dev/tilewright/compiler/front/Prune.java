package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Drops the ops on which nothing wanted depends. */
public final class Prune {
  private Prune() {}

  /** Keeps what the anchors and the loss need, and whatever has an effect of its own. */
  public static void run(Ir ir) {
    Marks<Tensor> needed = Marks.of(ir.wanted());
    List<Op> kept = new ArrayList<>(ir.ops().size());
    for (Op op : ir.ops().reversed()) {
      if (needed.containsAny(op.writes()) || hasSideEffect(op)) {
        needed.addAll(op.reads());
        kept.add(op);
      }
    }
    Collections.reverse(kept);
    ir.setOps(kept);
  }

  /** Whether an op prints, or changes a tensor that outlives the run. */
  public static boolean hasSideEffect(Op op) {
    Operator operator = op.operator();
    return op.writesAny(tensor -> tensor.role().isPersistent())
        || (operator != null && operator.is(Trait.SIDE_EFFECT));
  }
}
