package dev.tilewright.compiler.cost;

import static dev.tilewright.onnx.tensor.ElementType.FLOAT32;
import static dev.tilewright.onnx.tensor.ElementType.INT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CostRulesTest {
  /** Control flow is compiled away; the rest has shapes that depend on data, or is not numeric. */
  private static final Pattern NOT_ON_TILES =
      Pattern.compile(
          "If|Loop|Scan|Compress|NonZero|Unique|NonMaxSuppression|ImageDecoder|TfIdfVectorizer"
              + "|RegexFullMatch|String.*|Optional.*|Sequence.*|.*(From|To)Sequence");

  private static OpProfile op(Function<ModelBuilder, NodeBuilder> node) {
    return op(node, 1);
  }

  private static OpProfile op(Function<ModelBuilder, NodeBuilder> node, int outputs) {
    ModelBuilder builder = new ModelBuilder(20);
    builder.output(node.apply(builder).named("op").outputs(outputs).getFirst());
    return Compiler.compile(builder.build(), Settings.DEFAULTS).profile().ops().stream()
        .filter(op -> op.node().equals("op") && op.pass() == Pass.FORWARD)
        .findFirst()
        .orElseThrow();
  }

  private static String in(ModelBuilder builder, long... dims) {
    return builder.input("x", FLOAT32, dims);
  }

  @Test
  void everyNumericOperatorOfTheStandardHasARule() {
    assertThat(Schemas.all("", 99))
        .extracting(OpSchema::name)
        .hasSizeGreaterThan(180)
        .filteredOn(type -> Definition.of("", type).decomposition().isEmpty())
        .filteredOn(type -> !CostRules.covers(Operator.standard(type, Attributes.EMPTY)))
        .allMatch(NOT_ON_TILES.asMatchPredicate());
  }

  @ParameterizedTest
  @EnumSource(InternalOp.class)
  void everyOpThatTheCompilerAddsHasARule(InternalOp op) {
    assertThat(CostRules.covers(op.with(Attributes.EMPTY))).isTrue();
  }

  @Test
  void macsAreTheUsefulOnesBeforePadding() {
    assertThat(op(b -> b.node("MatMul", in(b, 3, 1, 5, 7), in(b, 2, 7, 11))).macs())
        .isEqualTo(3 * 2 * 5 * 7 * 11);
    assertThat(op(b -> b.node("MatMul", in(b, 7), in(b, 7))).macs()).isEqualTo(7);
    assertThat(
            op(b -> b.node("Gemm", in(b, 7, 5), in(b, 11, 7)).set("transA", 1).set("transB", 1))
                .macs())
        .isEqualTo(5 * 7 * 11);
    assertThat(op(b -> b.node("Conv", in(b, 1, 6, 9, 9), in(b, 4, 3, 3, 3)).set("group", 2)).macs())
        .isEqualTo(4 * 7 * 7 * 27);
    assertThat(
            op(b ->
                    b.node("ConvTranspose", in(b, 1, 6, 5, 5), in(b, 6, 4, 2, 2))
                        .setInts("strides", 2, 2))
                .macs())
        .isEqualTo(6 * 25 * 4 * 4);
  }

  @Test
  void onlySignedIndicesAreWrapped() {
    Function<ElementType, Long> compute =
        type ->
            op(b -> b.node("Gather", in(b, 1000, 64), b.input("i", type, 32))).cycles().compute();
    assertThat(compute.apply(ElementType.INT32) - compute.apply(ElementType.UINT32))
        .isBetween(170L, 1000L);
  }

  @Test
  void knownIndicesAreNotWrappedBesideUnknownOnesOfTheirShape() {
    ModelBuilder b = new ModelBuilder(20);
    String known = b.initializer("known", NdArray.vector(LongStream.range(0, 500).toArray()));
    for (String indices : List.of(known, b.input("unknown", ElementType.INT64, 500))) {
      b.output(b.node("Gather", in(b, 1000, 64), indices).named(indices + " lookup").output());
    }
    Map<String, Long> compute = new HashMap<>();
    Compiler.compile(b.build(), Settings.DEFAULTS)
        .profile()
        .ops()
        .forEach(op -> compute.merge(op.node(), op.cycles().compute(), Long::sum));
    assertThat(compute.get("known lookup")).isLessThan(compute.get("unknown lookup"));
  }

  @Test
  void anEinsumCostsWhatItsMatmulDoes() {
    OpProfile einsum =
        op(
            b ->
                b.node("Einsum", in(b, 4, 64, 32), in(b, 4, 32, 48))
                    .set("equation", "bik,bkj->bij"));
    OpProfile matmul = op(b -> b.node("MatMul", in(b, 4, 64, 32), in(b, 4, 32, 48)));

    assertThat(einsum.cycles()).isEqualTo(matmul.cycles());
    assertThat(einsum.macs()).isEqualTo(matmul.macs());
  }

  @Test
  void aRecurrentLayerTakesTimeForEachStepButCodeOnlyOnce() {
    Function<Long, OpProfile> lstm =
        steps ->
            op(
                b ->
                    b.node("LSTM", in(b, steps, 4, 32), in(b, 1, 256, 32), in(b, 1, 256, 64))
                        .set("hidden_size", 64));

    assertThat(lstm.apply(50L).cycles()).isEqualTo(lstm.apply(1L).cycles().times(50));
    assertThat(lstm.apply(50L).codeBytes()).isEqualTo(lstm.apply(1L).codeBytes());
    assertThat(lstm.apply(50L).plan()).isPresent();
  }

  @Test
  void aConstantSquareIsAProductButOtherPowersAreSlow() {
    Function<Double, Long> power =
        exponent ->
            op(b -> b.node("Pow", in(b, 1 << 20), b.constant(NdArray.scalar(FLOAT32, exponent))))
                .cycles()
                .total();

    assertThat(power.apply(2.5)).isGreaterThan(20 * power.apply(2.0));
  }

  @Test
  void onlyIndicesThatAreNotKnownNeedTheSlicePlanner() {
    assertThat(op(b -> b.node("Gather", in(b, 100, 64), b.input("i", INT64, 8))).plan())
        .isPresent();
    assertThat(
            op(b -> b.node("Gather", in(b, 100, 64), b.constant(NdArray.scalar(INT64, 3)))).plan())
        .isEmpty();
  }

  @Test
  void workBeyondCountingIsRefusedByName() {
    long side = 1L << 24;

    assertThatThrownBy(() -> op(b -> b.node("MatMul", in(b, side, side), in(b, side, side))))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("MatMul 'op' is too large");
  }

  @Test
  void aScalarCanBeReduced() {
    assertThat(op(b -> b.node("ReduceSum", in(b))).cycles().total()).isPositive();
  }

  @Property(tries = 25, seed = "3")
  void nothingWithElementsIsFreeAndNothingEmptyFails(
      @ForAll @Size(4) List<@LongRange(max = 3) Long> dims) {
    long[] shape = dims.stream().mapToLong(Long::longValue).toArray();
    boolean empty = dims.contains(0L);
    for (String type :
        List.of("Sin", "Softmax", "LpNormalization", "MeanVarianceNormalization", "Hardmax")) {
      assertThat(op(b -> b.node(type, in(b, shape))).cycles().total() == 0)
          .as(type)
          .isEqualTo(empty);
    }
    assertThat(op(b -> b.node("ReduceL2", in(b, shape))).cycles().total()).isPositive();
    assertThat(op(b -> b.node("MatMul", in(b, shape), in(b, shape[3], 2))).macs())
        .isEqualTo(2 * Shape.of(shape).elements());
  }

  @Test
  void attentionFollowsTheCachesLengthAndItsHeads() {
    BiFunction<Long, Long, OpProfile> attention =
        (heads, length) ->
            op(
                b ->
                    b.custom(
                            Domains.MICROSOFT,
                            "GroupQueryAttention",
                            in(b, 1, 1, 32 * 64),
                            in(b, 1, 1, heads * 64),
                            in(b, 1, 1, heads * 64),
                            in(b, 1, heads, length, 64),
                            in(b, 1, heads, length, 64),
                            b.input("last", ElementType.INT32, 1),
                            b.constant(NdArray.scalar(ElementType.INT32, length)))
                        .set("num_heads", 32)
                        .set("kv_num_heads", heads),
                3);
    OpProfile full = attention.apply(32L, 8192L);
    assertThat(attention.apply(4L, 8192L).macs())
        .isEqualTo(full.macs())
        .isEqualTo(2 * 32 * 64 * 8192L);
    assertThat(attention.apply(4L, 8192L).cycles().total()).isLessThan(full.cycles().total() / 2);
    assertThat(attention.apply(32L, 1024L).cycles().total()).isLessThan(full.cycles().total() / 2);
  }

  @Test
  void packedWeightsPayToBeUnpacked() {
    OpProfile packed =
        op(
            b ->
                b.custom(
                        Domains.MICROSOFT,
                        "MatMulNBits",
                        in(b, 1, 2048),
                        b.input("w", ElementType.UINT8, 2048, 64, 16),
                        in(b, 2048 * 64))
                    .set("K", 2048)
                    .set("N", 2048)
                    .set("block_size", 32));
    OpProfile plain = op(b -> b.node("MatMul", in(b, 1, 2048), in(b, 2048, 2048)));
    assertThat(packed.macs()).isEqualTo(plain.macs());
    assertThat(packed.cycles().compute()).isGreaterThan(plain.cycles().compute());
  }

  @Test
  void onlyTheChosenExpertsCountAsUsefulWork() {
    assertThat(
            op(b ->
                    b.custom(
                            Domains.MICROSOFT,
                            "MoE",
                            in(b, 16, 64),
                            in(b, 16, 8),
                            in(b, 8, 128, 64),
                            "",
                            in(b, 8, 64, 128))
                        .set("k", 2))
                .macs())
        .isEqualTo(16 * 2 * 2 * 64 * 128);
  }
}
