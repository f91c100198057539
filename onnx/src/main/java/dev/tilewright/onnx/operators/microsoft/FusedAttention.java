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
import java.util.function.UnaryOperator;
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
    ops.add("MultiHeadAttention").is(MATMUL).asSeveral(f -> multiHead(f, 3, 4));
    ops.add("DecoderMaskedMultiHeadAttention").is(MATMUL).asSeveral(f -> multiHead(f, 10, 3));
    ops.add("RelativePositionBias").as(FusedAttention::relativeBias);
    ops.add("GemmaRotaryEmbedding")
        .asSeveral(
            f -> {
              Term cos = f.input(0).apply("Cos").cast(f.input(1).type()).unsqueeze(1);
              Term sin = f.input(0).apply("Sin").cast(f.input(1).type()).unsqueeze(1);
              return Stream.of(1, 3)
                  .map(i -> f.input(i).times(cos).plus(f.input(i + 1).times(sin)))
                  .toList();
            });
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
        all.split(2, f.attributes().getLongs("qkv_hidden_sizes", third, third, third)).stream()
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

  /** The inputs from the mask on are the scores' bias, the two caches and their valid length. */
  private static List<Term> multiHead(Formula f, int bias, int mask) {
    f.require(!f.has(9), "beam search");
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
          f.has(bias) && x.rank() != 4
              ? part.plus(
                  f.input(bias).slice(0, offset, offset + width).reshape(part.dim(1), 1, -1))
              : part);
      offset += width;
    }
    int past = mask + 2;
    if (f.has(past) && f.has(past + 2)) {
      return onFixedCache(f, parts, mask);
    }
    Term keys = f.has(past) ? Heads.appended(f.input(past), parts.get(1)) : parts.get(1);
    Term values = f.has(past + 1) ? Heads.appended(f.input(past + 1), parts.get(2)) : parts.get(2);
    List<Term> results =
        attend(f, parts.get(0), keys, values, f.optional(mask), f.optional(mask + 1), f.writes(3));
    return List.of(results.getFirst(), keys, values, results.getLast());
  }

  /**
   * The new keys and values are written after the valid ones, and the rest of the cache is hidden.
   */
  private static List<Term> onFixedCache(Formula f, List<Term> parts, int mask) {
    Term queries = parts.getFirst();
    f.require(
        !f.writes(3) && (queries.dim(2) == 1 || !f.flag("unidirectional")),
        "scores or causal prompts on a cache of fixed length");
    Term start = f.input(mask + 4).reshape(1).asIndex();
    Term keys =
        f.input(mask + 2).apply("TensorScatter", parts.get(1), start.expand(queries.dim(0)));
    Term values =
        f.input(mask + 3).apply("TensorScatter", parts.get(2), start.expand(queries.dim(0)));
    UnaryOperator<Term> widened =
        x -> x.rank() < 2 ? x : x.pad(x.rank() - 1, 0, keys.dim(2) - x.dim(-1));
    Term bias =
        Heads.masked(
            Optional.of(f.optional(mask + 1).map(widened).orElse(queries.number(0))),
            keys.positions(2).apply("Less", start.plus((double) queries.dim(2))));
    return List.of(
        attend(f, queries, keys, values, f.optional(mask).map(widened), Optional.of(bias), false)
            .getFirst(),
        keys,
        values);
  }

  /**
   * Near distances have a bucket each, and far ones share buckets that widen logarithmically. The
   * table's elements lie head by head, whatever its shape says.
   */
  private static Term relativeBias(Formula f) {
    Term table = f.input(0);
    boolean bothWays = f.flag("is_bidirectional");
    long buckets = bothWays ? table.dim(0) / 2 : table.dim(0);
    long near = buckets / 2;
    IntFunction<Term> positions =
        input -> f.index(0).apply("Range", f.input(input).reshape(), f.index(1)).asFloat();
    Term ahead = positions.apply(2).minus(positions.apply(1).unsqueeze(1));
    Term distance = bothWays ? ahead.apply("Abs") : ahead.apply("Neg").apply("Relu");
    Term far =
        distance
            .times(1.0 / (double) near)
            .apply("Max", distance.number(1))
            .apply("Log")
            .over(
                distance.number(
                    Math.log((double) f.attributes().getLong("max_distance") / (double) near)))
            .times((double) (buckets - near))
            .apply("Floor")
            .plus((double) near)
            .apply("Min", distance.number((double) (buckets - 1)));
    Term bucket = distance.below((double) near).choose(distance, far);
    if (bothWays) {
      bucket = ahead.above(0).choose(bucket.plus((double) buckets), bucket);
    }
    return table.reshape(1, table.dim(1), table.dim(0)).gather(2, bucket.asIndex());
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
      mask.algebra().require(mask.rank() < 4, "a mask of rank 4");
      return mask.above(0).unsqueeze(mask.rank() == 2 ? new long[] {1, 2} : new long[] {1});
    }
    Term bounds = mask.asIndex();
    if (mask.value().info().isEmpty() || mask.dim(0) == queries.dim(0)) {
      return keys.positions(2).apply("Less", bounds.unsqueeze(1, 2, 3));
    }
    long batch = queries.dim(0);
    mask.algebra().require(mask.dim(0) == 2 * batch, "a mask of packed sequences");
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
