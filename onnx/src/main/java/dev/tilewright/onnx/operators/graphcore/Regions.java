package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.ScatterIndices;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** PopART's operators that read or write a part of a tensor. */
final class Regions {
  private Regions() {}

  static void define(Definitions ops) {
    ops.add("Subsample", Regions::subsampled)
        .as(
            r ->
                slice(
                    r,
                    new long[r.input(0).rank()],
                    ends(r.input(0).rank(), Long.MAX_VALUE),
                    new long[0],
                    r.ints("strides")));
    ops.add("Slice")
        .as(r -> slice(r, r.ints("starts"), r.ints("ends"), r.ints("axes"), r.ints("steps")));
    ops.add("Reverse", ShapeRule::likeInput)
        .as(
            r -> {
              long[] axes = r.ints("dimensions");
              return slice(
                  r,
                  ends(axes.length, -1),
                  ends(axes.length, Integer.MIN_VALUE),
                  axes,
                  ends(axes.length, -1));
            });
    ops.add(
            "ScatterReduce",
            call ->
                call.gives(
                    Dims.replace(
                        call.dims(0),
                        call.axis(-1, call.dims(0).size()),
                        Dim.of(call.attributes().getLong("axis_size")))))
        .is(INDEXED, SLICING)
        .as(Regions::scatterReduce);
    ops.add("DynamicSlice", call -> call.gives(regionOf(call))).as(Regions::dynamicSlice);
    ops.add("DynamicUpdate", Regions::updated)
        .as(r -> region(r).choose(placed(r, r.input(2)), r.input(0)));
    ops.add("DynamicAdd", Regions::updated).as(r -> r.input(0).plus(placed(r, r.input(2))));
    ops.add("DynamicZero", Regions::updated)
        .as(r -> region(r).choose(r.input(0).number(0), r.input(0)));
  }

  private static List<Dim> regionOf(Call call) {
    return Dims.assign(
        call.dims(0),
        call.attributes().getLongs("axes"),
        Dims.of(call.attributes().getLongs("sizes")),
        (whole, size) -> {
          if (whole.isFixed() && size.size() > whole.size()) {
            throw new IllegalArgumentException(
                "a region of size " + size + " does not fit an axis of size " + whole);
          }
          return size;
        });
  }

  private static List<Value> updated(Call call) {
    call.expect(2, regionOf(call));
    return ShapeRule.likeInput(call);
  }

  private static List<Value> subsampled(Call call) {
    long[] strides = call.attributes().getLongs("strides");
    if (Arrays.stream(strides).anyMatch(stride -> stride < 1)) {
      throw new IllegalArgumentException("every stride must be at least 1");
    }
    return call.gives(
        Dims.assign(
            call.dims(0),
            new long[0],
            Dims.of(strides),
            (dim, stride) ->
                stride.is(1) ? dim : Dims.map(dim, size -> Math.ceilDiv(size, stride.size()))));
  }

  private static long[] ends(int count, long value) {
    return LongStream.generate(() -> value).limit(count).toArray();
  }

  private static Term slice(Formula r, long[] starts, long[] ends, long[] axes, long[] steps) {
    return r.input(0)
        .apply(
            "Slice",
            r.longs(starts),
            r.longs(ends),
            axes.length > 0 ? r.longs(axes) : r.range(starts.length),
            steps.length > 0 ? r.longs(steps) : r.absent());
  }

  private static Term scatterReduce(Formula r) {
    Shape data = r.input(0).shape();
    long[] result = r.result(0).shape().dims();
    int axis = Math.floorMod(r.attributes().getInt("axis", -1), data.rank());
    Term indices =
        r.input(1)
            .asIndex()
            .reshape(ScatterIndices.aligned(r.input(1).shape(), data, axis).dims())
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
    return r.zeros(result)
        .apply("ScatterElements", how.with("reduction", "add"), indices, r.ones(data.dims()))
        .above(0)
        .choose(combined, r.number(0));
  }

  private static Term dynamicSlice(Formula r) {
    return r.input(0)
        .apply(
            "Slice",
            offsets(r),
            offsets(r).plus(r.longs(r.ints("sizes"))),
            r.longs(r.ints("axes")));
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
