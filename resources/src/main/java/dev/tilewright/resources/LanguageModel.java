package dev.tilewright.resources;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A decoder built as onnxruntime-genai builds Llama, small enough to generate at once. */
final class LanguageModel {
  private static final int LAYERS = 4;
  private static final int WIDTH = 256;
  private static final int HEADS = 4;
  private static final int DEPTH = WIDTH / HEADS;
  private static final int HIDDEN = 704;
  private static final int VOCABULARY = 1024;
  private static final int POSITIONS = 4096;

  private final ModelBuilder b = new ModelBuilder(21);

  private LanguageModel() {}

  static Model decoder() {
    return new LanguageModel().build();
  }

  private Model build() {
    String ids =
        b.input(
            "input_ids",
            TensorType.of(ElementType.INT64, List.of(Dim.named("batch"), Dim.named("tokens"))));
    String mask =
        b.input(
            "attention_mask",
            TensorType.of(
                ElementType.INT64, List.of(Dim.named("batch"), Dim.named("past + tokens"))));
    List<String> shared = new ArrayList<>();
    try (var _ = b.nameScope("lengths")) {
      shared.add(
          asInt(
              b.op(
                  "Sub",
                  b.node("ReduceSum", mask, b.ints(1)).set("keepdims", 0).output(),
                  b.ints(1))));
      shared.add(
          asInt(
              b.op(
                  "Gather",
                  b.op("Shape", mask),
                  b.constant(NdArray.scalar(ElementType.INT64, 1)))));
    }
    shared.add(angles("cos", Math::cos));
    shared.add(angles("sin", Math::sin));
    String x =
        b.node("Gather", b.randomWeight("embeddings", VOCABULARY, WIDTH), ids)
            .named("embed")
            .output();
    List<String> caches = new ArrayList<>();
    for (int layer = 0; layer < LAYERS; layer++) {
      x = layer(layer, x, shared, caches);
    }
    b.output(
        b.node("MatMul", norm("final_norm", x), b.randomWeight("head", WIDTH, VOCABULARY))
            .named("head")
            .output("logits"));
    b.output(caches.toArray(String[]::new));
    return b.build();
  }

  private String layer(int layer, String input, List<String> shared, List<String> caches) {
    String scope = "layers." + layer + "/";
    TensorType cache =
        TensorType.of(
            ElementType.FLOAT32,
            List.of(Dim.named("batch"), Dim.of(HEADS), Dim.named("past"), Dim.of(DEPTH)));
    String normal = norm(scope + "attention/norm", input);
    List<String> operands = new ArrayList<>();
    Stream.of("query", "key", "value")
        .forEach(part -> operands.add(project(scope + "attention/" + part, normal, WIDTH, WIDTH)));
    Stream.of("key", "value")
        .forEach(part -> operands.add(b.input("past_key_values." + layer + "." + part, cache)));
    operands.addAll(shared);
    List<String> results =
        b.custom(Domains.MICROSOFT, "GroupQueryAttention", operands.toArray(String[]::new))
            .named(scope + "attention/attend")
            .set("num_heads", HEADS)
            .set("kv_num_heads", HEADS)
            .set("do_rotary", 1)
            .outputs(
                scope + "attention/mixed",
                "present." + layer + ".key",
                "present." + layer + ".value");
    caches.addAll(results.subList(1, 3));
    String x =
        b.node("Add", input, project(scope + "attention/output", results.getFirst(), WIDTH, WIDTH))
            .named(scope + "attention/residual")
            .output();
    String rows = norm(scope + "mlp/norm", x);
    String gate =
        b.custom(Domains.MICROSOFT, "QuickGelu", project(scope + "mlp/gate", rows, WIDTH, HIDDEN))
            .named(scope + "mlp/swish")
            .set("alpha", 1f)
            .output();
    String gated =
        b.node("Mul", gate, project(scope + "mlp/up", rows, WIDTH, HIDDEN))
            .named(scope + "mlp/gated")
            .output();
    return b.node("Add", x, project(scope + "mlp/down", gated, HIDDEN, WIDTH))
        .named(scope + "mlp/residual")
        .output();
  }

  private String project(String name, String x, int inputs, int outputs) {
    return b.node("MatMul", x, b.randomWeight(name + "/weight", inputs, outputs))
        .named(name)
        .output();
  }

  private String norm(String name, String x) {
    NdArray ones =
        NdArray.ofDoubles(
            ElementType.FLOAT32,
            Shape.of(WIDTH),
            DoubleStream.generate(() -> 1).limit(WIDTH).toArray());
    return b.node("SimplifiedLayerNormalization", x, b.initializer(name + "/scale", ones))
        .named(name)
        .output();
  }

  /** A quarter of each head's features turn, as in GPT-NeoX. */
  private String angles(String name, DoubleUnaryOperator function) {
    int pairs = DEPTH / 8;
    double[] table =
        IntStream.range(0, POSITIONS * pairs)
            .mapToDouble(
                i ->
                    function.applyAsDouble(
                        Math.floorDiv(i, pairs) * Math.pow(10_000, -(double) (i % pairs) / pairs)))
            .toArray();
    return b.initializer(
        name, NdArray.ofDoubles(ElementType.FLOAT32, Shape.of(POSITIONS, pairs), table));
  }

  private String asInt(String x) {
    return b.node("Cast", x).set("to", ElementType.INT32.onnxCode()).output();
  }
}
