package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The gradients of matmuls, softmax, normalisations and look-ups. */
final class DenseGradients {
  private DenseGradients() {}

  static Term matMul(Formula r) {
    int rank = r.input(0).shape().rank();
    if (rank == 2) {
      return r.input(0)
          .apply(
              "Gemm",
              Attributes.EMPTY
                  .with("transA", r.flag("transA") ? 1 : 0)
                  .with("transB", r.flag("transB") ? 1 : 0),
              r.input(1));
    }
    Term left = r.flag("transA") ? r.input(0).swap(rank - 2, rank - 1) : r.input(0);
    return left.matMul(r.flag("transB") ? r.input(1).swap(rank - 2, rank - 1) : r.input(1));
  }

  static Term softmax(Formula r) {
    Term y = r.input(0);
    Term dy = r.input(1);
    long[] axes = r.ints("axes");
    return r.flag("log")
        ? dy.minus(y.apply("Exp").times(dy.sum(axes)))
        : y.times(dy.minus(y.times(dy).sum(axes)));
  }

  static List<Term> norm(Formula r) {
    long[] axes = r.ints("axes");
    boolean centred = r.flag("centred");
    Term x = centred ? r.input(0).minus(r.input(0).mean(axes)) : r.input(0);
    Term inverseDeviation = x.squared().mean(axes).plus(r.setting("epsilon")).sqrt().inverse();
    Term normalised = x.times(inverseDeviation);
    Term dy = r.input(2);
    Term scaled = dy.times(r.input(1));
    Term dx = scaled.minus(normalised.times(scaled.times(normalised).mean(axes)));
    Shape scale = r.input(1).shape();
    long[] shared =
        IntStream.range(0, scale.rank())
            .filter(axis -> scale.dim(axis) == 1)
            .asLongStream()
            .toArray();
    return List.of(
        (centred ? dx.minus(scaled.mean(axes)) : dx).times(inverseDeviation),
        dy.times(normalised).sum(shared),
        dy.sum(shared));
  }

  static Term gather(Formula r) {
    long[] dims = r.result(0).shape().dims();
    int axis = r.attributes().getInt("axis", 0);
    long outer = Shape.of(Arrays.copyOfRange(dims, 0, axis)).elements();
    long inner = Shape.of(Arrays.copyOfRange(dims, axis + 1, dims.length)).elements();
    long lookups = r.input(0).shape().elements();
    Term indices = r.input(0).asIndex().reshape(1, lookups, 1).expand(outer, lookups, inner);
    return scatterAdd(
            r.zeros(outer, dims[axis], inner),
            1,
            indices,
            r.input(1).reshape(outer, lookups, inner))
        .reshape(dims);
  }

  static Term scatterAdd(Term into, int axis, Term indices, Term values) {
    return into.apply(
        "ScatterElements",
        Attributes.EMPTY.with("axis", axis).with("reduction", "add"),
        indices,
        values);
  }
}
