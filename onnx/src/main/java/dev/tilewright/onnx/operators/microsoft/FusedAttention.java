package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Attention with a head of keys for each head of queries, in terms of the standard's. */
final class FusedAttention {
  /** A GPU reads this many bytes of a key at once. */
  private static final int VECTOR_BYTES = 16;

  /** Where an operator has each of these inputs; -1 if it has none. */
  private record Ports(int mask, int bias, int past, int length, int beams) {}

  private static final Ports ATTENTION = new Ports(3, 5, 4, 6, -1);
  private static final Ports QUANTISED = new Ports(5, -1, 8, -1, -1);
  private static final Ports MASKED_SELF = new Ports(3, 5, 4, 6, 8);
  private static final Ports MULTI_HEAD = new Ports(4, 5, 6, 8, 9);
  private static final Ports MASKED_MULTI_HEAD = new Ports(3, 4, 5, 7, 9);

  private final Formula f;
  private final Ports ports;

  private FusedAttention(Formula f, Ports ports) {
    this.f = f;
    this.ports = ports;
  }

  static void define(Definitions ops) {
    ops.add("Attention")
        .is(Trait.MATMUL)
        .asSeveral(f -> new FusedAttention(f, ATTENTION).projected(projection(f), false));
    ops.add("QAttention")
        .is(Trait.MATMUL)
        .asSeveral(
            f ->
                new FusedAttention(f, QUANTISED)
                    .projected(
                        LinearQuantised.product(
                                f,
                                f.input(0),
                                f.optional(6),
                                f.input(1),
                                f.optional(7),
                                f.input(3).times(f.input(4)))
                            .plus(f.input(2)),
                        false));
    ops.add(
            "DecoderMaskedSelfAttention",
            call -> {
              List<Dim> cache = call.dims(4, 5, 5);
              return call.givesEach(
                  List.of(
                      Dims.replace(call.dims(0, 3, 3), 2, cache.get(2).times(cache.get(4))),
                      cache));
            })
        .is(Trait.MATMUL)
        .asSeveral(f -> new FusedAttention(f, MASKED_SELF).projected(projection(f), true));
    ops.add("MultiHeadAttention")
        .is(Trait.MATMUL)
        .asSeveral(f -> new FusedAttention(f, MULTI_HEAD).multiHead(3));
    ops.add("DecoderMaskedMultiHeadAttention")
        .is(Trait.MATMUL)
        .asSeveral(f -> new FusedAttention(f, MASKED_MULTI_HEAD).multiHead(10));
  }

  /** The first input by the weights and the bias that follow it. */
  static Term projection(Formula f) {
    return FusedLayers.biased(f, f.input(0).matMul(f.input(1)), 2);
  }

  /** The heads of the queries, keys and values that lie side by side. */
  static List<Term> thirds(Formula f, Term all) {
    long third = all.dim(2) / 3;
    return all.split(2, f.attributes().getLongs("qkv_hidden_sizes", third, third, third)).stream()
        .map(x -> Heads.apart(x, f.attributes().getLong("num_heads")))
        .toList();
  }

  /** A scale of zero stands for the usual one. */
  static Attributes scale(Formula f) {
    return f.attributes().filter(name -> name.equals("scale") && f.setting(name) != 0);
  }

  private Optional<Term> at(int port) {
    return port < 0 ? Optional.empty() : f.optional(port);
  }

  /**
   * The cache stacks keys on values.
   *
   * @param inVectors whether its keys lie as a GPU reads them: a few features of every position,
   *     and then the next few
   */
  private List<Term> projected(Term all, boolean inVectors) {
    List<Term> parts = new ArrayList<>(thirds(f, all));
    List<Term> past =
        at(ports.past).stream()
            .flatMap(both -> Stream.of(both.gather(0, f.index(0)), both.gather(0, f.index(1))))
            .toList();
    boolean fixed = !past.isEmpty() && (inVectors || f.flag("past_present_share_buffer"));
    f.require(!fixed || at(ports.length).isPresent(), "a shared buffer without its valid length");
    int vector = VECTOR_BYTES * Byte.SIZE / f.declaredType(0).bits();
    long depth = parts.getFirst().dim(3);
    if (inVectors) {
      Term keys = past.getFirst().regroup(2, depth / vector, -1, vector).swap(2, 3);
      past = List.of(keys.regroup(3, depth), past.getLast());
    }
    Term start = start(past, fixed);
    if (f.flag("do_rotary")) {
      long asked = f.attributes().getLong("rotary_embedding_dim", 0);
      for (int i = 0; i < 2; i++) {
        parts.set(i, Rotations.byWavelength(f, parts.get(i), start, asked > 0 ? asked : depth));
      }
    }
    List<Term> results = attend(parts, past, fixed);
    if (!f.writes(1)) {
      return List.of(results.getFirst());
    }
    Term keys = results.get(1);
    if (inVectors) {
      keys = keys.regroup(3, depth / vector, vector).swap(2, 3).regroup(2, -1, depth);
    }
    return List.of(
        results.getFirst(), f.concat(0, List.of(keys.unsqueeze(0), results.get(2).unsqueeze(0))));
  }

  private List<Term> multiHead(int bias) {
    List<Term> parts = new ArrayList<>();
    long offset = 0;
    for (int i = 0; i < 3; i++) {
      // An operand that is absent is packed into the one before: along the fourth of five axes, or
      // side by side.
      int source = f.has(i) ? i : f.has(1) ? 1 : 0;
      Term x = f.input(source);
      Term part =
          switch (x.rank()) {
            case 5 -> x.gather(3, f.index(i - source)).swap(1, 2);
            case 4 -> x;
            default ->
                f.has(1)
                    ? Heads.apart(x, f.attributes().getLong("num_heads"))
                    : thirds(f, x).get(i);
          };
      long width = part.dim(1) * part.dim(3);
      parts.add(
          f.has(bias) && x.rank() != 4
              ? part.plus(
                  f.input(bias).slice(0, offset, offset + width).reshape(part.dim(1), 1, -1))
              : part);
      offset += width;
    }
    List<Term> past =
        f.has(ports.past) ? List.of(f.input(ports.past), f.input(ports.past + 1)) : List.of();
    return attend(parts, past, !past.isEmpty() && f.has(ports.length));
  }

  /** The position of the first new token. */
  private Term start(List<Term> past, boolean fixed) {
    return fixed
        ? f.input(ports.length).reshape(1).asIndex()
        : past.isEmpty() ? f.index(0) : past.getFirst().size(2);
  }

  /**
   * The output with its heads together, the two caches and the scores. A fixed cache takes the new
   * keys and values after its valid ones, and the rest of it is hidden.
   */
  private List<Term> attend(List<Term> parts, List<Term> past, boolean fixed) {
    Term queries = parts.getFirst();
    Term start = start(past, fixed);
    IntFunction<Term> cached =
        i ->
            past.isEmpty()
                ? parts.get(i)
                : fixed
                    ? past.get(i - 1)
                        .apply("TensorScatter", parts.get(i), start.expand(queries.dim(0)))
                    : Heads.appended(past.get(i - 1), parts.get(i));
    Term keys = cached.apply(1);
    Term values = cached.apply(2);
    Term rows =
        queries.positions(2).unsqueeze(1).plus(fixed ? start : keys.size(2).minus(queries.size(2)));
    UnaryOperator<Term> sized = x -> fixed && x.rank() > 1 ? Caches.sized(x, -1, keys.dim(2)) : x;
    Optional<Term> added =
        Stream.concat(
                at(ports.mask)
                    .map(mask -> penalty(sized.apply(mask), queries, keys, rows))
                    .stream(),
                at(ports.bias).map(sized).stream())
            .reduce(Term::plus);
    if (f.flag("unidirectional")) {
      added = Optional.of(Heads.masked(added, keys.positions(2).apply("LessOrEqual", rows)));
    } else if (fixed) {
      added =
          Optional.of(
              Heads.masked(added, keys.positions(2).apply("Less", start.plus(queries.size(2)))));
    }
    // ONNX Runtime's kernel wants a row of the mask for each query.
    Term mask =
        added
            .map(
                x ->
                    x.apply("Expand", f.concat(0, List.of(queries.size(2).reshape(1), f.longs(1)))))
            .orElse(f.absent());
    UnaryOperator<Term> read =
        cache ->
            at(ports.beams).filter(_ -> fixed).map(b -> ofBeams(cache, b, start)).orElse(cache);
    boolean scores = f.writes(3);
    List<Term> results =
        f.node(
            "Attention",
            scale(f).with("qk_matmul_output_mode", scores ? 2 : 0),
            scores ? 4 : 1,
            List.of(queries, read.apply(keys), read.apply(values), mask));
    return List.of(
        Heads.together(results.getFirst()),
        keys,
        values,
        scores && fixed
            ? results.getLast().apply("Slice", f.longs(0), start.plus(queries.size(2)), f.longs(3))
            : results.getLast());
  }

  /** A search does not move its cache, but notes which beam each earlier position came from. */
  private Term ofBeams(Term cache, Term origins, Term start) {
    long beams = origins.dim(1);
    long length = cache.dim(2);
    Term own = cache.positions(0).unsqueeze(1);
    Term firstBeams =
        f.table(
            TensorInfo.of(ElementType.INT64, cache.dim(0), 1), row -> (double) (row - row % beams));
    Term earlier =
        Caches.sized(origins.reshape(cache.dim(0), -1), 1, length).asIndex().plus(firstBeams);
    return Caches.rows(
        cache,
        cache
            .positions(2)
            .apply("Less", start)
            .choose(earlier, own)
            .times((double) length)
            .plus(cache.positions(2)));
  }

  private Term penalty(Term mask, Term queries, Term keys, Term rows) {
    return visible(mask, queries, keys, rows)
        .choose(
            queries.number(0),
            queries.number(f.attributes().getFloat("mask_filter_value", -10_000)));
  }

  /**
   * A mask is a flag for each key, a square of flags for all positions, or each sample's length.
   * Each sample's start may follow the lengths, or else offsets that only a GPU needs.
   */
  private static Term visible(Term mask, Term queries, Term keys, Term rows) {
    if (mask.rank() == 4) {
      return mask.gather(2, rows.reshape(-1)).slice(3, 0, keys.dim(2)).above(0);
    }
    if (mask.rank() > 1) {
      return mask.above(0).unsqueeze(mask.rank() == 2 ? new long[] {1, 2} : new long[] {1});
    }
    Term bounds = mask.asIndex();
    if (mask.value().info().isEmpty() || mask.dim(0) == queries.dim(0)) {
      return keys.positions(2).apply("Less", bounds.unsqueeze(1, 2, 3));
    }
    long batch = queries.dim(0);
    Term early = keys.positions(2).apply("Less", bounds.slice(0, 0, batch).unsqueeze(1, 2, 3));
    return mask.dim(0) == 2 * batch
        ? early.apply(
            "And",
            keys.positions(2)
                .apply("GreaterOrEqual", bounds.slice(0, batch, 2 * batch).unsqueeze(1, 2, 3)))
        : early;
  }
}
