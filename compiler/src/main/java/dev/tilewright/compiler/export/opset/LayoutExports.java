package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Indexing;
import dev.tilewright.onnx.operators.standard.Padding;
import dev.tilewright.onnx.ops.SliceRange;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Operators that only rearrange, whose parameters moved between attributes and inputs over the
 * opsets.
 */
final class LayoutExports {
  private LayoutExports() {}

  static void register(Rules rules) {
    rules.one("Reshape Squeeze Unsqueeze Flatten", r -> r.input(0).reshape(r.result(0).shape()));
    rules.one("Expand", r -> r.input(0).expand(r.result(0).shape()));
    rules.one("Concat", r -> r.concat(r.axis(1), nonEmpty(r.inputs())));
    rules.onnx("Split", LayoutExports::split);
    rules.one("Slice", LayoutExports::slice);
    rules.one("Pad", LayoutExports::pad);
    rules.one("Range", LayoutExports::range);
    rules.one("EyeLike", LayoutExports::eye);
  }

  private static List<Term> nonEmpty(List<Term> parts) {
    return parts.stream().filter(part -> part.info().elements() > 0).toList();
  }

  private static List<Term> split(Rewrite r) {
    int axis = r.axis(0);
    LongStream sizes = r.results().stream().mapToLong(part -> part.tensorType().dim(axis).size());
    return r.input(0).split(axis, sizes.toArray());
  }

  /** PopART's Slice steps by 1 or -1 only. */
  private static Term slice(Rewrite r) {
    Term x = r.input(0);
    List<SliceRange> ranges = Indexing.ranges(r);
    for (int axis = 0; axis < ranges.size(); axis++) {
      SliceRange range = ranges.get(axis);
      if (range.step() == 1 || range.count() == 1) {
        x = x.slice(axis, range.start(), range.start() + range.count());
      } else if (range.step() == -1) {
        x = x.slice(axis, range.start() - range.count() + 1, range.start() + 1).reverse(axis);
      } else {
        x = x.pick(axis, range.positions());
      }
    }
    return x;
  }

  private static Term pad(Rewrite r) {
    Padding padding = Padding.of(r);
    Term x = r.input(0);
    long[] pads = new long[2 * x.rank()];
    // PopART has the gradient of constant padding only (op/pad.cpp).
    boolean gathered = padding.mode().equals("wrap") || (r.trains() && !padding.isConstant());
    for (Padding.Axis each : padding.along()) {
      int axis = each.axis();
      var added = new Padding.Axis(axis, Math.max(0, each.before()), Math.max(0, each.after()));
      x = x.slice(axis, added.before() - each.before(), x.dim(axis) - added.after() + each.after());
      pads[axis] = added.before();
      pads[axis + x.rank()] = added.after();
      if (gathered && added.before() + added.after() > 0) {
        x = x.pick(axis, padding.sources(added, x.dim(axis)));
      }
    }
    if (gathered) {
      return x;
    }
    double fill =
        r.known(2, "fill value").map(value -> value.getDouble(0)).orElse(r.setting("value"));
    Attributes how = Attributes.EMPTY.with("mode", padding.mode());
    if (fill == 0 || !padding.isConstant()) {
      return x.apply("Pad", how, r.longs(pads));
    }
    return r.isSingle(x)
        ? x.apply("Pad", how, r.longs(pads), x.number(fill))
        : surround(r, x, pads, x.number(fill));
  }

  private static Term surround(Rewrite r, Term x, long[] pads, Term fill) {
    for (int axis = 0; axis < x.rank(); axis++) {
      List<Term> parts = new ArrayList<>(List.of(x));
      if (pads[axis] > 0) {
        parts.addFirst(fill.expand(x.shape().withDim(axis, pads[axis])));
      }
      if (pads[axis + x.rank()] > 0) {
        parts.addLast(fill.expand(x.shape().withDim(axis, pads[axis + x.rank()])));
      }
      x = r.concat(axis, parts);
    }
    return x;
  }

  /** A range too long for inference to have folded. */
  private static Term range(Rewrite r) {
    double start = r.known(0, "start").orElseThrow().getDouble(0);
    double step = r.known(2, "step").orElseThrow().getDouble(0);
    return r.table(r.result(0), i -> start + i * step);
  }

  private static Term eye(Rewrite r) {
    long columns = r.input(0).dim(1);
    long diagonal = r.attributes().getLong("k", 0);
    return r.table(r.result(0), i -> i % columns - i / columns == diagonal ? 1 : 0);
  }
}
