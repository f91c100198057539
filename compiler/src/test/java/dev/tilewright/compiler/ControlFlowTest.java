package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ControlFlowTest {
  private static final NdArray X = NdArray.ofFloats(Shape.of(3), 1, 0, 3);

  private static Map<String, NdArray> run(
      ModelBuilder b, Map<String, NdArray> inputs, String... hostOps) {
    try (Session session = Sessions.open(b.build(), Settings.DEFAULTS)) {
      List<String> onHost =
          Stream.concat(
                  session.profile().hostOps().stream(), session.profile().unmodelled().stream())
              .toList();
      assertThat(onHost).hasSize(hostOps.length);
      Stream.of(hostOps).forEach(op -> assertThat(onHost).anyMatch(listed -> listed.contains(op)));
      return session.run(inputs);
    }
  }

  private static Graph branch(ModelBuilder b, String op) {
    ModelBuilder body = b.subgraph();
    body.output(body.op(op, "x"));
    return body.graph(op);
  }

  @ParameterizedTest
  @CsvSource({"1, -3", "0, 1"})
  void anIfTakesTheBranchThatItsInputChooses(int flag, double last) {
    ModelBuilder b = new ModelBuilder(16);
    b.input("x", ElementType.FLOAT32, 3);
    b.output(
        b.node("If", b.input("flag", ElementType.BOOL))
            .set("then_branch", branch(b, "Neg"))
            .set("else_branch", branch(b, "Sign"))
            .output("y"));
    assertThat(
            run(b, Map.of("x", X, "flag", NdArray.scalar(ElementType.BOOL, flag)))
                .get("y")
                .getDouble(2))
        .isEqualTo(last);
  }

  private static ModelBuilder doublingLoop(boolean knownTrips, boolean stacks) {
    ModelBuilder b = new ModelBuilder(16);
    ModelBuilder body = b.subgraph();
    body.input("i", ElementType.INT64);
    String again = body.op("Identity", body.input("go", ElementType.BOOL));
    String doubled = body.op("Add", body.input("sum", ElementType.FLOAT32, 3), "sum");
    body.output(
        stacks
            ? new String[] {again, doubled, body.op("Neg", doubled)}
            : new String[] {again, doubled});
    String trips =
        knownTrips
            ? b.constant(NdArray.scalar(ElementType.INT64, 3))
            : b.input("trips", ElementType.INT64);
    b.output(
        b.node(
                "Loop",
                trips,
                b.constant(NdArray.scalar(ElementType.BOOL, 1)),
                b.input("x", ElementType.FLOAT32, 3))
            .set("body", body.graph("body"))
            .outputs(stacks ? new String[] {"y", "all"} : new String[] {"y"})
            .toArray(String[]::new));
    return b;
  }

  @Test
  void aCountedLoopStacksItsResults() {
    Map<String, NdArray> results = run(doublingLoop(true, true), Map.of("x", X));
    assertThat(results.get("y").toDoubles()).containsExactly(8, 0, 24);
    assertThat(results.get("all").toDoubles())
        .containsExactly(new double[] {-2, 0, -6, -4, 0, -12, -8, 0, -24}, within(0.0001));
  }

  @Test
  void aLoopWhoseTripsAreAnInputRunsOnTheIpuUnlessItStacks() {
    Map<String, NdArray> inputs = Map.of("x", X, "trips", NdArray.scalar(ElementType.INT64, 2));
    assertThat(run(doublingLoop(false, false), inputs).get("y").toDoubles())
        .containsExactly(4, 0, 12);
    assertThat(run(doublingLoop(false, true), inputs, "Loop").get("all").shape())
        .isEqualTo(Shape.of(2, 3));
  }

  @Test
  void aScanWalksBackwardsWhenAsked() {
    ModelBuilder b = new ModelBuilder(16);
    ModelBuilder body = b.subgraph();
    String sum =
        body.op(
            "Add", body.input("sum", ElementType.FLOAT32), body.input("item", ElementType.FLOAT32));
    body.output(sum, body.op("Identity", sum));
    b.output(
        b.node(
                "Scan",
                b.constant(NdArray.scalar(ElementType.FLOAT32, 0)),
                b.input("x", ElementType.FLOAT32, 3))
            .set("body", body.graph("body"))
            .set("num_scan_inputs", 1)
            .setInts("scan_input_directions", 1)
            .outputs("total", "running")
            .toArray(String[]::new));
    assertThat(run(b, Map.of("x", X)).get("running").toDoubles()).containsExactly(3, 3, 4);
  }

  @Test
  void shapesThatDependOnDataStayOnTheHostUntilTheyAreKnownAgain() {
    ModelBuilder b = new ModelBuilder(16);
    String where = b.node("NonZero", b.input("x", ElementType.FLOAT32, 3)).output("where");
    b.output(
        where, b.node("Neg", b.node("ReduceSum", where).set("keepdims", 0).output()).output("y"));
    Map<String, NdArray> results = run(b, Map.of("x", X), "NonZero", "ReduceSum");
    assertThat(results.get("where").toLongs()).containsExactly(0, 2);
    assertThat(results.get("y").getLong(0)).isEqualTo(-2);
  }

  @Test
  void aSequenceWithKnownPositionsBecomesPlainTensors() {
    ModelBuilder b = new ModelBuilder(16);
    String parts =
        b.node("SplitToSequence", b.input("x", ElementType.FLOAT32, 3)).set("keepdims", 0).output();
    String last = b.op("SequenceAt", parts, b.constant(NdArray.scalar(ElementType.INT64, -1)));
    String changed =
        b.op(
            "SequenceInsert",
            b.op("SequenceErase", parts),
            b.op("Neg", last),
            b.constant(NdArray.scalar(ElementType.INT64, 0)));
    b.output(
        b.node("ConcatFromSequence", changed).set("axis", 0).set("new_axis", 1).output("y"),
        b.node("SequenceLength", changed).output("length"));
    Map<String, NdArray> results = run(b, Map.of("x", X));
    assertThat(results.get("y").toDoubles()).containsExactly(-3, 1, 0);
    assertThat(results.get("length").getLong(0)).isEqualTo(3);
  }

  /** As a Python loop that appends to a list and stacks it: x, 2x, 3x. */
  private static ModelBuilder listLoop(boolean trainable) {
    ModelBuilder b = new ModelBuilder(16);
    String x = b.input("x", ElementType.FLOAT32, 3);
    String step = trainable ? b.op("Mul", x, b.randomWeight("w", 3)) : x;
    ModelBuilder body = b.subgraph();
    body.input("i", ElementType.INT64);
    String again = body.op("Identity", body.input("go", ElementType.BOOL));
    String sum = body.input("sum", ElementType.FLOAT32, 3);
    String list =
        body.input("list", new ValueType.SequenceOf(TensorType.of(ElementType.FLOAT32, 3)));
    body.output(again, body.op("Add", sum, step), body.op("SequenceInsert", list, sum));
    b.node(
            "Loop",
            b.constant(NdArray.scalar(ElementType.INT64, 3)),
            "",
            step,
            b.op("SequenceEmpty"))
        .set("body", body.graph("body"))
        .outputs("last", "all");
    b.output(b.node("ConcatFromSequence", "all").set("axis", 0).set("new_axis", 1).output("y"));
    return b;
  }

  @Test
  void aLoopThatGrowsAListIsInferredRunAndExportedTripByTrip() {
    Model model = listLoop(false).build();
    assertThat(ShapeInference.infer(model).type("y")).hasToString("float32[3, 3]");
    assertThat(run(listLoop(false), Map.of("x", X)).get("y").toDoubles())
        .containsExactly(1, 0, 3, 2, 0, 6, 3, 0, 9);
    Model exported = PopartExport.of(model, Settings.DEFAULTS).model();
    assertThat(exported.graph().nodes()).noneMatch(node -> node.is("Loop"));
    Fixtures.assertClose(Fixtures.run(exported, ""), Fixtures.run(model, ""));
  }

  @Test
  void aCountedLoopIsTrainedThrough() {
    ModelBuilder b = listLoop(true);
    b.output(b.node("ReduceSum", "y").set("keepdims", 0).output("loss"));
    Settings settings =
        Settings.DEFAULTS.with("loss", "loss").with("optimizer.defaultLearningRate", "1");
    try (Session session = Sessions.open(b.build(), settings)) {
      double before = session.readWeights().get("w").getDouble(2);
      session.run(Map.of("x", X));
      assertThat(session.readWeights().get("w").getDouble(2))
          .isCloseTo(before - (1 + 2 + 3) * 3, within(1e-4));
    }
  }

  @Test
  void anOperatorOfOnnxRuntimesOwnRunsOnTheHost() {
    ModelBuilder b = new ModelBuilder(16);
    b.output(
        b.custom(
                "com.microsoft",
                "Inverse",
                b.op(
                    "Reshape",
                    b.op("Slice", b.input("x", ElementType.FLOAT32, 3), b.ints(1), b.ints(2)),
                    b.ints(1, 1)))
            .output("y"));
    assertThat(run(b, Map.of("x", X), "Inverse").get("y").getDouble(0))
        .isCloseTo(1 / X.getDouble(1), within(1e-5));
  }
}
