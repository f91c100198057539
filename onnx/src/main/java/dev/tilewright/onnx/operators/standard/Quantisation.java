package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.stream.LongStream;

/** Quantising, dequantising, and the products of quantised tensors in terms of those of floats. */
final class Quantisation {
  private Quantisation() {}

  static void define(Definitions ops) {
    ops.add("QuantizeLinear", ShapeRule::likeInput).as(Quantisation::quantise);
    ops.add("DequantizeLinear", ShapeRule::likeInput).as(Quantisation::dequantise);
    ops.add(
            "DynamicQuantizeLinear",
            call -> call.givesEach(List.of(call.dims(0), List.of(), List.of())))
        .asSeveral(Quantisation::byRange);
  }

  private static Term dequantise(Formula f) {
    ElementType type = f.resultType(0);
    // A bias of 32-bit integers overflows float16 until it is scaled.
    ElementType working = f.input(0).type().bits() > Byte.SIZE ? ElementType.FLOAT32 : type;
    Term x = f.input(0).cast(working);
    Term centred = f.has(2) ? x.minus(alongAxis(f, f.input(2).cast(working))) : x;
    return centred.times(alongAxis(f, f.input(1).cast(working))).cast(type);
  }

  private static Term quantise(Formula f) {
    ElementType type = f.resultType(0);
    f.require(type.isInteger(), "quantising to " + type.label());
    Term wide = f.input(0).cast(ElementType.FLOAT32);
    Term steps = wide.over(alongAxis(f, f.input(1).cast(wide.type()))).apply("Round");
    Term shifted = f.has(2) ? steps.plus(alongAxis(f, f.input(2).cast(wide.type()))) : steps;
    double least = type.isSignedInteger() ? -Math.pow(2, type.bits() - 1) : 0;
    return shifted.clip(least, least + Math.pow(2, type.bits()) - 1).cast(type);
  }

  /** A scale or zero point, laid out to broadcast against the quantised tensor. */
  private static Term alongAxis(Formula f, Term parameter) {
    if (parameter.shape().elements() == 1) {
      return parameter.reshape(Shape.SCALAR);
    }
    int axis = f.axis(1);
    long block = f.attributes().getLong("block_size", 0);
    return block > 0
        ? parameter.pick(axis, LongStream.range(0, f.input(0).dim(axis)).map(i -> i / block))
        : onAxis(parameter, f.input(0).rank() - 1 - axis);
  }

  /** A vector as one that broadcasts along the axis which has so many after it. */
  private static Term onAxis(Term parameter, int following) {
    return parameter.rank() != 1
        ? parameter
        : parameter.reshape(Broadcast.along(0, following + 1, parameter.dim(0)));
  }

  private static List<Term> byRange(Formula f) {

    Term low = f.input(0).overAll("ReduceMin").apply("Min", f.number(0));
    Term span = f.input(0).overAll("ReduceMax").apply("Max", f.number(0)).minus(low);
    Term scale = span.above(0).choose(span.over(f.number(255)), f.number(1));
    Term zero = low.over(scale).negated().clip(0, 255).apply("Round").cast(ElementType.UINT8);
    return List.of(f.input(0).apply("QuantizeLinear", scale, zero), scale, zero);
  }

  /** MatMulInteger or ConvInteger. It is exact while the sums stay below 2^24. */
  static Term ofIntegers(Formula f, String product) {
    return centredProduct(f, product, 1, 3).cast(ElementType.INT32);
  }

  /** QLinearMatMul or QLinearConv. */
  static Term ofQuantised(Formula f, String product) {
    Term sums = centredProduct(f, product, 3, 5);
    int following = product.equals("Conv") ? sums.rank() - 2 : 0;
    Term biased = f.has(8) ? sums.plus(onAxis(f.input(8).cast(sums.type()), following)) : sums;
    Term scale = onAxis(f.input(1), 1).times(onAxis(f.input(4), following)).cast(sums.type());
    return biased.times(scale).apply("QuantizeLinear", f.input(6).cast(sums.type()), f.input(7));
  }

  private static Term centredProduct(Formula f, String product, int right, int rightZero) {
    Term a = f.input(0).cast(ElementType.FLOAT32);
    Term b = f.input(right).cast(ElementType.FLOAT32);
    int following = product.equals("Conv") ? b.rank() - 1 : 0;
    a = f.has(2) ? a.minus(onAxis(f.input(2).cast(a.type()), 1)) : a;
    b = f.has(rightZero) ? b.minus(onAxis(f.input(rightZero).cast(b.type()), following)) : b;
    return a.apply(product, f.attributes(), b);
  }
}
