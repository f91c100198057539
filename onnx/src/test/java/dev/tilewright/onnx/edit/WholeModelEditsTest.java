package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WholeModelEditsTest {
  private final ModelBuilder builder = new ModelBuilder(17);

  private static String outputTypeAt(Model model, long batch) {
    return ShapeInference.infer(model, Bindings.ofDims(Map.of("n", batch)))
        .orThrow()
        .type(model.graph().outputs().getFirst().name())
        .toString();
  }

  private static void assertBatchCanChange(Model model, String expectedAtFive) {
    Model fixed = new SetBatch(Dim.of(5)).apply(model);
    assertThat(outputTypeAt(fixed, 5)).isEqualTo(expectedAtFive);
    assertThat(fixed.graph().outputs().getFirst().type()).hasToString(expectedAtFive);
    assertThat(outputTypeAt(new SetBatch(Dim.named("n")).apply(model), 5))
        .isEqualTo(expectedAtFive);
  }

  @Test
  void aShapeSharedWithAWeightChangesOnlyForTheBatch() {
    String shape = builder.initializer("shape", NdArray.vector(1, 16));
    String row = builder.node("Reshape", builder.randomWeight("b", 16), shape).output("row");
    builder.output(
        builder.op(
            "Add", builder.op("Reshape", builder.input("x", Samples.FLOAT, 1, 4, 4), shape), row));
    assertBatchCanChange(builder.build(), "float32[5, 16]");
  }

  @Test
  void theBatchIsFollowedThroughTransposesAndMergedAxes() {
    String steps =
        builder
            .node("Transpose", builder.input("x", Samples.FLOAT, 1, 7, 8))
            .setInts("perm", 1, 0, 2)
            .output();
    String heads = builder.op("Reshape", steps, builder.ints(7, 2, 4));
    String rows = builder.op("Reshape", heads, builder.ints(7, 8));
    builder.output(
        builder.op(
            "Reshape",
            builder.op("MatMul", rows, builder.randomWeight("w", 8, 8)),
            builder.ints(7, 1, 8)));
    assertBatchCanChange(builder.build(), "float32[7, 5, 8]");
  }

  @Test
  void classTokensAndResizesFollowTheBatch() {
    String resized =
        builder.op(
            "Resize", builder.input("x", Samples.FLOAT, 1, 3, 4), "", "", builder.ints(1, 3, 8));
    builder.output(
        builder
            .node("Concat", builder.randomWeight("token", 1, 1, 8), resized)
            .set("axis", 1)
            .output());
    assertBatchCanChange(builder.build(), "float32[5, 4, 8]");
  }

  @Test
  void aBatchThatTheWeightsFixIsRefused() {
    builder.output(
        builder
            .node("Add", builder.input("x", Samples.FLOAT, 3, 2), builder.randomWeight("b", 3, 2))
            .named("culprit")
            .output());
    assertThatThrownBy(() -> new SetBatch(Dim.of(5)).apply(builder.build()))
        .hasMessageContainingAll("batch of 5", "culprit");
  }

  @Test
  void extractingDeclaresTheNewInterfaceAndDropsOtherWeights() {
    Graph graph = new Extract(List.of("a"), List.of("b")).apply(Samples.chain()).graph();
    assertThat(graph.inputs()).singleElement().hasToString("a: float32[batch, 4]");
    assertThat(graph.outputs()).singleElement().hasToString("b: float32[batch, 3]");
    assertThat(graph.initializers()).map(Initializer::name).containsExactly("w");
  }

  @Test
  void cleaningKeepsWhatOnlyBranchesRead() {
    Model model = Samples.branching();
    Edit clutter =
        new Batch(
            "clutter",
            List.of(
                new SetInitializer("spare", Samples.floats(1), ""),
                new AddNode(
                    "Neg",
                    "",
                    "",
                    List.of("spare"),
                    List.of("dead"),
                    Attributes.EMPTY,
                    "y > then_branch")));
    assertThat(new RemoveUnused().apply(clutter.apply(model))).isEqualTo(model);
  }

  @Test
  void foldingLeavesOneConstantForAllShapeArithmetic() {
    String x = builder.input("x", Samples.FLOAT, 2, 3);
    builder.output(
        builder
            .node(
                "Reshape",
                x,
                builder.node("Gather", builder.op("Shape", x), builder.ints(1, 0)).output("shape"))
            .output("y"));
    Graph graph =
        new ConstantsToInitializers().apply(new FoldConstants().apply(builder.build())).graph();
    assertThat(Samples.listing(graph)).containsExactly("y = Reshape(x,shape)");
    assertThat(graph.initializers()).map(Initializer::load).containsExactly(NdArray.vector(3, 2));
  }

  @Test
  void halfPrecisionKeepsTheInterfaceScalesAndFiniteMasks() {
    String masked =
        builder.op(
            "Add",
            builder.input("x", Samples.FLOAT, 2),
            builder.initializer("mask", Samples.floats(-3e38f, 1e-12f)));
    builder.output(
        builder
            .node(
                "Resize",
                builder.op("Softmax", masked),
                "",
                builder.initializer("scales", Samples.floats(2)))
            .output("y"));
    Model half = new ToHalf().apply(builder.build());
    ModelShapes shapes = ShapeInference.infer(half);
    assertThat(shapes.problems()).isEmpty();
    assertThat(Stream.of("x", masked, "scales", "y").map(name -> shapes.type(name).toString()))
        .containsExactly("float32[2]", "float16[2]", "float32[1]", "float32[4]");
    assertThat(half.graph().initializer("mask").orElseThrow().load().toDoubles())
        .containsExactly(-65504, 0x1p-24);
  }

  @Test
  void aCastThatWouldGoFromHalfToHalfBecomesAnIdentity() {
    var b = new ModelBuilder(17);
    String active = b.op("Relu", b.input("x", ElementType.FLOAT32, 2));
    String cast = b.node("Cast", active).set("to", ElementType.FLOAT32.onnxCode()).output("cast");
    b.output(b.op("Neg", cast));
    Model half = new ToHalf().apply(b.build());
    assertThat(half.graph().producer(cast).orElseThrow().opType()).isEqualTo("Identity");
    assertThat(ShapeInference.infer(half).orThrow().type(cast)).hasToString("float16[2]");
  }

  @Test
  void foldingKeepsOnlyTheBranchThatIsTaken() {
    Model model =
        EditScript.apply(
            Samples.branching(),
            List.of(
                new SetInitializer("no", NdArray.scalar(ElementType.BOOL, 0), ""),
                new Connect("y", 0, "no"),
                new FoldConstants()));
    assertThat(Samples.listing(model.graph()))
        .containsExactly("t = Relu(x)", "Muled = Mul(t,w)", "y = Neg(Muled)");
  }

  @Test
  void halfPrecisionLeavesANodeWhoseWeightsWouldOverflow() {
    String one = builder.initializer("one", Samples.floats(1));
    String y =
        builder.op(
            "BatchNormalization",
            builder.input("x", Samples.FLOAT, 2, 1),
            one,
            one,
            one,
            builder.initializer("variance", Samples.floats(1e6f)));
    builder.output(y);
    assertThat(new ToHalf().apply(builder.build())).isEqualTo(builder.build());
  }

  @Test
  void halfPrecisionReachesBranches() {
    Model half = new ToHalf().apply(Samples.branching());
    assertThat(ShapeInference.infer(half).problems()).isEmpty();
    assertThat(half.graph().initializers()).singleElement().hasToString("w: float16[4]");
  }
}
