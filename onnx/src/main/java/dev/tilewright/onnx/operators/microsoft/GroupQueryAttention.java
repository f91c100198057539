package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The attention of onnxruntime-genai's decoders. Each sample's new keys and values go into the
 * cache after its valid ones. The cache grows only if it is too short for the total length.
 */
final class GroupQueryAttention {
  private static final int PAST_KEY = 3;
  private static final int LAST_POSITIONS = 5;
  private static final int TOTAL_LENGTH = 6;
  private static final int COS = 7;
  private static final int POSITIONS = 9;
  private static final int BIAS = 10;
  private static final int SINK = 11;

  private GroupQueryAttention() {}

  static void define(Definitions ops) {
    ops.add("GroupQueryAttention", GroupQueryAttention::shapes)
        .is(Trait.MATMUL)
        .asSeveral(GroupQueryAttention::decompose);
  }

  private static List<Value> shapes(Call call) {
    List<Dim> query = call.dims(0, 3, 3);
    long heads = call.attributes().getLong("num_heads");
    long shared = call.attributes().getLong("kv_num_heads");
    if (shared < 1 || heads % shared != 0) {
      throw new IllegalArgumentException(
          heads + " query heads cannot share " + shared + " heads of keys");
    }
    Dim depth = query.get(2).dividedBy(Dim.of(call.has(1) ? heads : heads + 2 * shared));
    Dim past = call.has(PAST_KEY) ? call.dims(PAST_KEY, 4, 4).get(2) : Dim.of(0);
    call.expect(PAST_KEY, List.of(query.get(0), Dim.of(shared), past, depth));
    Dim total = call.scalar(TOTAL_LENGTH);
    // A length that only arrives at run time cannot size a buffer, so it must fit the one given.
    Dim length =
        total.isFixed() && past.isFixed()
            ? Dim.of(Math.max(total.size(), past.size()))
            : total instanceof Dim.Unknown && past.isFixed()
                ? (past.is(0) ? query.get(1) : past)
                : total;
    if (length.isFixed() && query.get(1).isFixed() && length.size() < query.get(1).size()) {
      throw new IllegalArgumentException(
          "the total length " + length + " is less than the " + query.get(1) + " new tokens");
    }
    List<Dim> cache = List.of(query.get(0), Dim.of(shared), length, depth);
    return call.givesEach(
        List.of(
            Dims.replace(query, 2, depth.times(Dim.of(heads))),
            cache,
            cache,
            List.of(query.get(0), Dim.of(heads), query.get(1), length)));
  }

  private static List<Term> decompose(Formula f) {
    long heads = f.attributes().getLong("num_heads");
    long shared = f.attributes().getLong("kv_num_heads");
    long depth = f.input(0).dim(2) / (f.has(1) ? heads : heads + 2 * shared);
    List<Term> parts =
        f.has(1)
            ? List.of(f.input(0), f.input(1), f.input(2))
            : f.input(0).split(2, new long[] {heads * depth, shared * depth, shared * depth});
    Term queries = Heads.apart(parts.get(0), heads);
    Term newKeys = Heads.apart(parts.get(1), shared);
    Term starts =
        f.input(LAST_POSITIONS)
            .reshape(-1)
            .asIndex()
            .plus((double) (1 - queries.dim(2)))
            .apply("Max", f.index(0));
    Term positions = starts.unsqueeze(1).plus(queries.positions(2));
    if (f.flag("do_rotary")) {
      Term cos = f.input(COS).gather(0, f.optional(POSITIONS).orElse(positions));
      Term sin = f.input(COS + 1).gather(0, f.optional(POSITIONS).orElse(positions));
      queries = FusedAttention.rotated(queries, cos, sin, f.flag("rotary_interleaved"));
      newKeys = FusedAttention.rotated(newKeys, cos, sin, f.flag("rotary_interleaved"));
    }
    Term keys = cached(f, PAST_KEY, newKeys, starts);
    Term values = cached(f, PAST_KEY + 1, Heads.apart(parts.get(2), shared), starts);

    Term latest = positions.unsqueeze(1, 3);
    Term visible = keys.positions(2).apply("LessOrEqual", latest);
    long window = f.attributes().getLong("local_window_size", -1);
    if (window > 0 && window < keys.dim(2)) {
      visible =
          visible.apply("And", keys.positions(2).apply("Greater", latest.plus((double) -window)));
    }
    Term mask =
        Heads.masked(
            f.optional(BIAS).map(bias -> bias.pad(3, 0, keys.dim(2) - bias.dim(3))), visible);
    Attributes attributes =
        FusedAttention.scale(f).withAll(f.attributes().filter("softcap"::equals));
    Term output =
        f.has(SINK) || f.attributes().getInt("smooth_softmax", -1) == 1
            ? withSink(f, queries, keys, values, mask)
            : queries.apply("Attention", attributes, keys, values, mask);
    return List.of(Heads.together(output), keys, values);
  }

  private static Term cached(Formula f, int past, Term fresh, Term starts) {
    long length =
        IntStream.of(1, 2)
            .filter(f::writes)
            .mapToLong(i -> f.result(i).shape().dim(2))
            .findFirst()
            .orElseThrow(Call.Undecidable::new);
    if (length == fresh.dim(2)) {
      return fresh;
    }
    Term before =
        f.optional(past)
            .filter(x -> x.dim(2) > 0)
            .map(x -> x.pad(2, 0, length - x.dim(2)))
            .orElse(f.zeros(fresh.shape().withDim(2, length).dims()));
    return before.apply("TensorScatter", fresh, starts);
  }

  /**
   * The sink is one more score for each head, which takes its share of the softmax and has no
   * value.
   */
  private static Term withSink(Formula f, Term queries, Term keys, Term values, Term mask) {
    Shape shape = queries.shape().withDim(3, keys.dim(2));
    double scale =
        f.setting("scale") == 0 ? 1 / Math.sqrt((double) queries.dim(3)) : f.setting("scale");
    Term scores =
        queries
            .times(scale)
            .regroup(1, keys.dim(1), -1, queries.dim(3))
            .matMul(keys.swap(2, 3))
            .reshape(shape);
    double cap = f.setting("softcap");
    scores = cap == 0 ? scores : scores.times(1 / cap).apply("Tanh").times(cap);
    scores =
        mask.type() == ElementType.BOOL
            ? Heads.masked(Optional.of(scores), mask)
            : scores.plus(mask);
    Term sink =
        f.optional(SINK)
            .map(given -> given.reshape(-1, 1, 1))
            .orElse(f.number(0))
            .expand(shape.withDim(3, 1).dims());
    Term weights = f.concat(3, List.of(scores, sink)).apply("Softmax").slice(3, 0, keys.dim(2));
    return weights.regroup(1, keys.dim(1), -1, keys.dim(2)).matMul(values).reshape(queries.shape());
  }
}
