package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WholeModelEditsTest {
  private static Model chain(int opset, String... types) {
    ModelBuilder b = new ModelBuilder(opset);
    String tensor = b.input("x", ElementType.FLOAT32, 2, 4, 8, 8);
    for (String type : types) {
      tensor = b.op(type, tensor);
    }
    b.output(tensor);
    return b.build();
  }

  private static List<String> typesOf(Model model) {
    return model.graph().nodes().stream().map(Node::opType).toList();
  }

  @Test
  void aRefusedOpsetNamesEveryNodeInTheWay() {
    Model model = chain(17, "Det", "Relu", "Det");

    assertThatThrownBy(() -> new SetOpset(9).apply(model))
        .isInstanceOfSatisfying(
            ModelException.class,
            refusal ->
                assertThat(refusal.problems())
                    .flatExtracting(Problem::nodes)
                    .containsExactly(
                        model.graph().nodes().get(0).id(), model.graph().nodes().get(2).id()));
  }

  @Test
  void everyMatchIsReplacedAndOverlappingOnesOnlyOnce() {
    Model model = chain(17, "Neg", "Neg", "Neg", "Relu", "Neg", "Neg");

    Model replaced = new Replace(chain(13, "Neg", "Neg"), chain(13, "Identity")).apply(model);

    assertThat(typesOf(replaced)).containsExactly("Identity", "Neg", "Relu", "Identity");
    assertThat(replaced.graph().outputs()).isEqualTo(model.graph().outputs());
  }

  @Test
  void aMatchWhoseInsideIsReadElsewhereIsLeft() {
    ModelBuilder b = new ModelBuilder(17);
    String inside = b.op("Neg", b.input("x", ElementType.FLOAT32, 2));
    b.output(b.op("Add", b.op("Neg", inside), inside));

    assertThatThrownBy(
            () -> new Replace(chain(17, "Neg", "Neg"), chain(17, "Identity")).apply(b.build()))
        .isInstanceOf(ModelException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      conv         | 2 4 8 8 | 2 16 8 8
      dense        | 2 4 8 8 | 2 10
      dense        | 2 5 8   | 2 5 10
      max-pool     | 2 4 8 8 | 2 4 4 4
      average-pool | 2 4 8 8 | 2 4 4 4
      batch-norm   | 2 4 8 8 | 2 4 8 8
      layer-norm   | 2 5 8   | 2 5 8
      rms-norm     | 2 5 8   | 2 5 8
      attention    | 2 5 8   | 2 5 8
      embedding    | 2 5     | 2 5 64
      """)
  void aLayerWorksOutItsWeightsAtAnyOpset(String kind, String given, String made) {
    for (int opset : new int[] {11, 17, 23}) {
      ModelBuilder b = new ModelBuilder(opset);
      b.input(
          "x", kind.equals("embedding") ? ElementType.INT64 : ElementType.FLOAT32, sizes(given));

      Model model = new AddLayer(kind, "x", "y", Map.of()).apply(b.build());

      assertThat(ShapeInference.infer(model).type("y"))
          .isEqualTo(TensorType.of(ElementType.FLOAT32, sizes(made)));
    }
  }

  private static long[] sizes(String text) {
    return Stream.of(text.split(" ")).mapToLong(Long::parseLong).toArray();
  }

  @Test
  void randomWeightsFollowTheSeedAndLeavePresentOnesUnlessAsked() {
    Model model = new AddLayer("conv", "x", "y", Map.of()).apply(chain(17, "Relu"));
    IntFunction<Model> afresh =
        seed -> new RandomWeights(Optional.of(seed), Optional.of(true)).apply(model);

    assertThat(new RandomWeights(Optional.empty(), Optional.empty()).apply(model)).isEqualTo(model);
    assertThat(kernelOf(afresh.apply(1)))
        .isEqualTo(kernelOf(afresh.apply(1)))
        .isNotEqualTo(kernelOf(afresh.apply(2)))
        .isNotEqualTo(kernelOf(model));
  }

  private static NdArray kernelOf(Model model) {
    return model.graph().initializers().getFirst().load();
  }
}
