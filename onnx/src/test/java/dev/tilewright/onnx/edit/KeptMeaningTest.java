package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What edits must leave as it is, although it looks as if it could change. */
class KeptMeaningTest {
  private final ModelBuilder b = new ModelBuilder(17);

  @Test
  void aDefaultStaysAnInputUntilItIsFrozen() {
    String k = b.initializer("k", Samples.floats(1));
    b.output(b.op("Add", b.input("x", Samples.FLOAT, 1), b.op("Neg", k)));
    Model built = b.build();
    Model model =
        built.withGraph(
            built
                .graph()
                .withInputs(
                    Lists.plus(
                        built.graph().inputs(),
                        List.of(ValueInfo.of(k, TensorType.of(Samples.FLOAT, 1))))));
    assertThat(new FoldConstants().apply(model)).isEqualTo(model);
    assertThat(new ToHalf().apply(model).graph().inputs()).isEqualTo(model.graph().inputs());
    assertThat(new FoldConstants().apply(new FreezeInputs().apply(model)).graph().nodes())
        .map(Node::opType)
        .containsExactly("Constant", "Add");
  }

  @Test
  void aSubgraphOfAnotherDomainIsLeftAlone() {
    String w = b.randomWeight("w", 2, 2);
    ModelBuilder decoder = b.subgraph();
    decoder.output(decoder.op("MatMul", decoder.input("h", Samples.FLOAT, 1, 2), w));
    Graph inner =
        decoder
            .graph("decoder")
            .withValueInfos(List.of(ValueInfo.of(w, TensorType.of(Samples.FLOAT, 2, 2))));
    String x =
        b.op(
            "MatMul",
            b.input("x", TensorType.of(Samples.FLOAT, List.of(Dim.named("n"), Dim.of(2)))),
            w);
    b.output(b.custom("com.microsoft", "InHouseSearch", x).set("decoder", inner).output("y"));
    for (Edit edit : List.of(new SetBatch(Dim.of(1)), new ToHalf(), new FoldConstants())) {
      Graph edited = edit.apply(b.build()).graph();
      assertThat(edited.producer("y").orElseThrow().attributes().getGraph("decoder"))
          .isEqualTo(inner);
      assertThat(edited.initializer(w).orElseThrow().info().type()).isEqualTo(Samples.FLOAT);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "uint8, 300",
    "uint8, -1",
    "int4, 8",
    "int64, 0.23",
    "bool, 2",
    "float16, 1e6",
    "float16, 1e-12",
    "float32, 1e39",
    "float8e4m3fn, 1000"
  })
  void aValueThatItsTypeCannotHoldIsRefused(String type, String value) {
    assertThatThrownBy(
            () ->
                EditScript.parse(
                    """
        [{"edit": "set-initializer", "name": "z", "value": {"type": "%s", "shape": [], "values": [%s]}}]
        """
                        .formatted(type, value)))
        .hasMessageContaining(type + " cannot hold");
  }

  @Test
  void halfPrecisionSaysWhatItKept() {
    String x = b.input("x", Samples.FLOAT, 2);
    b.output(b.node("Mul", x, b.initializer("gain", Samples.floats(1e6f))).named("scale").output());
    assertThat(new ToHalf().perform(b.build()).notes())
        .singleElement()
        .asString()
        .contains("Mul 'scale'", "1.00e+06", "'gain'");
  }

  @Test
  void onnxRuntimesEarlyLayerNormalizationIsOnlyWarnedOf() {
    ModelBuilder old = new ModelBuilder(12);
    old.output(
        old.op(
            "LayerNormalization",
            old.input("x", Samples.FLOAT, 1, 2),
            old.randomWeight("scale", 2)));
    assertThat(ShapeInference.infer(old.build()).problems())
        .singleElement()
        .matches(problem -> !problem.isError());
    assertThat(new ToHalf().apply(old.build()).graph().initializers())
        .singleElement()
        .hasToString("scale: float16[2]");
  }
}
