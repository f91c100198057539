package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The operators that pick, place or resample elements. */
public final class Indexing {
  /** Exporters write "to the end" as the largest integer of some width. */
  private static final long OPEN_END = Integer.MAX_VALUE;

  private Indexing() {}

  static void define(Definitions rules) {
    rules.add("Scatter ScatterElements ScatterND", ShapeRule::likeInput).is(INDEXED, SLICING);
    rules.add("TensorScatter", ShapeRule::likeInput).as(Indexing::writeSteps);
    rules.add("Slice", Indexing::slice);
    rules.add("Gather", Indexing::gather).is(INDEXED, SLICING);
    rules.add("GatherElements", call -> call.gives(call.dims(1))).is(INDEXED, SLICING);
    rules.add("GatherND", Indexing::gatherNd).is(INDEXED, SLICING);
    rules
        .add(
            "OneHot",
            call ->
                call.gives(
                    Dims.insert(
                        call.dims(0), call.axis(-1, call.dims(0).size() + 1), call.scalar(1))))
        .is(PARAMETERISED);
    rules.add(
        "NonZero",
        call ->
            call.gives(
                call.type(0).hasRank() ? Dim.of(call.dims(0).size()) : Dim.unknown(),
                countTrue(call.constant(0))));
    rules.add("Compress", call -> call.gives(alongAxisOrFlat(call, countTrue(call.constant(1)))));
    rules.add("Unique", Indexing::unique);
    rules.add("NonMaxSuppression", call -> call.gives(Dim.unknown(), Dim.of(3)));
    rules.add("Resize Upsample", Resizing::shapes).is(PARAMETERISED);
    rules
        .add(
            "GridSample",
            call ->
                call.gives(
                    Dims.join(
                        call.dimsAtLeast(0, 3).subList(0, 2),
                        call.dimsAtLeast(1, 3).subList(1, call.dims(1).size() - 1))))
        .as(GridSample::apply);
    rules.add(
        "AffineGrid",
        call ->
            call.gives(
                Dims.join(Dims.remove(call.entries(1), 1), Dims.of(call.entries(1).size() - 2L))));
  }

  /** What a Slice with constant bounds takes from each axis. */
  public static List<SliceRange> ranges(Formula f) {
    List<Optional<NdArray>> bounds = new ArrayList<>(List.of(Optional.empty()));
    IntStream.range(1, f.inputCount()).forEach(i -> bounds.add(f.known(i, "range")));
    return SliceRange.of(f.input(0).shape(), f.attributes(), bounds);
  }

  private static List<Value> slice(Call call) {
    List<Dim> dims = new ArrayList<>(call.dims(0));
    if (!call.isSettled(3)) {
      return call.gives(Dims.unknown(dims.size()));
    }
    boolean inInputs = call.opset() >= 10;
    List<Dim> starts = inInputs ? call.entries(1) : Dims.of(call.attributes().getLongs("starts"));
    List<Dim> ends = inInputs ? call.entries(2) : Dims.of(call.attributes().getLongs("ends"));
    List<Dim> steps = call.has(4) ? call.entries(4) : Collections.nCopies(starts.size(), Dim.of(1));
    long[] axes = call.integers(3, "axes");
    if (ends.size() != starts.size()
        || steps.size() != starts.size()
        || (axes.length > 0 && axes.length != starts.size())) {
      throw new IllegalArgumentException("starts, ends, axes and steps differ in length");
    }
    for (int i = 0; i < starts.size(); i++) {
      int axis = Axes.normalize(axes.length == 0 ? i : axes[i], dims.size());
      dims.set(axis, sliced(dims.get(axis), starts.get(i), ends.get(i), steps.get(i)));
    }
    return call.gives(dims);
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

  private static List<Value> gather(Call call) {
    List<Dim> data = call.dimsAtLeast(0, 1);
    int axis = call.axis(0, data.size());
    return call.gives(
        Dims.join(Dims.join(data.subList(0, axis), call.dims(1)), Dims.from(data, axis + 1)));
  }

  private static List<Value> gatherNd(Call call) {
    List<Dim> indices = call.dimsAtLeast(1, 1);
    if (!indices.getLast().isFixed()) {
      throw new Call.Undecidable();
    }
    int consumed =
        Math.toIntExact(call.attributes().getLong("batch_dims", 0) + indices.getLast().size());
    return call.gives(
        Dims.join(
            indices.subList(0, indices.size() - 1),
            Dims.from(call.dimsAtLeast(0, consumed), consumed)));
  }

  private static Dim countTrue(Optional<NdArray> mask) {
    return mask.map(
            values -> Dim.of(Arrays.stream(values.toDoubles()).filter(value -> value != 0).count()))
        .orElse(Dim.unknown());
  }

  private static List<Dim> alongAxisOrFlat(Call call, Dim count) {
    return call.attributes().has("axis")
        ? Dims.replace(call.dims(0), call.axis(0, call.dims(0).size()), count)
        : List.of(count);
  }

  private static List<Value> unique(Call call) {
    List<Dim> dims = call.dims(0);
    Dim searched =
        call.attributes().has("axis") ? dims.get(call.axis(0, dims.size())) : Dims.product(dims);
    return call.givesEach(
        List.of(
            alongAxisOrFlat(call, Dim.unknown()),
            Dims.unknown(1),
            List.of(searched),
            Dims.unknown(1)));
  }

  /** Each sample's new steps go to consecutive places of the cache, from its own offset on. */
  private static Term writeSteps(Formula f) {
    Term cache = f.input(0);
    Term update = f.input(1);
    int axis = f.axis(-2);
    long[] ones = LongStream.generate(() -> 1).limit(cache.rank()).toArray();
    Term places = update.positions(axis).reshape(Shape.of(ones).withDim(axis, update.dim(axis)));
    places =
        f.has(2)
            ? places.plus(f.input(2).reshape(Shape.of(ones).withDim(0, update.dim(0))))
            : places;
    places =
        f.attributes().getString("mode", "linear").equals("circular")
            ? places.apply("Mod", cache.size(axis))
            : places;
    return cache.apply(
        "ScatterElements",
        Attributes.EMPTY.with("axis", axis),
        places.expand(update.shape().dims()),
        update);
  }
}
