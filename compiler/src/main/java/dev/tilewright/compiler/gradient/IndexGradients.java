package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.ScatterIndices;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Gradients of the gathers and scatters. */
final class IndexGradients {
  private static final Attributes ADD = Attributes.EMPTY.with("reduction", "add");

  private IndexGradients() {}

  /** A scatter operator with its indices, and the gather that reads the same positions. */
  private record Addressing(String family, Attributes axis, Tensor indices) {
    Tensor gather(Emitter e, Tensor from) {
      return e.op("Gather" + family, axis, from, indices);
    }

    Tensor scatter(Emitter e, Tensor into, Tensor values, String reduction) {
      return e.op("Scatter" + family, axis.with("reduction", reduction), into, indices, values);
    }
  }

  static void addTo(GradientRules rules) {
    rules.onnx(
        "Gather",
        b ->
            b.give(
                0,
                e ->
                    e.emit(
                        InternalOp.GATHER_GRAD.with(axisOf(b, 0)), b.x(0).info(), b.x(1), b.dy())));
    rules.onnx(
        "GatherElements",
        b ->
            b.give(
                0,
                e ->
                    e.op(
                        "ScatterElements",
                        axisOf(b, 0).withAll(ADD),
                        e.filled(b.x(0).info(), 0),
                        b.x(1),
                        b.dy())));
    rules.onnx(
        "GatherND",
        b ->
            b.give(
                0,
                e ->
                    e.op(
                        "ScatterND",
                        ADD,
                        e.filled(b.x(0).info(), 0),
                        withBatchIndices(e, b.x(1), b.attributes().getInt("batch_dims", 0)),
                        b.dy())));
    rules.onnx(
        "ScatterElements Scatter",
        b -> scatter(b, new Addressing("Elements", axisOf(b, 0), b.x(1)), "none", 0, 2));
    rules.onnx(
        "ScatterND", b -> scatter(b, new Addressing("ND", Attributes.EMPTY, b.x(1)), "none", 0, 2));
    rules.graphcore(
        "ScatterReduce",
        b -> {
          Emitter e = b.emit();
          Tensor indices =
              e.expand(
                  e.reshape(
                      e.cast(b.x(1), ElementType.INT64),
                      ScatterIndices.aligned(b.x(1).shape(), b.x(0).shape(), b.axis(-1))),
                  b.x(0).shape());
          scatter(b, new Addressing("Elements", axisOf(b, -1), indices), "sum", 2, 0);
        });
  }

  private static void scatter(
      Backward b, Addressing at, String usualReduction, int target, int updates) {
    switch (b.attributes().getString("reduction", usualReduction)) {
      case "max", "min" -> {
        b.give(target, e -> e.masked(e.op("Equal", b.x(target), b.y()), b.dy()));
        b.give(
            updates,
            e -> e.masked(e.op("Equal", b.x(updates), at.gather(e, b.y())), at.gather(e, b.dy())));
      }
      case "mul" -> {
        b.give(target, e -> at.scatter(e, b.dy(), b.x(updates), "mul"));
        b.give(updates, e -> e.over(at.gather(e, e.times(b.dy(), b.y())), b.x(updates)));
      }
      case "none" -> {
        b.give(target, e -> at.scatter(e, b.dy(), e.filled(b.x(updates).info(), 0), "none"));
        b.give(updates, e -> at.gather(e, b.dy()));
      }
      default -> {
        b.give(target, _ -> b.dy());
        b.give(updates, e -> at.gather(e, b.dy()));
      }
    }
  }

  /**
   * ScatterND has no batch axes, so each index tuple is prefixed with its own position along them.
   */
  private static Tensor withBatchIndices(Emitter e, Tensor indices, int batchAxes) {
    List<Tensor> parts = new ArrayList<>();
    for (int axis = 0; axis < batchAxes; axis++) {
      long[] along = new long[indices.rank()];
      Arrays.fill(along, 1);
      along[axis] = indices.dim(axis);
      parts.add(
          e.expand(
              e.reshape(e.longs(LongStream.range(0, along[axis]).toArray()), along),
              indices.shape().withDim(indices.rank() - 1, 1)));
    }
    parts.add(indices);
    return e.concat(indices.rank() - 1, parts);
  }

  private static Attributes axisOf(Backward b, int fallback) {
    return Attributes.EMPTY.with("axis", b.axis(fallback));
  }
}
