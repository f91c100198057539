package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.front.OpenSize;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Fixes;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Profile.Verdict;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.profile.Uncounted.Cause;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.AlikeWarnings;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A verdict is given only on what was counted. */
class VerdictTest {
  /**
   * {@code y = Mystery(x) × w}, with the shape of the unknown operator's result declared or not.
   */
  private static Model withMystery(long width, boolean declared) {
    var b = new ModelBuilder(17);
    String x = b.input("x", ElementType.FLOAT32, 4, width);
    b.output(
        b.node("MatMul", b.node("Relu", x).output("a"), b.randomWeight("w", width, width))
            .output("y"));
    Model model = b.build();
    Graph graph =
        model
            .graph()
            .mapNodes(
                node ->
                    node.is("Relu")
                        ? Node.of(
                            "elsewhere", "Mystery", List.of("x"), List.of("a"), Attributes.EMPTY)
                        : node);
    return model
        .withOpset("elsewhere", 1)
        .withGraph(
            graph.withValueInfos(
                declared
                    ? List.of(ValueInfo.of("a", TensorType.of(ElementType.FLOAT32, 4, width)))
                    : List.of()));
  }

  private static Model withDims(Model model, Dim... dims) {
    return model.withGraph(
        model
            .graph()
            .withInputs(
                List.of(
                    ValueInfo.of(
                        "x", TensorType.of(ElementType.FLOAT32, 1).withDims(List.of(dims))))));
  }

  @Test
  void anOperatorWithoutARuleLeavesNoVerdict() {
    Profile profile = profile(withMystery(64, false), "");
    assertThat(profile.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(profile.fits()).isFalse();
    assertThat(profile.knowsThroughput()).isFalse();
    assertThat(profile.uncounted())
        .extracting(Uncounted::summary)
        .containsExactly("no rule for Mystery", "MatMul left to the host");
    assertThatThrownBy(() -> Fixes.of(new Design(withMystery(64, false), Settings.DEFAULTS)))
        .hasMessageContaining("no rule for Mystery");
  }

  @Test
  void theCountedPartAloneCanOverflow() {
    assertThat(profile(withMystery(1024, true), "tilesPerIpu=4").verdict())
        .isEqualTo(Verdict.DOES_NOT_FIT);
  }

  @Test
  void aWeightlessTailOnTheHostKeepsTheVerdict() {
    var b = new ModelBuilder(17);
    b.output(
        b.op(
            "NonZero",
            b.op("MatMul", b.input("x", ElementType.FLOAT32, 4, 64), b.randomWeight("w", 64, 64))));
    Profile profile = profile(b.build(), "");
    assertThat(profile.hostOps()).containsExactly("NonZero");
    assertThat(profile.verdict()).isEqualTo(Verdict.FITS);
    assertThat(profile.knowsThroughput()).isTrue();
  }

  @Test
  void onlyTheBatchMayBeGuessed() {
    Model model =
        withDims(Fixtures.layers(1, 4, 8), Dim.named("batch"), Dim.named("sequence"), Dim.of(8));
    assertThat(profile(model, "").uncounted())
        .containsExactly(
            new Uncounted(
                Cause.GUESSED_SIZE,
                List.of("dims.sequence"),
                "Set, for example, dims.sequence = 128."));
    assertThat(profile(model, "dims.sequence=16").verdict()).isEqualTo(Verdict.FITS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "N 3 height width | 1 224 224",
        "seq_len batch 8 | 128 1",
        "batch_size 2 past_sequence_length 8 | 1 1023"
      })
  void proposesUsualSizes(String declared, String proposed) {
    Dim[] dims =
        Stream.of(declared.split(" ", -1))
            .map(dim -> dim.matches("\\d+") ? Dim.of(Long.parseLong(dim)) : Dim.named(dim))
            .toArray(Dim[]::new);
    List<OpenSize> open = OpenSize.of(withDims(Fixtures.layers(1, 4, 8), dims), Settings.DEFAULTS);
    assertThat(open).extracting(OpenSize::proposal).containsExactly(proposed.split(" ", -1));
    assertThat(open).filteredOn(OpenSize::onlyBatch).hasSize(1);
  }

  @Test
  void aModelBehindAnIfSaysWhichInputChoosesTheBranch() {
    var b = new ModelBuilder(17);
    String x = b.input("x", ElementType.FLOAT32, 4, 64);
    Function<Integer, Graph> branch =
        width -> {
          ModelBuilder body = b.subgraph();
          body.output(body.op("MatMul", x, b.randomWeight("w" + width, 64, width)));
          return body.graph("to" + width);
        };
    b.output(
        b.node("If", b.input("use_cache_branch", ElementType.BOOL, 1))
            .set("then_branch", branch.apply(8))
            .set("else_branch", branch.apply(16))
            .output("y"));
    Profile open = profile(b.build(), "");
    assertThat(open.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(open.uncounted().getFirst().remedy())
        .contains("Set values.use_cache_branch to choose a branch");
    assertThat(profile(b.build(), "values.use_cache_branch=1").verdict()).isEqualTo(Verdict.FITS);
  }

  @Test
  void manyWarningsOfOneKindAreOne() {
    List<Problem> many =
        IntStream.range(0, 100)
            .mapToObj(i -> Problem.warning("Odd 'n" + i + "' has no rule", "", NodeId.fresh()))
            .toList();
    assertThat(AlikeWarnings.merged(many))
        .singleElement()
        .satisfies(
            one -> {
              assertThat(one.message()).isEqualTo("Odd 'n0' has no rule (and 99 more like it)");
              assertThat(one.nodes()).hasSize(100);
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "weightTensorLocationSettings.location.replicatedTensorSharding=On | with one replica",
        "weightTensorLocationSettings.location.storageTileSet=IO | without IO tiles",
        "optimizer.defaultLearningRate=0.3 | without a loss",
        "loss=loss optimizer.defaultBeta1=0.5 | unless optimizer.type is Adam",
        "ipus=4 | only the first of its 4 IPUs"
      })
  void aSettingThatChangesNothingSaysSo(String settings, String why) {
    assertThat(profile(Fixtures.layers(1, 4, 8), settings).warnings())
        .singleElement()
        .asString()
        .contains(why);
  }

  @Test
  void anAnnotationThatChangesNothingSaysSo() {
    Model placed = Fixtures.layers(2, 4, 8, ModelBuilder::virtualGraph);
    assertThat(profile(placed, "ipus=2 virtualGraphMode=Auto").warnings())
        .singleElement()
        .asString()
        .startsWith("The IPU has no effect under virtualGraphMode = Auto");
  }

  @Test
  void anUnknownOperatorsReadersStayOnTheIpuWhenItsShapeIsKnown() {
    for (Profile profile :
        List.of(
            profile(withMystery(64, true), ""),
            profile(withMystery(64, false), "shapes.a=[4,64]"))) {
      assertThat(profile.hostOps()).isEmpty();
      assertThat(profile.ops().stream().mapToLong(OpProfile::macs).sum()).isEqualTo(4 * 64 * 64);
      assertThat(profile.verdict()).isEqualTo(Verdict.UNKNOWN);
    }
  }
}
