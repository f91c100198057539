package dev.tilewright.compiler.gradient;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Gradients of the operators that only move elements about. */
final class ShapeGradients {
  private ShapeGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("Identity Reshape Flatten Squeeze Unsqueeze Expand", b -> b.give(0, _ -> b.dy()));
    rules.onnx("Transpose", ShapeGradients::transpose);
    rules.onnx("Tile", ShapeGradients::tile);
    rules.onnx("Concat", ShapeGradients::concat);
    rules.onnx(
        "Split",
        b ->
            b.give(
                0,
                e ->
                    e.concat(
                        b.axis(0),
                        IntStream.range(0, b.op().outputs().size()).mapToObj(b::dy).toList())));
    rules.onnx(
        "Slice",
        b ->
            unslice(
                b,
                SliceRange.of(
                    b.x(0).shape(),
                    b.attributes(),
                    IntStream.range(0, b.op().inputs().size())
                        .mapToObj(i -> i == 0 ? Optional.<NdArray>empty() : b.known(i))
                        .toList())));
    rules.graphcore(
        "Subsample",
        b ->
            unslice(
                b,
                IntStream.range(0, b.y().rank())
                    .mapToObj(
                        i -> new SliceRange(0, b.attributes().getLongs("strides")[i], b.y().dim(i)))
                    .toList()));
    rules.onnx("Pad", ShapeGradients::pad);
    rules.onnx("SpaceToDepth", b -> b.give(0, e -> e.op("DepthToSpace", b.attributes(), b.dy())));
    rules.onnx("DepthToSpace", ShapeGradients::depthToSpace);
    rules.onnx(
        "Trilu ReverseSequence",
        b -> b.give(0, e -> e.emit(b.operator(), b.y().info(), b.dy(), b.op().optionalInput(1))));
    rules.graphcore(
        "DynamicSlice",
        b ->
            b.give(
                0,
                e ->
                    dynamic(
                        b, e, "DynamicAdd", b.x(0), e.filled(b.x(0).info(), 0), b.x(1), b.dy())));
    rules.graphcore(
        "DynamicZero", b -> b.give(0, e -> dynamic(b, e, "DynamicZero", b.x(0), b.dy(), b.x(1))));
    for (String type : List.of("DynamicUpdate", "DynamicAdd")) {
      rules.graphcore(
          type,
          b -> {
            b.give(
                0,
                e ->
                    type.equals("DynamicAdd")
                        ? b.dy()
                        : dynamic(b, e, "DynamicZero", b.x(0), b.dy(), b.x(1)));
            b.give(2, e -> dynamic(b, e, "DynamicSlice", b.x(2), b.dy(), b.x(1)));
          });
    }
  }

  private static Tensor dynamic(Backward b, Emitter e, String type, Tensor like, Tensor... inputs) {
    return e.emit(new Operator(Operator.GRAPHCORE, type, 1, b.attributes()), like.info(), inputs);
  }

  private static void transpose(Backward b) {
    int[] order = Axes.permutation(b.attributes(), b.y().rank());
    long[] inverse = new long[order.length];
    IntStream.range(0, order.length).forEach(i -> inverse[order[i]] = i);
    b.give(0, e -> e.transpose(b.dy(), inverse));
  }

  private static void tile(Backward b) {
    Tensor x = b.x(0);
    long[] apart =
        IntStream.range(0, 2 * x.rank())
            .mapToLong(i -> i % 2 == 0 ? b.y().dim(i / 2) / x.dim(i / 2) : x.dim(i / 2))
            .toArray();
    b.give(
        0,
        e ->
            e.sum(
                e.reshape(b.dy(), apart),
                IntStream.range(0, x.rank()).mapToLong(i -> 2L * i).toArray()));
  }

  private static void concat(Backward b) {
    int axis = b.axis(0);
    long end = 0;
    for (int i = 0; i < b.op().inputs().size(); i++) {
      long start = end;
      long length = b.x(i).dim(axis);
      b.give(i, e -> e.slice(b.dy(), axis, start, start + length));
      end += length;
    }
  }

  private static void unslice(Backward b, List<SliceRange> ranges) {
    b.give(
        0,
        e -> {
          int rank = ranges.size();
          long[] pads = new long[2 * rank];
          Tensor dx = b.dy();
          for (int axis = 0; axis < rank; axis++) {
            SliceRange range = ranges.get(axis);
            long length = b.x(0).dim(axis);
            if (range.step() == 1) {
              pads[axis] = Math.min(range.start(), length);
              pads[rank + axis] = length - pads[axis] - range.count();
            } else {
              dx =
                  ungather(
                      e,
                      dx,
                      axis,
                      length,
                      LongStream.range(0, range.count())
                          .map(i -> range.start() + i * range.step()));
            }
          }
          return LongStream.of(pads).allMatch(pad -> pad == 0)
              ? dx
              : e.op("Pad", dx, e.longs(pads));
        });
  }

  private static void pad(Backward b) {
    Tensor x = b.x(0);
    long[] pads = b.known(1).map(NdArray::toLongs).orElseGet(() -> b.attributes().getLongs("pads"));
    int[] axes =
        b.known(3)
            .map(given -> Axes.normalize(given.toLongs(), x.rank()))
            .orElseGet(() -> IntStream.range(0, x.rank()).toArray());
    String mode = b.attributes().getString("mode", "constant");
    b.give(
        0,
        e -> {
          if (mode.equals("constant")) {
            return e.op(
                "Pad",
                b.dy(),
                e.longs(LongStream.of(pads).map(pad -> -pad).toArray()),
                null,
                e.longs(IntStream.of(axes).asLongStream().toArray()));
          }
          Tensor dx = b.dy();
          for (int i = 0; i < axes.length; i++) {
            long before = pads[i];
            long length = x.dim(axes[i]);
            if (before != 0 || pads[axes.length + i] != 0) {
              dx =
                  ungather(
                      e,
                      dx,
                      axes[i],
                      length,
                      LongStream.range(0, b.y().dim(axes[i]))
                          .map(at -> source(mode, at - before, length)));
            }
          }
          return dx;
        });
  }

  /** The element that a padding mode shows at a position, which may lie outside the tensor. */
  private static long source(String mode, long at, long length) {
    long period = Math.max(1, 2 * length - 2);
    return switch (mode) {
      case "edge" -> Math.clamp(at, 0, length - 1);
      case "wrap" -> Math.floorMod(at, length);
      default -> Math.min(Math.floorMod(at, period), period - Math.floorMod(at, period));
    };
  }

  private static Tensor ungather(Emitter e, Tensor dy, int axis, long length, LongStream sources) {
    return e.emit(
        InternalOp.GATHER_GRAD.with(Attributes.EMPTY.with("axis", axis)),
        dy.info().withShape(dy.shape().withDim(axis, length)),
        e.longs(sources.toArray()),
        dy);
  }

  private static void depthToSpace(Backward b) {
    long block = b.attributes().getLong("blocksize");
    Tensor x = b.x(0);
    boolean depthFirst = b.attributes().getString("mode", "DCR").equals("DCR");
    b.give(
        0,
        e ->
            e.transpose(
                e.reshape(b.dy(), x.dim(0), b.y().dim(1), x.dim(2), block, x.dim(3), block),
                depthFirst ? new long[] {0, 3, 5, 1, 2, 4} : new long[] {0, 1, 3, 5, 2, 4}));
  }
}
