package dev.tilewright.onnx.operators.microsoft;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The attention of encoders and of decoders with a growing cache, in terms of the standard's. */
final class FusedAttention {
  private FusedAttention() {}

  static void define(Definitions ops) {
    ops.add("Attention")
        .is(MATMUL)
        .asSeveral(
            f ->
                projected(
                    f,
                    FusedLayers.biased(f, f.input(0).matMul(f.input(1)), 2),
                    f.optional(3),
                    f.optional(4),
                    f.optional(5)));
    ops.add("QAttention")
        .is(MATMUL)
        .asSeveral(
            f ->
                projected(
                    f,
                    LinearQuantised.product(
                            f,
                            f.input(0),
                            f.optional(6),
                            f.input(1),
                            f.optional(7),
                            f.input(3).times(f.input(4)))
                        .plus(f.input(2)),
                    f.optional(5),
                    f.optional(8),
                    Optional.empty()));
    ops.add("MultiHeadAttention").is(MATMUL).asSeveral(FusedAttention::multiHead);
    ops.add("RotaryEmbedding", ShapeRule::likeInput).as(FusedAttention::rotary);
  }

  /** Queries, keys and values lie side by side, and the cache stacks keys on values. */
  private static List<Term> projected(
      Formula f, Term all, Optional<Term> mask, Optional<Term> past, Optional<Term> bias) {
    f.require(
        !f.flag("do_rotary") && !f.flag("past_present_share_buffer"),
        "do_rotary or past_present_share_buffer");
    long third = all.dim(2) / 3;
    List<Term> parts =
        f.split(all, 2, f.attributes().getLongs("qkv_hidden_sizes", third, third, third)).stream()
            .map(x -> Heads.apart(x, f.attributes().getLong("num_heads")))
            .toList();
    IntFunction<Term> cached =
        i ->
            past.map(both -> Heads.appended(both.gather(0, f.index(i - 1L)), parts.get(i)))
                .orElse(parts.get(i));
    Term keys = cached.apply(1);
    Term values = cached.apply(2);
    Term output = attend(f, parts.get(0), keys, values, mask, bias, false).getFirst();
    return f.writes(1)
        ? List.of(output, f.concat(0, List.of(keys.unsqueeze(0), values.unsqueeze(0))))
        : List.of(output);
  }

  private static List<Term> multiHead(Formula f) {
    f.require(!f.has(8) && !f.has(9), "a shared cache or beam search");
    List<Term> parts = new ArrayList<>();
    long offset = 0;
    for (int i = 0; i < 3; i++) {
      // An operand that is absent is packed into the one before, along the fourth of five axes.
      int source = f.has(i) ? i : f.has(1) ? 1 : 0;
      Term x = f.input(source);
      Term part =
          x.rank() == 5
              ? x.gather(3, f.index(i - source)).swap(1, 2)
              : x.rank() == 4 ? x : Heads.apart(x, f.attributes().getLong("num_heads"));
      long width = part.dim(1) * part.dim(3);
      parts.add(
          f.has(3) && x.rank() != 4
              ? part.plus(f.input(3).slice(0, offset, offset + width).reshape(part.dim(1), 1, -1))
              : part);
      offset += width;
    }
    Term keys = f.has(6) ? Heads.appended(f.input(6), parts.get(1)) : parts.get(1);
    Term values = f.has(7) ? Heads.appended(f.input(7), parts.get(2)) : parts.get(2);
    List<Term> results =
        attend(f, parts.get(0), keys, values, f.optional(4), f.optional(5), f.writes(3));
    return List.of(results.getFirst(), keys, values, results.getLast());
  }

  /** The output with its heads together, and perhaps the scores. */
  private static List<Term> attend(
      Formula f,
      Term queries,
      Term keys,
      Term values,
      Optional<Term> mask,
      Optional<Term> bias,
      boolean scores) {
    Optional<Term> added =
        Stream.concat(
                mask
                    .map(
                        given ->
                            visible(given, queries, keys)
                                .choose(
                                    queries.number(0),
                                    queries.number(
                                        f.attributes().getFloat("mask_filter_value", -10_000))))
                    .stream(),
                bias.stream())
            .reduce(Term::plus);
    Term rows = queries.positions(2).unsqueeze(1);
    if (f.flag("unidirectional")) {
      added =
          Optional.of(
              Heads.masked(
                  added,
                  keys.positions(2)
                      .apply("LessOrEqual", rows.plus(keys.size(2).minus(queries.size(2))))));
    }
    // ONNX Runtime's kernel wants a row of the mask for each query.
    Term full =
        added
            .map(
                x ->
                    x.apply("Expand", f.concat(0, List.of(queries.size(2).reshape(1), f.longs(1)))))
            .orElse(f.absent());
    Attributes attributes = scale(f).with("qk_matmul_output_mode", scores ? 2 : 0);
    List<Term> results =
        f.node("Attention", attributes, scores ? 4 : 1, List.of(queries, keys, values, full));
    return List.of(Heads.together(results.getFirst()), results.getLast());
  }

  /** A scale of zero stands for the usual one. */
  static Attributes scale(Formula f) {
    return f.attributes().filter(name -> name.equals("scale") && f.setting(name) != 0);
  }

  /**
   * A mask is a flag for each key, or each sample's length, which each sample's start may follow.
   */
  private static Term visible(Term mask, Term queries, Term keys) {
    if (mask.rank() > 1) {
      mask.formula().require(mask.rank() < 4, "a mask of rank 4");
      return mask.above(0).unsqueeze(mask.rank() == 2 ? new long[] {1, 2} : new long[] {1});
    }
    Term bounds = mask.asIndex();
    if (mask.value().info().isEmpty() || mask.dim(0) == queries.dim(0)) {
      return keys.positions(2).apply("Less", bounds.unsqueeze(1, 2, 3));
    }
    long batch = queries.dim(0);
    mask.formula().require(mask.dim(0) == 2 * batch, "a mask of packed sequences");
    return keys.positions(2)
        .apply("Less", bounds.slice(0, 0, batch).unsqueeze(1, 2, 3))
        .apply(
            "And",
            keys.positions(2)
                .apply("GreaterOrEqual", bounds.slice(0, batch, 2 * batch).unsqueeze(1, 2, 3)));
  }

  private static Term rotary(Formula f) {
    f.require(!f.flag("is_packed_batching"), "is_packed_batching");
    Term x = f.input(0);
    long count = f.attributes().getLong("num_heads", 0);
    Term heads =
        x.rank() == 4 ? x : Heads.apart(x, count > 0 ? count : x.dim(2) / (2 * f.input(2).dim(1)));
    // One number is the position of the first token.
    Term positions =
        f.input(1).rank() == 2
            ? f.input(1)
            : heads
                .positions(2)
                .plus(f.input(1))
                .apply("Expand", f.concat(0, List.of(heads.size(0).reshape(1), f.longs(1))));
    long asked = f.attributes().getLong("rotary_embedding_dim", 0);
    long half = asked > 0 ? asked / 2 : Math.min(heads.dim(3) / 2, f.input(2).dim(1));
    Term turned =
        rotated(
            heads,
            f.input(2).gather(0, positions).slice(2, 0, half),
            f.input(3).gather(0, positions).slice(2, 0, half),
            f.flag("interleaved"));
    return x.rank() == 4 ? turned : Heads.together(turned);
  }

  static Term rotated(Term heads, Term cos, Term sin, boolean interleaved) {
    return heads.apply(
        "RotaryEmbedding",
        Attributes.EMPTY
            .with("interleaved", interleaved ? 1 : 0)
            .with("rotary_embedding_dim", 2 * cos.dim(2)),
        cos,
        sin);
  }
}
