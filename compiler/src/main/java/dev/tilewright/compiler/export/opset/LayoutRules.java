package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Operators that only rearrange, whose parameters moved between attributes and inputs over the
 * opsets.
 */
final class LayoutRules {
  private LayoutRules() {}

  static void register(Rules rules) {
    rules.one("Reshape Squeeze Unsqueeze Flatten", r -> r.reshape(r.input(0), r.result(0).shape()));
    rules.one("Expand", r -> r.expand(r.input(0), r.result(0).shape()));
    rules.one(
        "Concat",
        r ->
            r.concat(
                r.axis(1),
                IntStream.range(0, r.inputs().size())
                    .mapToObj(r::input)
                    .filter(part -> part.info().elements() > 0)
                    .toList()));
    rules.onnx("Split", LayoutRules::split);
    rules.one("Slice", LayoutRules::slice);
    rules.one("Pad", LayoutRules::pad);

    rules.one("Range", LayoutRules::range);
    rules.one("EyeLike", LayoutRules::eye);
  }

  private static List<Operand> split(Rewrite r) {
    int axis = r.axis(0);
    long[] sizes =
        IntStream.range(0, r.outputCount()).mapToLong(i -> r.result(i).shape().dim(axis)).toArray();
    return r.emit(
        "",
        "Split",
        Attributes.EMPTY.with("axis", axis).withInts("split", sizes),
        sizes.length,
        List.of(r.input(0)));
  }

  /** PopART's Slice steps by 1 or -1 only. */
  private static Operand slice(Rewrite r) {
    List<Optional<NdArray>> parameters =
        IntStream.range(0, r.inputs().size())
            .mapToObj(
                i ->
                    i == 0
                        ? Optional.<NdArray>empty()
                        : r.optional(i).map(given -> given.constant("range")))
            .toList();
    Operand x = r.input(0);
    List<SliceRange> ranges = SliceRange.of(x.shape(), r.attributes(), parameters);
    for (int axis = 0; axis < ranges.size(); axis++) {
      SliceRange range = ranges.get(axis);
      if (range.step() == 1 || range.count() == 1) {
        x = r.slice(x, axis, range.start(), range.start() + range.count());
      } else if (range.step() == -1) {
        x = r.reverse(r.slice(x, axis, range.start() - range.count() + 1, range.start() + 1), axis);
      } else {
        x =
            r.pick(
                x,
                axis,
                LongStream.range(0, range.count()).map(i -> range.start() + i * range.step()));
      }
    }
    return x;
  }

  private static Operand pad(Rewrite r) {
    Operand x = r.input(0);
    int rank = x.rank();
    long[] given =
        r.optional(1)
            .map(pads -> pads.constant("padding").toLongs())
            .orElseGet(() -> r.attributes().getLongs("pads", r.attributes().getLongs("paddings")));
    int[] axes =
        r.optional(3)
            .map(chosen -> Axes.normalize(chosen.constant("axes").toLongs(), rank))
            .orElseGet(() -> IntStream.range(0, rank).toArray());
    String mode = r.attributes().getString("mode", "constant");
    long[] pads = new long[2 * rank];
    for (int i = 0; i < axes.length; i++) {
      long before = given[i];
      long after = given[i + axes.length];
      x = r.slice(x, axes[i], Math.max(0, -before), x.dim(axes[i]) - Math.max(0, -after));
      pads[axes[i]] = Math.max(0, before);
      pads[axes[i] + rank] = Math.max(0, after);
    }
    // PopART has the gradient of constant padding only (op/pad.cpp).
    if (mode.equals("wrap") || (r.trains() && !mode.equals("constant"))) {
      for (int axis : axes) {
        long length = x.dim(axis);
        if (pads[axis] + pads[axis + rank] > 0) {
          x =
              r.pick(
                  x,
                  axis,
                  LongStream.range(-pads[axis], length + pads[axis + rank])
                      .map(i -> source(mode, i, length)));
        }
      }
      return x;
    }
    double fill =
        r.optional(2)
            .map(value -> value.constant("fill value").getDouble(0))
            .orElse((double) r.attributes().getFloat("value", 0));
    Attributes how = Attributes.EMPTY.with("mode", mode);
    if (fill == 0 || !mode.equals("constant")) {
      return r.op("Pad", how, x, r.longs(pads));
    }
    return r.isSingle(x)
        ? r.op("Pad", how, x, r.longs(pads), r.number(x, fill))
        : surround(r, x, pads, r.number(x, fill));
  }

  /** The element that padding repeats at a position, which may lie outside the axis. */
  private static long source(String mode, long position, long length) {
    if (mode.equals("wrap")) {
      return Math.floorMod(position, length);
    }
    if (mode.equals("edge") || length == 1) {
      return Math.clamp(position, 0, length - 1);
    }
    long folded = Math.floorMod(position, 2 * length - 2);
    return folded < length ? folded : 2 * length - 2 - folded;
  }

  private static Operand surround(Rewrite r, Operand x, long[] pads, Operand fill) {
    for (int axis = 0; axis < x.rank(); axis++) {
      List<Operand> parts = new ArrayList<>(List.of(x));
      if (pads[axis] > 0) {
        parts.addFirst(r.expand(fill, x.shape().withDim(axis, pads[axis])));
      }
      if (pads[axis + x.rank()] > 0) {
        parts.addLast(r.expand(fill, x.shape().withDim(axis, pads[axis + x.rank()])));
      }
      x = r.concat(axis, parts);
    }
    return x;
  }

  /** A range too long for inference to have folded. */
  private static Operand range(Rewrite r) {
    double start = r.input(0).constant("start").getDouble(0);
    double step = r.input(2).constant("step").getDouble(0);
    return r.table(r.result(0), i -> start + i * step);
  }

  private static Operand eye(Rewrite r) {
    long columns = r.input(0).dim(1);
    long diagonal = r.attributes().getLong("k", 0);
    return r.table(r.result(0), i -> i % columns - i / columns == diagonal ? 1 : 0);
  }
}
