package dev.tilewright.onnx.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapeInferenceTest {
  private final ModelBuilder builder = new ModelBuilder(17);

  private String tokens() {
    return builder.input(
        "x",
        TensorType.of(Samples.FLOAT, List.of(Dim.named("batch"), Dim.named("steps"), Dim.of(8))));
  }

  @Test
  void followsNamedSizesThroughShapeArithmetic() {
    String x = tokens();
    String rows = builder.op("Reshape", x, builder.ints(-1, 8));
    String leading = builder.op("Gather", builder.op("Shape", x), builder.ints(0, 1));
    String heads =
        builder.op(
            "Reshape",
            rows,
            builder.node("Concat", leading, builder.ints(2, -1)).set("axis", 0).output());
    ModelShapes shapes = ShapeInference.infer(builder.build());
    assertThat(shapes.type(rows)).hasToString("float32[batch*steps, 8]");
    assertThat(shapes.type(heads)).hasToString("float32[batch, steps, 2, 4]");
  }

  @Test
  void repeatedCallsAreToldApartByAttributesAndConstants() {
    String x = builder.input("x", Samples.FLOAT, 2, 3, 4);
    List<String> results =
        List.of(
            builder.node("Flatten", x).set("axis", 1).output(),
            builder.node("Flatten", x).set("axis", 2).output(),
            builder.op("Reshape", x, builder.ints(4, 6)),
            builder.op("Reshape", x, builder.ints(3, 8)));
    ModelShapes shapes = ShapeInference.infer(builder.build());
    assertThat(results.stream().map(name -> shapes.type(name).toString()))
        .containsExactly("float32[2, 12]", "float32[6, 4]", "float32[4, 6]", "float32[3, 8]");
  }

  @Test
  void eachRepeatOfAFaultyCallIsReported() {
    String x = builder.input("x", Samples.FLOAT, 2, 3);
    Model model = builder.build();
    List<Node> twins =
        IntStream.range(0, 2)
            .mapToObj(i -> Node.of("", "MatMul", List.of(x, x), List.of("y" + i), Attributes.EMPTY))
            .toList();
    assertThat(ShapeInference.infer(model.withGraph(model.graph().withNodes(twins))).problems())
        .flatExtracting(Problem::nodes)
        .containsExactly(twins.get(0).id(), twins.get(1).id());
  }

  @Test
  void takesUnboundSizesAsOneWithAWarning() {
    String x = tokens();
    ModelShapes shapes =
        ShapeInference.infer(
            builder.build(), Bindings.ofDims(Map.of("batch", 4L)).withUnboundAsOne(true));
    assertThat(shapes.type(x)).hasToString("float32[4, 1, 8]");
    assertThat(shapes.problems()).singleElement().asString().contains("dims.steps");
  }

  @Test
  void refusesAShapeThatContradictsTheFile() {
    Bindings bindings = new Bindings(Map.of(), Map.of("x", Shape.of(2, 5)), Map.of(), true);
    assertThatThrownBy(() -> ShapeInference.infer(Samples.chain(), bindings).orThrow())
        .hasMessageContaining("declared as float32[batch, 4]");
  }

  @Test
  void aPinnedConditionChoosesTheBranch() {
    String x = builder.input("x", Samples.FLOAT, 2, 3);
    ModelBuilder good = builder.subgraph();
    good.output(good.op("Transpose", x));
    ModelBuilder bad = builder.subgraph();
    bad.output(bad.op("MatMul", x, x));
    String y =
        builder
            .node("If", builder.input("c", ElementType.BOOL))
            .set("then_branch", good.graph("good"))
            .set("else_branch", bad.graph("bad"))
            .output();
    Function<Integer, ModelShapes> when =
        value ->
            ShapeInference.infer(
                builder.build(),
                new Bindings(Map.of(), Map.of(), Map.of("c", NdArray.vector(value)), true));
    assertThat(when.apply(1).problems()).isEmpty();
    assertThat(when.apply(1).type(y)).hasToString("float32[3, 2]");
    assertThat(when.apply(0).hasErrors()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"5, 6", "1000000, ?"})
  void aLoopCountsItsTripsAndWidensWhatGrowsForTooLong(long trips, String rows) {
    String x = builder.input("x", Samples.FLOAT, 1, 3);
    ModelBuilder body = builder.subgraph();
    body.input("trip", ElementType.INT64);
    String go = body.op("Identity", body.input("go", ElementType.BOOL));
    body.output(
        go,
        body.node("Concat", body.input("grown", ValueType.UNKNOWN), x).set("axis", 0).output(),
        body.op("Neg", x));
    List<String> outputs =
        builder
            .node("Loop", builder.constant(NdArray.ofLongs(Shape.SCALAR, trips)), "", x)
            .set("body", body.graph("body"))
            .outputs(2);
    assertThat(outputs)
        .map(ShapeInference.infer(builder.build())::type)
        .map(ValueType::toString)
        .containsExactly("float32[" + rows + ", 3]", "float32[" + trips + ", 1, 3]");
  }

  @Test
  void aScanStacksAlongTheAxesItIsGiven() {
    ModelBuilder body = builder.subgraph();
    String sum =
        body.op(
            "Add", body.input("total", ValueType.UNKNOWN), body.input("row", ValueType.UNKNOWN));
    body.output(sum, body.op("Neg", sum));
    List<String> outputs =
        builder
            .node(
                "Scan",
                builder.input("zero", Samples.FLOAT, 3),
                builder.input("x", Samples.FLOAT, 7, 3))
            .set("body", body.graph("body"))
            .set("num_scan_inputs", 1)
            .setInts("scan_output_axes", 1)
            .outputs(2);
    assertThat(ShapeInference.infer(builder.build()).type(outputs.get(1)))
        .hasToString("float32[3, 7]");
  }

  @Test
  void entersFunctions() {
    assertThat(ShapeInference.infer(Samples.withFunction()).type("first"))
        .hasToString("float32[3, 2]");
  }

  @Test
  void reportsEveryFaultOnceAndAtItsNode() {
    String x = builder.input("x", Samples.FLOAT, 4, 5);
    builder.op("Relu", builder.node("MatMul", x, x).named("culprit").output());
    builder.op("Relu", "ghost");
    builder.node("Relu", builder.node("Add", x, "round").output()).output("round");
    builder.node("Relu", x).set(Annotations.AVAILABLE_MEMORY, 1.1f).output();
    builder.op("Add", x, builder.ints(1));
    List<Problem> problems = ShapeInference.infer(builder.build()).problems();
    assertThat(problems)
        .hasSize(5)
        .allMatch(problem -> problem.isError() && !problem.nodes().isEmpty());
    assertThat(problems.toString())
        .contains(
            "MatMul 'culprit'",
            "undefined tensor 'ghost'",
            "cycle",
            "availableMemoryProportion must be in (0,1]",
            "is int64");
  }

  @Test
  void usesDeclaredShapesAfterAnUnknownOperator() {
    String y = builder.op("Relu", builder.custom("com.example", "Magic", tokens()).output("magic"));
    Model model = builder.build();
    ValueInfo declared =
        ValueInfo.of("magic", TensorType.of(Samples.FLOAT, List.of(Dim.named("batch"))));
    ModelShapes shapes =
        ShapeInference.infer(
            model.withGraph(model.graph().withValueInfos(List.of(declared))),
            Bindings.ofDims(Map.of("batch", 6L)));
    assertThat(shapes.type(y)).hasToString("float32[6]");
    assertThat(shapes.hasErrors()).isFalse();
  }

  @Test
  void handlesADeepGraphInReverseOrder() {
    Model model = Samples.chain();
    List<Node> nodes =
        IntStream.range(0, 50_000)
            .mapToObj(
                i ->
                    Node.of(
                        "",
                        "Neg",
                        List.of(i == 0 ? "x" : "t" + i),
                        List.of("t" + (i + 1)),
                        Attributes.EMPTY))
            .toList();
    assertThat(
            ShapeInference.infer(model.withGraph(model.graph().withNodes(nodes.reversed())))
                .type("t50000"))
        .hasToString("float32[batch, 4]");
  }

  @Test
  void erasingAtAnUnknownPlaceForgetsTheMembers() {
    ModelBuilder builder = new ModelBuilder(13);
    String x = builder.input("x", ElementType.FLOAT32, 2);
    String rest =
        builder.op(
            "SequenceErase",
            builder.op("SequenceConstruct", x, x),
            builder.input("at", ElementType.INT64));
    String length = builder.op("SequenceLength", rest);
    builder.output(length);
    assertThat(ShapeInference.infer(builder.build()).value(length).constant()).isEmpty();
  }
}
