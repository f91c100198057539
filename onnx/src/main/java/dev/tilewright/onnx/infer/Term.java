package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A tensor of a {@link Formula}, on which the algebra can be written from left to right. Numbers
 * take its type.
 */
public record Term(Formula formula, String name, Value value) {
  public ElementType type() {
    ElementType type = value.tensorType().type();
    if (type == ElementType.UNDEFINED) {
      throw new Call.Undecidable();
    }
    return type;
  }

  public Shape shape() {
    return value.tensorType().shape().orElseThrow(Call.Undecidable::new);
  }

  public int rank() {
    if (!value.tensorType().hasRank()) {
      throw new Call.Undecidable();
    }
    return value.tensorType().rank();
  }

  /** The length of an axis, which may count from the end and must be fixed. */
  public long dim(int axis) {
    Dim dim = value.tensorType().dim(Axes.normalize(axis, rank()));
    if (!dim.isFixed()) {
      throw new Call.Undecidable();
    }
    return dim.size();
  }

  /** The length of any axis, as a scalar. */
  public Term size(int axis) {
    return apply("Shape").apply("Gather", formula.index(Axes.normalize(axis, rank())));
  }

  /** The indices along an axis. */
  public Term positions(int axis) {
    return formula.index(0).apply("Range", size(axis), formula.index(1));
  }

  public Term apply(String type, Term... others) {
    return apply(type, Attributes.EMPTY, others);
  }

  public Term apply(String type, Attributes attributes, Term... others) {
    return formula.apply(
        type, attributes, Stream.concat(Stream.of(this), Stream.of(others)).toList());
  }

  public Term number(double number) {
    return formula.number(this, number);
  }

  public Term plus(Term other) {
    return apply("Add", other);
  }

  public Term plus(double number) {
    return number == 0 ? this : plus(number(number));
  }

  /** This plus a multiple of another term, which is not even read when the factor is zero. */
  public Term plus(double factor, Term other) {
    return factor == 0 ? this : plus(other.times(factor));
  }

  public Term minus(Term other) {
    return apply("Sub", other);
  }

  public Term times(Term other) {
    return apply("Mul", other);
  }

  public Term times(double number) {
    return formula.times(this, number);
  }

  public Term over(Term other) {
    return apply("Div", other);
  }

  /** The number minus this. */
  public Term from(double number) {
    return number(number).minus(this);
  }

  public Term squared() {
    return times(this);
  }

  public Term sqrt() {
    return apply("Sqrt");
  }

  public Term inverse() {
    return apply("Reciprocal");
  }

  public Term above(double number) {
    return apply("Greater", number(number));
  }

  public Term below(double number) {
    return apply("Less", number(number));
  }

  /** One strictly between the bounds, and zero elsewhere. */
  public Term between(double low, double high) {
    return above(low).apply("And", below(high)).cast(type());
  }

  public Term clip(double low, double high) {
    return apply("Clip", number(low), number(high));
  }

  /** Where this condition holds the first term, elsewhere the second. */
  public Term choose(Term whenTrue, Term whenFalse) {
    return apply("Where", whenTrue, whenFalse);
  }

  public Term cast(ElementType type) {
    return formula.cast(this, type);
  }

  public Term asFloat() {
    return cast(formula.floatType());
  }

  public Term asIndex() {
    return cast(ElementType.INT64);
  }

  public Term reshape(long... dims) {
    return formula.reshape(this, dims);
  }

  public Term reshape(Shape shape) {
    return reshape(shape.dims());
  }

  /** Keeps some leading axes, whatever their sizes, and gives the rest a new shape. */
  public Term regroup(int kept, long... rest) {
    long[] dims = LongStream.concat(LongStream.of(new long[kept]), LongStream.of(rest)).toArray();
    return apply("Reshape", formula.longs(dims));
  }

  /** With new axes of length 1 at these places of the result. */
  public Term unsqueeze(long... axes) {
    return apply("Unsqueeze", formula.longs(axes));
  }

  public Term expand(long... dims) {
    return apply("Expand", formula.longs(dims));
  }

  public Term transpose(long... order) {
    return formula.transpose(this, order);
  }

  public Term swap(int a, int b) {
    int first = Axes.normalize(a, rank());
    int second = Axes.normalize(b, rank());
    return transpose(
        LongStream.range(0, rank())
            .map(i -> i == first ? second : i == second ? first : i)
            .toArray());
  }

  public Term slice(int axis, long start, long end) {
    return formula.slice(this, axis, start, end);
  }

  public Term gather(int axis, Term indices) {
    return apply("Gather", Attributes.EMPTY.with("axis", axis), indices);
  }

  /** A reduction over some axes, which are kept with length 1. */
  public Term reduce(String type, long... axes) {
    return axes.length == 0 ? this : apply(type, formula.longs(axes));
  }

  public Term sum(long... axes) {
    return reduce("ReduceSum", axes);
  }

  public Term mean(long... axes) {
    return reduce("ReduceMean", axes);
  }

  /** The sum of all elements, as a scalar. */
  public Term total() {
    return apply("ReduceSum", Attributes.EMPTY.with("keepdims", 0));
  }

  public Term matMul(Term other) {
    return apply("MatMul", other);
  }
}
