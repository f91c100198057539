package dev.tilewright.compiler.gradient;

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
  }

  private GradientRules() {}

  public static Optional<Consumer<Backward>> find(Operator operator) {
    return ALL.find(operator.domain(), operator.type());
  }
}
