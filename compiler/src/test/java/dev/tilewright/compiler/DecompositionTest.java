package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.kernel.KernelLibrary;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fused and quantised operators give what ONNX Runtime's own kernels do, alone or put together. */
class DecompositionTest {
  private static final Settings TOY = Settings.DEFAULTS.with("target", "toy");

  static List<RuntimeCase> cases() throws IOException {
    return RuntimeCase.all();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void runsOnTilesAndDecomposesToTheSameValues(RuntimeCase example) {
    Model model = example.model();
    Profile profile = Compiler.compile(model, TOY).profile();
    assertThat(profile.hostOps()).isEmpty();
    assertThat(profile.unmodelled()).isEmpty();
    Map<String, NdArray> expected =
        example.results().isEmpty() ? byOnnxRuntime(example, model) : example.given();
    assertAgree(run(example, model, TOY), expected);
    PopartExport export = PopartExport.of(model, TOY);
    if (example.operands().stream().anyMatch(DecompositionTest::isNarrow)) {
      assertAgree(run(example, decomposed(model), TOY), expected);
    } else {
      assertThat(export.problems()).noneMatch(Problem::isError);
      assertAgree(run(example, export.model(), TOY), expected);
    }
  }

  /** Of a type that PopART lacks. */
  private static boolean isNarrow(NdArray operand) {
    return operand != null && operand.type().bits() < (operand.type().isFloat() ? 16 : 8);
  }

  /** Those that are left have results of no fixed shape, and tests of their own. */
  @Test
  void everyOperatorHasACase() throws IOException {
    Set<String> untested = new TreeSet<>(Definitions.of(Domains.MICROSOFT).keySet());
    cases().forEach(example -> untested.remove(example.operator().replace("ms.", "")));
    assertThat(untested)
        .containsExactly(
            "BeamSearch",
            "DynamicTimeWarping",
            "GreedySearch",
            "Range",
            "Sampling",
            "WhisperBeamSearch");
  }

  @Test
  void inHalfPrecisionSumsOfBytesAreScaledBeforeTheyAreNarrowed() {
    RuntimeCase example =
        RuntimeCase.parse("ms.DynamicQuantizeMatMul : f[1,64](1) u[64,2](255) f[](0.001)")
            .findFirst()
            .orElseThrow();
    assertThat(run(example, example.model(), TOY.with("precision", "half")).get("y0").toDoubles())
        .containsExactly(new double[] {16.32, 16.32}, within(0.03));
  }

  @Test
  void fourBitWeightsThatAreOnlyDequantisedAreExportedAsBytes() {
    RuntimeCase example =
        RuntimeCase.parse("DequantizeLinear axis=0 block_size=32 : n[128,64] p[4,64] n[4,64]")
            .findFirst()
            .orElseThrow();
    ModelBuilder b = new ModelBuilder(21);
    String[] stored =
        example.operands().stream()
            .map(values -> b.initializer("w", values))
            .toArray(String[]::new);
    String weights =
        b.node("DequantizeLinear", stored).set("axis", 0).set("block_size", 32).output();
    b.output(b.node("MatMul", b.input("x", ElementType.FLOAT32, 2, 128), weights).output("y"));
    try (Session given = Sessions.open(b.build(), TOY);
        Session exported = Sessions.open(PopartExport.of(b.build(), TOY).model(), TOY)) {
      Map<String, NdArray> inputs = RunInputs.random(given.dataFlow(), 1);
      assertAgree(exported.run(inputs), given.run(inputs));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ms.Range : j[1](2) j[1](9) j[1](3)",
        "ms.Range : f[](1) f[](3.5)",
        "ms.DynamicTimeWarping : f[3,5]"
      })
  void anOperatorWhoseShapeDependsOnDataRunsOnTheHost(String line) {
    RuntimeCase example = RuntimeCase.parse(line).findFirst().orElseThrow();
    assertThat(Compiler.compile(example.model(), TOY).profile().hostOps()).hasSize(1);
    Map<String, NdArray> expected = byOnnxRuntime(example, example.model());
    assertAgree(run(example, example.model(), TOY), expected);
    if (example.operator().equals("ms.Range")) {
      assertAgree(run(example, decomposed(example.model()), TOY), expected);
    }
  }

  /** The buckets are those of T5's own code, for 8 buckets and a distance of 16. */
  @Test
  void aRelativeBiasHasABucketForEachNearDistance() {
    var b = new ModelBuilder(21);
    String table = b.input("table", ElementType.FLOAT32, 8, 1);
    b.output(
        b.custom(
                Domains.MICROSOFT,
                "RelativePositionBias",
                table,
                b.constant(NdArray.scalar(ElementType.INT64, 2)),
                b.constant(NdArray.scalar(ElementType.INT64, 9)))
            .set("max_distance", 16)
            .set("is_bidirectional", 1)
            .output());
    NdArray buckets = NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, 8, 1));
    IntStream.range(0, 8).forEach(i -> buckets.setDouble(i, i));

    try (Session session = Sessions.open(b.build(), TOY)) {
      assertThat(session.run(Map.of("table", buckets)).values().iterator().next().toDoubles())
          .containsExactly(0, 5, 6, 6, 6, 6, 7, 7, 7, 1, 0, 5, 6, 6, 6, 6, 7, 7);
    }
  }

  private static Map<String, NdArray> run(RuntimeCase example, Model model, Settings settings) {
    try (Session session = Sessions.open(model, settings)) {
      return session.run(example.inputs());
    }
  }

  private static Map<String, NdArray> byOnnxRuntime(RuntimeCase example, Model model) {
    Node node = model.graph().nodes().getFirst();
    List<NdArray> results = new ArrayList<>(Collections.nCopies(node.outputs().size(), null));
    try (KernelLibrary kernels = new KernelLibrary()) {
      kernels.run(
          new HostNode(node, List.of(), model.opsets(), "", true), example.operands(), results);
    }
    return IntStream.range(0, results.size())
        .filter(i -> results.get(i) != null)
        .boxed()
        .collect(Collectors.toMap(node::output, results::get));
  }

  private static Model decomposed(Model model) {
    Node node = model.graph().nodes().getFirst();
    Expansion expansion =
        Expansion.of(
            node,
            model.opset(node.domain()),
            ShapeInference.infer(model).orThrow()::value,
            Expansion.Depth.PLAIN);
    List<Node> nodes = new ArrayList<>();
    BiConsumer<String, String> alias =
        (from, to) -> {
          if (!from.isEmpty()) {
            nodes.add(Node.of("", "Identity", List.of(from), List.of(to), Attributes.EMPTY));
          }
        };
    IntStream.range(0, node.inputs().size())
        .forEach(i -> alias.accept(node.input(i), Expansion.inputName(i)));
    expansion.steps().forEach(step -> nodes.add(step.node()));
    IntStream.range(0, node.outputs().size())
        .forEach(i -> alias.accept(expansion.results().get(i), node.output(i)));
    List<Initializer> stored = new ArrayList<>(model.graph().initializers());
    expansion.constants().forEach((name, values) -> stored.add(Initializer.of(name, values)));
    return model
        .withGraph(model.graph().withNodes(nodes).withInitializers(stored))
        .withOpset("", 21);
  }

  /**
   * Kernels that work in integers may round a tie the other way. NaN is expected of what is not
   * specified.
   */
  private static void assertAgree(Map<String, NdArray> found, Map<String, NdArray> expected) {
    assertThat(found).containsOnlyKeys(expected.keySet());
    expected.forEach(
        (name, wanted) -> {
          assertThat(found.get(name).info()).isEqualTo(wanted.info());
          double[] values = found.get(name).toDoubles();
          double[] specified = wanted.toDoubles();
          Arrays.setAll(specified, i -> Double.isNaN(specified[i]) ? values[i] : specified[i]);
          boolean bytes = wanted.type().isInteger() && wanted.type().bits() == 8;
          assertThat(values).as(name).containsExactly(specified, within(bytes ? 1 : 2e-4));
        });
  }

  @Test
  void aMultiConvSpreadsItsInputAndPadsItsOutput() {
    ModelBuilder b = new ModelBuilder(11);
    String x = b.input("x", ElementType.FLOAT32, 1, 1, 3);
    String w = b.initializer("w", NdArray.ofFloats(Shape.of(1, 1, 2), 1, 10));
    String bias = b.initializer("bias", NdArray.ofFloats(Shape.of(1), 0.5f));
    b.output(
        b.graphcore("MultiConv", x, w, bias)
            .setInts("inDilations", 2)
            .setInts("outPads", 1, 0)
            .output("y"));
    try (Session session = Sessions.open(b.build(), TOY)) {
      NdArray y = session.run(Map.of("x", NdArray.ofFloats(Shape.of(1, 1, 3), 1, 2, 3))).get("y");
      assertThat(y.toDoubles()).containsExactly(0.5, 1.5, 20.5, 2.5, 30.5);
    }
  }
}
