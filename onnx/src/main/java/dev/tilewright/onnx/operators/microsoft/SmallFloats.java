package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Products by floats of eight and four bits, which are widened first. */
final class SmallFloats {
  private SmallFloats() {}

  static void define(Definitions ops) {
    ops.add("MatMulBlockQuantizedFp4Weight", call -> productShapes(call, 2))
        .is(Trait.MATMUL, Trait.PARAMETERISED, Trait.PARTIAL_KERNEL)
        .as(
            f ->
                product(
                    f,
                    f.input(0),
                    ofNibbles(f, f.input(1)),
                    decoded(f, f.input(2), 4, 3).times(f.input(3).reshape().asFloat()),
                    16,
                    5));
    ops.add("MatMulBlockQuantizedFp8Weight", call -> productShapes(call, 1))
        .is(Trait.MATMUL, Trait.PARAMETERISED, Trait.PARTIAL_KERNEL)
        .as(
            f -> {
              Term x = f.input(0);
              if (f.has(3)) {
                Term step = f.input(3).reshape().asFloat();
                x = x.over(step).cast(ElementType.FLOAT8E4M3FN).asFloat().times(step);
              }
              return product(f, x, f.input(1).asFloat(), f.input(2).asFloat(), 128, 4);
            });
    ops.add("GemmFloat8").is(Trait.MATMUL).as(SmallFloats::gemm);
  }

  private static List<Value> productShapes(Call call, int perElement) {
    List<Dim> a = call.dimsAtLeast(0, 1);
    List<Dim> weights = call.dims(1, 2, 2);
    call.expect(0, Dims.replace(a, a.size() - 1, weights.get(1).times(Dim.of(perElement))));
    return call.gives(Dims.replace(a, a.size() - 1, weights.get(0)));
  }

  /** Bytes that each hold two numbers of the form E2M1, along the last axis. */
  static Term ofNibbles(Formula f, Term bytes) {
    return decoded(f, BlockQuantised.unpacked(bytes, 4), 2, 1);
  }

  /** The numbers that codes of a sign, an exponent and a fraction stand for. */
  private static Term decoded(Formula f, Term codes, int exponentBits, int fractionBits) {
    int magnitudes = 1 << (exponentBits + fractionBits);
    int one = 1 << fractionBits;
    int bias = (1 << (exponentBits - 1)) - 1;
    return f.table(
            TensorInfo.of(f.floatType(), 2L * magnitudes),
            code -> {
              int exponent = (int) (code % magnitudes / one);
              double digits = (double) (code % one + (exponent == 0 ? 0 : one));
              double size = Math.scalb(digits, Math.max(1, exponent) - bias - fractionBits);
              return code < magnitudes ? size : -size;
            })
        .gather(0, codes.cast(ElementType.INT32));
  }

  private static Term product(
      Formula f, Term x, Term fields, Term scales, long usualBlock, int bias) {
    Term weights =
        BlockQuantised.scaled(
            fields, f.number(0), scales, 1, f.attributes().getLong("block_size", usualBlock));
    return FusedLayers.biased(f, x.matMul(weights.swap(0, 1)), bias);
  }

  /** The sums are in float32: the largest 8-bit floats' product overflows a half. */
  private static Term gemm(Formula f) {
    ElementType result = ElementType.fromOnnxCode(f.attributes().getLong("dtype", 1));
    BiFunction<Term, Integer, Term> scaled =
        (x, scale) -> f.optional(scale).map(x::times).orElse(x);
    Term y =
        f.input(0)
            .cast(ElementType.FLOAT32)
            .apply(
                "Gemm",
                f.attributes().filter(Set.of("transA", "transB", "alpha")::contains),
                f.input(1).cast(ElementType.FLOAT32));
    y = scaled.apply(scaled.apply(y, 3), 4);
    y = f.has(2) ? y.plus(f.setting("beta"), f.input(2).cast(y.type())) : y;
    y =
        switch (f.attributes().getString("activation", "NONE")) {
          case "RELU" -> y.apply("Relu");
          case "GELU" -> y.apply("Gelu", FusedLayers.BY_TANH);
          case "NONE" -> y;
          default -> throw new IllegalArgumentException("the activation is RELU, GELU or NONE");
        };
    return (result.bits() == Byte.SIZE ? scaled.apply(y, 5) : y).cast(result);
  }
}
