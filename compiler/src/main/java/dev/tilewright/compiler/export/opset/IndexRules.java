package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Gathers and scatters. PopART has only Gather and ScatterElements, and reads their indices as
 * unsigned.
 */
final class IndexRules {
  private IndexRules() {}

  static void register(Rules rules) {
    rules.one("Gather", IndexRules::gather);
    rules.one("GatherElements", r -> gatherElements(r, r.input(0), r.input(1), r.axis(0)));
    rules.one("GatherND", IndexRules::gatherNd);
    rules.one("Scatter ScatterElements", IndexRules::scatterElements);
    rules.one("ScatterND", IndexRules::scatterNd);
    rules.onnx(
        "TopK",
        r ->
            r.keep(
                r.attributes().without("k").with("axis", r.axis(-1)),
                List.of(r.input(0), r.longs(r.result(0).shape().dim(r.axis(-1))))));
  }

  /**
   * PopART reads the indices as unsigned (popx/op/gatherx.cpp), so negative ones are wrapped first.
   */
  private static Operand gather(Rewrite r) {
    int axis = r.axis(0);
    Operand indices =
        r.input(1).type().isFloat() ? r.cast(r.input(1), ElementType.INT32) : r.input(1);
    boolean negative =
        indices
            .value()
            .constant()
            .map(known -> LongStream.of(known.toLongs()).anyMatch(i -> i < 0))
            .orElse(indices.type().isSignedInteger());
    return r.op(
        "Gather",
        Attributes.EMPTY.with("axis", axis),
        r.input(0),
        negative ? wrapped(r, indices, r.number(indices, (double) r.input(0).dim(axis))) : indices);
  }

  private static Operand wrapped(Rewrite r, Operand indices, Operand lengths) {
    return r.op(
        "Where",
        r.op("Less", indices, r.number(indices, 0)),
        r.op("Add", indices, lengths),
        indices);
  }

  /** One Gather from the flattened data. */
  private static Operand gatherElements(Rewrite r, Operand data, Operand indices, int axis) {
    long[] strides = data.shape().strides();
    long[] own = indices.shape().strides();
    Operand others =
        r.table(
            indices.info(),
            i ->
                (double)
                    IntStream.range(0, own.length)
                        .filter(d -> d != axis)
                        .mapToLong(d -> i / own[d] % indices.dim(d) * strides[d])
                        .sum());
    Operand along = wrapped(r, indices, r.number(indices, (double) data.dim(axis)));
    return r.op(
        "Gather",
        r.reshape(data, data.info().elements()),
        r.op("Add", r.times(along, (double) strides[axis]), others));
  }

  private static Operand gatherNd(Rewrite r) {
    Operand data = r.input(0);
    int batchAxes = r.attributes().getInt("batch_dims", 0);
    int indexed = batchAxes + (int) r.input(1).dim(-1);
    Operand rows = rows(r, r.input(1), data.shape().slice(batchAxes, indexed));
    long batches = data.shape().slice(0, batchAxes).elements();
    long rowsPerBatch = data.shape().slice(batchAxes, indexed).elements();
    if (batches > 1) {
      rows =
          r.op(
              "Add",
              r.reshape(rows, batches, rows.dim(0) / batches),
              r.table(TensorInfo.of(rows.type(), batches, 1), i -> (double) (i * rowsPerBatch)));
    }
    Operand matrix =
        r.reshape(
            data, batches * rowsPerBatch, data.shape().slice(indexed, data.rank()).elements());
    return r.reshape(r.op("Gather", matrix, rows), r.result(0).shape());
  }

  /** For each tuple of indices, its position in a row-major array of a shape. */
  private static Operand rows(Rewrite r, Operand tuples, Shape shape) {
    Operand list =
        r.reshape(
            r.cast(tuples, ElementType.INT64),
            tuples.info().elements() / shape.rank(),
            shape.rank());
    Operand offsets =
        r.op("Mul", wrapped(r, list, r.longs(shape.dims())), r.longs(shape.strides()));
    return r.reshape(r.reduce("ReduceSum", offsets, 1), list.dim(0));
  }

  private static Operand scatterElements(Rewrite r) {
    int axis = r.axis(0);
    return scatter(
        r,
        r.input(0),
        wrapped(r, r.input(1), r.number(r.input(1), (double) r.input(0).dim(axis))),
        r.input(2),
        axis);
  }

  private static Operand scatterNd(Rewrite r) {
    Operand data = r.input(0);
    Shape indexed = data.shape().slice(0, (int) r.input(1).dim(-1));
    Operand rows = rows(r, r.input(1), indexed);
    Shape updates = Shape.of(rows.dim(0), data.info().elements() / indexed.elements());
    Operand matrix = r.reshape(data, indexed.elements(), updates.dim(1));
    return r.reshape(
        scatter(
            r,
            matrix,
            r.expand(r.reshape(rows, rows.dim(0), 1), updates),
            r.reshape(r.input(2), updates),
            0),
        data.shape());
  }

  private static Operand scatter(
      Rewrite r, Operand data, Operand indices, Operand updates, int axis) {
    String reduction = r.attributes().getString("reduction", "none");
    Attributes along = Attributes.EMPTY.with("axis", axis);
    if (reduction.equals("none")) {
      return r.op("ScatterElements", along, data, indices, updates);
    }
    if (!updates.shape().withDim(axis, data.dim(axis)).equals(data.shape())) {
      throw new Unsupported("PopART reduces a scatter only when the updates span the other axes");
    }
    Attributes how =
        along
            .with("axis_size", data.dim(axis))
            .with("reduction", reduction.equals("add") ? "sum" : reduction);
    return r.emit(Domains.GRAPHCORE, "ScatterReduce", how, 1, List.of(updates, indices, data))
        .getFirst();
  }
}
