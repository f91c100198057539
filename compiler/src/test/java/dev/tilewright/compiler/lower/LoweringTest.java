package dev.tilewright.compiler.lower;

import static dev.tilewright.onnx.tensor.ElementType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.build.ModelBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoweringTest {
  private final ModelBuilder b = new ModelBuilder(13);
  private final String x = b.input("x", FLOAT32, 256, 256);

  private Compilation compile(Settings settings, String... outputs) {
    b.output(outputs);
    return Compiler.compile(b.build(), settings);
  }

  private Compilation compile(String... outputs) {
    return compile(Settings.DEFAULTS.with(CodeOptions.OUTLINING, false), outputs);
  }

  private String named(String name, String type, String... operands) {
    return b.node(type, operands).named(name).output(name);
  }

  private static Buffer buffer(Compilation result, String name) {
    return result.program().buffers().stream()
        .filter(buffer -> buffer.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static List<String> supersteps(Compilation result, String node) {
    Profile profile = result.profile();
    return profile.ops().stream()
        .filter(op -> op.node().equals(node) && op.pass() == Pass.FORWARD)
        .flatMap(op -> op.steps().stream())
        .flatMap(step -> profile.steps().get(step).work().supersteps().stream())
        .map(Superstep::name)
        .toList();
  }

  @Test
  void aChainOfElementwiseNodesWorksInPlaceButIsNotFused() {
    Compilation result = compile(named("c", "Tanh", named("b", "Exp", named("a", "Neg", x))));

    assertThat(supersteps(result, "a")).containsExactly("Neg");
    assertThat(supersteps(result, "c")).containsExactly("Tanh");
    assertThat(buffer(result, "c").alias())
        .isEqualTo(new Buffer.Alias.Overwrites(buffer(result, "b").id()));
    assertThat(result.profile().memory().totalBytes(MemoryCategory.ACTIVATIONS))
        .isEqualTo(256 * 256 * 4);
  }

  @Test
  void aValueThatIsNeededLaterIsNotOverwritten() {
    String kept = named("a", "Neg", x);
    Compilation result = compile(named("c", "Add", named("b", "Exp", kept), kept));

    assertThat(supersteps(result, "b")).containsExactly("Exp");
    assertThat(buffer(result, "b").alias()).isEqualTo(Buffer.Alias.NONE);
  }

  @Test
  void bytesAreNotOverwrittenWhileAViewOfThemIsStillRead() {
    String owner = named("a", "Neg", x);
    String view = named("view", "Transpose", owner);
    Compilation result = compile(named("sum", "Add", owner, view));

    assertThat(buffer(result, "view").alias())
        .isEqualTo(new Buffer.Alias.ViewOf(buffer(result, "a").id()));
    assertThat(buffer(result, "sum").alias()).isEqualTo(Buffer.Alias.NONE);
    assertThat(supersteps(result, "view")).isEmpty();
    assertThat(supersteps(result, "sum")).contains("transpose operand");
  }

  @Test
  void anInputIsLaidOutForItsFirstConsumerEvenThroughAView() {
    String weights = b.input("w", FLOAT32, 256, 256);
    Compilation result = compile(named("y", "MatMul", named("view", "Transpose", x), weights));

    assertThat(supersteps(result, "y"))
        .isNotEmpty()
        .noneMatch(name -> name.startsWith("transpose"));
    assertThat(buffer(result, "x").mapping()).isInstanceOf(TileMapping.Blocked.class);
  }

  @Test
  void aResultThatIsContiguousTheWrongWayIsTransposed() {
    String y = named("y", "Relu", x);
    Compilation result = compile(named("z", "MatMul", y, y));

    assertThat(supersteps(result, "z"))
        .contains("transpose right operand")
        .doesNotContain("transpose left operand");
  }

  @Test
  void callsOfOneFunctionShareItsCode() {
    String y = x;
    for (int layer = 0; layer < 8; layer++) {
      y = b.op("Softmax", b.op("MatMul", y, b.randomWeight("w", 256, 256)));
    }
    long outlined =
        compile(Settings.DEFAULTS, y).profile().memory().totalBytes(MemoryCategory.EXCHANGE_CODE);

    assertThat(compile().profile().memory().totalBytes(MemoryCategory.EXCHANGE_CODE))
        .isGreaterThan(3 * outlined);
  }

  @Test
  void smallWeightsDoNotPileUpOnTheFirstTile() {
    String y = x;
    for (int layer = 0; layer < 20; layer++) {
      y = b.op("Add", y, b.randomWeight("bias", 256));
    }
    MemoryProfile.Ipu ipu = compile(y).profile().memory().ipus().getFirst();

    assertThat(ipu.byCategory().get(MemoryCategory.WEIGHTS))
        .isEqualTo(TileRuns.uniform(20 * 8, 128));
  }
}
