package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.session.InputFiles;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.proto.SparseTensorProto;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Models and arrays as other tools write them run, and give the right values. */
class OrdinaryFilesTest {
  @TempDir Path folder;

  private static Model of(int opset, Node node, ValueInfo input, Initializer... weights) {
    Graph graph =
        Graph.EMPTY
            .withInputs(List.of(input))
            .withNodes(List.of(node))
            .withInitializers(List.of(weights))
            .withOutputs(List.of(ValueInfo.of("y", ValueType.UNKNOWN)));
    return Model.of(graph, opset);
  }

  private static Node node(String type, Attributes attributes, String... inputs) {
    return Node.of("", type, List.of(inputs), List.of("y"), attributes);
  }

  private static ValueInfo x(ElementType type, long... dims) {
    return ValueInfo.of("x", TensorType.of(type, dims));
  }

  private static double[] run(Model model, NdArray x) {
    try (Session session = Sessions.open(model, Settings.DEFAULTS)) {
      return session.run(Map.of("x", x)).get("y").toDoubles();
    }
  }

  @Test
  void anAddOfOpsetSixBroadcastsAlongItsAxis() {
    Model model =
        of(
            6,
            node("Add", Attributes.EMPTY.with("broadcast", 1).with("axis", 1), "x", "b"),
            x(ElementType.FLOAT32, 1, 2, 2),
            Initializer.of("b", NdArray.ofFloats(Shape.of(2), 10, 20)));
    NdArray x = NdArray.ofFloats(Shape.of(1, 2, 2), 1, 2, 3, 4);
    assertThat(run(model, x)).containsExactly(11, 12, 23, 24);
    assertThat(run(PopartExport.of(model, Settings.DEFAULTS).model(), x))
        .containsExactly(11, 12, 23, 24);
  }

  @Test
  void aPReluOfOpsetSixHasASlopeForEachChannel() {
    Model model =
        of(
            6,
            node("PRelu", Attributes.EMPTY, "x", "s"),
            x(ElementType.FLOAT32, 1, 2, 2),
            Initializer.of("s", NdArray.ofFloats(Shape.of(2), 2, 3)));
    assertThat(run(model, NdArray.ofFloats(Shape.of(1, 2, 2), -1, -1, -1, -1)))
        .containsExactly(-2, -2, -3, -3);
  }

  @Test
  void aSparseInitialiserIsAWeight() {
    var sparse =
        SparseTensorProto.newBuilder()
            .addDims(2)
            .addDims(2)
            .setValues(Initializer.of("w", NdArray.ofFloats(Shape.of(1), 5)).toProto())
            .setIndices(Initializer.of("", NdArray.vector(1)).toProto());
    Model dense = of(13, node("MatMul", Attributes.EMPTY, "x", "w"), x(ElementType.FLOAT32, 1, 2));
    Model model =
        dense.withGraph(
            dense
                .graph()
                .withHeader(
                    dense.graph().header().toBuilder().addSparseInitializer(sparse).build()));
    assertThat(run(model, NdArray.ofFloats(Shape.of(1, 2), 2, 3))).containsExactly(0, 10);
  }

  @Test
  void aWindowThatRoundsUpCountsOnlyWhatLiesWithinThePadding() {
    Attributes window =
        Attributes.EMPTY
            .withInts("kernel_shape", 3)
            .withInts("strides", 2)
            .withInts("pads", 1, 1)
            .with("ceil_mode", 1)
            .with("count_include_pad", 1);
    Model model = of(17, node("AveragePool", window, "x"), x(ElementType.FLOAT32, 1, 1, 4));
    assertThat(run(model, NdArray.ofFloats(Shape.of(1, 1, 4), 6, 6, 6, 6)))
        .containsExactly(4, 6, 3);
  }

  @Test
  void aClassifierReturnsItsLabelsAndProbabilitiesAsTensors() {
    Attributes classes =
        Attributes.EMPTY.with("classlabels_strings", new Attribute.Texts(List.of("cat", "dog")));
    Graph graph =
        Graph.EMPTY
            .withInputs(List.of(x(ElementType.FLOAT32, 1, 2)))
            .withNodes(
                List.of(
                    Node.of(
                        "ai.onnx.ml",
                        "LinearClassifier",
                        List.of("x"),
                        List.of("label", "scores"),
                        classes
                            .withFloats("coefficients", 1, 0, 0, 1)
                            .withFloats("intercepts", 0, 0)),
                    Node.of("ai.onnx.ml", "ZipMap", List.of("scores"), List.of("y"), classes)))
            .withOutputs(
                List.of(
                    ValueInfo.of("label", ValueType.UNKNOWN),
                    ValueInfo.of("y", ValueType.UNKNOWN)));
    try (Session session =
        Sessions.open(Model.of(graph, 17).withOpset("ai.onnx.ml", 1), Settings.DEFAULTS)) {
      Map<String, NdArray> outputs =
          session.run(Map.of("x", NdArray.ofFloats(Shape.of(1, 2), 1, 3)));
      assertThat(outputs.get("label").toLongs()).containsExactly(1);
      assertThat(outputs.get("y").toDoubles()).containsExactly(1, 3);
      assertThat(session.profile().warnings()).anyMatch(warning -> warning.contains("[cat, dog]"));
    }
  }

  private Map<String, NdArray> read(ElementType type, Map<String, NdArray> arrays) {
    TensorFiles.write(folder.resolve("in.npz"), arrays);
    return InputFiles.read(
        List.of(folder.resolve("in.npz").toString()),
        of(17, node("Neg", Attributes.EMPTY, "x"), x(type, 2)),
        Settings.DEFAULTS);
  }

  @Test
  void arraysAreTakenAsNumPySavesThem() {
    NdArray doubles = NdArray.ofDoubles(Shape.of(2), 0.5, 2);
    Map<String, NdArray> clean = Map.of("x", NdArray.ofFloats(Shape.of(2), 0.5f, 2));
    assertThat(read(ElementType.FLOAT32, Map.of("x", doubles))).isEqualTo(clean);
    assertThat(read(ElementType.FLOAT32, Map.of("arr_0", doubles))).isEqualTo(clean);
    assertThat(read(ElementType.FLOAT32, Map.of("x", doubles, "notes", NdArray.vector(7))))
        .isEqualTo(clean);
    assertThat(read(ElementType.INT32, Map.of("x", NdArray.vector(1, 2))))
        .isEqualTo(Map.of("x", NdArray.ofLongs(ElementType.INT32, Shape.of(2), 1, 2)));
  }

  @Test
  void arraysThatWouldChangeOrHaveNoPlaceAreRefused() {
    assertThatThrownBy(() -> read(ElementType.INT32, Map.of("x", NdArray.vector(1, 1L << 40))))
        .hasMessageContaining("cannot hold the value 1099511627776");
    assertThatThrownBy(
            () -> read(ElementType.INT64, Map.of("x", NdArray.ofDoubles(Shape.of(2), 1, 0.5))))
        .hasMessageContaining("0.5");
    assertThatThrownBy(
            () -> read(ElementType.FLOAT16, Map.of("x", NdArray.ofDoubles(Shape.of(2), 1, 1e6))))
        .hasMessageContaining("float16");
    assertThatThrownBy(() -> read(ElementType.INT64, Map.of("X", NdArray.vector(1, 2))))
        .hasMessageContaining("no input 'X'");
  }

  @Test
  void aRunTooLargeForAnyComputerIsRefusedBeforeItAllocates() {
    Model model = of(17, node("Neg", Attributes.EMPTY, "x"), x(ElementType.FLOAT32, 1 << 24));
    assertThatThrownBy(() -> Sessions.open(model, settings("batchesPerStep=16000000")))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("of this computer's memory");
  }
}
