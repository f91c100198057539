package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import java.util.List;
import java.util.Set;

/** A norm and the products by packed weights that read it, as one operator. */
final class PackedLayers {
  private PackedLayers() {}

  static void define(Definitions ops) {
    ops.add("MatMulNBitsQkv")
        .is(Trait.MATMUL, Trait.PARAMETERISED)
        .asSeveral(
            f -> {
              Term sum = FusedLayers.biased(f, f.input(0), 1);
              Term x = normalised(f, sum, 1e-6f);
              return List.of(
                  product(f, x, 3, "Nq"), product(f, x, 6, "Nkv"), product(f, x, 9, "Nkv"), sum);
            });
    ops.add("MatMulNBitsMlp")
        .is(Trait.MATMUL, Trait.PARAMETERISED)
        .asSeveral(
            f -> {
              Term sum = FusedLayers.biased(f, f.input(0), 1);
              Term x = f.has(2) ? normalised(f, sum, 1e-5f) : sum;
              String activation = f.attributes().getString("activation");
              f.require(activation.equals("silu"), "the activation " + activation);
              return List.of(
                  product(f, x, 3, "N").apply("Swish").times(product(f, x, 6, "N")), sum);
            });
  }

  private static Term normalised(Formula f, Term x, float usualEpsilon) {
    return x.apply(
        "RMSNormalization",
        Attributes.EMPTY.with("epsilon", f.attributes().getFloat("epsilon", usualEpsilon)),
        f.input(2));
  }

  /** By the weights at an input, which their scales and their bias follow. */
  private static Term product(Formula f, Term x, int weights, String columns) {
    return f.node(
            Domains.MICROSOFT,
            "MatMulNBits",
            1,
            f.attributes()
                .filter(Set.of("K", "bits", "block_size", "accuracy_level")::contains)
                .with("N", f.attributes().getLong(columns)),
            1,
            List.of(
                x,
                f.input(weights),
                f.input(weights + 1),
                f.absent(),
                f.absent(),
                f.orAbsent(weights + 2)))
        .getFirst();
  }
}
