package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The new queries, keys and values of an attention whose query heads share keys, each as [batch,
 * head, position, feature].
 */
record GroupedHeads(Formula f, Term queries, Term keys, Term values) {
  /** The features of a head, for the queries' width, which may include keys and values. */
  static Dim depth(Call call) {
    long heads = call.attributes().getLong("num_heads");
    long shared = call.attributes().getLong("kv_num_heads");
    if (shared < 1 || heads % shared != 0) {
      throw new IllegalArgumentException(
          heads + " query heads cannot share " + shared + " heads of keys");
    }
    return call.dims(0).getLast().dividedBy(Dim.of(call.has(1) ? heads : heads + 2 * shared));
  }

  /** From the first three inputs. Packed tokens are one sample, and keys may serve as values. */
  static GroupedHeads of(Formula f) {
    long heads = f.attributes().getLong("num_heads");
    long shared = f.attributes().getLong("kv_num_heads");
    long depth = f.input(0).dim(-1) / (f.has(1) ? heads : heads + 2 * shared);
    List<Term> parts =
        (f.has(1)
                ? List.of(f.input(0), f.input(1), f.input(f.has(2) ? 2 : 1))
                : f.input(0)
                    .split(f.input(0).rank() - 1, heads * depth, shared * depth, shared * depth))
            .stream().map(x -> x.rank() == 2 ? x.unsqueeze(0) : x).toList();
    return new GroupedHeads(
        f,
        Heads.apart(parts.get(0), heads),
        Heads.apart(parts.get(1), shared),
        Heads.apart(parts.get(2), shared));
  }

  /** By the weights at an input and the next, if they are given. */
  GroupedHeads normalised(int weights) {
    Attributes epsilon =
        Attributes.EMPTY.with("epsilon", f.attributes().getFloat("qk_norm_epsilon", 1e-6f));
    return f.has(weights)
        ? new GroupedHeads(
            f,
            queries.apply("RMSNormalization", epsilon, f.input(weights)),
            keys.apply("RMSNormalization", epsilon, f.input(weights + 1)),
            values)
        : this;
  }

  /** By the cosines at an input and the sines at the next, if the operator asks for it. */
  GroupedHeads rotated(int cosines, Term positions) {
    if (!f.flag("do_rotary")) {
      return this;
    }
    Term cos = f.input(cosines).gather(0, positions);
    Term sin = f.input(cosines + 1).gather(0, positions);
    long offset = f.attributes().getLong("rotary_offset", 0);
    UnaryOperator<Term> turn =
        x -> {
          Term turned =
              Rotations.rotated(
                  x.slice(3, offset, x.dim(3)), cos, sin, f.flag("rotary_interleaved"));
          return offset == 0 ? turned : f.concat(3, List.of(x.slice(3, 0, offset), turned));
        };
    return new GroupedHeads(
        f, turn.apply(queries), keys.dim(2) == 0 ? keys : turn.apply(keys), values);
  }

  /**
   * Which keys lie no later than {@code latest}, and within the window of the query's own place.
   */
  static Term visible(Formula f, Term keyPositions, Term own, Term latest, long longest) {
    Term early = keyPositions.apply("LessOrEqual", latest);
    long window = f.attributes().getLong("local_window_size", -1);
    return window > 0 && window < longest
        ? early.apply("And", keyPositions.apply("Greater", own.plus((double) -window)))
        : early;
  }

  /**
   * The output and, if {@code spelledOut}, the scores and their softmax. A sink is one more score
   * for each head, which takes its share of the softmax and has no value.
   */
  List<Term> attend(Term mask, Optional<Term> sink, boolean spelledOut) {
    if (sink.isEmpty() && !spelledOut) {
      Attributes attributes =
          FusedAttention.scale(f).withAll(f.attributes().filter("softcap"::equals));
      return List.of(queries.apply("Attention", attributes, keys, values, mask));
    }
    Shape shape = queries.shape().withDim(3, keys.dim(2));
    double scale =
        f.setting("scale") == 0 ? 1 / Math.sqrt((double) queries.dim(3)) : f.setting("scale");
    Term products =
        queries
            .times(scale)
            .regroup(1, keys.dim(1), -1, queries.dim(3))
            .matMul(keys.swap(2, 3))
            .reshape(shape);
    double cap = f.setting("softcap");
    Term capped = cap == 0 ? products : products.times(1 / cap).apply("Tanh").times(cap);
    Term scores =
        mask.type() == ElementType.BOOL
            ? Heads.masked(Optional.of(capped), mask)
            : capped.plus(mask);
    Term weights =
        sink.map(given -> given.reshape(-1, 1, 1).expand(shape.withDim(3, 1).dims()))
            .map(extra -> f.concat(3, List.of(scores, extra)))
            .orElse(scores)
            .apply("Softmax")
            .slice(3, 0, keys.dim(2));
    return List.of(
        weights
            .regroup(1, keys.dim(1), -1, keys.dim(2))
            .matMul(values)
            .reshape(queries.shape().withDim(3, values.dim(3))),
        scores,
        weights);
  }
}
