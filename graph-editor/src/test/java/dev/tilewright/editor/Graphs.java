package dev.tilewright.editor;

import dev.tilewright.editor.diagram.Detail;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;

/** Small models for the editor's tests. */
public final class Graphs {
  private Graphs() {}

  /** Blocks {@code layer.N} of five nodes with a residual edge; a mask feeds every one. */
  public static Model masked(int layers) {
    var builder = new ModelBuilder(17);
    String x = builder.input("x", ElementType.FLOAT32, 4, 8);
    String mask = builder.input("mask", ElementType.FLOAT32, 4, 8);
    for (int layer = 0; layer < layers; layer++) {
      String scope = "/layer." + layer + "/";
      String weight = builder.randomWeight("w" + layer, 8, 8);
      String t = builder.node("MatMul", x, weight).named(scope + "MatMul").output();
      t = builder.node("Add", t, mask).named(scope + "Mask").output();
      t = builder.node("Softmax", t).named(scope + "Softmax").output();
      t = builder.node("Relu", t).named(scope + "Relu").output();
      x = builder.node("Add", x, t).named(scope + "Add").output();
    }
    builder.output(x);
    return builder.build();
  }

  /** A model of the given nodes that reads {@code x} and need not be valid. */
  public static Model of(Node... nodes) {
    ValueInfo x = ValueInfo.of("x", TensorType.of(ElementType.FLOAT32, 2, 3));
    return Model.of(Graph.EMPTY.withInputs(List.of(x)).withNodes(List.of(nodes)), 17);
  }

  public static Node node(String name, String op, String output, String... inputs) {
    return Node.of("", op, List.of(inputs), List.of(output), Attributes.EMPTY).withName(name);
  }

  public static Diagram diagram(Model model) {
    return Diagram.of(model, model.graph(), ShapeInference.infer(model), Detail.USUAL);
  }

  public static Picture picture(Model model) {
    return Picture.of(diagram(model), Folding.NONE, new LayeredLayout());
  }

  /** Layers that each read and write a cache, named in scopes or not at all. */
  public static Model cached(int layers, boolean scoped) {
    var builder = new ModelBuilder(17);
    String x = builder.input("x", ElementType.FLOAT32, 4, 8);
    for (int layer = 0; layer < layers; layer++) {
      String scope = scoped ? "/layers." + layer + "/" : "";
      String past = builder.input("past." + layer + ".key", ElementType.FLOAT32, 4, 8);
      x = builder.node(layer == 0 ? "Tanh" : "Relu", x).named(scope + "Activation").output();
      x =
          builder
              .node("MatMul", x, builder.randomWeight("w" + layer, 8, 8))
              .named(scope + "MatMul")
              .output();
      builder.output(
          builder.node("Add", x, past).named(scope + "Keep").output("present." + layer + ".key"));
      x = builder.node("Mul", x, "present." + layer + ".key").named(scope + "Mix").output();
    }
    builder.output(x);
    return builder.build();
  }
}
