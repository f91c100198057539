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
  private static final int ROUTER_WEIGHTS = 14;
  private static final int GLOBAL_SCALES = 15;

  /** Twice the jitter of 0.01 that ONNX Runtime's kernel assumes. */
  private static final double MIXER_MARGIN = 0.02;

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

  /**
   * Each token's weight for each expert. ONNX Runtime's QMoE always normalises those that it works
   * out itself.
   */
  private static Term shares(Formula f, long experts) {
    Term scores = f.input(1).reshape(-1, experts);
    List<Term> best =
        f.node(
            "TopK", Attributes.EMPTY, 2, List.of(scores, f.longs(f.attributes().getLong("k", 1))));
    Term picked = best.get(1).unsqueeze(2).equalTo(f.range(experts)).asFloat();
    if (f.flag("use_sparse_mixer")) {
      return sparselyMixed(f, scores.unsqueeze(1), best.get(0).unsqueeze(2), picked);
    }
    Term chosen =
        picked
            .sum(1)
            .regroup(1, experts)
            .times(
                f.has(ROUTER_WEIGHTS)
                    ? f.input(ROUTER_WEIGHTS).reshape(-1, experts)
                    : scores.apply("Softmax"));
    return f.flag("normalize_routing_weights")
            || (f.type().equals("QMoE") && !f.has(ROUTER_WEIGHTS))
        ? chosen.over(chosen.sum(1))
        : chosen;
  }

  /**
   * Each of two experts gets its share of a softmax over the scores that come near its own. The
   * operands are [token, choice, expert].
   */
  private static Term sparselyMixed(Formula f, Term scores, Term best, Term picked) {
    f.require(picked.dim(1) == 2, "a sparse mixer of other than two experts");
    Term margin = scores.apply("Abs").apply("Max", best).times(MIXER_MARGIN);
    Term taken = picked.slice(1, 0, 1).pad(1, 1, 0).above(0);
    return best.minus(scores)
        .apply("Greater", margin)
        .apply("Or", taken)
        .choose(scores.number(Double.NEGATIVE_INFINITY), scores)
        .apply("Softmax")
        .times(picked)
        .sum(1)
        .regroup(1, picked.dim(2));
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

  /** As [expert, output, input]. Four-bit floats are packed along the outputs. */
  private static Term dequantised(Formula f, int layer) {
    String kind = f.attributes().getString("quant_type", "int");
    f.require(Set.of("int", "fp4", "nvfp4", "fp8").contains(kind), "quant_type " + kind);
    if (kind.equals("int")) {
      return ofIntegers(f, layer);
    }
    f.require(layer < 2, "a third layer of floats");
    Term weights = f.input(2 + 3 * layer);
    if (!kind.equals("fp8")) {
      Term fields = SmallFloats.ofNibbles(f, weights).swap(1, 2);
      Term scales = f.input(3 + 3 * layer).asFloat();
      weights =
          BlockQuantised.scaled(fields, f.number(0), scales, 2, fields.dim(2) / scales.dim(2));
    }
    return weights.asFloat().times(f.input(GLOBAL_SCALES + layer).asFloat().reshape(-1, 1, 1));
  }

  private static Term ofIntegers(Formula f, int layer) {
    // The shuffled weights differ in nothing but their shape, which is [expert, input, output].
    f.require(
        f.attributes().getInt("weights_prepacked", -1) != 1
            && f.input(2 + 3 * layer).dim(1) == f.input(3 + 3 * layer).dim(1),
        BlockQuantised.GPU_LAYOUT);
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
