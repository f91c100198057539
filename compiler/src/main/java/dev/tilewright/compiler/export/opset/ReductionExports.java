package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.operators.standard.Reductions;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/** Reductions and the softmaxes. */
final class ReductionExports {
  private ReductionExports() {}

  static void register(Rules rules) {
    Definitions.of(Domains.ONNX).keySet().stream()
        .filter(type -> Definition.of(Domains.ONNX, type).is(Trait.REDUCTION))
        .forEach(type -> rules.one(type, ReductionExports::reduce));
    rules.one("ArgMax ArgMin", ReductionExports::position);

    rules.one("Softmax LogSoftmax", ReductionExports::softmax);
    rules.onnx(
        "CumSum",
        r ->
            r.keep(
                r.attributes(), List.of(r.input(0), r.constant(r.known(1, "axis").orElseThrow()))));
  }

  private static Term reduce(Rewrite r) {
    Term x = r.input(0);
    long[] axes = Reductions.axes(r);
    Term source = x.type() == ElementType.BOOL ? x.cast(ElementType.INT32) : x;
    if (axes.length == 0) {
      // Reducing over no axis still squares, or takes the magnitude or logarithm.
      source = source.reshape(x.info().elements(), 1);
      return source.reduce(r.type(), 1).reshape(x.shape()).cast(x.type());
    }
    Attributes how =
        Attributes.EMPTY.withInts("axes", axes).with("keepdims", r.integer("keepdims"));
    return source.apply(r.type(), how).cast(x.type());
  }

  private static Term position(Rewrite r) {
    int axis = r.axis(0);
    Attributes attributes = r.attributes().without("select_last_index").with("axis", axis);
    if (!r.flag("select_last_index")) {
      return r.input(0).apply(r.type(), attributes);
    }
    Term fromEnd = r.input(0).reverse(axis).apply(r.type(), attributes);
    return fromEnd.from(r.input(0).dim(axis) - 1.0);
  }

  /**
   * Before opset 13 these normalise over all axes from the given one, so a single one must be last.
   */
  private static Term softmax(Rewrite r) {
    Term x = r.input(0);
    return r.opset() < 13
        ? x.along(r.type(), r.axis(1))
        : x.swap(r.axis(-1), -1).along(r.type(), x.rank() - 1).swap(r.axis(-1), -1);
  }
}
