package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;

/** The transformer operators of opset 23. */
final class Attention {
  private static final int MASK = 3;
  private static final int PAST_KEY = 4;
  private static final int VALID_KEYS = 6;

  private Attention() {}

  static void define(Definitions ops) {
    ops.add("Attention", Attention::shapes).is(Trait.MATMUL).asSeveral(Attention::attention);
    ops.add("RotaryEmbedding", ShapeRule::likeInput).as(Attention::rotate);
  }

  private static List<Value> shapes(Call call) {
    List<Dim> query = byHead(call, 0, "q_num_heads");
    List<Dim> key = byHead(call, 1, "kv_num_heads");
    List<Dim> value = byHead(call, 2, "kv_num_heads");
    Products.checkInner(query, key, query.get(3), key.get(3));
    Dim length =
        call.has(PAST_KEY) ? key.get(2).plus(call.dims(PAST_KEY, 4, 4).get(2)) : key.get(2);
    List<Dim> result =
        call.rank(0) == 4
            ? Dims.replace(query, 3, value.get(3))
            : List.of(query.get(0), query.get(2), query.get(1).times(value.get(3)));
    List<Dim> keys = Dims.replace(key, 2, length);
    List<Dim> values = Dims.replace(value, 2, length);
    return call.givesEach(List.of(result, keys, values, Dims.replace(query, 3, length)));
  }

  /** An input as [batch, heads, sequence, features of one head]. */
  private static List<Dim> byHead(Call call, int index, String headsAttribute) {
    List<Dim> dims = call.dims(index, 3, 4);
    if (dims.size() == 4) {
      return dims;
    }
    Dim heads = Dim.of(call.integer(headsAttribute));
    return List.of(dims.get(0), heads, dims.get(1), dims.get(2).dividedBy(heads));
  }

  private static List<Term> attention(Formula f) {
    Term queries = heads(f, 0, "q_num_heads");
    Term keys = afterPast(f, PAST_KEY, heads(f, 1, "kv_num_heads"));
    Term values = afterPast(f, PAST_KEY + 1, heads(f, 2, "kv_num_heads"));
    if ((f.input(0).rank() == 3 || f.has(PAST_KEY)) && !f.writes(3)) {
      return List.of(likeInput(f, core(f, queries, keys, values)), keys, values);
    }
    float scale =
        f.attributes().getFloat("scale", (float) (1 / Math.sqrt((double) queries.dim(3))));
    Term scores = queries.times(scale).matMul(shared(keys, queries.dim(1)).swap(2, 3));
    double cap = f.setting("softcap");
    Term capped = cap == 0 ? scores : scores.times(1 / cap).apply("Tanh").times(cap);
    Term masked = masked(f, capped);
    Term weights = masked.along("Softmax", 3);
    long shown = f.integer("qk_matmul_output_mode");
    f.require(!f.writes(3) || cap == 0 || shown == 3, "qk_matmul_output with softcap");
    return List.of(
        likeInput(f, weights.matMul(shared(values, queries.dim(1)))),
        keys,
        values,
        shown == 0 ? scores : shown == 3 ? weights : masked);
  }

  /**
   * The same operator without the rearranging and the cache, which are ops of their own on a
   * device.
   */
  private static Term core(Formula f, Term queries, Term keys, Term values) {
    Attributes attributes = f.attributes().without("q_num_heads").without("kv_num_heads");
    if (f.has(PAST_KEY) && f.flag("is_causal")) {
      Term mask = Heads.masked(f.optional(MASK), causal(f, queries, keys, 2));
      return queries.apply("Attention", attributes.without("is_causal"), keys, values, mask);
    }
    List<Term> operands =
        List.of(
            queries,
            keys,
            values,
            f.orAbsent(MASK),
            f.absent(),
            f.absent(),
            f.orAbsent(VALID_KEYS));
    return f.node(Domains.ONNX, "Attention", f.opset(), attributes, 1, operands).getFirst();
  }

  private static Term masked(Formula f, Term scores) {
    Term blocked = scores.number(Double.NEGATIVE_INFINITY);
    Term result = scores;
    if (f.has(MASK)) {
      Term mask = f.input(MASK);
      // A short mask is padded, and what it then lacks lies past the valid keys.
      mask = f.has(VALID_KEYS) ? mask.pad(mask.rank() - 1, 0, scores.dim(3) - mask.dim(-1)) : mask;
      result =
          mask.type() == ElementType.BOOL
              ? mask.choose(scores, blocked)
              : scores.plus(mask.cast(scores.type()));
    }
    if (f.has(VALID_KEYS)) {
      Term valid = scores.positions(3).apply("Less", f.input(VALID_KEYS).unsqueeze(1, 2, 3));
      result = valid.choose(result, blocked);
    }
    return f.flag("is_causal") ? causal(f, scores, scores, 3).choose(result, blocked) : result;
  }

  /** Whether each query may see each key, whose positions lie along the given axis. */
  private static Term causal(Formula f, Term queries, Term keys, int axis) {
    Term past = f.has(PAST_KEY) ? f.input(PAST_KEY).size(2) : f.index(0);
    return keys.positions(axis).apply("LessOrEqual", queries.positions(2).unsqueeze(1).plus(past));
  }

  private static Term rotate(Formula f) {
    Term x = heads(f, 0, "num_heads");
    long asked = f.integer("rotary_embedding_dim");
    long width = asked == 0 ? x.dim(3) : asked;
    Term cos = angles(f, 1, width / 2);
    Term sin = angles(f, 2, width / 2);
    // An axis of length 2 holds the members of each pair, inside or outside the features.
    int pair = f.flag("interleaved") ? 4 : 3;
    Term pairs =
        x.slice(3, 0, width).regroup(3, Shape.of(width / 2, width / 2).withDim(pair - 3, 2).dims());
    Term first = pairs.slice(pair, 0, 1).regroup(3, width / 2);
    Term second = pairs.slice(pair, 1, 2).regroup(3, width / 2);
    Term real = first.times(cos).minus(second.times(sin));
    Term imaginary = first.times(sin).plus(second.times(cos));
    Term turned =
        f.concat(pair, List.of(real.unsqueeze(pair), imaginary.unsqueeze(pair))).regroup(3, width);
    return likeInput(
        f, width == x.dim(3) ? turned : f.concat(3, List.of(turned, x.slice(3, width, x.dim(3)))));
  }

  private static Term angles(Formula f, int cache, long count) {
    return (f.has(3) ? f.input(cache).gather(0, f.input(3)) : f.input(cache))
        .slice(2, 0, count)
        .unsqueeze(1);
  }

  private static Term heads(Formula f, int input, String count) {
    return f.input(input).rank() == 4
        ? f.input(input)
        : Heads.apart(f.input(input), f.integer(count));
  }

  private static Term likeInput(Formula f, Term x) {
    return f.input(0).rank() == 4 ? x : Heads.together(x);
  }

  private static Term afterPast(Formula f, int input, Term present) {
    return f.has(input) ? Heads.appended(f.input(input), present) : present;
  }

  /** Each head of keys or values, once for every query head in its group. */
  private static Term shared(Term x, long heads) {
    long group = heads / x.dim(1);
    return group == 1
        ? x
        : x.unsqueeze(2).expand(1, 1, group, 1, 1).regroup(1, heads, -1, x.dim(3));
  }
}
