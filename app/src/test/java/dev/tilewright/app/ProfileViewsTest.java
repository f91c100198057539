package dev.tilewright.app;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.BlockTree;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.Liveness;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.analysis.NextStep;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.OpTree;
import dev.tilewright.profiler.analysis.Roofline;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.analysis.Track;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.Columns;
import dev.tilewright.profiler.chart.CycleColumns;
import dev.tilewright.profiler.chart.MemoryColumns;
import dev.tilewright.profiler.chart.RooflineChart;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.Export;
import dev.tilewright.profiler.report.JsonReport;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.awt.image.BufferedImage;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** On real programs, the views agree with one another, with the JSON and with a saved copy. */
class ProfileViewsTest {
  private static final List<Named<Profile>> PROFILES =
      Stream.of("too-big", "four-ipu", "phase-overlap", "mlp")
          .flatMap(ProfileViewsTest::variants)
          .toList();

  private static Stream<Named<Profile>> variants(String name) {
    Example example = Examples.named(name).orElseThrow();
    return Stream.concat(Stream.of(example.settings()), example.variants().values().stream())
        .distinct()
        .map(
            settings ->
                Named.of(
                    name,
                    Compiler.compile(example.model(), Settings.fromToml(settings)).profile()));
  }

  static List<Named<Profile>> profiles() {
    return PROFILES;
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void blocksAddUpToTheOpsAndNoOpIsAboveItsRoof(Profile profile) {
    BlockTree cycles = BlockTree.of(profile, BlockTree.Measure.CYCLES, Map.of());
    assertThat(cycles.total())
        .isEqualTo(OpGroup.of("", OpGroup.ofEveryMicroBatch(profile), profile).cycles().total());
    assertThat(cycles.children().stream().mapToLong(BlockTree::total).sum())
        .isEqualTo(cycles.total());
    assertThat(BlockTree.of(profile, BlockTree.Measure.MEMORY, Map.of()).total())
        .isBetween(1L, profile.memory().totalBytes());
    Roofline roofline = Roofline.of(profile);
    assertThat(roofline.points())
        .isNotEmpty()
        .allMatch(point -> point.rate() <= roofline.roofAt(point) * (1 + 1e-9));
    assertThat(roofline.points().stream().flatMap(point -> point.ops().ops().stream()))
        .containsAll(
            OpGroup.ofEveryMicroBatch(profile).stream()
                .filter(
                    op ->
                        profile.ops().get(op).pass() != Pass.IO
                            && profile.ops().get(op).cycles().compute() > 0)
                .toList());
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void aPlansPartsCoverItsDimensionsOnTheTilesThatItNames(Profile profile) {
    List<PlanReport> plans = profile.ops().stream().flatMap(op -> op.plan().stream()).toList();
    assertThat(plans)
        .isNotEmpty()
        .allSatisfy(
            plan -> {
              PlanLayout layout = plan.layout().orElseThrow();
              assertThat(plan.summary()).contains(" on " + layout.tiles() + " tile");
              assertThat(layout.splits())
                  .allMatch(
                      split -> split.largest() * split.parts() * split.loops() >= split.extent());
            });
  }

  @Test
  void theRooflineNamesTheSelectedOneOfOpsThatCostTheSame() {
    Profile profile = profile("transformer", "");
    List<Integer> alike = Roofline.of(profile).points().getFirst().ops().ops();
    assertThat(alike).hasSizeGreaterThan(1);
    var last = new BitSet();
    last.set(alike.getLast());
    assertThat(
            new RooflineChart(Subject.of(profile), ChartTheme.LIGHT)
                .mark(last)
                .orElseThrow()
                .title())
        .startsWith(profile.ops().get(alike.getLast()).node());
  }

  @Test
  void aWeightOfAnOutlinedLayerBelongsToTheOpThatUsesIt() {
    Profile profile = profile("transformer", "");
    assertThat(profile.ops()).anyMatch(op -> op.type().equals("CallCopy"));
    assertThat(profile.memory().variables())
        .filteredOn(variable -> variable.category() == MemoryCategory.WEIGHTS)
        .isNotEmpty()
        .noneMatch(variable -> profile.ops().get(variable.op()).type().equals("CallCopy"));
  }

  @Test
  void everyIpuOfATensorParallelGroupCountsInTheWholeRunsFigures() {
    Profile one = profile("transformer", "");
    Profile four = profile("transformer", "tensorParallel = 4\nipus = 4");
    double work = Metric.SHARE_OF_PEAK.of(one).orElseThrow() * one.cycles().total();
    assertThat(Metric.SHARE_OF_PEAK.of(four).orElseThrow() * four.cycles().total() * 4)
        .isBetween(0.99 * work, 2 * work);
    assertThat(BlockTree.of(four, BlockTree.Measure.MEMORY, Map.of()).amounts().getFirst())
        .isEqualTo(four.memory().totalBytes(MemoryCategory.WEIGHTS));
  }

  @Test
  void theNextStepIsWhatBearsMostOnTheRun() {
    assertThat(NextStep.of(profile("too-big", "")).orElseThrow().action())
        .isEqualTo("Suggest fixes");
    assertThat(
            NextStep.of(
                    profile(
                        "transformer",
                        "virtualGraphMode = \"Auto\"\nipus = 2\nsyntheticDataMode = \"Zeros\""))
                .orElseThrow()
                .advice())
        .contains("take turns");
    assertThat(NextStep.of(profile("phase-overlap", "")).orElseThrow().advice())
        .contains("waits for transfers");
  }

  private static Profile profile(String name, String more) {
    Example example = Examples.named(name).orElseThrow();
    return Compiler.compile(example.model(), Settings.fromToml(more + "\n" + example.settings()))
        .profile();
  }

  private static JsonNode json(Profile profile) {
    var text = new StringWriter();
    JsonReport.write("m", profile, text);
    return new JsonMapper().readTree(text.toString());
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void categoriesAndLivenessEachSumToTheTilesBytes(Profile profile) {
    JsonNode tiles = json(profile).at("/memory/tileBytes");
    int count = profile.target().tilesPerIpu();
    for (boolean byLiveness : List.of(false, true)) {
      Columns columns = new MemoryColumns(Subject.of(profile), byLiveness, OptionalInt.empty());
      int withoutGaps = columns.series().size() - 1;

      assertThat(
              IntStream.range(0, columns.size())
                  .mapToLong(
                      tile ->
                          (long)
                              (1024
                                  * IntStream.range(0, withoutGaps)
                                      .mapToDouble(layer -> columns.value(layer, tile))
                                      .sum()))
                  .toArray())
          .isEqualTo(
              IntStream.range(0, tiles.size() * count)
                  .mapToLong(tile -> tiles.get(tile / count).get(tile % count).asLong())
                  .toArray());
    }
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void aTilesLivenessPeaksAtItsBytesAndItsTensorsAddUpToThat(Profile profile) {
    for (int ipu = 0; ipu < profile.run().ipus(); ipu++) {
      MemoryProfile.Ipu memory = profile.memory().ipus().get(ipu);
      for (int tile : List.of(memory.bytes().maxTile(), 700, profile.target().tilesPerIpu() - 1)) {
        var liveness = new Liveness(profile, ipu, OptionalInt.of(tile));
        int peak = liveness.peak().orElseThrow();
        long code =
            memory.byCategory().entrySet().stream()
                .filter(part -> part.getKey().isCode())
                .mapToLong(part -> part.getValue().get(tile))
                .sum();

        assertThat(liveness.alwaysLive() + liveness.temporary(peak))
            .isEqualTo(memory.bytes().get(tile));
        assertThat(
                code
                    + liveness.holdings(liveness.point(peak)).stream()
                        .mapToLong(Liveness.Holding::bytes)
                        .sum())
            .isEqualTo(memory.bytes().get(tile));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void theLanesAndTheTraceEndAtTheTotal(Profile profile, @TempDir Path folder) {
    long total = json(profile).at("/cycles/total").asLong();
    Export.TRACE.write("m", Subject.of(profile), folder.resolve("t.trace.json"));
    double micros =
        new JsonMapper()
            .readTree(folder.resolve("t.trace.json"))
            .get("traceEvents")
            .valueStream()
            .mapToDouble(event -> event.path("ts").asDouble(0) + event.path("dur").asDouble(0))
            .max()
            .orElseThrow();

    assertThat(Track.of(profile).stream().mapToLong(Track::end).max()).hasValue(total);
    assertThat(micros).isCloseTo(profile.seconds() * 1e6, within(0.002));
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void everyGroupingAddsUpToTheSameCycles(Profile profile) {
    long cycles =
        json(profile).get("ops").valueStream().mapToLong(op -> op.get("cycles").asLong()).sum()
            / profile.run().replicas();
    for (Grouping grouping : Grouping.values()) {
      Columns columns =
          new CycleColumns(Subject.of(profile), new CycleColumns.Options(grouping, false, true));

      assertThat(IntStream.range(0, columns.size()).mapToDouble(columns::total).sum())
          .isEqualTo((double) cycles);
      assertThat(
              OpTree.of(Subject.of(profile), grouping, "").stream()
                  .mapToLong(row -> row.now().cycles().total())
                  .sum())
          .isEqualTo(cycles);
    }
    assertThat(Metric.SHARE_OF_PEAK.of(profile).orElseThrow()).isStrictlyBetween(0.0, 1.0);
  }

  @ParameterizedTest
  @MethodSource("profiles")
  void aSavedCopyIsTheSameButForItsNodeIds(Profile profile, @TempDir Path folder) {
    ProfileFiles.write(new NamedProfile("m", profile), folder.resolve("m.twprofile"));
    Profile read = ProfileFiles.read(folder.resolve("m.twprofile")).profile();

    assertThat(json(read)).isEqualTo(json(profile));
    assertThat(List.of(read.memory(), read.steps(), read.program(), read.timeline(), read.target()))
        .isEqualTo(
            List.of(
                profile.memory(),
                profile.steps(),
                profile.program(),
                profile.timeline(),
                profile.target()));
    assertThat(new Comparison("saved", read, profile).changes()).isEmpty();
  }

  @Test
  void anUpdateThatAccumulationMakesRareIsNotRankedWithTheOpsOfEveryMicroBatch() {
    Example example = Examples.named("mlp").orElseThrow();
    Settings training = Settings.fromToml(requireNonNull(example.variants().get("train")));
    Profile each =
        Compiler.compile(example.model(), training.with("batchesPerStep", "8")).profile();
    Profile rare =
        Compiler.compile(
                example.model(),
                training.with("enableGradientAccumulation", "true").with("accumulationFactor", "8"))
            .profile();

    assertThat(OpGroup.ofEveryMicroBatch(each))
        .map(each.ops()::get)
        .anyMatch(op -> op.pass() == Pass.UPDATE);
    assertThat(OpGroup.ofEveryMicroBatch(rare))
        .map(rare.ops()::get)
        .isNotEmpty()
        .noneMatch(op -> op.pass() == Pass.UPDATE);
    long usual = OpGroup.of("", OpGroup.ofEveryMicroBatch(rare), rare).cycles().total();
    assertThat(OpStory.of(Subject.of(rare), OpGroup.firstReplica(rare)).rows())
        .extracting(Details.Row::text)
        .anyMatch(text -> text.startsWith(Units.exact(usual) + " cycles"))
        .anyMatch(text -> text.startsWith("Not in every micro-batch"));
  }

  @ParameterizedTest
  @EnumSource(StandardChart.class)
  void everyChartShowsThePinnedProfile(StandardChart kind) {
    Example example = Examples.named("too-big").orElseThrow();
    Profile lowered =
        Compiler.compile(
                example.model(),
                Settings.fromToml(example.settings()).with("availableMemoryProportion", "0.1"))
            .profile();
    Subject alone = Subject.of(lowered);

    assertThat(pixels(kind, alone.against("first", PROFILES.getFirst().getPayload())))
        .isNotEqualTo(pixels(kind, alone.against("itself", lowered)));
  }

  private static int[] pixels(StandardChart kind, Subject subject) {
    BufferedImage image = kind.of(subject, ChartTheme.DARK).image(500, 160, 1);
    return image.getRGB(0, 0, 500, 160, null, 0, 500);
  }
}
