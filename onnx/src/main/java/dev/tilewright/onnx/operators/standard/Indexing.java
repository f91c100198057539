package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The operators that pick, place or resample elements. */
public final class Indexing {
  /** Exporters write "to the end" as the largest integer of some width. */
  private static final long OPEN_END = Integer.MAX_VALUE;

  private Indexing() {}

  static void define(Definitions ops) {
    ops.add("Scatter ScatterElements ScatterND", ShapeRule::likeInput).is(INDEXED, SLICING);
    ops.add("TensorScatter", ShapeRule::likeInput).as(Indexing::writeSteps);
    ops.shaped("Slice", Indexing::slice).is(Trait.REGROUPS);
    ops.shaped("Gather", Indexing::gather).is(INDEXED, SLICING);
    ops.shaped("GatherElements", call -> call.dims(1)).is(INDEXED, SLICING);
    ops.shaped("GatherND", Indexing::gatherNd).is(INDEXED, SLICING);
    ops.shaped("OneHot", Indexing::oneHot).is(PARAMETERISED);
    ops.shaped("NonZero", Indexing::nonZero);
    ops.shaped("Compress", call -> alongAxisOrFlat(call, countTrue(call.constant(1))));
    ops.add("Unique", Indexing::unique);
    ops.shaped("NonMaxSuppression", _ -> List.of(Dim.unknown(), Dim.of(3)));
    ops.shaped("Resize Upsample", Resizing::shape).is(PARAMETERISED);
    ops.shaped("GridSample", GridSample::shape).as(GridSample::apply);
    ops.shaped("AffineGrid", call -> affineGrid(call.entries(1)));
  }

  private static List<Dim> oneHot(Call call) {
    return Dims.insert(call.dims(0), call.axis(-1, call.rank(0) + 1), call.scalar(1));
  }

  private static List<Dim> nonZero(Call call) {
    Dim rank = call.type(0).hasRank() ? Dim.of(call.rank(0)) : Dim.unknown();
    return List.of(rank, countTrue(call.constant(0)));
  }

  private static List<Dim> affineGrid(List<Dim> image) {
    return Dims.join(Dims.remove(image, 1), Dims.of(image.size() - 2L));
  }

  /** What a Slice with constant bounds takes from each axis. */
  public static List<SliceRange> ranges(Formula f) {
    List<Optional<NdArray>> bounds = new ArrayList<>(List.of(Optional.empty()));
    IntStream.range(1, f.inputCount()).forEach(i -> bounds.add(f.known(i, "range")));
    return SliceRange.of(f.input(0).shape(), f.attributes(), bounds);
  }

  private static List<Dim> slice(Call call) {
    List<Dim> dims = new ArrayList<>(call.dims(0));
    if (!call.isSettled(3)) {
      return Dims.unknown(dims.size());
    }
    boolean inInputs = call.opset() >= 10;
    List<Dim> starts = inInputs ? call.entries(1) : Dims.of(call.ints("starts"));
    List<Dim> ends = inInputs ? call.entries(2) : Dims.of(call.ints("ends"));
    List<Dim> steps = call.has(4) ? call.entries(4) : Collections.nCopies(starts.size(), Dim.of(1));
    long[] axes = call.integers(3, "axes");
    SliceRange.checkLengths(starts.size(), ends.size(), axes.length, steps.size());
    for (int i = 0; i < starts.size(); i++) {
      int axis = Axes.normalize(axes.length == 0 ? i : axes[i], dims.size());
      dims.set(axis, sliced(dims.get(axis), starts.get(i), ends.get(i), steps.get(i)));
    }
    return dims;
  }

  private static Dim sliced(Dim size, Dim start, Dim end, Dim step) {
    if (size.isFixed() && start.isFixed() && end.isFixed() && step.isFixed()) {
      return Dim.of(SliceRange.of(size.size(), start.size(), end.size(), step.size()).count());
    }
    if (!start.is(0) || !step.is(1)) {
      return Dim.unknown();
    }
    if (end.isFixed()) {
      return end.size() >= OPEN_END ? size : Dim.unknown();
    }
    // Taking the first "sequence" rows of a table: the model is only meant for sizes that fit.
    return end instanceof Dim.Symbolic symbolic
            && symbolic.factor() > 0
            && (size.isFixed() || size.equals(end))
        ? end
        : Dim.unknown();
  }

  private static List<Dim> gather(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 1);
    int axis = call.axis(0);
    return Dims.join(Dims.join(data.subList(0, axis), call.dims(1)), Dims.from(data, axis + 1));
  }

  private static List<Dim> gatherNd(Call call) {
    List<Dim> indices = call.dimsAtLeast(1, 1);
    Call.needs(indices.getLast().isFixed());
    int consumed =
        Math.toIntExact(call.attributes().getLong("batch_dims", 0) + indices.getLast().size());
    List<Dim> rest = Dims.from(call.dimsAtLeast(0, consumed), consumed);
    return Dims.join(indices.subList(0, indices.size() - 1), rest);
  }

  private static Dim countTrue(Optional<NdArray> mask) {
    return mask.map(
            values -> Dim.of(Arrays.stream(values.toDoubles()).filter(value -> value != 0).count()))
        .orElse(Dim.unknown());
  }

  private static List<Dim> alongAxisOrFlat(Call call, Dim count) {
    return call.attributes().has("axis")
        ? Dims.replace(call.dims(0), call.axis(0), count)
        : List.of(count);
  }

  private static List<Value> unique(Call call) {
    List<Dim> dims = call.dims(0);
    Dim searched = call.attributes().has("axis") ? dims.get(call.axis(0)) : Dims.product(dims);
    List<Dim> values = alongAxisOrFlat(call, Dim.unknown());
    return call.givesEach(List.of(values, Dims.unknown(1), List.of(searched), Dims.unknown(1)));
  }

  /** Each sample's new steps go to consecutive places of the cache, from its own offset on. */
  private static Term writeSteps(Formula f) {
    Term cache = f.input(0);
    Term update = f.input(1);
    int axis = f.axis(-2);
    Term places = update.positions(axis).reshape(Broadcast.along(axis, update.shape()));
    if (f.has(2)) {
      places = places.plus(f.input(2).reshape(Broadcast.along(0, update.shape())));
    }
    places = f.text("mode").equals("circular") ? places.apply("Mod", cache.size(axis)) : places;
    return cache.along("ScatterElements", axis, places.expand(update.shape().dims()), update);
  }
}
