package dev.tilewright.compiler.gradient;

import static dev.tilewright.compiler.gradient.GradientRules.ofFirst;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Indexing;
import dev.tilewright.onnx.operators.standard.Padding;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.SliceRange;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Gradients of the operators that only move elements about. */
final class ShapeGradients {
  private ShapeGradients() {}

  static void addTo(GradientRules rules) {
    rules.unary("Identity Reshape Flatten Squeeze Unsqueeze Expand", Backward::dy);
    rules.unary("Transpose", ShapeGradients::transpose);
    rules.unary("Tile", ShapeGradients::tile);
    rules.onnx("Concat", ShapeGradients::concat);
    rules.unary(
        "Split",
        b -> b.concat(b.axis(0), IntStream.range(0, b.outputCount()).mapToObj(b::dy).toList()));
    rules.unary("Slice", b -> unslice(b, Indexing.ranges(b)::get));
    rules.graphcore(
        "Subsample",
        ofFirst(b -> unslice(b, i -> new SliceRange(0, b.ints("strides")[i], b.y().dim(i)))));
    rules.unary("Pad", ShapeGradients::pad);
    rules.unary("SpaceToDepth", b -> b.dy().apply("DepthToSpace", b.attributes()));
    rules.unary("DepthToSpace", ShapeGradients::depthToSpace);
    rules.unary(
        "Trilu ReverseSequence", b -> b.emit(b.operator(), b.result(0), b.dy(), b.orAbsent(1)));
    rules.graphcore(
        "DynamicSlice",
        ofFirst(b -> region(b, "DynamicAdd", 0, b.filled(b.x().info(), 0), b.input(1), b.dy())));
    rules.graphcore("DynamicZero", ofFirst(ShapeGradients::outside));
    rules.graphcore(
        "DynamicUpdate", ofFirst(ShapeGradients::outside).andThen(ShapeGradients::inside));
    rules.graphcore("DynamicAdd", ofFirst(Backward::dy).andThen(ShapeGradients::inside));
  }

  private static Term outside(Backward b) {
    return region(b, "DynamicZero", 0, b.dy(), b.input(1));
  }

  private static void inside(Backward b) {
    b.give(2, () -> region(b, "DynamicSlice", 2, b.dy(), b.input(1)));
  }

  /** Another operator on the same region, as the gradient of an input. */
  private static Term region(Backward b, String type, int input, Term... operands) {
    Operator operator = new Operator(Operator.GRAPHCORE, type, 1, b.attributes());
    return b.emit(operator, b.input(input).info(), operands);
  }

  private static Term transpose(Backward b) {
    int[] order = Axes.permutation(b.attributes(), b.y().rank());
    long[] inverse = new long[order.length];
    IntStream.range(0, order.length).forEach(i -> inverse[order[i]] = i);
    return b.dy().transpose(inverse);
  }

  private static Term tile(Backward b) {
    Term x = b.x();
    long[] apart =
        IntStream.range(0, 2 * x.rank())
            .mapToLong(i -> i % 2 == 0 ? b.y().dim(i / 2) / x.dim(i / 2) : x.dim(i / 2))
            .toArray();
    return b.dy().reshape(apart).sum(LongStream.range(0, x.rank()).map(i -> 2 * i).toArray());
  }

  private static void concat(Backward b) {
    int axis = b.axis(0);
    long end = 0;
    for (int i = 0; i < b.inputCount(); i++) {
      long start = end;
      long length = b.input(i).dim(axis);
      b.give(i, () -> b.dy().slice(axis, start, start + length));
      end += length;
    }
  }

  private static Term unslice(Backward b, IntFunction<SliceRange> ranges) {
    int rank = b.x().rank();
    long[] pads = new long[2 * rank];
    Term dx = b.dy();
    for (int axis = 0; axis < rank; axis++) {
      SliceRange range = ranges.apply(axis);
      long length = b.x().dim(axis);
      if (range.step() == 1) {
        pads[axis] = Math.min(range.start(), length);
        pads[rank + axis] = length - pads[axis] - range.count();
      } else {
        dx = ungather(b, dx, axis, range.positions());
      }
    }
    return dx.pad(pads);
  }

  private static Term pad(Backward b) {
    Padding padding = Padding.of(b);
    if (padding.isConstant()) {
      long[] cuts = new long[2 * b.x().rank()];
      for (Padding.Axis each : padding.along()) {
        cuts[each.axis()] = -each.before();
        cuts[each.axis() + b.x().rank()] = -each.after();
      }
      return b.dy().apply("Pad", b.longs(cuts));
    }
    Term dx = b.dy();
    for (Padding.Axis each : padding.along()) {
      if (each.before() != 0 || each.after() != 0) {
        dx = ungather(b, dx, each.axis(), padding.sources(each, b.x().dim(each.axis())));
      }
    }
    return dx;
  }

  /** Adds each slice along an axis to the place of the first input that it was taken from. */
  private static Term ungather(Backward b, Term dy, int axis, LongStream sources) {
    return b.emit(
        InternalOp.GATHER_GRAD.with(Attributes.EMPTY.with("axis", axis)),
        dy.info().withShape(dy.shape().withDim(axis, b.x().dim(axis))),
        b.longs(sources.toArray()),
        dy);
  }

  private static Term depthToSpace(Backward b) {
    long block = b.attributes().getLong("blocksize");
    Term x = b.x();
    Term blocks = b.dy().reshape(x.dim(0), b.y().dim(1), x.dim(2), block, x.dim(3), block);
    return b.attributes().getString("mode", "DCR").equals("DCR")
        ? blocks.transpose(0, 3, 5, 1, 2, 4)
        : blocks.transpose(0, 1, 3, 5, 2, 4);
  }
}
