package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ranks;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.schema.RuleTable;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The gradient rule of each operator. One that has none is decomposed when it is imported for
 * training.
 */
public final class GradientRules extends RuleTable<Consumer<Backward>> {
  public static final GradientRules ALL = new GradientRules();

  static {
    ElementwiseGradients.addTo(ALL);
    ReductionGradients.addTo(ALL);
    ShapeGradients.addTo(ALL);
    IndexGradients.addTo(ALL);
    ContractionGradients.addTo(ALL);
    WindowGradients.addTo(ALL);
    NormGradients.addTo(ALL);
    LossGradients.addTo(ALL);
    ALL.add(
        Operator.INTERNAL,
        InternalOp.SHARE.type(),
        b -> b.give(0, e -> Ranks.sum(e, b.dy(), b.dy().like(b.dy().name()))));
  }

  private GradientRules() {}

  public static Optional<Consumer<Backward>> find(Operator operator) {
    return ALL.find(operator.domain(), operator.type());
  }

  /** Every rank of a group has the whole gradient of a collective's result. */
  public static Optional<Consumer<Backward>> find(Op op) {
    if (op.action() instanceof Action.Collective(CollectiveKind kind, CollectiveGroup group)
        && group == CollectiveGroup.TENSOR) {
      return Optional.of(
          b ->
              b.give(
                  0,
                  e ->
                      kind == CollectiveKind.ALL_GATHER
                          ? new Ranks((int) b.y().dim(0)).take(e, b.dy(), 0)
                          : b.dy()));
    }
    return Optional.ofNullable(op.operator()).flatMap(GradientRules::find);
  }
}
