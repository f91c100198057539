package dev.tilewright.compiler.cost;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.schema.RuleTable;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cost rule of every operator that has an IPU form, other than the {@link View}s. */
public final class CostRules {
  private static final CostTable RULES = new CostTable();

  /** The rules that call a planner. */
  private static final CostTable PLANNED = new CostTable();

  static {
    ElementwiseRules.register(RULES);
    ReductionRules.register(RULES);
    NormalizationRules.register(RULES);
    PoolingRules.register(RULES);
    MovementRules.register(RULES);
    DeviceTensorRules.register(RULES);
    MatMulRules.register(PLANNED);
    ConvolutionRules.register(PLANNED);
    RecurrentRules.register(PLANNED);
    SliceRules.register(PLANNED);
    PackedRules.register(PLANNED);
  }

  private CostRules() {}

  /** Whether the operator can run on tiles. Any other is decomposed, or else runs on the host. */
  public static boolean covers(Operator operator) {
    return operator.is(Trait.VIEW) || find(operator).isPresent();
  }

  /** The operators that have a rule. */
  public static Set<RuleTable.Key> operators() {
    return Stream.of(RULES, PLANNED)
        .flatMap(table -> table.operators().stream())
        .collect(Collectors.toSet());
  }

  private static Optional<CostRule> find(Operator operator) {
    return RULES
        .find(operator.domain(), operator.type())
        .or(() -> PLANNED.find(operator.domain(), operator.type()));
  }

  /** Whether costing the operator searches for a plan. */
  public static boolean isPlanned(Operator operator) {
    return PLANNED.find(operator.domain(), operator.type()).isPresent();
  }

  /** The cost of a call of an operator that is covered and not a view. */
  public static Cost cost(OpCall call) {
    Costing costing = new Costing(call);

    if (call.outputs().stream().flatMap(Optional::stream).anyMatch(out -> out.elements() > 0)) {
      find(call.operator()).orElseThrow().apply(costing);
    }
    return costing.finish();
  }
}
