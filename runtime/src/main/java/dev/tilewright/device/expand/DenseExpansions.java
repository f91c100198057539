package dev.tilewright.device.expand;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.operators.standard.Normalisations;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;

/** The gradients of activations, matmuls, softmax, normalisations and look-ups. */
final class DenseExpansions {
  private DenseExpansions() {}

  static Term unary(Formula r) {
    Use forward = Operator.standard(r.text("of"), r.attributes()).use(List.of(), List.of());
    Definition.Slope slope = Definition.of(Domains.ONNX, forward.type()).slope().orElseThrow();
    return slope.at().apply(r.input(0), forward).times(r.input(1));
  }

  static Term matMul(Formula r) {
    if (r.input(0).rank() == 2) {
      return r.input(0).apply("Gemm", r.attributes().without("operand"), r.input(1));
    }
    Term left = r.flag("transA") ? r.input(0).swap(-2, -1) : r.input(0);
    return left.matMul(r.flag("transB") ? r.input(1).swap(-2, -1) : r.input(1));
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
    Term inverseDeviation = Normalisations.inverseRoot(x, r.setting("epsilon"), axes);
    Term normalised = x.times(inverseDeviation);
    Term dy = r.input(2);
    Term scaled = dy.times(r.input(1));
    Term dx = scaled.minus(normalised.times(scaled.times(normalised).mean(axes)));
    Shape scale = r.input(1).shape();
    return List.of(
        (centred ? dx.minus(scaled.mean(axes)) : dx).times(inverseDeviation),
        dy.times(normalised).sumTo(scale),
        dy.sumTo(scale));
  }

  static Term gather(Formula r) {
    Shape table = r.result(0).shape();
    int axis = (int) r.integer("axis");
    long outer = table.slice(0, axis).elements();
    long inner = table.strides()[axis];
    long lookups = r.input(0).shape().elements();
    Term indices = r.input(0).asIndex().reshape(1, lookups, 1).expand(outer, lookups, inner);
    Term rows = r.input(1).reshape(outer, lookups, inner);
    return scatterAdd(r.zeros(outer, table.dim(axis), inner), 1, indices, rows).reshape(table);
  }

  static Term scatterAdd(Term into, int axis, Term indices, Term values) {
    Attributes adding = Attributes.EMPTY.with("axis", axis).with("reduction", "add");
    return into.apply("ScatterElements", adding, indices, values);
  }
}
