package dev.tilewright.device.expand;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table of operators that the kernel library lacks. */
public final class Expansions {
  private static final Map<String, Function<Recipe, List<Term>>> RULES = new HashMap<>();

  static {
    single(
        InternalOp.UNARY_GRAD,
        r ->
            Derivatives.of(r.attributes().getString("of", ""), r.attributes(), r.input(0))
                .times(r.input(1)));
    single(InternalOp.MATMUL_GRAD, DenseGradients::matMul);
    single(InternalOp.SOFTMAX_GRAD, DenseGradients::softmax);
    several(InternalOp.NORM_GRAD, DenseGradients::norm);
    single(InternalOp.GATHER_GRAD, DenseGradients::gather);
    single(InternalOp.CONV_DATA_GRAD, WindowGradients::convData);
    single(InternalOp.CONV_WEIGHTS_GRAD, WindowGradients::convWeights);
    single(InternalOp.MAX_POOL_GRAD, WindowGradients::maxPool);
    single(InternalOp.AVERAGE_POOL_GRAD, WindowGradients::averagePool);
    single(InternalOp.RESIZE_GRAD, WindowGradients::resize);
    single(InternalOp.NLL_GRAD, Losses::nllGradient);
    several(InternalOp.RECURRENT_GRAD, r -> new RecurrentGradient(r).expand());
    single(InternalOp.ACCUMULATE, Updates::accumulate);
    single(InternalOp.ZERO, r -> r.zeros(r.inputShape(0).dims()));
    several(InternalOp.SGD_UPDATE, Updates::sgd);
    several(InternalOp.ADAM_UPDATE, Updates::adam);
    single(InternalOp.LAMB_UPDATE, Updates::lamb);
    several(InternalOp.ADAPTIVE_UPDATE, Updates::adaptive);

    graphcore(
        "L1",
        r -> Losses.reduce(r, r.input(0).apply("Abs").times(r.attributes().getFloat("lambda", 1))));
    graphcore("IdentityLoss", r -> Losses.reduce(r, r.input(0)));
    graphcore("Nll", Losses::nll);
    graphcore("Gelu", r -> r.input(0).apply("Gelu", Attributes.EMPTY.with("approximate", "tanh")));
    graphcore("GeluErf", r -> r.input(0).apply("Gelu"));
    graphcore("Swish", r -> r.input(0).times(r.input(0).apply("Sigmoid")));
    graphcore("Scale", r -> r.input(0).times(r.attributes().getFloat("scale", 1)));
    graphcore("Subsample", GraphcoreOps::subsample);
    graphcore("ScatterReduce", GraphcoreOps::scatterReduce);
    graphcore("DynamicSlice", GraphcoreOps::dynamicSlice);
    graphcore(
        "DynamicUpdate",
        r -> GraphcoreOps.region(r).choose(GraphcoreOps.placed(r, r.input(2)), r.input(0)));
    graphcore("DynamicAdd", r -> r.input(0).plus(GraphcoreOps.placed(r, r.input(2))));
    graphcore(
        "DynamicZero",
        r -> GraphcoreOps.region(r).choose(r.number(0).apply("CastLike", r.input(0)), r.input(0)));
    Stream.of("Detach", "Nop", "PrintTensor").forEach(type -> graphcore(type, r -> r.input(0)));
    RULES.put(Operator.GRAPHCORE + ":GroupNormalization", GraphcoreOps::groupNorm);
  }

  private Expansions() {}

  /** Whether an operator has an expansion. */
  public static boolean has(Operator operator) {
    return RULES.containsKey(key(operator));
  }

  /**
   * Expands an operator for operands of the given types and shapes, in which absent ones are null.
   */
  public static Expansion expand(
      Operator operator, List<@Nullable TensorInfo> inputs, List<@Nullable TensorInfo> outputs) {
    Recipe recipe = new Recipe(operator, inputs, outputs);
    return recipe.finish(requireNonNull(RULES.get(key(operator)), operator.type()).apply(recipe));
  }

  private static String key(Operator operator) {
    return operator.domain() + ":" + operator.type();
  }

  private static void several(InternalOp op, Function<Recipe, List<Term>> rule) {
    RULES.put(Operator.INTERNAL + ":" + op.type(), rule);
  }

  private static void single(InternalOp op, Function<Recipe, Term> rule) {
    several(op, rule.andThen(List::of));
  }

  private static void graphcore(String type, Function<Recipe, Term> rule) {
    RULES.put(Operator.GRAPHCORE + ":" + type, rule.andThen(List::of));
  }
}
