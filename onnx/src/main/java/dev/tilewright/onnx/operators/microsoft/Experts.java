package dev.tilewright.onnx.operators.microsoft;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntFunction;

/**
 * Mixtures of experts. The decomposition has fixed shapes, so every expert sees every token and
 * those that the router did not choose get no weight.
 */
final class Experts {
  private Experts() {}

  static void define(Definitions ops) {
    ops.add("MoE", ShapeRule::likeInput)
        .is(MATMUL, PARTIAL_KERNEL)
        .as(f -> mix(f, 2, layer -> f.input(2 + 2 * layer)));
    ops.add("QMoE", ShapeRule::likeInput)
        .is(MATMUL, PARTIAL_KERNEL, PARAMETERISED)
        .as(f -> mix(f, 3, layer -> dequantised(f, layer)));
  }

  /**
   * Each of the three layers has {@code stride} inputs, of which the weights are first and the bias
   * last.
   */
  private static Term mix(Formula f, int stride, IntFunction<Term> weights) {
    f.require(!f.flag("use_sparse_mixer"), "use_sparse_mixer");
    long experts = f.input(1).dim(-1);
    BiFunction<Integer, Term, Term> layer =
        (index, x) -> {
          Term y = x.matMul(weights.apply(index).reshape(experts, -1, x.dim(-1)).swap(1, 2));
          return f.optional(1 + stride * (index + 1))
              .map(bias -> y.plus(bias.unsqueeze(1)))
              .orElse(y);
        };
    Term tokens = f.input(0).reshape(-1, f.input(0).dim(-1));
    Term hidden =
        activated(
            f,
            layer.apply(0, tokens),
            f.has(2 + 2 * stride) ? Optional.of(layer.apply(2, tokens)) : Optional.empty());
    Term mixed = layer.apply(1, hidden).times(shares(f, experts).swap(0, 1).unsqueeze(2)).sum(0);
    return mixed.apply("Reshape", f.input(0).apply("Shape"));
  }

  /** Each token's weight for each expert. ONNX Runtime's QMoE always normalises them. */
  private static Term shares(Formula f, long experts) {
    Term probabilities = f.input(1).reshape(-1, experts).apply("Softmax");
    Term best =
        f.node(
                "TopK",
                Attributes.EMPTY,
                2,
                List.of(probabilities, f.longs(f.attributes().getLong("k", 1))))
            .get(1);
    Term chosen =
        best.unsqueeze(2)
            .apply("Equal", f.range(experts))
            .asFloat()
            .sum(1)
            .regroup(1, experts)
            .times(probabilities);
    return f.flag("normalize_routing_weights") || f.type().equals("QMoE")
        ? chosen.over(chosen.sum(1))
        : chosen;
  }

  private static Term activated(Formula f, Term x, Optional<Term> third) {
    String name = f.attributes().getString("activation_type", "relu");
    if (name.equals("swiglu")) {
      boolean halves = f.attributes().getInt("swiglu_fusion", 0) == 2;
      IntFunction<Term> part =
          i ->
              halves
                  ? x.regroup(2, 2, x.dim(2) / 2).gather(2, f.index(i))
                  : x.regroup(2, x.dim(2) / 2, 2).gather(3, f.index(i));
      double limit = f.attributes().getFloat("swiglu_limit", Float.POSITIVE_INFINITY);
      Term gate = (third.isPresent() ? x : part.apply(0)).apply("Min", f.number(limit));
      Term linear =
          third
              .orElseGet(() -> part.apply(1))
              .clip(-limit, limit)
              .plus(f.setting("activation_beta"));
      return gate.apply(
              "Swish",
              Attributes.EMPTY.with("alpha", f.attributes().getFloat("activation_alpha", 1)))
          .times(linear);
    }
    f.require(Set.of("relu", "gelu", "silu", "identity").contains(name), "the activation " + name);
    Term y =
        switch (name) {
          case "relu" -> x.apply("Relu");
          case "gelu" -> x.apply("Gelu", FusedLayers.BY_TANH);
          case "silu" -> x.apply("Swish");
          default -> x;
        };
    return third.map(y::times).orElse(y);
  }

  private static Term dequantised(Formula f, int layer) {
    int bits = f.attributes().getInt("expert_weight_bits", 4);
    Term scales = f.input(3 + 3 * layer).regroup(2, -1);
    Term fields =
        BlockQuantised.unpacked(
            f.input(2 + 3 * layer).reshape(scales.dim(0), scales.dim(1), -1), bits);
    // With one scale for each row, the zero points are packed along the rows.
    Term zeros =
        BlockQuantised.zeroPoints(
            f, f.optional(11 + layer), bits, scales.dim(f.input(3 + 3 * layer).rank() - 1));
    return BlockQuantised.scaled(
        fields,
        zeros.rank() == 2 ? zeros.unsqueeze(2) : zeros,
        scales,
        2,
        f.attributes().getLong("block_size", 0) > 0
            ? f.attributes().getLong("block_size")
            : fields.dim(2));
  }
}
