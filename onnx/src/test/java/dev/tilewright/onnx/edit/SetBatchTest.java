package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SetBatchTest {
  private final ModelBuilder b = new ModelBuilder(17);

  private Model resized(String output) {
    b.output(output);
    return new SetBatch(Dim.of(3)).apply(b.build());
  }

  private static String outputOf(Model model) {
    return ShapeInference.infer(model)
        .orThrow()
        .type(model.graph().outputs().getFirst().name())
        .toString();
  }

  private void assertRefused(NodeBuilder culprit) {
    String output = culprit.named("culprit").output();
    assertThatThrownBy(() -> resized(output)).hasMessageContainingAll("stay apart", "'culprit'");
  }

  @Test
  void tokensOfDifferentSamplesMayNotAttendToEachOther() {
    String tokens = b.op("Reshape", b.input("x", Samples.FLOAT, 1, 5, 8), b.ints(5, 8));
    assertRefused(b.node("MatMul", tokens, b.op("Transpose", tokens)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"Softmax", "LpNormalization", "ArgMax", "LayerNormalization", "Gather", "Concat"})
  void anOperatorAlongTheBatchIsRefused(String type) {
    String x = b.input("x", Samples.FLOAT, 1, 1);
    assertRefused(
        switch (type) {
          case "LayerNormalization" -> b.node(type, x, b.randomWeight("scale", 1)).set("axis", 0);
          case "Gather" -> b.node(type, x, b.ints(0));
          default -> b.node(type, x).set("axis", 0);
        });
  }

  @Test
  void aValueThatCountsTheSamplesIsRefused() {
    String x = b.input("x", Samples.FLOAT, 1, 4);
    assertRefused(b.node("Div", x, b.node("Cast", b.op("Size", x)).set("to", 1).output()));
  }

  @Test
  void anUnknownOperatorIsRefused() {
    assertRefused(b.custom("com.example", "Magic", b.input("x", Samples.FLOAT, 1, 4)));
  }

  @Test
  void aSliceOfTheWholeOldBatchTakesTheWholeNewOne() {
    assertThat(
            outputOf(
                resized(
                    b.op("Slice", b.input("x", Samples.FLOAT, 1, 4), b.ints(0, 0), b.ints(1, 1)))))
        .isEqualTo("float32[3, 1]");
  }

  @Test
  void theBatchIsFollowedIntoBranches() {
    String x = b.input("x", Samples.FLOAT, 1, 2, 2);
    NodeBuilder choice = b.node("If", b.input("flag", ElementType.BOOL));
    for (String side : List.of("then_branch", "else_branch")) {
      ModelBuilder branch = b.subgraph();
      branch.output(branch.op("Reshape", x, branch.ints(1, 4)));
      choice = choice.set(side, branch.graph(side));
    }
    assertThat(outputOf(resized(choice.output()))).isEqualTo("float32[3, 4]");
  }

  @Test
  void aLoopsStartingValueIsRepeatedForEachSample() {
    String x = b.input("x", Samples.FLOAT, 1, 4);
    ModelBuilder body = b.subgraph();
    body.input("trip", ElementType.INT64);
    body.output(
        body.op("Identity", body.input("again", ElementType.BOOL)),
        body.op("Add", body.input("sum", Samples.FLOAT, 1, 4), x));
    String total =
        b.node(
                "Loop",
                b.constant(NdArray.scalar(ElementType.INT64, 2)),
                "",
                b.randomWeight("start", 1, 4))
            .set("body", body.graph("body"))
            .output();
    assertThat(outputOf(resized(total))).isEqualTo("float32[3, 4]");
  }

  @Test
  void axesThatShareAPlaceholderStayOpen() {
    Dim none = Dim.named("None");
    Model model =
        resized(
            b.op(
                "Relu",
                b.input("x", TensorType.of(Samples.FLOAT, List.of(none, Dim.of(2), none)))));
    assertThat(model.graph().inputs().getFirst().dims())
        .containsExactly(Dim.of(3), Dim.of(2), none);
  }
}
