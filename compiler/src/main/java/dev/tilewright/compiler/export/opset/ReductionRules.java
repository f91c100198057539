package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.stream.IntStream;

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
                ? r.op(r.type(), Attributes.EMPTY.with("axis", r.axis(1)), r.input(0))
                : softmax(r, r.type(), r.input(0), r.axis(-1)));
    rules.one(
        "CumSum",
        r ->
            r.keep(r.attributes(), List.of(r.input(0), r.constant(r.input(1).constant("axis"))))
                .getFirst());
  }

  private static Operand reduce(Rewrite r) {
    Operand x = r.input(0);
    long[] axes =
        IntStream.of(
                Axes.reduced(
                    r.attributes(), r.optional(1).map(given -> given.constant("axes")), x.rank()))
            .asLongStream()
            .toArray();
    Operand source = x.type() == ElementType.BOOL ? r.cast(x, ElementType.INT32) : x;
    if (axes.length == 0) {
      // Reducing over no axis still squares, or takes the magnitude or logarithm.
      source = r.reshape(source, x.info().elements(), 1);
      return r.cast(r.reshape(r.reduce(r.type(), source, 1), x.shape()), x.type());
    }
    return r.cast(
        r.op(
            r.type(),
            Attributes.EMPTY
                .withInts("axes", axes)
                .with("keepdims", r.attributes().getLong("keepdims", 1)),
            source),
        x.type());
  }

  private static Operand position(Rewrite r) {
    int axis = r.axis(0);
    Attributes attributes = r.attributes().without("select_last_index").with("axis", axis);
    if (!r.attributes().getBoolean("select_last_index", false)) {
      return r.op(r.type(), attributes, r.input(0));
    }
    Operand fromEnd = r.op(r.type(), attributes, r.reverse(r.input(0), axis));
    return r.op("Sub", r.number(fromEnd, r.input(0).dim(axis) - 1.0), fromEnd);
  }

  /**
   * Along one axis. Opset 11 normalises over all axes from the one it is given, so that one must be
   * last.
   */
  private static Operand softmax(Rewrite r, String type, Operand x, int axis) {
    int last = x.rank() - 1;
    return r.swapAxes(
        r.op(type, Attributes.EMPTY.with("axis", last), r.swapAxes(x, axis, last)), axis, last);
  }
}
