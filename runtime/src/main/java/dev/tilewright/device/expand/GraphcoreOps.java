package dev.tilewright.device.expand;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.stream.IntStream;

/** The ai.graphcore operators that take more than a line. */
final class GraphcoreOps {
  private GraphcoreOps() {}

  static Term subsample(Recipe r) {
    Shape x = r.inputShape(0);
    return r.input(0)
        .apply(
            "Slice",
            r.longs(new long[x.rank()]),
            r.longs(x.dims()),
            r.range(x.rank()),
            r.longs(r.ints("strides")));
  }

  static List<Term> groupNorm(Recipe r) {
    Shape shape = r.inputShape(0);
    long groups = shape.dim(0) * r.attributes().getInt("num_groups", 1);
    Term x = r.input(0).reshape(groups, -1);
    Term mean = x.mean(1);
    Term centred = x.minus(mean);
    Term inverseDeviation =
        centred.squared().mean(1).plus(r.attributes().getFloat("epsilon", 1e-5f)).sqrt().inverse();
    Term y =
        centred
            .times(inverseDeviation)
            .reshape(shape.dim(0), shape.dim(1), -1)
            .times(r.input(1).reshape(-1, 1))
            .plus(r.input(2).reshape(-1, 1));
    return List.of(y.reshape(shape.dims()), mean.reshape(groups), inverseDeviation.reshape(groups));
  }

  static Term scatterReduce(Recipe r) {
    Shape data = r.inputShape(0);
    long[] result = r.outputShape(0).dims();
    int axis = Math.floorMod(r.attributes().getInt("axis", -1), data.rank());
    Term indices =
        r.input(1)
            .asIndex()
            .reshape(ScatterIndices.aligned(r.inputShape(1), data, axis).dims())
            .expand(data.dims());
    String reduction = r.attributes().getString("reduction", "sum");
    Attributes how =
        Attributes.EMPTY
            .with("axis", axis)
            .with("reduction", reduction.equals("sum") ? "add" : reduction);
    if (r.has(2)) {
      return r.input(2).apply("ScatterElements", how, indices, r.input(0));
    }
    double neutral =
        switch (reduction) {
          case "max" -> Double.NEGATIVE_INFINITY;
          case "min" -> Double.POSITIVE_INFINITY;
          case "mul" -> 1;
          default -> 0;
        };
    Term combined =
        r.number(neutral)
            .expand(result)
            .apply("ScatterElements", how, indices, r.input(0).asFloat());
    if (Double.isFinite(neutral)) {
      return combined;
    }
    return DenseGradients.scatterAdd(r.zeros(result), axis, indices, r.ones(data.dims()))
        .above(0)
        .choose(combined, r.number(0));
  }

  static Term dynamicSlice(Recipe r) {
    return r.input(0)
        .apply(
            "Slice",
            offsets(r),
            offsets(r).plus(r.longs(r.ints("sizes"))),
            r.longs(r.ints("axes")));
  }

  /** True within the region that the offsets and sizes select. */
  static Term region(Recipe r) {
    return placed(r, r.ones(regionShape(r))).above(0);
  }

  /** A slice in its place among zeros of the first input's shape. */
  static Term placed(Recipe r, Term slice) {
    long[] axes = r.ints("axes");
    long[] slack =
        IntStream.range(0, axes.length)
            .mapToLong(i -> r.inputShape(0).dim((int) axes[i]) - r.ints("sizes")[i])
            .toArray();
    Term pads = r.concat(0, List.of(offsets(r), r.longs(slack).minus(offsets(r))));
    return slice.reshape(regionShape(r)).apply("Pad", pads, r.absent(), r.longs(axes));
  }

  private static long[] regionShape(Recipe r) {
    long[] dims = r.inputShape(0).dims();
    long[] axes = r.ints("axes");
    for (int i = 0; i < axes.length; i++) {
      dims[Math.floorMod(axes[i], dims.length)] = r.ints("sizes")[i];
    }
    return dims;
  }

  private static Term offsets(Recipe r) {
    return r.input(1).asIndex().reshape(r.ints("axes").length);
  }
}
