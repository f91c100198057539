package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/** Small operations on lists of axes. */
public final class Dims {
  private Dims() {}

  public static List<Dim> of(long... sizes) {
    return Arrays.stream(sizes).mapToObj(Dim::of).toList();
  }

  public static List<Dim> unknown(int rank) {
    return Collections.nCopies(rank, Dim.unknown());
  }

  public static Dim product(List<Dim> dims) {
    Dim product = Dim.of(1);
    for (Dim dim : dims) {
      product = product.times(dim);
    }
    return product;
  }

  public static List<Dim> join(List<Dim> first, List<Dim> second) {
    List<Dim> joined = new ArrayList<>(first);
    joined.addAll(second);
    return joined;
  }

  public static List<Dim> from(List<Dim> dims, int axis) {
    return dims.subList(axis, dims.size());
  }

  public static List<Dim> replace(List<Dim> dims, int axis, Dim dim) {
    List<Dim> changed = new ArrayList<>(dims);
    changed.set(axis, dim);
    return changed;
  }

  public static List<Dim> insert(List<Dim> dims, int axis, Dim dim) {
    List<Dim> changed = new ArrayList<>(dims);
    changed.add(axis, dim);
    return changed;
  }

  public static List<Dim> remove(List<Dim> dims, int... axes) {
    BitSet kept = new BitSet();
    kept.set(0, dims.size());
    IntStream.of(axes).forEach(kept::clear);
    return kept.stream().mapToObj(dims::get).toList();
  }

  /** With a size of 1 from an axis on. */
  public static List<Dim> onesFrom(List<Dim> dims, int axis) {
    return join(dims.subList(0, axis), Collections.nCopies(dims.size() - axis, Dim.of(1)));
  }

  /** Whether a size divides into equal parts, as far as it is known. */
  public static boolean divides(Dim size, Dim parts) {
    return !size.isFixed() || size.dividedBy(parts).isFixed();
  }

  /** Applies a formula to a size that is a number; any other size gives an unknown one. */
  public static Dim map(Dim dim, LongUnaryOperator formula) {
    return dim.isFixed() ? Dim.of(formula.applyAsLong(dim.size())) : Dim.unknown();
  }

  public static boolean conflict(Dim a, Dim b) {
    return a.isFixed() && b.isFixed() && a.size() != b.size();
  }

  public static boolean conflict(List<Dim> a, List<Dim> b) {
    return a.size() != b.size()
        || IntStream.range(0, a.size()).anyMatch(axis -> conflict(a.get(axis), b.get(axis)));
  }

  /** The better known of two sizes that must be the same. */
  public static Dim better(Dim a, Dim b) {
    return a.isFixed() || b instanceof Dim.Unknown || (!b.isFixed() && a instanceof Dim.Symbolic)
        ? a
        : b;
  }

  /** The shape with a stand-in for each size that is not a number. */
  public static Shape assuming(List<Dim> dims, long standIn) {
    return Shape.of(dims.stream().mapToLong(dim -> dim.isFixed() ? dim.size() : standIn).toArray());
  }

  /** Combines one value with each of the listed axes, or with every axis when none is listed. */
  public static <T> List<Dim> assign(
      List<Dim> dims, long[] axes, List<T> values, BiFunction<Dim, T, Dim> combine) {
    int count = axes.length == 0 ? dims.size() : axes.length;
    Call.check(
        values.size() == count,
        "it needs one value for each of %s axes, but has %s",
        count,
        values);
    List<Dim> result = new ArrayList<>(dims);
    for (int i = 0; i < count; i++) {
      int axis = axes.length == 0 ? i : Axes.normalize(axes[i], dims.size());
      result.set(axis, combine.apply(dims.get(axis), values.get(i)));
    }
    return result;
  }
}
