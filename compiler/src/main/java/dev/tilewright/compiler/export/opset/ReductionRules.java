package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Reductions;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/** Reductions and the softmaxes. */
final class ReductionRules {
  private ReductionRules() {}

  static void register(Rules rules) {
    rules.one(
        "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
        ReductionRules::reduce);
    rules.one("ArgMax ArgMin", ReductionRules::position);

    rules.one(
        "Softmax LogSoftmax",
        r ->
            r.opset() < 13
                ? r.input(0).apply(r.type(), Attributes.EMPTY.with("axis", r.axis(1)))
                : softmax(r.type(), r.input(0), r.axis(-1)));
    rules.one(
        "CumSum",
        r ->
            r.keep(
                    r.attributes(),
                    List.of(r.input(0), r.constant(r.known(1, "axis").orElseThrow())))
                .getFirst());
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
    return source
        .apply(
            r.type(),
            Attributes.EMPTY
                .withInts("axes", axes)
                .with("keepdims", r.attributes().getLong("keepdims", 1)))
        .cast(x.type());
  }

  private static Term position(Rewrite r) {
    int axis = r.axis(0);
    Attributes attributes = r.attributes().without("select_last_index").with("axis", axis);
    if (!r.flag("select_last_index")) {
      return r.input(0).apply(r.type(), attributes);
    }
    Term fromEnd = r.input(0).reverse(axis).apply(r.type(), attributes);
    return fromEnd.number(r.input(0).dim(axis) - 1.0).minus(fromEnd);
  }

  /**
   * Along one axis. Opset 11 normalises over all axes from the one it is given, so that one must be
   * last.
   */
  private static Term softmax(String type, Term x, int axis) {
    int last = x.rank() - 1;
    return x.swap(axis, last).apply(type, Attributes.EMPTY.with("axis", last)).swap(axis, last);
  }
}
