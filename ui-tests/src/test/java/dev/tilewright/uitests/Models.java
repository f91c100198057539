package dev.tilewright.uitests;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Models for the journeys. */
final class Models {
  static final int WIDTH = 32;

  private Models() {}

  /**
   * Blocks {@code layer.N} of four nodes from {@code x} to {@code y}, with a batch of 4 built in.
   */
  static Model stack(int layers) {
    var builder = new ModelBuilder(17);
    String t = builder.input("x", ElementType.FLOAT32, 4, WIDTH);
    for (int layer = 0; layer < layers; layer++) {
      String scope = "/layer." + layer + "/";
      t =
          builder
              .node("MatMul", t, builder.randomWeight("w" + layer, WIDTH, WIDTH))
              .named(scope + "MatMul")
              .output("product" + layer);
      t =
          builder
              .node("Add", t, builder.randomWeight("b" + layer, WIDTH))
              .named(scope + "Add")
              .output("sum" + layer);
      t = builder.node("Tanh", t).named(scope + "Tanh").output("tanh" + layer);
      t =
          builder
              .node("Reshape", t, builder.initializer("shape" + layer, NdArray.vector(4, WIDTH)))
              .named(scope + "Reshape")
              .output(layer == layers - 1 ? "y" : "out" + layer);
    }
    builder.output(t);
    return builder.build();
  }

  /** The square of a thousand times its input is too much for float16, at the node "culprit". */
  static Model overflowing() {
    var b = new ModelBuilder(17);
    String big =
        b.node(
                "Mul",
                b.op("Relu", b.input("x", ElementType.FLOAT32, 4, 8)),
                b.constant(NdArray.scalar(ElementType.FLOAT32, 1000)))
            .output("big");
    b.output(b.op("Tanh", b.op("Sqrt", b.node("Mul", big, big).named("culprit").output("square"))));
    return b.build();
  }

  /** {@code y = If(flag) Relu(x) else Neg(x)}. */
  static Model branching() {
    var builder = new ModelBuilder(17);
    String x = builder.input("x", ElementType.FLOAT32, 4);
    String flag = builder.input("flag", ElementType.BOOL);
    Function<String, Graph> branch =
        op -> {
          ModelBuilder body = builder.subgraph();
          body.output(body.op(op, x));
          return body.graph(op);
        };
    builder.output(
        builder
            .node("If", flag)
            .set("then_branch", branch.apply("Relu"))
            .set("else_branch", branch.apply("Neg"))
            .output("y"));
    return builder.build();
  }

  /** {@code y = Twice(a + b)}, where Twice is a local function, and a Neg that nothing reads. */
  static Model withFunction() {
    var builder = new ModelBuilder(17);
    String sum =
        builder.op(
            "Add",
            builder.input("a", ElementType.FLOAT32, 1, 4),
            builder.input("b", ElementType.FLOAT32, 1, 4));
    builder.node("Neg", sum).output("unused");
    Model model = builder.build();
    Node call = Node.of("local", "Twice", List.of(sum), List.of("y"), Attributes.EMPTY);
    Graph body =
        Graph.EMPTY
            .withInputs(List.of(ValueInfo.of("in", ValueType.UNKNOWN)))
            .withNodes(
                List.of(Node.of("", "Add", List.of("in", "in"), List.of("out"), Attributes.EMPTY)))
            .withOutputs(List.of(ValueInfo.of("out", ValueType.UNKNOWN)));
    return model
        .withGraph(
            model
                .graph()
                .withNodes(Stream.concat(model.graph().nodes().stream(), Stream.of(call)).toList())
                .withOutputs(List.of(ValueInfo.of("y", TensorType.unranked(ElementType.FLOAT32)))))
        .withOpset("local", 1)
        .withFunctions(List.of(LocalFunction.of("local", "Twice", Map.of("", 17), body)));
  }
}
