package dev.tilewright.device.expand;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A tensor within a {@link Recipe}, with arithmetic that adds nodes to it. Numbers are float32. */
record Term(Recipe recipe, String name) {
  Term apply(String type, Term... others) {
    return apply(type, Attributes.EMPTY, others);
  }

  Term apply(String type, Attributes attributes, Term... others) {
    return recipe
        .node(type, attributes, 1, Stream.concat(Stream.of(this), Stream.of(others)).toList())
        .getFirst();
  }

  Term plus(Term other) {
    return apply("Add", other);
  }

  Term plus(double number) {
    return number == 0 ? this : plus(recipe.number(number));
  }

  Term minus(Term other) {
    return apply("Sub", other);
  }

  Term times(Term other) {
    return apply("Mul", other);
  }

  Term times(double number) {
    return number == 1 ? this : times(recipe.number(number));
  }

  /** This plus a multiple of another term, which is not even read when the factor is zero. */
  Term plus(double factor, Term other) {
    return factor == 0 ? this : plus(other.times(factor));
  }

  Term over(Term other) {
    return apply("Div", other);
  }

  /** The number minus this. */
  Term from(double number) {
    return recipe.number(number).minus(this);
  }

  Term squared() {
    return times(this);
  }

  Term sqrt() {
    return apply("Sqrt");
  }

  Term inverse() {
    return apply("Reciprocal");
  }

  Term above(double number) {
    return apply("Greater", recipe.number(number));
  }

  Term below(double number) {
    return apply("Less", recipe.number(number));
  }

  /** Where this condition holds the first term, elsewhere the second. */
  Term choose(Term whenTrue, Term whenFalse) {
    return apply("Where", whenTrue, whenFalse);
  }

  Term cast(ElementType type) {
    return apply("Cast", Attributes.EMPTY.with("to", type.onnxCode()));
  }

  Term asFloat() {
    return cast(ElementType.FLOAT32);
  }

  Term asIndex() {
    return cast(ElementType.INT64);
  }

  Term reshape(long... dims) {
    return apply("Reshape", Attributes.EMPTY.with("allowzero", 1), recipe.longs(dims));
  }

  Term expand(long... dims) {
    return apply("Expand", recipe.longs(dims));
  }

  Term transpose(long... order) {
    return apply("Transpose", Attributes.EMPTY.withInts("perm", order));
  }

  /** Exchanges two axes of a term of the given rank. */
  Term swap(int rank, int a, int b) {
    return a == b
        ? this
        : transpose(LongStream.range(0, rank).map(i -> i == a ? b : i == b ? a : i).toArray());
  }

  Term slice(long axis, long start, long end) {
    return apply("Slice", recipe.longs(start), recipe.longs(end), recipe.longs(axis));
  }

  /** The sum over some axes, which are kept with length 1. */
  Term sum(long... axes) {
    return axes.length == 0 ? this : apply("ReduceSum", recipe.longs(axes));
  }

  /** The mean over some axes, which are kept with length 1. */
  Term mean(long... axes) {
    return axes.length == 0 ? this : apply("ReduceMean", recipe.longs(axes));
  }

  /** The sum of all elements, as a scalar. */
  Term total() {
    return apply("ReduceSum", Attributes.EMPTY.with("keepdims", 0));
  }

  Term matMul(Term other) {
    return apply("MatMul", other);
  }
}
