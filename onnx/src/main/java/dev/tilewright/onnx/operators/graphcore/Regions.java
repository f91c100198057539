package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** PopART's operators that read or write a part of a tensor. */
public final class Regions {
  private Regions() {}

  static void define(Definitions ops) {
    ops.shaped("Subsample", Regions::subsampled).as(Regions::subsample);
    ops.add("Slice")
        .as(r -> slice(r, r.ints("starts"), r.ints("ends"), r.ints("axes"), r.ints("steps")));
    ops.add("Reverse", ShapeRule::likeInput).as(Regions::reverse);
    ops.shaped("ScatterReduce", Regions::scattered).is(INDEXED, SLICING).as(Regions::scatterReduce);
    ops.shaped("DynamicSlice", Regions::read).as(Regions::dynamicSlice);
    ops.shaped("DynamicUpdate", Regions::updated)
        .as(r -> region(r).choose(placed(r, r.input(2)), r.input(0)));
    ops.shaped("DynamicAdd", Regions::updated).as(r -> r.input(0).plus(placed(r, r.input(2))));
    ops.shaped("DynamicZero", Regions::updated)
        .as(r -> region(r).choose(r.input(0).number(0), r.input(0)));
  }

  private static List<Dim> regionOf(Call call) {
    return Dims.assign(call.dims(0), call.ints("axes"), Dims.of(call.ints("sizes")), Regions::part);
  }

  private static Dim part(Dim whole, Dim size) {
    boolean fits = !whole.isFixed() || size.size() <= whole.size();
    check(fits, "a region of size %s does not fit an axis of size %s", size, whole);
    return size;
  }

  private static List<Dim> read(Call call) {
    call.expect(2, regionOf(call));
    return regionOf(call);
  }

  private static List<Dim> updated(Call call) {
    call.expect(2, regionOf(call));
    return call.dims(0);
  }

  private static List<Dim> scattered(Call call) {
    return Dims.replace(call.dims(0), call.axis(-1), Dim.of(call.integer("axis_size")));
  }

  private static List<Dim> subsampled(Call call) {
    return Dims.assign(call.dims(0), new long[0], Dims.of(call.ints("strides")), Regions::strided);
  }

  private static Dim strided(Dim dim, Dim stride) {
    check(stride.size() >= 1, "every stride must be at least 1");
    return stride.is(1) ? dim : Dims.map(dim, size -> Math.ceilDiv(size, stride.size()));
  }

  private static Term subsample(Formula r) {
    int rank = r.input(0).rank();
    return slice(r, new long[rank], ends(rank, Long.MAX_VALUE), new long[0], r.ints("strides"));
  }

  private static Term reverse(Formula r) {
    long[] axes = r.ints("dimensions");
    long[] back = ends(axes.length, -1);
    return slice(r, back, ends(axes.length, Integer.MIN_VALUE), axes, back);
  }

  private static long[] ends(int count, long value) {
    return LongStream.generate(() -> value).limit(count).toArray();
  }

  private static Term slice(Formula r, long[] starts, long[] ends, long[] axes, long[] steps) {
    Term sliced = axes.length > 0 ? r.longs(axes) : r.range(starts.length);
    Term strides = steps.length > 0 ? r.longs(steps) : r.absent();
    return r.input(0).apply("Slice", r.longs(starts), r.longs(ends), sliced, strides);
  }

  /**
   * ScatterReduce's indices at the shape of its data: a vector lies along the axis, others along
   * the first axes.
   */
  public static Term scatterIndices(Formula r) {
    Shape given = r.input(1).shape();
    long[] dims = Broadcast.padded(Shape.SCALAR, r.input(0).rank()).dims();
    System.arraycopy(given.dims(), 0, dims, given.rank() == 1 ? r.axis(-1) : 0, given.rank());
    return r.input(1).asIndex().reshape(dims).expand(r.input(0).shape());
  }

  private static Term scatterReduce(Formula r) {
    Shape data = r.input(0).shape();
    long[] result = r.result(0).shape().dims();

    Term indices = scatterIndices(r);
    String reduction = r.text("reduction");
    Attributes how =
        Attributes.EMPTY
            .with("axis", r.axis(-1))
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
    return r.zeros(result)
        .apply("ScatterElements", how.with("reduction", "add"), indices, r.ones(data.dims()))
        .above(0)
        .select(combined);
  }

  private static Term dynamicSlice(Formula r) {
    Term ends = offsets(r).plus(r.longs(r.ints("sizes")));
    return r.input(0).apply("Slice", offsets(r), ends, r.longs(r.ints("axes")));
  }

  /** True within the region that the offsets and sizes select. */
  private static Term region(Formula r) {
    return placed(r, r.ones(regionShape(r))).above(0);
  }

  /** A slice in its place among zeros of the first input's shape. */
  private static Term placed(Formula r, Term slice) {
    long[] axes = r.ints("axes");
    long[] slack =
        IntStream.range(0, axes.length)
            .mapToLong(i -> r.input(0).shape().dim((int) axes[i]) - r.ints("sizes")[i])
            .toArray();
    Term pads = r.concat(0, List.of(offsets(r), r.longs(slack).minus(offsets(r))));
    return slice.reshape(regionShape(r)).apply("Pad", pads, r.absent(), r.longs(axes));
  }

  private static long[] regionShape(Formula r) {
    long[] dims = r.input(0).shape().dims();
    long[] axes = r.ints("axes");
    for (int i = 0; i < axes.length; i++) {
      dims[Math.floorMod(axes[i], dims.length)] = r.ints("sizes")[i];
    }
    return dims;
  }

  private static Term offsets(Formula r) {
    return r.input(1).asIndex().reshape(r.ints("axes").length);
  }
}
