package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.device.program.Origin;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.KeepFloat;
import dev.tilewright.onnx.edit.ToHalf;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The setting and the edit must both give what float32 gives. */
class HalfPrecisionTest {
  private static final Settings HALF = Settings.DEFAULTS.with("precision", "half");
  private final ModelBuilder b = new ModelBuilder(17);

  private String number(double value) {
    return b.constant(NdArray.scalar(ElementType.FLOAT32, value));
  }

  private static double[] run(Model model, Settings settings, NdArray x, RunListener listener) {
    try (Session session = Sessions.open(model, settings)) {
      return session.run(Map.of("x", x), listener).values().iterator().next().toDoubles();
    }
  }

  private void assertBothGive(String output, NdArray x, double... expected) {
    b.output(output);
    assertThat(run(b.build(), HALF, x, RunListener.NONE)).containsExactly(expected, within(1e-2));
    assertThat(run(new ToHalf().apply(b.build()), Settings.DEFAULTS, x, RunListener.NONE))
        .containsExactly(expected, within(1e-2));
  }

  private String rootMeanSquare(double epsilon) {
    String x = b.input("x", ElementType.FLOAT32, 2, 2);
    String squares = b.node("Mul", x, x).named("square").output();
    return b.op(
        "Div",
        x,
        b.op(
            "Sqrt",
            b.op(
                "Add",
                b.node("ReduceMean", squares).setInts("axes", 1).output(),
                number(epsilon))));
  }

  @Test
  void aMarkedNodeStaysWideAsFarAsTheNextLayer() {
    String x = b.input("x", ElementType.FLOAT32, 1, 1);
    String square = b.node("Mul", x, x).named("square").output();
    String small = b.initializer("small", NdArray.ofFloats(Shape.of(1, 1), 1 / 1024f));
    b.output(b.op("Sqrt", b.op("MatMul", b.op("Relu", square), small)));
    NdArray input = NdArray.ofFloats(Shape.of(1, 1), 1024);
    Model marked = new KeepFloat(List.of(square), true).apply(b.build());

    assertThat(run(b.build(), HALF, input, RunListener.NONE))
        .containsExactly(Double.POSITIVE_INFINITY);
    assertThat(run(marked, HALF, input, RunListener.NONE)).containsExactly(32);
    assertThat(run(new ToHalf().apply(marked), Settings.DEFAULTS, input, RunListener.NONE))
        .containsExactly(32);
    assertThat(Compiler.compile(marked, HALF).profile().warnings())
        .anyMatch(warning -> warning.contains("Kept 3 operators in float32"));
    assertThat(Compiler.compile(marked, Settings.DEFAULTS).profile().warnings())
        .anyMatch(warning -> warning.contains("no effect unless precision is half"));
  }

  @Test
  void aTinyEpsilonKeepsItsVariance() {
    assertBothGive(
        rootMeanSquare(1e-12), NdArray.ofFloats(Shape.of(2, 2), 0, 0, 1e-4f, -1e-4f), 0, 0, 1, -1);
  }

  @Test
  void aLargeVarianceIsNotClamped() {
    String one = b.initializer("one", NdArray.ofFloats(Shape.of(1), 1));
    String y =
        b.op(
            "BatchNormalization",
            b.input("x", ElementType.FLOAT32, 1, 1),
            one,
            one,
            one,
            b.initializer("variance", NdArray.ofFloats(Shape.of(1), 1e6f)));
    assertBothGive(y, NdArray.ofFloats(Shape.of(1, 1), 1001), 2);
  }

  @Test
  void aLargeIntermediateValueStaysWideUntilItIsScaledBack() {
    assertBothGive(
        b.op("Mul", b.op("Mul", b.input("x", ElementType.FLOAT32, 1), number(1e10)), number(1e-10)),
        NdArray.ofFloats(Shape.of(1), 3),
        3);
  }

  @Test
  void indicesThatPassThroughFloatsStayExact() {
    String real = b.node("Cast", b.input("x", ElementType.INT64, 2)).set("to", 1).output();
    assertBothGive(
        b.node("Cast", b.op("Add", real, number(2))).set("to", 7).output(),
        NdArray.vector(2047, 4097),
        2049,
        4099);
  }

  @Test
  void aRowThatIsAllMaskedStaysFinite() {
    assertBothGive(
        b.op(
            "Softmax", b.op("Add", b.input("x", ElementType.FLOAT32, 2), number(-Float.MAX_VALUE))),
        NdArray.ofFloats(Shape.of(2), 1, 1),
        0.5,
        0.5);
  }

  @Test
  void aLargeWeightThatDoesNotFitStaysWide() {
    NdArray weight = NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, 20_000, 1));
    weight.setDouble(7, 1e6);
    NdArray x = NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, 1, 20_000));
    x.setDouble(7, 0.25);
    String product =
        b.op("MatMul", b.input("x", ElementType.FLOAT32, 1, 20_000), b.initializer("w", weight));
    assertBothGive(b.op("Mul", product, number(0.0078125)), x, 1953.125);
  }

  @Test
  void anOverflowIsReportedAlthoughItIsAbsorbed() {
    b.output(rootMeanSquare(1e-5));
    List<String> culprits = new ArrayList<>();
    double[] result =
        run(
            b.build(),
            HALF,
            NdArray.ofFloats(Shape.of(2, 2), 800, 1, 1, 1),
            new RunListener() {
              @Override
              public void overflowed(Origin origin, String tensor) {
                culprits.add(origin.label());
              }
            });
    assertThat(result[0]).isZero();
    assertThat(culprits).containsExactly("square");
  }
}
