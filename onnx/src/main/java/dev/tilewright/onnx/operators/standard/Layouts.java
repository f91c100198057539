package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** The operators that rearrange elements. */
final class Layouts {
  private Layouts() {}

  static void define(Definitions ops) {
    ops.add("Identity", call -> List.of(call.value(0))).is(VIEW);
    ops.shaped("Trilu", call -> call.dimsAtLeast(0, 2)).as(Layouts::triangle);
    ops.shaped("ReverseSequence", call -> call.dimsAtLeast(0, 2)).as(Layouts::reverseSequence);
    ops.add("Shape", Layouts::shape);
    ops.add("Size", call -> sizes(Shape.SCALAR, List.of(elements(call))));
    ops.shaped("Reshape", Layouts::reshape).is(RESHAPE, VIEW);
    ops.shaped("Flatten", Layouts::flatten).is(RESHAPE, VIEW);
    ops.shaped("Squeeze", Layouts::squeeze).is(RESHAPE, VIEW);
    ops.shaped("Unsqueeze", Layouts::unsqueeze).is(RESHAPE, VIEW);
    ops.shaped("Transpose", call -> permuted(call, call.dims(0))).is(VIEW);
    ops.shaped("Expand", call -> Broadcast.of(call.dims(0), call.entries(1)));
    ops.shaped("Concat", Layouts::concat).is(Trait.REGROUPS);
    ops.add("Split", Layouts::split).is(Trait.REGROUPS);
    ops.shaped("Tile", Layouts::tile);
    ops.shaped("Pad", Layouts::pad).is(PARAMETERISED);
    ops.shaped("CenterCropPad", Layouts::cropped).as(Layouts::centre);
    ops.shaped("DepthToSpace", call -> moveBlocks(call, Dim::dividedBy, Dim::times)).is(PER_SAMPLE);
    ops.shaped("SpaceToDepth", call -> moveBlocks(call, Dim::times, Dim::dividedBy)).is(PER_SAMPLE);
  }

  private static List<Value> sizes(Shape shape, List<Dim> entries) {
    return List.of(Value.ofEntries(new TensorInfo(ElementType.INT64, shape), entries));
  }

  private static Dim elements(Call call) {
    return call.type(0).hasRank() ? Dims.product(call.dims(0)) : Dim.unknown();
  }

  private static List<Value> shape(Call call) {
    if (!call.type(0).hasRank()) {
      return call.gives(Dim.unknown());
    }
    List<Dim> dims = call.dims(0);
    long end = call.attributes().getLong("end", dims.size());
    SliceRange range = SliceRange.of(dims.size(), call.attributes().getLong("start", 0), end, 1);
    return sizes(
        Shape.of(range.count()), range.positions().mapToObj(i -> dims.get((int) i)).toList());
  }

  private static List<Dim> permuted(Call call, List<Dim> dims) {
    return IntStream.of(Axes.permutation(call.attributes(), dims.size()))
        .mapToObj(dims::get)
        .toList();
  }

  private static List<Dim> reshape(Call call) {
    List<Dim> wanted = call.opset() < 5 ? Dims.of(call.ints("shape")) : call.entries(1);
    List<Dim> dims = new ArrayList<>(wanted);
    for (int axis = 0; axis < dims.size(); axis++) {
      if (dims.get(axis).is(0) && !call.flag("allowzero")) {
        dims.set(
            axis, call.type(0).hasRank() ? call.dimsAtLeast(0, axis + 1).get(axis) : Dim.unknown());
      }
    }
    int open = dims.indexOf(Dim.of(-1));
    check(open == dims.lastIndexOf(Dim.of(-1)), "the shape %s has more than one -1", wanted);
    Dim elements = elements(call);
    Dim rest = Dims.product(open < 0 ? dims : Dims.remove(dims, open));
    if (open >= 0) {
      dims.set(open, elements.dividedBy(rest));
    }
    if (elements.isFixed() && rest.isFixed()) {
      boolean fits = Dims.product(dims).equals(elements);
      check(fits, "cannot reshape %s (%s elements) to %s", call.dims(0), elements, wanted);
    }
    return dims;
  }

  private static List<Dim> flatten(Call call) {
    if (!call.type(0).hasRank()) {
      return Dims.unknown(2);
    }
    List<Dim> dims = call.dims(0);
    int axis = call.integer("axis") == dims.size() ? dims.size() : call.axis(1);
    return List.of(Dims.product(dims.subList(0, axis)), Dims.product(Dims.from(dims, axis)));
  }

  private static List<Dim> squeeze(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(1)) {
      return Dims.unknown(dims.size() - call.entries(1).size());
    }
    int[] axes = Axes.normalize(call.integers(1, "axes"), dims.size());
    if (axes.length == 0) {
      Call.needs(dims.stream().allMatch(Dim::isFixed));
      return dims.stream().filter(dim -> !dim.is(1)).toList();
    }
    for (int axis : axes) {
      boolean single = !Dims.conflict(dims.get(axis), Dim.of(1));
      check(single, "cannot squeeze axis %s of %s, whose size is not 1", axis, dims);
    }
    return Dims.remove(dims, axes);
  }

  private static List<Dim> unsqueeze(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(1)) {
      return Dims.unknown(dims.size() + call.entries(1).size());
    }
    long[] listed = call.integers(1, "axes");
    int[] axes = Axes.normalize(listed, dims.size() + listed.length);
    for (int axis : IntStream.of(axes).sorted().toArray()) {
      dims = Dims.insert(dims, axis, Dim.of(1));
    }
    return dims;
  }

  private static List<Dim> concat(Call call) {
    List<Dim> result = new ArrayList<>(call.dims(0));
    int axis = call.axis(call.opset() < 4 ? 1 : call.integer("axis"));
    for (int i = 1; i < call.inputs().size(); i++) {
      List<Dim> next = call.dims(i);
      boolean fits =
          next.size() == result.size()
              && !Dims.conflict(Dims.remove(next, axis), Dims.remove(result, axis));
      check(fits, "cannot join %s and %s along axis %s", call.dims(0), next, axis);
      for (int each = 0; each < next.size(); each++) {
        BinaryOperator<Dim> join = each == axis ? Dim::plus : Dims::better;
        result.set(each, join.apply(result.get(each), next.get(each)));
      }
    }
    return result;
  }

  private static List<Value> split(Call call) {
    List<Dim> dims = call.dims(0);
    int axis = call.axis(0);
    int parts = call.outputCount();
    Dim whole = dims.get(axis);
    List<Dim> given = call.has(1) ? call.entries(1) : Dims.of(call.ints("split"));
    List<Dim> sizes = given.isEmpty() ? evenParts(whole, parts) : given;
    Dim sum = sizes.stream().reduce(Dim.of(0), Dim::plus);
    boolean fits = sizes.size() == parts && !Dims.conflict(sum, whole);
    check(fits, "cannot split %s elements into %s outputs of sizes %s", whole, parts, sizes);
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

  private static List<Dim> tile(Call call) {
    long[] axes = call.opset() < 6 ? call.array(2).toLongs() : new long[0];
    return Dims.assign(call.dims(0), axes, call.entries(1), Dim::times);
  }

  private static List<Dim> pad(Call call) {
    List<Dim> dims = call.dims(0);
    if (!call.isSettled(3)) {
      return Dims.unknown(dims.size());
    }
    String attribute = call.opset() < 2 ? "paddings" : "pads";
    List<Dim> pads = call.opset() >= 11 ? call.entries(1) : Dims.of(call.ints(attribute));
    check(pads.size() % 2 == 0, "pads needs two values for each axis, but is %s", pads);
    int half = pads.size() / 2;
    List<Dim> added =
        IntStream.range(0, half).mapToObj(i -> pads.get(i).plus(pads.get(i + half))).toList();
    return Dims.assign(dims, call.integers(3, "axes"), added, Dim::plus);
  }

  private static List<Dim> moveBlocks(
      Call call, BinaryOperator<Dim> channels, BinaryOperator<Dim> pixels) {
    List<Dim> dims = call.dims(0, 4, 4);
    Dim block = Dim.of(call.integer("blocksize"));
    List<Dim> result = new ArrayList<>(dims);
    for (int axis = 1; axis < 4; axis++) {
      Dim size = dims.get(axis);
      result.set(
          axis, axis == 1 ? channels.apply(size, block.times(block)) : pixels.apply(size, block));
      boolean divides = !size.isFixed() || result.get(axis).isFixed();
      check(divides, "the shape %s does not divide into blocks of %s", dims, block);
    }
    return result;
  }

  private static Term triangle(Formula f) {
    Term x = f.input(0);
    Term diagonal = x.positions(-2).unsqueeze(1).plus(f.optional(1).orElse(f.index(0)));
    Term inside =
        x.positions(-1).apply(f.flag("upper") ? "GreaterOrEqual" : "LessOrEqual", diagonal);
    return x.type() == ElementType.BOOL ? inside.apply("And", x) : inside.select(x);
  }

  private static Term reverseSequence(Formula f) {
    Term x = f.input(0);
    int time = (int) f.integer("time_axis");
    Term steps = x.positions(time).unsqueeze(1 - time);
    Term lengths = f.input(1).unsqueeze(time);
    Term sources = steps.apply("Less", lengths).choose(lengths.minus(steps).plus(-1), steps);
    Shape leading = Broadcast.along(0, x.shape()).withDim(1, x.dim(1));
    return x.along("GatherElements", time, sources.reshape(leading).expand(x.shape().dims()));
  }

  private static List<Dim> cropped(Call call) {
    return Dims.assign(call.dims(0), call.ints("axes"), call.entries(1), (_, size) -> size);
  }

  private static Term centre(Formula f) {
    Term x = f.input(0);
    for (int axis = 0; axis < x.rank(); axis++) {
      long wanted = f.result(0).shape().dim(axis);
      long extra = x.dim(axis) - wanted;
      long half = Math.abs(extra) / 2;
      x = extra >= 0 ? x.slice(axis, half, half + wanted) : x.pad(axis, half, -extra - half);
    }
    return x;
  }
}
