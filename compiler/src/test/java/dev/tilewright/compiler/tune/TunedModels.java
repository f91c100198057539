package dev.tilewright.compiler.tune;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;

/** Small models whose batch is a named dimension. */
final class TunedModels {
  static final String TRAINED = "loss=loss optimizer.type=Adam ";

  private TunedModels() {}

  /** Dense layers with a summed loss. */
  static Model dense(int layers, long width) {
    ModelBuilder b = new ModelBuilder(11);
    String h =
        b.input(
            "x", TensorType.of(ElementType.FLOAT32, List.of(Dim.named("batch"), Dim.of(width))));
    return withLoss(b, layers(b, h, layers, width));
  }

  /** An embedding, dense layers, and a head that multiplies by the embedding's table. */
  static Model tied(int layers, long words, long width) {
    ModelBuilder b = new ModelBuilder(11);
    String table = b.randomWeight("table", words, width);
    String h =
        b.node(
                "Gather",
                table,
                b.input("ids", TensorType.of(ElementType.INT32, List.of(Dim.named("batch")))))
            .output("embedded");
    return withLoss(
        b,
        b.node("MatMul", layers(b, h, layers, width), b.op("Transpose", table)).output("logits"));
  }

  private static String layers(ModelBuilder b, String input, int count, long width) {
    String h = input;
    for (int i = 0; i < count; i++) {
      h = b.op("Tanh", b.node("MatMul", h, b.randomWeight("w" + i, width, width)).output("m" + i));
    }
    return h;
  }

  private static Model withLoss(ModelBuilder b, String h) {
    b.output(b.graphcore("L1", h).set("lambda", 0.1f).set("reduction", "Sum").output("loss"));
    return b.build();
  }
}
