package dev.tilewright.device.expand;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.operators.graphcore.Losses;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes the operators that the kernel library lacks in standard ones: the compiler's own by a
 * rule, and any other by its decomposition.
 */
public final class Expansions {
  private static final Map<String, Function<Formula, List<Term>>> RULES = new HashMap<>();

  static {
    single(InternalOp.UNARY_GRAD, DenseExpansions::unary);
    single(InternalOp.MATMUL_GRAD, DenseExpansions::matMul);
    single(InternalOp.SOFTMAX_GRAD, DenseExpansions::softmax);
    several(InternalOp.NORM_GRAD, DenseExpansions::norm);
    single(InternalOp.GATHER_GRAD, DenseExpansions::gather);
    single(InternalOp.CONV_DATA_GRAD, WindowExpansions::convData);
    single(InternalOp.CONV_WEIGHTS_GRAD, WindowExpansions::convWeights);
    single(InternalOp.MAX_POOL_GRAD, WindowExpansions::maxPool);
    single(InternalOp.AVERAGE_POOL_GRAD, WindowExpansions::averagePool);
    single(InternalOp.RESIZE_GRAD, WindowExpansions::resize);
    single(InternalOp.NLL_GRAD, Losses::nllGradient);
    several(InternalOp.RECURRENT_GRAD, r -> new RecurrentGradient(r).expand());
    single(InternalOp.WRITE_STATE, DeviceTensors::writeState);
    single(InternalOp.FAKE_QUANTISE, DeviceTensors::fakeQuantise);
    single(InternalOp.UNPACK, DeviceTensors::unpack);
    single(InternalOp.SHARE, r -> r.input(0));
    single(InternalOp.ACCUMULATE, Updates::accumulate);
    single(InternalOp.ZERO, r -> r.zeros(r.input(0).shape().dims()));
    several(InternalOp.SGD_UPDATE, Updates::sgd);
    several(InternalOp.ADAM_UPDATE, Updates::adam);
    single(InternalOp.LAMB_UPDATE, Updates::lamb);
    several(InternalOp.ADAPTIVE_UPDATE, Updates::adaptive);
  }

  private Expansions() {}

  /** Whether an operator has an expansion. */
  public static boolean has(Operator operator) {
    return operator.domain().equals(Operator.INTERNAL)
        ? RULES.containsKey(operator.type())
        : (!Definitions.hasKernels(operator.domain())
                || operator.is(Trait.PARTIAL_KERNEL)
                // The kernel would misread weights that were shuffled for a GPU; the decomposition
                // refuses.
                || operator.attributes().getBoolean("weight_prepacked", false))
            && operator.definition().decomposition().isPresent();
  }

  /**
   * Expands an operator for operands of the given types and shapes, in which absent ones are null.
   */
  public static Expansion expand(
      Operator operator, List<@Nullable TensorInfo> inputs, List<@Nullable TensorInfo> outputs) {
    Use use = operator.use(Use.valuesOf(inputs, Value::of), Use.valuesOf(outputs, Value::of));
    return operator.domain().equals(Operator.INTERNAL)
        ? Expansion.of(
            use, Expansion.Depth.PLAIN_FLOAT32, requireNonNull(RULES.get(operator.type())))
        : Expansion.of(use, Expansion.Depth.PLAIN_FLOAT32);
  }

  private static void several(InternalOp op, Function<Formula, List<Term>> rule) {
    RULES.put(op.type(), rule);
  }

  private static void single(InternalOp op, Function<Formula, Term> rule) {
    several(op, rule.andThen(List::of));
  }
}
