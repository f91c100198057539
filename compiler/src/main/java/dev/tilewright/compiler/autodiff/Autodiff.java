package dev.tilewright.compiler.autodiff;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Appends the backward pass. A gradient op inherits its forward op's node, IPU and hints, and
 * mirrors its phase and stage.
 */
public final class Autodiff {
  private final Strategy strategy;
  private final List<Op> ops;
  private int lastStage = Placement.NONE;

  private Autodiff(Ir ir, Strategy strategy) {
    this.strategy = strategy;
    ops = new ArrayList<>(4 * ir.ops().size());
  }

  /**
   * Differentiates the loss and returns the gradient of each weight that has one.
   *
   * @throws ModelException naming every op on the way that has no gradient rule
   */
  public static Map<Tensor, Tensor> run(Ir ir, Strategy strategy, Derivations known) {
    Derivation derivation = known.of(ir);
    Autodiff pass = new Autodiff(ir, strategy);
    ir.ops().forEach(pass::addForward);
    for (int i = ir.ops().size() - 1; i >= 0; i--) {
      pass.addBackward(ir.ops().get(i), derivation.backwardOf(i));
    }
    ir.setOps(pass.ops);
    derivation.named().forEach(ir::name);
    if (derivation.ofWeights().isEmpty()) {
      ir.warn(
          "The loss depends on no weight, so nothing is trained",
          "Weights must be float initialisers, not Constant nodes.");
    }
    return derivation.ofWeights();
  }

  /**
   * Keeps a forward op; a batch normalisation in training mode also moves its running statistics.
   */
  private void addForward(Op op) {
    ops.add(op);
    lastStage = Math.max(lastStage, op.placement().stage());
    Operator operator = op.operator();
    for (int i = 1; i <= 2 && operator != null && operator.is("BatchNormalization"); i++) {
      Tensor updated = op.optionalOutput(i);
      Tensor running = op.input(i + 2);
      if (updated != null && running.role() == Role.WEIGHT) {
        ops.add(
            Op.copy(
                updated,
                running,
                op.context()
                    .with(
                        new Origin(
                            op.origin().node(), running.name(), op.origin().type(), Pass.UPDATE))));
      }
    }
  }

  private void addBackward(Op forward, List<Op> backward) {
    if (!backward.isEmpty()) {
      Op.Context context =
          forward.context().with(backward.getFirst().origin()).with(mirrored(forward.placement()));
      for (Op op : backward) {
        ops.add(op.with(context));
      }
    }
  }

  private Placement mirrored(Placement forward) {
    Placement phased =
        strategy.phased() ? forward.inPhase(2 * strategy.phases() - 2 - forward.phase()) : forward;
    return strategy.pipelined() ? phased.inStage(2 * lastStage - forward.stage()) : phased;
  }
}
