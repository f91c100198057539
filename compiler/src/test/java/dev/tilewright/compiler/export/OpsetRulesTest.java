package dev.tilewright.compiler.export;

import static dev.tilewright.onnx.tensor.ElementType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Fixtures;
import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each rewritten operator gives the numbers that it gave before. */
class OpsetRulesTest {
  private static Arguments example(String name, int opset, Function<ModelBuilder, String> node) {
    var b = new ModelBuilder(opset);
    b.output(node.apply(b));
    return Arguments.argumentSet(name, b.build());
  }

  private static String x(ModelBuilder b, long... dims) {
    return b.input("x", FLOAT32, dims);
  }

  private static String indices(ModelBuilder b, Shape shape, long... values) {
    return b.constant(NdArray.ofLongs(shape, values));
  }

  static Stream<Arguments> examples() {
    return Stream.of(
        example(
            "LayerNormalization",
            17,
            b ->
                b.node(
                        "LayerNormalization",
                        x(b, 2, 3, 4),
                        b.randomWeight("s", 3, 4),
                        b.randomWeight("t", 4))
                    .set("axis", 1)
                    .output()),
        example(
            "GroupNormalization",
            21,
            b ->
                b.node(
                        "GroupNormalization",
                        x(b, 2, 4, 3),
                        b.randomWeight("s", 4),
                        b.randomWeight("t", 4))
                    .set("num_groups", 2)
                    .output()),
        example(
            "RMSNormalization",
            23,
            b -> b.op("RMSNormalization", x(b, 2, 4), b.randomWeight("s", 4))),
        example(
            "Gelu",
            20,
            b -> b.node("Gelu", b.op("Gelu", x(b, 9))).set("approximate", "tanh").output()),
        example("activations", 22, b -> b.op("Celu", b.op("Mish", b.op("HardSwish", x(b, 9))))),
        example(
            "Softmax on an inner axis",
            13,
            b -> b.node("Softmax", x(b, 2, 3, 4)).set("axis", 1).output()),
        example("Softmax before opset 13", 9, b -> b.op("Softmax", x(b, 2, 3, 4))),
        example(
            "axes as inputs",
            18,
            b ->
                b.op(
                    "Squeeze",
                    b.op("ReduceMean", b.op("Unsqueeze", x(b, 2, 3), b.ints(0)), b.ints(-1)),
                    b.ints(2))),
        example(
            "uneven Split",
            18,
            b -> b.node("Split", x(b, 7)).set("num_outputs", 3).outputs(3).getLast()),
        example(
            "Slice with steps",
            13,
            b ->
                b.op("Slice", x(b, 5, 6), b.ints(3, 0), b.ints(0, 6), b.ints(0, 1), b.ints(-1, 2))),
        example(
            "attributes before opset 10",
            9,
            b ->
                b.node(
                        "Clip",
                        b.node(
                                "Pad",
                                b.node("Slice", x(b, 6))
                                    .setInts("starts", 1)
                                    .setInts("ends", 4)
                                    .output())
                            .setInts("pads", 1, 2)
                            .set("value", 9f)
                            .output())
                    .set("max", 2f)
                    .output()),
        example(
            "Pad that wraps and crops",
            19,
            b -> b.node("Pad", x(b, 3, 4), b.ints(2, -1, 1, 0)).set("mode", "wrap").output()),
        example(
            "Trilu",
            14,
            b ->
                b.node("Trilu", x(b, 2, 3, 4), indices(b, Shape.SCALAR, 1))
                    .set("upper", 0)
                    .output()),
        example(
            "GatherElements",
            13,
            b ->
                b.node("GatherElements", x(b, 3, 4), indices(b, Shape.of(2, 2), 0, -1, 2, 1))
                    .set("axis", 1)
                    .output()),
        example(
            "GatherND",
            13,
            b ->
                b.node("GatherND", x(b, 2, 3, 4), indices(b, Shape.of(2, 1), -1, 1))
                    .set("batch_dims", 1)
                    .output()),
        example(
            "ScatterND",
            18,
            b ->
                b.node(
                        "ScatterND",
                        x(b, 3, 2),
                        indices(b, Shape.of(2, 1), 2, -1),
                        b.randomWeight("u", 2, 2))
                    .set("reduction", "add")
                    .output()),
        example(
            "integer Max",
            13,
            b ->
                b.op(
                    "GreaterOrEqual",
                    b.op("Max", b.input("i", ElementType.INT64, 8), b.ints(0)),
                    b.ints(1))),
        example(
            "Einsum",
            12,
            b ->
                b.node("Einsum", x(b, 2, 3, 3), b.randomWeight("w", 4, 3, 2))
                    .set("equation", "bii,kib->kb")
                    .output()),
        example(
            "Resize to sizes",
            18,
            b ->
                b.node("Resize", x(b, 1, 1, 3, 7), "", "", b.ints(1, 1, 5, 9))
                    .set("mode", "linear")
                    .output()),
        example(
            "bidirectional LSTM",
            14,
            b ->
                b.node(
                        "LSTM",
                        x(b, 3, 2, 4),
                        b.randomWeight("w", 2, 8, 4),
                        b.randomWeight("r", 2, 8, 2))
                    .set("hidden_size", 2)
                    .set("direction", "bidirectional")
                    .output()),
        example(
            "causal grouped Attention",
            23,
            b ->
                b.node(
                        "Attention",
                        x(b, 1, 4, 3, 2),
                        b.randomWeight("k", 1, 2, 3, 2),
                        b.randomWeight("v", 1, 2, 3, 2))
                    .set("is_causal", 1)
                    .output()),
        example(
            "RotaryEmbedding",
            23,
            b ->
                b.op(
                    "RotaryEmbedding",
                    x(b, 1, 2, 3, 4),
                    b.randomWeight("c", 1, 3, 2),
                    b.randomWeight("s", 1, 3, 2))),
        example(
            "SoftmaxCrossEntropyLoss",
            13,
            b ->
                b.node(
                        "SoftmaxCrossEntropyLoss",
                        x(b, 6, 3),
                        b.input("labels", ElementType.INT64, 6))
                    .set("ignore_index", 1)
                    .output()),
        example("Hardmax", 13, b -> b.node("Hardmax", x(b, 2, 3, 4)).set("axis", 1).output()),
        example("Hardmax before opset 13", 11, b -> b.op("Hardmax", x(b, 2, 3, 4))),
        example(
            "dilated ConvTranspose",
            17,
            b ->
                b.node("ConvTranspose", x(b, 1, 2, 4, 3), b.randomWeight("w", 2, 3, 3, 2))
                    .setInts("dilations", 2, 3)
                    .setInts("strides", 2, 1)
                    .setInts("pads", 1, 0, 2, 1)
                    .output()),
        example(
            "integer Pad",
            13,
            b ->
                b.op(
                    "Pad",
                    b.input("i", ElementType.INT64, 2, 2),
                    b.ints(1, 0, 2, 1),
                    indices(b, Shape.SCALAR, 7))),
        example("GRU with its usual activations", 14, b -> gru(b, "", "Sigmoid", "Tanh")),
        example("Loop", 20, OpsetRulesTest::loop));
  }

  private static String gru(ModelBuilder b, String lengths, String... activations) {
    return b.node(
            "GRU",
            x(b, 3, 2, 4),
            b.randomWeight("w", 1, 6, 4),
            b.randomWeight("r", 1, 6, 2),
            "",
            lengths)
        .set("hidden_size", 2)
        .set("activations", new Attribute.Texts(List.of(activations)))
        .output();
  }

  @ParameterizedTest
  @CsvSource({
    "MaxPool, 1, 1, 0", "MaxPool, 2, 0, 0", "MaxPool, 3, 1, 0",
    "AveragePool, 1, 0, 1", "AveragePool, 1, 1, 1", "AveragePool, 1, 1, 0",
    "AveragePool, 2, 1, 0", "AveragePool, 2, 1, 1"
  })
  void anyPoolingKeepsItsResults(String type, int dilation, int ceil, int countsPadding) {
    var b = new ModelBuilder(19);
    var pool =
        b.node(type, x(b, 1, 2, 9, 8))
            .setInts("kernel_shape", 3, 3)
            .setInts("strides", 2, 2)
            .setInts("pads", 1, 1, 0, 1)
            .setInts("dilations", dilation, 1)
            .set("ceil_mode", ceil);
    b.output((countsPadding == 1 ? pool.set("count_include_pad", 1) : pool).output());
    keepsItsResults(b.build());
  }

  @Test
  void aPoolingWhoseStridesLeaveInputsOverStartsWhereTheReferenceDoes() {
    var b = new ModelBuilder(11);
    b.output(
        b.node("MaxPool", x(b, 1, 2, 9, 10))
            .setInts("kernel_shape", 1, 2)
            .setInts("strides", 3, 5)
            .set("auto_pad", "SAME_UPPER")
            .output());
    keepsItsResults(b.build());
  }

  @Test
  void bytesArePooledAsFloats() {
    var b = new ModelBuilder(19);
    String bytes =
        b.node("Cast", b.node("Abs", x(b, 1, 2, 6, 6)).output())
            .set("to", ElementType.UINT8.onnxCode())
            .output();
    b.output(b.node("MaxPool", bytes).setInts("kernel_shape", 2, 2).output());
    keepsItsResults(b.build());
  }

  @ParameterizedTest
  @CsvSource({"linear, zeros, 0", "linear, border, 1", "nearest, zeros, 1", "nearest, border, 0"})
  void gridSampleKeepsItsResults(String mode, String padding, int corners) {
    var b = new ModelBuilder(20);
    b.output(
        b.node("GridSample", x(b, 2, 3, 4, 5), b.input("grid", FLOAT32, 2, 6, 3, 2))
            .set("mode", mode)
            .set("padding_mode", padding)
            .set("align_corners", corners)
            .output());
    keepsItsResults(b.build());
  }

  @Test
  void boundsAndFillValuesInHalfPrecisionAvoidClipAndPad() {
    var b = new ModelBuilder(13);
    String one = b.constant(NdArray.scalar(FLOAT32, 1));
    b.output(b.node("Pad", b.op("Clip", x(b, 3), "", one), b.ints(1, 0), one).output("y"));
    Model exported = PopartExport.of(b.build(), Fixtures.settings("precision=half")).model();
    assertThat(exported.graph().nodes()).noneMatch(node -> node.is("Clip") || node.is("Pad"));
    try (Session session = Sessions.open(exported, Settings.DEFAULTS)) {
      NdArray x = session.allocateInput("x");
      x.setDouble(0, 5);
      x.setDouble(1, -2);
      assertThat(session.run(Map.of("x", x)).get("y").toDoubles()).containsExactly(1, 1, -2, 0);
    }
  }

  private static Arguments refusal(String words, Function<ModelBuilder, String> node) {
    var b = new ModelBuilder(14);
    b.output(node.apply(b));
    return Arguments.of(words, b.build());
  }

  private static NodeBuilder regions(ModelBuilder b) {
    return b.node("RoiAlign", x(b, 1, 1, 4, 4), b.input("boxes", FLOAT32, 1, 4), b.ints(0));
  }

  static Stream<Arguments> refusals() {
    return Stream.of(
        refusal("Sigmoid and Tanh", b -> gru(b, "", "Sigmoid", "Relu")),
        refusal(
            "ignores sequence_lens",
            b -> gru(b, b.input("n", ElementType.INT32, 2), "Sigmoid", "Tanh")),
        refusal(
            "last two activations",
            b ->
                b.node(
                        "LSTM",
                        x(b, 3, 2, 4),
                        b.randomWeight("w", 1, 8, 4),
                        b.randomWeight("r", 1, 8, 2))
                    .set("hidden_size", 2)
                    .set("activations", new Attribute.Texts(List.of("Sigmoid", "Tanh", "Relu")))
                    .output()),
        refusal("fixed number of samples", b -> regions(b).output()),
        refusal(
            "only averages", b -> regions(b).set("sampling_ratio", 2).set("mode", "max").output()),
        refusal(
            "cubic_coeff_a",
            b ->
                b.node("Resize", x(b, 1, 1, 4, 4), "", "", b.ints(1, 1, 8, 8))
                    .set("mode", "cubic")
                    .set("cubic_coeff_a", -0.5f)
                    .output()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("refusals")
  void refusesWhatPopartWouldRejectOrIgnore(String words, Model model) {
    assertThatThrownBy(PopartExport.of(model, Settings.DEFAULTS)::model)
        .hasMessageContaining(words);
  }

  @Test
  void regionsSpellOutTheSizeThatPopartWouldTakeForSeven() {
    var b = new ModelBuilder(14);
    b.output(regions(b).set("sampling_ratio", 2).output());
    assertThat(PopartExport.of(b.build(), Settings.DEFAULTS).model().graph().nodes())
        .filteredOn(node -> node.is("RoiAlign"))
        .extracting(node -> node.attributes().getLong("output_height", 7))
        .containsExactly(1L);
  }

  @Test
  void sequencesOfKnownMembersDissolve() {
    var b = new ModelBuilder(18);
    String rows = b.node("SplitToSequence", x(b, 3, 2)).set("keepdims", 0).output();
    String last = b.op("Neg", b.op("SequenceAt", rows, indices(b, Shape.SCALAR, -1)));
    String longer = b.op("SequenceInsert", rows, last, indices(b, Shape.SCALAR, 1));
    b.output(b.node("ConcatFromSequence", longer).set("axis", -1).set("new_axis", 1).output("y"));
    try (Session session =
        Sessions.open(PopartExport.of(b.build(), Settings.DEFAULTS).model(), Settings.DEFAULTS)) {
      NdArray y =
          session.run(Map.of("x", NdArray.ofFloats(Shape.of(3, 2), 1, 2, 3, 4, 5, 6))).get("y");
      assertThat(y.shape()).isEqualTo(Shape.of(2, 4));
      assertThat(y.toDoubles()).containsExactly(1, -5, 3, 5, 2, -6, 4, 6);
    }
    b.output(longer);
    assertThat(PopartExport.of(b.build(), Settings.DEFAULTS).isReady()).isFalse();
  }

  private static String loop(ModelBuilder b) {
    String start = x(b, 4);
    String step = b.randomWeight("w", 4);
    ModelBuilder body = b.subgraph();
    body.input("i", ElementType.INT64);
    String again = body.input("again", ElementType.BOOL);
    body.output(
        body.op("Identity", again),
        body.op("Gelu", body.op("Add", body.input("h", FLOAT32, 4), step)));
    return b.node("Loop", indices(b, Shape.SCALAR, 3), "", start)
        .set("body", body.graph("body"))
        .output();
  }

  @ParameterizedTest
  @MethodSource("examples")
  void keepsItsResults(Model model) {
    Model exported =
        ModelReader.read(ModelWriter.toBytes(PopartExport.of(model, Settings.DEFAULTS).model()));
    assertThat(exported.opset("")).isEqualTo(11);
    assertThat(ShapeInference.infer(exported).problems()).isEmpty();
    assertThat(exported.graph().nodes())
        .as("attributes that PopART refuses")
        .noneMatch(
            node ->
                node.attributes().has("count_include_pad")
                    || node.attributes().has("dilations")
                    || (node.is("GRU") && node.attributes().has("activations")));
    Map<String, NdArray> expected = new HashMap<>(Fixtures.run(model, ""));
    expected.replaceAll((_, values) -> values.cast(NarrowIntegers.narrow(values.type())));
    Fixtures.assertClose(Fixtures.run(exported, ""), expected);
  }

  @Property(tries = 15, seed = "11")
  void anySliceKeepsItsResults(
      @ForAll @net.jqwik.api.constraints.IntRange(min = -7, max = 7) int start,
      @ForAll @net.jqwik.api.constraints.IntRange(min = -7, max = 7) int end,
      @ForAll @net.jqwik.api.constraints.IntRange(min = 1, max = 3) int step) {
    var b = new ModelBuilder(13);
    String x = x(b, 6);
    String part =
        b.op("Slice", x, b.ints(start), b.ints(end), b.ints(0), b.ints(start > end ? -step : step));
    b.output(b.node("Concat", x, part).set("axis", 0).output());
    keepsItsResults(b.build());
  }
}
