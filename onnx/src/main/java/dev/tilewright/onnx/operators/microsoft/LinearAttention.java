package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.LongBinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Attention whose memory is a matrix of fixed size. Each token decays it, and adds the product of
 * its key and its value; under the delta rule, of a share of what its value differs from the one
 * remembered. Operands are [batch, head, query of that head, token, feature], in float32.
 *
 * @param decays logarithms, one for a head or one for each feature of its keys
 * @param rates the delta rule's shares
 */
record LinearAttention(
    Formula f, Term queries, Term keys, Term values, Term decays, Optional<Term> rates) {
  private static final int PAST = 3;
  private static final int TOKENS = 3;

  /** The tokens that are solved for together, as in ONNX Runtime's kernels for a GPU. */
  private static final long CHUNK = 64;

  /** Fewer with a decay for each feature, since every pair of tokens then has a vector of them. */
  private static final long FINE_CHUNK = 16;

  static void define(Definitions ops) {
    ops.add("LinearAttention", LinearAttention::shapes)
        .is(Trait.MATMUL)
        .asSeveral(LinearAttention::decompose);
    ops.add("LinearAttentionGate", ShapeRule::likeInput)
        .asSeveral(
            f -> {
              Term decay =
                  f.input(0)
                      .cast(f.input(1).type())
                      .plus(f.input(1))
                      .apply("Softplus")
                      .times(f.input(2))
                      .cast(f.input(0).type());
              return f.has(3) ? List.of(decay, f.input(3).apply("Sigmoid")) : List.of(decay);
            });
  }

  private static List<Value> shapes(Call call) {
    List<Dim> query = call.dims(0, 3, 3);
    long queryHeads = call.attributes().getLong("q_num_heads");
    long heads = call.attributes().getLong("kv_num_heads");
    Dim depth = call.dims(2, 3, 3).get(2).dividedBy(Dim.of(heads));
    List<Dim> state =
        StateWindow.around(
            call,
            List.of(
                query.get(0), Dim.of(heads), query.get(2).dividedBy(Dim.of(queryHeads)), depth));
    call.expect(PAST, state);
    return Stream.of(
            call.output(
                0, Dims.replace(query, 2, depth.times(Dim.of(Math.max(queryHeads, heads))))),
            Value.of(TensorType.of(call.type(call.has(PAST) ? PAST : 0).type(), state)))
        .limit(call.outputCount())
        .toList();
  }

  private static LinearAttention of(Formula f) {
    long queryHeads = f.attributes().getLong("q_num_heads");
    long heads = f.attributes().getLong("kv_num_heads");
    long depth = f.input(0).dim(2) / queryHeads;
    String rule = f.attributes().getString("update_rule", "gated_delta");
    f.require(Set.of("linear", "gated", "delta", "gated_delta").contains(rule), "the rule " + rule);
    BiFunction<Integer, Long, Term> apart =
        (input, own) -> {
          Term x = Heads.apart(f.input(input).cast(ElementType.FLOAT32), own);
          Term enough =
              own >= heads
                  ? x
                  : x.unsqueeze(2).expand(x.dim(0), own, heads / own, x.dim(2), x.dim(3));
          return enough.reshape(x.dim(0), heads, -1, x.dim(2), x.dim(3));
        };
    double scale = f.setting("scale") == 0 ? 1 / Math.sqrt((double) depth) : f.setting("scale");
    return new LinearAttention(
        f,
        apart.apply(0, queryHeads).times(scale),
        apart.apply(1, f.input(1).dim(2) / depth),
        apart.apply(2, heads),
        rule.startsWith("gated")
            ? apart.apply(4, heads)
            : f.number(ElementType.FLOAT32, 0).expand(1, 1, 1, f.input(0).dim(1), 1),
        rule.endsWith("delta") ? Optional.of(apart.apply(5, f.input(5).dim(2))) : Optional.empty());
  }

  private static List<Term> decompose(Formula f) {
    LinearAttention all = of(f);
    long tokens = all.keys.dim(TOKENS);
    long batch = all.keys.dim(0);
    Shape shape = Shape.of(batch, all.keys.dim(1), all.keys.dim(4), all.values.dim(4));
    Term state =
        StateWindow.latest(f, PAST)
            .map(past -> past.cast(ElementType.FLOAT32))
            .orElseGet(() -> all.keys.number(0).expand(shape.dims()))
            .unsqueeze(2);
    List<Term> outputs = new ArrayList<>();
    List<Term> states = new ArrayList<>();
    long from = 0;
    for (long to = Math.max(1, tokens - StateWindow.size(f) + 1); to <= tokens; from = to++) {
      LinearAttention part = all.between(from, to);
      state = to - from == 1 ? part.step(state, outputs) : part.inChunks(state, outputs);
      states.add(state.reshape(shape).cast(f.input(f.has(PAST) ? PAST : 0).type()));
    }
    Term output = f.concat(TOKENS, outputs).reshape(batch, -1, tokens, shape.dim(3));
    return List.of(Heads.together(output).cast(f.input(0).type()), StateWindow.of(f, states));
  }

  private LinearAttention map(UnaryOperator<Term> change) {
    return new LinearAttention(
        f,
        change.apply(queries),
        change.apply(keys),
        change.apply(values),
        change.apply(decays),
        rates.map(change));
  }

  private LinearAttention between(long from, long to) {
    return map(x -> x.slice(TOKENS, from, to));
  }

  /** Adds one token's output, and returns the state after it. */
  private Term step(Term before, List<Term> outputs) {
    Term state = before.times(decays.apply("Exp").swap(-2, -1));
    Term added = rates.map(rate -> values.minus(keys.matMul(state)).times(rate)).orElse(values);
    Term after = state.plus(keys.swap(-2, -1).times(added));
    outputs.add(queries.matMul(after));
    return after;
  }

  /** As {@link #step}, for several. Zeros fill the last chunk, and change nothing. */
  private Term inChunks(Term before, List<Term> outputs) {
    long tokens = keys.dim(TOKENS);
    long size = Math.min(tokens, decays.dim(-1) == 1 ? CHUNK : FINE_CHUNK);
    long count = Math.ceilDiv(tokens, size);
    List<Term> own = new ArrayList<>();
    Term after =
        map(x -> x.pad(TOKENS, 0, count * size - tokens).regroup(TOKENS, count, size, x.dim(-1)))
            .throughChunks(before.unsqueeze(TOKENS), own);
    outputs.add(f.concat(TOKENS, own).regroup(TOKENS, -1, values.dim(-1)).slice(TOKENS, 0, tokens));
    return after.reshape(before.shape());
  }

  /**
   * What happens within a chunk is worked out for all of them at once. Only the state goes from one
   * to the next.
   */
  private Term throughChunks(Term before, List<Term> outputs) {
    long size = keys.dim(-2);
    Term sums = square((i, j) -> j <= i ? 1 : 0).matMul(decays);
    Term whole = sums.slice(-2, size - 1, size);
    Term sinceStart = sums.apply("Exp");
    Term reading = queries.times(sinceStart);
    Term within = pairs(queries, sums);
    Term writing = keys.times(whole.minus(sums).apply("Exp")).swap(-2, -1);
    Term fading = whole.apply("Exp").swap(-2, -1);
    Optional<Term> solver =
        rates.map(rate -> inverse(pairs(keys, sums).times(rate)).times(rate.swap(-2, -1)));
    Term plain = solver.map(matrix -> matrix.matMul(values)).orElse(values);
    Optional<Term> recalling = solver.map(matrix -> matrix.matMul(keys.times(sinceStart)));
    Term state = before;
    for (long chunk = 0; chunk < keys.dim(TOKENS); chunk++) {
      long at = chunk;
      UnaryOperator<Term> own = x -> x.slice(TOKENS, at, at + 1);
      Term added =
          recalling.isEmpty()
              ? own.apply(plain)
              : own.apply(plain).minus(own.apply(recalling.get()).matMul(state));
      outputs.add(own.apply(reading).matMul(state).plus(own.apply(within).matMul(added)));
      state = state.times(own.apply(fading)).plus(own.apply(writing).matMul(added));
    }
    return state;
  }

  /** Each row's product with each key up to its own, decayed over the tokens between them. */
  private Term pairs(Term rows, Term sums) {
    Term lower = square((i, j) -> j <= i ? 1 : 0);
    if (sums.dim(-1) == 1) {
      Term decayed = sums.minus(sums.swap(-2, -1)).times(lower).apply("Exp");
      return rows.matMul(keys.swap(-2, -1)).times(decayed).times(lower);
    }
    Term decayed =
        sums.unsqueeze(-2).minus(sums.unsqueeze(-3)).times(lower.unsqueeze(-1)).apply("Exp");
    return rows.unsqueeze(-2)
        .times(keys.unsqueeze(-3))
        .times(decayed)
        .sum(-1)
        .regroup(rows.rank() - 1, keys.dim(-2))
        .times(lower);
  }

  /**
   * The inverse of the identity plus what lies below a matrix's diagonal. Blocks on the diagonal
   * are inverted and joined in pairs, which is stable where a series of powers is not.
   */
  private Term inverse(Term matrix) {
    Term result = square((i, j) -> i == j ? 1 : 0);
    for (long half = 1; half < keys.dim(-2); half *= 2) {
      long size = half;
      Term corners =
          matrix.times(square((i, j) -> i / size % 2 == 1 && j / size == i / size - 1 ? 1 : 0));
      result = result.minus(half == 1 ? corners : result.matMul(corners).matMul(result));
    }
    return result;
  }

  /** A constant with a row and a column for each token of a chunk. */
  private Term square(LongBinaryOperator element) {
    long size = keys.dim(-2);
    return f.table(
        TensorInfo.of(ElementType.FLOAT32, size, size),
        i -> (double) element.applyAsLong(i / size, i % size));
  }
}
