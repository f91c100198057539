package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;

/**
 * Gathers and scatters. PopART has only Gather and ScatterElements, and reads their indices as
 * unsigned.
 */
final class IndexExports {
  private IndexExports() {}

  static void register(Rules rules) {
    rules.one("Gather", IndexExports::gather);
    rules.one("GatherElements", IndexExports::gatherElements);
    rules.one("GatherND", IndexExports::gatherNd);
    rules.one("Scatter ScatterElements", IndexExports::scatterElements);
    rules.one("ScatterND", IndexExports::scatterNd);
    rules.onnx("TopK", IndexExports::topK);
  }

  private static List<Term> topK(Rewrite r) {
    Term k = r.longs(r.result(0).shape().dim(r.axis(-1)));
    return r.keep(r.attributes().without("k").with("axis", r.axis(-1)), List.of(r.input(0), k));
  }

  /**
   * PopART reads the indices as unsigned (popx/op/gatherx.cpp), so negative ones are wrapped first.
   */
  private static Term gather(Rewrite r) {
    int axis = r.axis(0);
    Term indices = r.input(1).type().isFloat() ? r.input(1).cast(ElementType.INT32) : r.input(1);
    boolean negative = indices.type().isSignedInteger() && !indices.allKnown(index -> index >= 0);
    return r.input(0).gather(axis, negative ? wrapped(indices, r.input(0).dim(axis)) : indices);
  }

  private static Term wrapped(Term indices, long length) {
    return wrapped(indices, indices.number((double) length));
  }

  private static Term wrapped(Term indices, Term lengths) {
    return indices.below(0).choose(indices.plus(lengths), indices);
  }

  /** One Gather from the flattened data. */
  private static Term gatherElements(Rewrite r) {
    Term data = r.input(0);
    Term indices = r.input(1);
    int axis = r.axis(0);
    long[] strides = data.shape().strides();
    long step = strides[axis];
    strides[axis] = 0;
    long[] starts = Broadcast.positions(indices.shape(), 0, strides);
    Term others = r.table(indices.info(), i -> (double) starts[(int) i]);
    Term along = wrapped(indices, data.dim(axis));
    return data.reshape(data.info().elements())
        .apply("Gather", along.times((double) step).plus(others));
  }

  private static Term gatherNd(Rewrite r) {
    Term data = r.input(0);
    int batchAxes = r.attributes().getInt("batch_dims", 0);
    int indexed = batchAxes + (int) r.input(1).dim(-1);
    Term rows = rows(r, r.input(1), data.shape().slice(batchAxes, indexed));
    long batches = data.shape().slice(0, batchAxes).elements();
    long rowsPerBatch = data.shape().slice(batchAxes, indexed).elements();
    if (batches > 1) {
      Term firsts =
          r.table(TensorInfo.of(rows.type(), batches, 1), i -> (double) (i * rowsPerBatch));
      rows = rows.reshape(batches, rows.dim(0) / batches).plus(firsts);
    }
    Term matrix =
        data.reshape(batches * rowsPerBatch, data.shape().slice(indexed, data.rank()).elements());
    return matrix.apply("Gather", rows).reshape(r.result(0).shape());
  }

  /** For each tuple of indices, its position in a row-major array of a shape. */
  private static Term rows(Rewrite r, Term tuples, Shape shape) {
    Term list = tuples.asIndex().reshape(tuples.info().elements() / shape.rank(), shape.rank());
    Term offsets = wrapped(list, r.longs(shape.dims())).times(r.longs(shape.strides()));
    return offsets.sum(1).reshape(list.dim(0));
  }

  private static Term scatterElements(Rewrite r) {
    int axis = r.axis(0);
    return scatter(r, r.input(0), wrapped(r.input(1), r.input(0).dim(axis)), r.input(2), axis);
  }

  private static Term scatterNd(Rewrite r) {
    Term data = r.input(0);
    Shape indexed = data.shape().slice(0, (int) r.input(1).dim(-1));
    Term rows = rows(r, r.input(1), indexed);
    Shape updates = Shape.of(rows.dim(0), data.info().elements() / indexed.elements());
    Term matrix = data.reshape(indexed.elements(), updates.dim(1));
    Term indices = rows.reshape(rows.dim(0), 1).expand(updates);
    return scatter(r, matrix, indices, r.input(2).reshape(updates), 0).reshape(data.shape());
  }

  private static Term scatter(Rewrite r, Term data, Term indices, Term updates, int axis) {
    String reduction = r.attributes().getString("reduction", "none");
    Attributes along = Attributes.EMPTY.with("axis", axis);
    if (reduction.equals("none")) {
      return data.apply("ScatterElements", along, indices, updates);
    }
    if (!updates.shape().withDim(axis, data.dim(axis)).equals(data.shape())) {
      throw new Unsupported("PopART reduces a scatter only when the updates span the other axes");
    }
    Attributes how =
        along
            .with("axis_size", data.dim(axis))
            .with("reduction", reduction.equals("add") ? "sum" : reduction);
    return r.graphcore("ScatterReduce", how, 1, List.of(updates, indices, data)).getFirst();
  }
}
