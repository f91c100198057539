package dev.tilewright.profiler.measured;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.target.Targets;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.JsonReport;
import dev.tilewright.profiler.report.TextReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeasuredProfilesTest {
  private static final String AWKWARD = "a \"b\"\\\n\u00e9\uD83D\uDE00";

  /** Made-up figures in the layout of Poplar's summary. */
  private static final String MEMORY =
      """
      Target:
        Number of IPUs:         2
        Tiles per IPU:          1,472
        Memory Per-Tile:        624.0 kB
        Clock Speed (approx):   1,850.0 MHz

      Memory Usage:
        Total:
          Including Gaps:         9,000,000 B
          Excluding Gaps:
            By Memory Region:
              Non-interleaved:     3,000,000 B
              Interleaved:         1,000,500 B
            By Data Type:
                Variables:           4,000,000 B
                Control Code:              400 B
                Control Table:             100 B
          Maximum (Including Gaps): 700,000 (683.6 K) on tile 3
          Maximum (Excluding Gaps): 650,000 (634.8 K) on tile 3
      """;

  private static final String EXECUTION =
      """
      Execution:
        Total cycles:                                         10,000 (approx 5.4 microseconds)
        Tile average compute cycles (including idle threads): 6,000.2 (60.0% of total)
        Tile average compute cycles (excluding idle threads): 5,000.0 (50.0% of total)
        Tile average IPU exchange cycles:                     1,000.0 (10.0% of total)
        Tile average host exchange cycles:                    2,500.0 (25.0% of total)
        Tile average sync cycles:                             490.0 (4.9% of total)
      """;

  @TempDir Path folder;

  private static Profile summary(String text) {
    return MeasuredProfiles.ofSummary(text).orElseThrow();
  }

  private static String report(Profile profile) {
    var text = new StringWriter();
    TextReport.write("name", profile, 10, new PrintWriter(text));
    JsonReport.write("name", profile, new PrintWriter(text));
    return text.toString();
  }

  @Test
  void aSummaryOfMemoryHasTotalsButNoTilesOrCycles() throws IOException {
    Profile profile =
        ProfileFiles.read(Files.writeString(folder.resolve("summary.txt"), MEMORY)).profile();
    assertThat(profile.source()).isEqualTo(Profile.Source.MEASURED);
    assertThat(profile.target().name()).isEqualTo("bow");
    assertThat(profile.target().bytesPerTile()).isEqualTo(638_976);
    assertThat(profile.run().ipus()).isEqualTo(2);
    assertThat(profile.memory().totalBytes()).isEqualTo(4_000_500);
    assertThat(profile.memory().totalBytes(MemoryCategory.CONTROL_CODE)).isEqualTo(500);
    assertThat(profile.fits()).isFalse();
    assertThat(profile.absent())
        .contains(ProfilePart.CYCLES, ProfilePart.TILE_MEMORY, ProfilePart.OPS);
  }

  @Test
  void tileAveragesAreASplitOnlyWhenTheyAddUp() {
    assertThat(summary(EXECUTION).cycles()).isEqualTo(new CycleSplit(6000, 1000, 500, 2500, 0));
    assertThat(summary(EXECUTION).absent()).contains(ProfilePart.TARGET, ProfilePart.MEMORY);
    Profile waiting = summary(EXECUTION.replace("10,000", "90,000"));
    assertThat(waiting.cycles().total()).isEqualTo(90_000);
    assertThat(waiting.absent()).contains(ProfilePart.CYCLE_SPLIT);
    assertThat(waiting.warnings().getFirst()).contains("compute 6,000");
  }

  @Property(tries = 300, seed = "9")
  void aDamagedSummaryIsReadOrRefused(
      @ForAll @IntRange(max = 1000) int at,
      @ForAll @IntRange(max = 40) int cut,
      @ForAll @StringLength(max = 4) String noise,
      @ForAll long number) {
    String whole = MEMORY + EXECUTION;
    String damaged =
        whole.substring(0, at) + (cut % 2 == 0 ? noise : number) + whole.substring(at + cut);
    MeasuredProfiles.ofSummary(damaged)
        .ifPresent(
            profile -> {
              assertThat(profile.cycles().total()).isNotNegative();
              assertThat(report(profile)).contains("measured").doesNotContain("NaN", "Infinity");
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "notes.txt|hello: world|no Target, Memory Usage or Execution",
        "a.pva.json|{\"format\":\"tilewright-pva\",\"vers|damaged",
        "a.pva.json|{\"format\":\"tilewright-pva\",\"version\":2}|newer Tilewright",
        "renamed.json|{\"format\":\"tilewright-pva\"}|target.tiles is missing"
      })
  void refusesWithTheCause(String name, String text, String cause) throws IOException {
    Path file = Files.writeString(folder.resolve(name), text);
    assertThatThrownBy(() -> ProfileFiles.read(file))
        .isInstanceOf(ModelException.class)
        .hasMessageContainingAll(name, cause);
  }

  @Test
  void withoutAnSdkAProfilePopSaysHowToReadIt() throws IOException {
    Path file = Files.writeString(folder.resolve("profile.pop"), "");
    assertThatThrownBy(() -> MeasuredProfiles.read(file, new Bridge(Map.of())))
        .hasMessageContaining("python3 read_profile.py profile.pop");
  }

  /** Runs the real script against the stand-in for libpva in src/test/python. */
  private Profile throughTheScript(String contents) throws IOException {
    String path = System.getenv().getOrDefault("PATH", "");
    assumeTrue(
        Stream.of(path.split(java.io.File.pathSeparator, -1))
            .anyMatch(entry -> Files.isExecutable(Path.of(entry, "python3"))),
        "the script needs python3");
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.putAll(
        Map.of(
            "POPLAR_SDK_ENABLED",
            folder.toString(),
            "PYTHONPATH",
            Path.of("src/test/python").toAbsolutePath().toString(),
            "PYTHONDONTWRITEBYTECODE",
            "1"));
    return MeasuredProfiles.read(
        Files.writeString(folder.resolve("profile.pop"), contents), new Bridge(environment));
  }

  @Test
  void readsTilesStepsAndLivenessThroughTheScript() throws IOException {
    Profile profile = throughTheScript("ran");
    assertThat(profile.cycles()).isEqualTo(new CycleSplit(450, 30, 20, 100, 0));
    assertThat(profile.ops())
        .extracting(OpProfile::node)
        .containsExactly("StreamCopyMid", AWKWARD, "call/block/relu");
    assertThat(profile.ops().get(1).cycles().total()).isEqualTo(420);
    assertThat(profile.ops().get(1).tileBalance()).isEqualTo(0.75);
    MemoryProfile.Ipu ipu = profile.memory().ipus().getFirst();
    assertThat(ipu.bytes().toArray(2)).containsExactly(1000, 2000);
    assertThat(ipu.byCategory().get(MemoryCategory.ACTIVATIONS).toArray(2))
        .containsExactly(650, 1650);
    assertThat(profile.memory().peakStep(0, 1)).hasValue(2);
    assertThat(profile.absent())
        .containsExactlyInAnyOrder(
            ProfilePart.THROUGHPUT, ProfilePart.OP_MEMORY, ProfilePart.VARIABLES);

    Path saved = folder.resolve("saved.twprofile");
    ProfileFiles.write(new NamedProfile("saved", profile), saved);
    assertThat(report(ProfileFiles.read(saved).profile())).isEqualTo(report(profile));
  }

  @Test
  void aProgramThatNeverRanHasMemoryButNoCycles() throws IOException {
    Profile profile = throughTheScript("compiled");
    assertThat(profile.memory().maxTileBytes()).isEqualTo(2000);
    assertThat(profile.absent())
        .contains(ProfilePart.CYCLES, ProfilePart.OPS, ProfilePart.TIMELINE);
    assertThat(report(profile)).contains("measured");
  }

  @Test
  void matchesOpsToTheNodesOfAnEstimateByName() throws IOException {
    Profile measured = throughTheScript("ran");
    NodeId id = NodeId.fresh();
    var relu =
        new OpProfile(
            Optional.of(id),
            "block/relu",
            "Relu",
            Pass.FORWARD,
            0,
            0,
            OptionalInt.empty(),
            OptionalInt.empty(),
            CycleSplit.ZERO,
            0,
            0,
            0,
            1,
            Optional.empty(),
            List.of());
    var estimate =
        new Profile(
            Profile.Source.ESTIMATED,
            Targets.MK2,
            new Profile.Run(1, 1, 0, 2, 8),
            CycleSplit.ZERO,
            new MemoryProfile(List.of(), List.of(), List.of(), 0),
            List.of(relu),
            List.of(),
            new ProgramNode.Group("Program", 1, List.of()),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            Set.of(ProfilePart.TILE_MEMORY));
    Profile matched =
        MeasuredProfiles.matchedTo(MeasuredProfiles.matchedTo(measured, estimate), estimate);
    assertThat(matched.ops())
        .extracting(OpProfile::id)
        .containsExactly(Optional.empty(), Optional.empty(), Optional.of(id));
    assertThat(matched.ops().getLast().cycles().total()).isEqualTo(30);
    assertThat(matched.has(ProfilePart.THROUGHPUT)).isTrue();
    assertThat(new Comparison("Poplar", measured, estimate).counterpart(0)).contains(2);

    // A saved estimate has lost its node ids, and is matched by name all the same.
    Path saved = folder.resolve("estimate.twprofile");
    ProfileFiles.write(new NamedProfile("estimate", estimate), saved);
    assertThat(new Comparison("Poplar", measured, ProfileFiles.read(saved).profile()).changes())
        .extracting(Comparison.OpChange::label)
        .contains("block/relu")
        .noneMatch(label -> label.contains("relu ("));
  }

  /** patterns/pattern.cpp, getReplacementOpName, and patterns/adamdecompose.cpp. */
  @ParameterizedTest
  @CsvSource({
    "/layer.0/MatMul:MatMulOp/187/matmul/Conv_1, /layer.0/MatMul,",
    "/layer.0/MatMul:MatMulLhsGradOp_TransposeIn/190/copy, /layer.0/MatMul, BACKWARD",
    "norm/part3:MulArgGradOp:OpToIdentity/204, norm, BACKWARD",
    "dense/BiasAdd:0/101/add, dense/BiasAdd:0,",
    "conv/140/weightDeltas/Conv_3x3, conv, BACKWARD",
    "_var_update/311/scaledAdd, _var_update, UPDATE",
    "_accumulate/302, _var_update, UPDATE"
  })
  void readsTheNamesThatPopartGives(String step, String node, Pass pass) {
    assertThat(StepName.of(step).node()).isEqualTo(node);
    assertThat(StepName.of(step).pass()).isEqualTo(Optional.ofNullable(pass));
  }

  @Test
  void aGradientOpUnderItsForwardNameIsToldByWhenItRuns() {
    var steps = new Steps(2);
    for (String name :
        List.of(
            "relu/101",
            "dense:MatMulOp/102",
            "dense:MatMulLhsGradOp/120",
            "relu/110",
            "relu/101/again")) {
      steps.add("OnTileExecute", name, 0, TileRuns.ZERO);
    }
    assertThat(steps.ops())
        .extracting(op -> op.node() + " " + op.pass() + " " + op.steps())
        .containsExactly(
            "relu forward [0, 4]", "dense forward [1]", "dense backward [2]", "relu backward [3]");
  }

  @Test
  void roundedAveragesJustOverTheTotalKeepTheirSplit() {
    Profile profile = summary(EXECUTION.replace("490.0", "500.6"));
    assertThat(profile.cycles()).isEqualTo(new CycleSplit(5999, 1000, 501, 2500, 0));
  }

  @Test
  void eachOfSeveralSummariesIsReadAndSaysSo() throws IOException {
    Path log =
        Files.writeString(
            folder.resolve("log.txt"),
            MEMORY + EXECUTION + MEMORY + EXECUTION.replace("10,000", "20,000"));
    assertThat(ProfileFiles.readAll(log))
        .extracting(named -> named.profile().cycles().total())
        .containsExactly(10_000L, 20_000L);
    assertThat(ProfileFiles.read(log).profile().warnings())
        .anyMatch(note -> note.contains("summary 1 of the 2"));
  }
}
