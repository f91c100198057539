package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A tensor of an {@link Algebra}, on which that is written from left to right. A new node goes to
 * the algebra of its first operand, and numbers take that operand's type.
 *
 * @param tensor what it stands for where the algebra's nodes go
 */
public record Term(Algebra algebra, Object tensor, Value value) {
  public static List<Value> values(List<Term> terms) {
    return terms.stream().map(Term::value).toList();
  }

  public boolean isAbsent() {
    return tensor.equals("");
  }

  /** The same tensor in another algebra whose nodes go to the same place. */
  public Term in(Algebra other) {
    return new Term(other, tensor, value);
  }

  public TensorInfo info() {
    return value.info().orElseThrow(Call.Undecidable::new);
  }

  /** Whether this is constant, with only such whole numbers. */
  public boolean allKnown(LongPredicate test) {
    return value
        .constant()
        .filter(known -> LongStream.of(known.toLongs()).allMatch(test))
        .isPresent();
  }

  public ElementType type() {
    ElementType type = value.tensorType().type();
    Call.needs(type != ElementType.UNDEFINED);
    return type;
  }

  public Shape shape() {
    return value.tensorType().shape().orElseThrow(Call.Undecidable::new);
  }

  public int rank() {
    Call.needs(value.tensorType().hasRank());
    return value.tensorType().rank();
  }

  /** The length of an axis, which may count from the end and must be fixed. */
  public long dim(int axis) {
    Dim dim = value.tensorType().dim(Axes.normalize(axis, rank()));
    Call.needs(dim.isFixed());
    return dim.size();
  }

  public long[] axesFrom(int first) {
    return LongStream.range(first, rank()).toArray();
  }

  public long[] axesBut(int kept) {
    return LongStream.range(0, rank()).filter(axis -> axis != kept).toArray();
  }

  /** The length of any axis, as a scalar. */
  public Term size(int axis) {
    return apply("Shape").apply("Gather", algebra.index(Axes.normalize(axis, rank())));
  }

  /** The indices along an axis. */
  public Term positions(int axis) {
    return algebra.index(0).apply("Range", size(axis), algebra.index(1));
  }

  public Term apply(String type, Term... others) {
    return apply(type, Attributes.EMPTY, others);
  }

  public Term apply(String type, Attributes attributes, Term... others) {
    return algebra.apply(
        type, attributes, Stream.concat(Stream.of(this), Stream.of(others)).toList());
  }

  /** An operator whose only attribute is its axis. */
  public Term along(String type, int axis, Term... others) {
    return apply(type, Attributes.EMPTY.with("axis", axis), others);
  }

  public Term number(double number) {
    return algebra.number(type(), number);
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
    return number == 1 ? this : times(number(number));
  }

  public Term over(Term other) {
    return apply("Div", other);
  }

  /** The number minus this. */
  public Term from(double number) {
    return number(number).minus(this);
  }

  public Term negated() {
    return apply("Neg");
  }

  public Term pow(double exponent) {
    return apply("Pow", number(exponent));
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

  public Term equalTo(Term other) {
    return apply("Equal", other);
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

  /** Where this condition holds the term, elsewhere zero. */
  public Term select(Term whenTrue) {
    return choose(whenTrue, whenTrue.number(0));
  }

  public Term cast(ElementType type) {
    return type() == type ? this : apply("Cast", Attributes.EMPTY.with("to", type.onnxCode()));
  }

  public Term asFloat() {
    return cast(algebra.floatType());
  }

  public Term asIndex() {
    return cast(ElementType.INT64);
  }

  /** One size may be -1. A size of 0 means no elements. */
  public Term reshape(long... dims) {
    if (value.info().filter(info -> Arrays.equals(info.shape().dims(), dims)).isPresent()) {
      return this;
    }
    boolean empty = LongStream.of(dims).anyMatch(size -> size == 0);
    return apply(
        "Reshape",
        empty ? Attributes.EMPTY.with("allowzero", 1) : Attributes.EMPTY,
        algebra.longs(dims));
  }

  public Term reshape(Shape shape) {
    return reshape(shape.dims());
  }

  /** Keeps some leading axes, whatever their sizes, and gives the rest a new shape. */
  public Term regroup(int kept, long... rest) {
    long[] dims = LongStream.concat(LongStream.of(new long[kept]), LongStream.of(rest)).toArray();
    return apply("Reshape", algebra.longs(dims));
  }

  /** With new axes of length 1 at these places of the result. */
  public Term unsqueeze(long... axes) {
    return algebra.withList("Unsqueeze", Attributes.EMPTY, 1, this, "axes", axes).getFirst();
  }

  public Term expand(long... dims) {
    return apply("Expand", algebra.longs(dims));
  }

  /** At a shape that it broadcasts to. */
  public Term expand(Shape shape) {
    return shape().equals(shape) ? this : expand(shape.dims());
  }

  public Term transpose(long... order) {
    return Arrays.equals(order, LongStream.range(0, order.length).toArray())
        ? this
        : apply("Transpose", Attributes.EMPTY.withInts("perm", order));
  }

  public Term swap(int a, int b) {
    long[] order = axesFrom(0);
    order[Axes.normalize(a, rank())] = Axes.normalize(b, rank());
    order[Axes.normalize(b, rank())] = Axes.normalize(a, rank());
    return transpose(order);
  }

  /** With its first axis at another place, and the others in their order. */
  public Term moveFirstAxis(int to) {
    return transpose(
        LongStream.range(0, rank()).map(i -> i < to ? i + 1 : i == to ? 0 : i).toArray());
  }

  public Term slice(int axis, long start, long end) {
    return value.info().filter(info -> end - start == info.shape().dim(axis)).isPresent()
        ? this
        : apply("Slice", algebra.longs(start), algebra.longs(end), algebra.longs(axis));
  }

  public List<Term> split(int axis, long... sizes) {
    return algebra.withList(
        "Split", Attributes.EMPTY.with("axis", axis), sizes.length, this, "split", sizes);
  }

  public Term reverse(int axis) {
    long length = dim(axis);
    return apply(
        "Slice",
        algebra.longs(length - 1),
        algebra.longs(-length - 1),
        algebra.longs(axis),
        algebra.longs(-1));
  }

  /** With zeros before and after an axis. */
  public Term pad(int axis, long before, long after) {
    long[] pads = new long[2 * rank()];
    pads[axis] = before;
    pads[axis + rank()] = after;
    return pad(pads);
  }

  /** With zeros before each axis and then after each, as Pad counts them. */
  public Term pad(long[] pads) {
    return LongStream.of(pads).allMatch(pad -> pad == 0) ? this : apply("Pad", algebra.longs(pads));
  }

  /** Some positions along an axis, in any order. */
  public Term pick(int axis, LongStream positions) {
    return gather(axis, algebra.longs(positions.toArray()));
  }

  /** With its elements so many apart along each spatial axis, and zeros between them. */
  public Term dilated(long... steps) {
    Term x = this;
    for (int i = 0; i < steps.length; i++) {
      long step = steps[i];
      if (step > 1) {
        long length = dim(i + 2);
        LongStream places = LongStream.rangeClosed(0, (length - 1) * step);
        x = x.pad(i + 2, 0, 1).pick(i + 2, places.map(at -> at % step == 0 ? at / step : length));
      }
    }
    return x;
  }

  public Term gather(int axis, Term indices) {
    return along("Gather", axis, indices);
  }

  /** A reduction over some axes, which are kept with length 1. */
  public Term reduce(String type, long... axes) {
    return axes.length == 0
        ? this
        : algebra.withList(type, Attributes.EMPTY, 1, this, "axes", axes).getFirst();
  }

  public Term sum(long... axes) {
    return reduce("ReduceSum", axes);
  }

  public Term mean(long... axes) {
    return reduce("ReduceMean", axes);
  }

  /** Undoes broadcasting: sums down to a shape that broadcasts to this one. */
  public Term sumTo(Shape shape) {
    int added = rank() - shape.rank();
    IntPredicate spread = axis -> dim(axis) != 1 && (axis < added || shape.dim(axis - added) == 1);
    return sum(IntStream.range(0, rank()).filter(spread).asLongStream().toArray()).reshape(shape);
  }

  /** The sum of all elements, as a scalar. */
  public Term total() {
    return overAll("ReduceSum");
  }

  /** A reduction to a scalar. */
  public Term overAll(String type) {
    return apply(type, Attributes.EMPTY.with("keepdims", 0));
  }

  public Term matMul(Term other) {
    return apply("MatMul", other);
  }
}
