package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ranks;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.schema.RuleTable;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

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
    ALL.add(Operator.INTERNAL, InternalOp.SHARE.type(), ofFirst(GradientRules::overRanks));
  }

  private GradientRules() {}

  /** The rule of an operator in which only the first input has a gradient. */
  static Consumer<Backward> ofFirst(Function<Backward, Term> gradient) {
    return b -> b.give(0, () -> gradient.apply(b));
  }

  void unary(String types, Function<Backward, Term> gradient) {
    onnx(types, ofFirst(gradient));
  }

  /** For operators in which every input has a gradient, given its position. */
  void each(String types, BiFunction<Backward, Integer, Term> gradient) {
    onnx(types, b -> b.giveEach(i -> gradient.apply(b, i)));
  }

  public static Optional<Consumer<Backward>> find(Operator operator) {
    return ALL.find(operator.domain(), operator.type());
  }

  /** Every rank of a group has the whole gradient of a collective's result. */
  public static Optional<Consumer<Backward>> find(Op op) {
    if (op.action() instanceof Action.Collective(CollectiveKind kind, CollectiveGroup group)
        && group == CollectiveGroup.TENSOR) {
      return Optional.of(
          ofFirst(kind == CollectiveKind.ALL_GATHER ? GradientRules::ownPart : Backward::dy));
    }
    return Optional.ofNullable(op.operator()).flatMap(GradientRules::find);
  }

  private static Term overRanks(Backward b) {
    Tensor own = Emitter.tensor(b.dy());
    return b.term(Ranks.sum(b.emitter(), own, own.like(own.name())));
  }

  private static Term ownPart(Backward b) {
    return b.term(new Ranks((int) b.y().dim(0)).take(b.emitter(), Emitter.tensor(b.dy()), 0));
  }
}
