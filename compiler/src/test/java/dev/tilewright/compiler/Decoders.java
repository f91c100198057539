package dev.tilewright.compiler;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.stream.Stream;

/** Small decoders in the two styles that exporters write. */
final class Decoders {
  static final String CARRIED = " carriedState.past.*=present.* ";

  private Decoders() {}

  /** With the axes that some words name or give. */
  static TensorType type(ElementType type, String dims) {
    return TensorType.of(
        type,
        Stream.of(dims.split(" "))
            .map(dim -> dim.matches("\\d+") ? Dim.of(Long.parseLong(dim)) : Dim.named(dim))
            .toList());
  }

  private static TensorType cache(long heads) {
    return type(ElementType.FLOAT32, "batch " + heads + " past 8");
  }

  /**
   * Two layers of width 32 with four query heads, by GroupQueryAttention or else by the standard's
   * Attention.
   */
  static Model of(boolean fused, long keyHeads) {
    ModelBuilder b = new ModelBuilder(23);
    String x =
        b.op(
            "Gather",
            b.randomWeight("table", 64, 32),
            b.input(
                "ids",
                TensorType.of(
                    ElementType.INT64, List.of(Dim.named("batch"), Dim.named("tokens")))));
    String last = "";
    String total = "";
    if (fused) {
      String mask =
          b.input(
              "attention_mask",
              TensorType.of(ElementType.INT32, List.of(Dim.named("batch"), Dim.named("total"))));
      last =
          b.op(
              "Sub",
              b.op("ReduceSum", mask, b.ints(1)),
              b.constant(NdArray.scalar(ElementType.INT32, 1)));
      total =
          b.node(
                  "Cast",
                  b.op(
                      "Gather",
                      b.op("Shape", mask),
                      b.constant(NdArray.scalar(ElementType.INT64, 1))))
              .set("to", 6)
              .output();
    }
    for (int layer = 0; layer < 2; layer++) {
      String query = b.op("MatMul", x, b.randomWeight("q", 32, 32));
      String key = b.op("MatMul", x, b.randomWeight("k", 32, 8 * keyHeads));
      String value = b.op("MatMul", x, b.randomWeight("v", 32, 8 * keyHeads));
      String pastKey = b.input("past." + layer + ".key", cache(keyHeads));
      String pastValue = b.input("past." + layer + ".value", cache(keyHeads));
      NodeBuilder attention =
          fused
              ? b.custom(
                      Domains.MICROSOFT,
                      "GroupQueryAttention",
                      query,
                      key,
                      value,
                      pastKey,
                      pastValue,
                      last,
                      total)
                  .set("num_heads", 4)
              : b.node("Attention", query, key, value, "", pastKey, pastValue)
                  .set("q_num_heads", 4)
                  .set("is_causal", 1);
      List<String> results =
          attention
              .set("kv_num_heads", keyHeads)
              .outputs("mixed", "present." + layer + ".key", "present." + layer + ".value");
      b.output(results.get(1), results.get(2));
      x = b.op("Add", x, b.op("MatMul", results.getFirst(), b.randomWeight("o", 32, 32)));
    }
    b.output(b.node("MatMul", x, b.randomWeight("head", 32, 64)).output("logits"));
    return b.build();
  }
}
