package dev.tilewright.onnx.operators.microsoft;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Operators on tensors with one scale and zero point, or one for each channel. Each dequantises,
 * works on floats, and quantises.
 */
final class LinearQuantised {
  private LinearQuantised() {}

  static void define(Definitions ops) {
    ops.add("QuantizeLinear DequantizeLinear")
        .as(
            f ->
                f.input(0)
                    .apply(f.type(), f.attributes(), f.input(1), f.optional(2).orElse(f.absent())));
    ops.add("QLinearAdd QLinearMul")
        .as(f -> quantised(f, real(f, 0).apply(plain(f), real(f, 3)), 6, 0));
    ops.add("QLinearSigmoid QLinearLeakyRelu QLinearAveragePool QLinearGlobalAveragePool")
        .as(
            f ->
                quantised(
                    f,
                    inLayout(
                        f,
                        real(f, 0),
                        x -> x.apply(plain(f), f.attributes().without("channels_last"))),
                    3,
                    0));
    ops.add("QLinearReduceMean")
        .as(
            f ->
                quantised(
                    f,
                    real(f, 0)
                        .apply(
                            "ReduceMean", f.attributes().without("axes"), f.longs(f.ints("axes"))),
                    3,
                    0));
    ops.add("QLinearSoftmax").as(LinearQuantised::softmax);
    ops.add("QLinearWhere").as(f -> quantised(f, f.input(0).choose(real(f, 1), real(f, 4)), 7, 1));
    ops.add("QLinearConcat")
        .as(
            f ->
                quantised(
                    f,
                    f.concat(
                        f.attributes().getInt("axis"),
                        IntStream.range(0, (f.inputCount() - 2) / 3)
                            .mapToObj(i -> real(f, 2 + 3 * i))
                            .toList()),
                    0,
                    1));
    ops.add("QLinearConv")
        .is(CONVOLUTION)
        .as(
            f ->
                inLayout(
                    f,
                    f.input(0),
                    x ->
                        x.apply(
                            "QLinearConv",
                            f.attributes().without("channels_last"),
                            IntStream.range(1, f.inputCount())
                                .mapToObj(i -> f.optional(i).orElse(f.absent()))
                                .toArray(Term[]::new))));

    ops.add("QGemm").is(MATMUL).as(LinearQuantised::gemm);
    ops.add("MatMulIntegerToFloat")
        .is(MATMUL)
        .as(
            f ->
                FusedLayers.biased(
                    f,
                    product(
                        f,
                        f.input(0),
                        f.optional(4),
                        f.input(1),
                        f.optional(5),
                        f.input(2).times(f.input(3))),
                    6));
    ops.add("MatMulInteger16")
        .is(MATMUL)
        .as(
            f -> {
              boolean signed =
                  f.input(0).type().isSignedInteger() || f.input(1).type().isSignedInteger();
              return f.input(0)
                  .cast(ElementType.INT32)
                  .matMul(f.input(1).cast(ElementType.INT32))
                  .cast(signed ? ElementType.INT32 : ElementType.UINT32);
            });
    ops.add("DynamicQuantizeMatMul")
        .is(MATMUL)
        .as(
            f ->
                FusedLayers.biased(
                    f, dynamicProduct(f, f.input(0), f.input(1), f.input(2), f.optional(3)), 4));
  }

  private static String plain(Formula f) {
    return f.type().substring("QLinear".length());
  }

  private static Term inLayout(Formula f, Term x, UnaryOperator<Term> onChannelsFirst) {
    return f.flag("channels_last")
        ? FusedLayers.channelsLast(onChannelsFirst.apply(FusedLayers.channelsFirst(x)))
        : onChannelsFirst.apply(x);
  }

  /** An input whose scale and zero point follow it. */
  private static Term real(Formula f, int input) {
    return dequantised(f, f.input(input), input + 1, input + 2);
  }

  static Term dequantised(Formula f, Term x, int scale, int zero) {
    return x.apply("DequantizeLinear", f.input(scale), f.optional(zero).orElse(f.absent()));
  }

  /** By a scale that the zero point follows, to the type of an input. */
  private static Term quantised(Formula f, Term x, int scale, int like) {
    return x.apply(
        "QuantizeLinear", f.input(scale), f.optional(scale + 1).orElse(f.input(like).number(0)));
  }

  /** A product of integers, scaled to floats. */
  static Term product(
      Formula f, Term a, Optional<Term> aZero, Term b, Optional<Term> bZero, Term scale) {
    return a.apply("MatMulInteger", b, aZero.orElse(f.absent()), bZero.orElse(f.absent()))
        .cast(ElementType.FLOAT32)
        .times(scale.cast(ElementType.FLOAT32))
        .cast(scale.type());
  }

  /** ONNX Runtime's kernel takes a whole number of steps to make up a probability of one. */
  private static Term softmax(Formula f) {
    Term shares =
        f.attributes().getInt("opset") < 13
            ? FusedLayers.softmaxFrom(real(f, 0), f.axis(-1))
            : real(f, 0).apply("Softmax", f.attributes().without("opset"));
    return shares.apply(
        "QuantizeLinear", f.input(3).inverse().apply("Floor").inverse(), f.input(4));
  }

  private static Term gemm(Formula f) {
    Term scale = f.input(1).times(f.input(4)).times(f.attributes().getFloat("alpha", 1));
    Term y =
        product(
            f,
            f.flag("transA") ? f.input(0).swap(0, 1) : f.input(0),
            f.optional(2),
            f.flag("transB") ? f.input(3).swap(0, 1) : f.input(3),
            f.optional(5),
            scale);
    y = f.has(6) ? y.plus(f.input(6).cast(y.type()).times(scale)) : y;
    return f.has(7) ? quantised(f, y, 7, 0) : y;
  }

  /** A product by integers, for which floats are rounded to bytes by their range. */
  static Term dynamicProduct(Formula f, Term x, Term weights, Term scale, Optional<Term> zero) {
    List<Term> a = f.node("DynamicQuantizeLinear", Attributes.EMPTY, 3, List.of(x));
    return product(f, a.get(0), Optional.of(a.get(2)), weights, zero, a.get(1).times(scale));
  }
}
