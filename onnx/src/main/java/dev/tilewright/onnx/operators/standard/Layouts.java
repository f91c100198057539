package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The operators that rearrange elements. */
final class Layouts {
  private Layouts() {}

  static void define(Definitions rules) {
    rules.add("Identity", call -> List.of(call.value(0))).is(VIEW);
    rules.add("Trilu", call -> call.gives(call.dimsAtLeast(0, 2))).as(Layouts::triangle);
    rules
        .add("ReverseSequence", call -> call.gives(call.dimsAtLeast(0, 2)))
        .as(Layouts::reverseSequence);
    rules.add("Shape", Layouts::shape);
    rules.add(
        "Size",
        call ->
            List.of(
                Value.ofEntries(
                    TensorInfo.of(ElementType.INT64),
                    List.of(call.type(0).hasRank() ? Dims.product(call.dims(0)) : Dim.unknown()))));
    rules.add("Reshape", Layouts::reshape).is(RESHAPE, VIEW);
    rules.add("Flatten", Layouts::flatten).is(RESHAPE, VIEW);
    rules.add("Squeeze", Layouts::squeeze).is(RESHAPE, VIEW);
    rules.add("Unsqueeze", Layouts::unsqueeze).is(RESHAPE, VIEW);
    rules
        .add(
            "Transpose",
            call ->
                call.gives(
                    Arrays.stream(Axes.permutation(call.attributes(), call.dims(0).size()))
                        .mapToObj(call.dims(0)::get)
                        .toList()))
        .is(VIEW);
    rules.add("Expand", call -> call.gives(Broadcast.of(call.dims(0), call.entries(1))));
    rules.add("Concat", Layouts::concat);
    rules.add("Split", Layouts::split);
    rules.add("Tile", Layouts::tile);
    rules.add("Pad", Layouts::pad).is(PARAMETERISED);
    rules
        .add(
            "CenterCropPad",
            call ->
                call.gives(
                    Dims.assign(
                        call.dims(0),
                        call.attributes().getLongs("axes"),
                        call.entries(1),
                        (_, size) -> size)))
        .as(Layouts::centre);
    rules.add("DepthToSpace", call -> moveBlocks(call, Dim::dividedBy, Dim::times)).is(PER_SAMPLE);
    rules.add("SpaceToDepth", call -> moveBlocks(call, Dim::times, Dim::dividedBy)).is(PER_SAMPLE);
  }

  private static List<Value> shape(Call call) {
    if (!call.type(0).hasRank()) {
      return call.gives(Dim.unknown());
    }
    List<Dim> dims = call.dims(0);
    SliceRange range =
        SliceRange.of(
            dims.size(),
            call.attributes().getLong("start", 0),
            call.attributes().getLong("end", dims.size()),
            1);
    return List.of(
        Value.ofEntries(
            TensorInfo.of(ElementType.INT64, range.count()),
            dims.subList((int) range.start(), (int) (range.start() + range.count()))));
  }

  private static List<Value> reshape(Call call) {
    List<Dim> wanted =
        call.opset() < 5 ? Dims.of(call.attributes().getLongs("shape")) : call.entries(1);
    boolean ranked = call.type(0).hasRank();
    List<Dim> dims = new ArrayList<>(wanted);
    for (int axis = 0; axis < dims.size(); axis++) {
      if (dims.get(axis).is(0) && !call.attributes().getBoolean("allowzero", false)) {
        dims.set(axis, ranked ? call.dimsAtLeast(0, axis + 1).get(axis) : Dim.unknown());
      }
    }
    int open = dims.indexOf(Dim.of(-1));
    if (open != dims.lastIndexOf(Dim.of(-1))) {
      throw new IllegalArgumentException("the shape " + wanted + " has more than one -1");
    }
    Dim elements = ranked ? Dims.product(call.dims(0)) : Dim.unknown();
    Dim rest = Dims.product(open < 0 ? dims : Dims.remove(dims, open));
    if (open >= 0) {
      dims.set(open, elements.dividedBy(rest));
    }
    if (elements.isFixed() && rest.isFixed() && !Dims.product(dims).equals(elements)) {
      throw new IllegalArgumentException(
          "cannot reshape " + call.dims(0) + " (" + elements + " elements) to " + wanted);
    }
    return call.gives(dims);
  }

  private static List<Value> flatten(Call call) {
    if (!call.type(0).hasRank()) {
      return call.gives(Dims.unknown(2));
    }
    List<Dim> dims = call.dims(0);
    int axis =
        call.attributes().getLong("axis", 1) == dims.size()
            ? dims.size()
            : call.axis(1, dims.size());
    return call.gives(Dims.product(dims.subList(0, axis)), Dims.product(Dims.from(dims, axis)));
  }

  private static List<Value> squeeze(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(1)) {
      return call.gives(Dims.unknown(dims.size() - call.entries(1).size()));
    }
    int[] axes =
        Arrays.stream(Axes.normalize(call.integers(1, "axes"), dims.size()))
            .distinct()
            .sorted()
            .toArray();
    if (axes.length == 0) {
      if (!dims.stream().allMatch(Dim::isFixed)) {
        throw new Call.Undecidable();
      }
      return call.gives(dims.stream().filter(dim -> !dim.is(1)).toList());
    }
    for (int i = axes.length - 1; i >= 0; i--) {
      if (Dims.conflict(dims.get(axes[i]), Dim.of(1))) {
        throw new IllegalArgumentException(
            "cannot squeeze axis " + axes[i] + " of " + call.dims(0) + ", whose size is not 1");
      }
      dims = Dims.remove(dims, axes[i]);
    }
    return call.gives(dims);
  }

  private static List<Value> unsqueeze(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(1)) {
      return call.gives(Dims.unknown(dims.size() + call.entries(1).size()));
    }
    long[] axes = call.integers(1, "axes");
    for (int axis :
        Arrays.stream(Axes.normalize(axes, dims.size() + axes.length)).sorted().toArray()) {
      dims = Dims.insert(dims, axis, Dim.of(1));
    }
    return call.gives(dims);
  }

  private static List<Value> concat(Call call) {
    List<Dim> result = new ArrayList<>(call.dims(0));
    int axis = call.axis(call.opset() < 4 ? 1 : call.attributes().getLong("axis"), result.size());
    for (int i = 1; i < call.inputs().size(); i++) {
      List<Dim> next = call.dims(i);
      if (next.size() != result.size()
          || Dims.conflict(Dims.remove(next, axis), Dims.remove(result, axis))) {
        throw new IllegalArgumentException(
            "cannot join " + call.dims(0) + " and " + next + " along axis " + axis);
      }
      for (int each = 0; each < next.size(); each++) {
        result.set(
            each,
            each == axis
                ? result.get(each).plus(next.get(each))
                : Dims.better(result.get(each), next.get(each)));
      }
    }
    return call.gives(result);
  }

  private static List<Value> split(Call call) {
    List<Dim> dims = call.dims(0);
    int axis = call.axis(0, dims.size());
    Dim whole = dims.get(axis);
    List<Dim> given = call.has(1) ? call.entries(1) : Dims.of(call.attributes().getLongs("split"));
    List<Dim> sizes = given.isEmpty() ? evenParts(whole, call.outputCount()) : given;
    if (sizes.size() != call.outputCount()
        || Dims.conflict(sizes.stream().reduce(Dim.of(0), Dim::plus), whole)) {
      throw new IllegalArgumentException(
          "cannot split "
              + whole
              + " elements into "
              + call.outputCount()
              + " outputs of sizes "
              + sizes);
    }
    return call.givesEach(sizes.stream().map(size -> Dims.replace(dims, axis, size)).toList());
  }

  /** Equal parts, except that the last is smaller when the size does not divide. */
  private static List<Dim> evenParts(Dim whole, int parts) {
    if (!whole.isFixed()) {
      return Collections.nCopies(parts, whole.dividedBy(Dim.of(parts)));
    }
    long size = Math.ceilDiv(whole.size(), parts);
    return IntStream.range(0, parts)
        .mapToObj(i -> Dim.of(Math.clamp(whole.size() - i * size, 0, size)))
        .toList();
  }

  private static List<Value> tile(Call call) {
    long[] axes = call.opset() < 6 ? call.array(2).toLongs() : new long[0];
    return call.gives(Dims.assign(call.dims(0), axes, call.entries(1), Dim::times));
  }

  private static List<Value> pad(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(3)) {
      return call.gives(Dims.unknown(dims.size()));
    }
    List<Dim> pads =
        call.opset() >= 11
            ? call.entries(1)
            : Dims.of(call.attributes().getLongs(call.opset() < 2 ? "paddings" : "pads"));
    if (pads.size() % 2 != 0) {
      throw new IllegalArgumentException("pads needs two values for each axis, but is " + pads);
    }
    int half = pads.size() / 2;
    List<Dim> added =
        IntStream.range(0, half).mapToObj(i -> pads.get(i).plus(pads.get(i + half))).toList();
    return call.gives(Dims.assign(dims, call.integers(3, "axes"), added, Dim::plus));
  }

  private static List<Value> moveBlocks(
      Call call, BinaryOperator<Dim> channels, BinaryOperator<Dim> pixels) {
    List<Dim> dims = call.dims(0, 4, 4);
    Dim block = Dim.of(call.attributes().getLong("blocksize"));
    List<Dim> result =
        List.of(
            dims.get(0),
            channels.apply(dims.get(1), block.times(block)),
            pixels.apply(dims.get(2), block),
            pixels.apply(dims.get(3), block));
    if (IntStream.range(0, 4)
        .anyMatch(axis -> dims.get(axis).isFixed() && !result.get(axis).isFixed())) {
      throw new IllegalArgumentException(
          "the shape " + dims + " does not divide into blocks of " + block);
    }
    return call.gives(result);
  }

  private static Term triangle(Formula f) {
    Term x = f.input(0);
    Term diagonal = x.positions(-2).unsqueeze(1).plus(f.optional(1).orElse(f.index(0)));
    Term inside =
        x.positions(-1)
            .apply(
                f.attributes().getBoolean("upper", true) ? "GreaterOrEqual" : "LessOrEqual",
                diagonal);
    return x.type() == ElementType.BOOL ? inside.apply("And", x) : inside.choose(x, x.number(0));
  }

  private static Term reverseSequence(Formula f) {
    Term x = f.input(0);
    int time = f.attributes().getInt("time_axis", 0);
    Term steps = x.positions(time).unsqueeze(1 - time);
    Term lengths = f.input(1).unsqueeze(time);
    Term sources = steps.apply("Less", lengths).choose(lengths.minus(steps).plus(-1), steps);
    long[] dims =
        LongStream.range(0, x.rank()).map(axis -> axis < 2 ? x.dim((int) axis) : 1).toArray();
    return x.apply(
        "GatherElements",
        Attributes.EMPTY.with("axis", time),
        sources.reshape(dims).expand(x.shape().dims()));
  }

  private static Term centre(Formula f) {
    Term x = f.input(0);
    for (int axis = 0; axis < x.rank(); axis++) {
      long wanted = f.result(0).shape().dim(axis);
      long extra = x.dim(axis) - wanted;
      x =
          extra >= 0
              ? x.slice(axis, extra / 2, extra / 2 + wanted)
              : x.pad(axis, -extra / 2, -extra - -extra / 2);
    }
    return x;
  }
}
