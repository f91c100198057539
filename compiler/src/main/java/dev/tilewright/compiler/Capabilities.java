package dev.tilewright.compiler;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.export.opset.Rules;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.device.expand.Expansions;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.RuleTable;
import java.util.Set;
import java.util.function.Function;

/** How the cost model, training, a run and the export each handle an operator. */
public record Capabilities(Support cost, Support gradient, Support run, Support export) {
  /** Where a capability comes from. */
  public enum Support {
    OWN_RULE,
    DECOMPOSITION,
    NONE
  }

  /**
   * Compiled to steps of the program, or to the members of a sequence, before any rule is asked.
   */
  private static boolean isCompiledAway(OpSchema schema) {
    return (schema.family() == Family.CONTROL_FLOW && !schema.name().equals("SequenceMap"))
        || Definition.of(schema.domain(), schema.name()).is(Trait.SEQUENCE)
        || Set.of("Identity", "Constant", "Dropout").contains(schema.name());
  }

  public static Capabilities of(OpSchema schema) {
    Operator operator =
        new Operator(schema.domain(), schema.name(), schema.sinceVersion(), Attributes.EMPTY);
    Support otherwise =
        operator.definition().decomposition().isPresent() ? Support.DECOMPOSITION : Support.NONE;
    Function<Boolean, Support> own =
        has -> has || isCompiledAway(schema) ? Support.OWN_RULE : otherwise;
    boolean exported =
        Rules.keys().contains(new RuleTable.Key(schema.domain(), schema.name()))
            || Rules.isNative(schema.domain(), schema.name());
    Support cost = own.apply(CostRules.covers(operator));
    return new Capabilities(
        cost,
        operator.is(Trait.NO_GRADIENT)
            ? Support.NONE
            : own.apply(GradientRules.find(operator).isPresent()),
        cost == Support.DECOMPOSITION || Expansions.has(operator)
            ? Support.DECOMPOSITION
            : own.apply(Definitions.hasKernels(schema.domain())),
        own.apply(exported));
  }
}
