package dev.tilewright.compiler.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Fixtures;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tuning, fixing and splitting designs that train on several IPUs. */
class TuneSystemTest {
  private static Design design(Model model, String settings) {
    return new Design(model, Fixtures.settings(TunedModels.TRAINED + settings));
  }

  private static Profile profile(Design design) {
    return Compiler.compile(design.model(), design.settings()).profile();
  }

  private static Tuner.Result tune(Design design, Goal goal) {
    return Tuner.tune(design, goal.withTrials(30), Tuner.Progress.NONE);
  }

  @Test
  void everyTrialKeepsTheGlobalBatchAndTheBestUsesEveryIpu() {
    Tuner.Result result =
        tune(
            design(TunedModels.dense(4, 128), "tilesPerIpu=16 ipus=4 dims.batch=2"),
            Goal.DEFAULT.withGlobalBatch(OptionalLong.of(1000)));
    assertThat(result.trials())
        .hasSizeGreaterThan(5)
        .allSatisfy(
            trial -> {
              Settings settings = trial.design().settings();
              long samples =
                  settings.find(InputOptions.DIMS, "batch").orElseThrow()
                      * settings.get(PlacementOptions.REPLICAS)
                      * settings.get(TrainingOptions.ACCUMULATION_FACTOR);
              assertThat(samples).isBetween(980L, 1020L);
            });
    Profile best = profile(result.best().design());
    assertThat(best.fits()).isTrue();
    assertThat(best.run().batchSize()).isGreaterThan(2);
    assertThat(
            best.run().replicas()
                * best.firstReplicaOps().stream().map(OpProfile::ipu).distinct().count())
        .isEqualTo(4);
    assertThat(best.samplesPerSecond()).isEqualTo(result.best().samplesPerSecond());
  }

  @Test
  void heldSettingsStayInEveryTrial() {
    Design start =
        design(
            TunedModels.dense(4, 128),
            "tilesPerIpu=16 ipus=4 dims.batch=2 enableReplicatedGraphs=true replicatedGraphCount=2 autoRecomputation=NormOnly");
    Goal goal =
        Goal.DEFAULT
            .withGlobalBatch(OptionalLong.of(256))
            .holding(Set.of("replicatedGraphCount", "autoRecomputation"));
    assertThat(tune(start, goal).trials())
        .hasSizeGreaterThan(5)
        .allSatisfy(
            trial ->
                assertThat(trial.design().settings().entries())
                    .containsEntry("replicatedGraphCount", "2")
                    .containsEntry("autoRecomputation", "NormOnly"));
  }

  @Test
  void aGlobalBatchThatTheHeldSettingsRuleOutIsRefused() {
    Goal goal = Goal.DEFAULT.withGlobalBatch(OptionalLong.of(10)).holding(Set.of("dims.batch"));
    assertThatThrownBy(() -> tune(design(TunedModels.dense(2, 32), "dims.batch=64"), goal))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("global batch");
  }

  @Test
  void aTiedHeadJoinsItsEmbeddingOnTheFirstIpu() {
    Design split =
        BalancedSplit.over(
            design(
                TunedModels.tied(6, 512, 128),
                "tilesPerIpu=32 dims.batch=8 enablePipelining=true enableGradientAccumulation=true accumulationFactor=16"),
            3);
    Map<String, Node> nodes =
        split.nodes().collect(Collectors.toMap(node -> node.output(0), node -> node));
    assertThat(nodes.get("logits").annotations().ipu())
        .isEqualTo(nodes.get("embedded").annotations().ipu())
        .hasValue(0);
    assertThat(profile(split).firstReplicaOps().stream().map(OpProfile::ipu).distinct())
        .containsExactlyInAnyOrder(0, 1, 2);
  }

  @Test
  void noTrialSerialisesByAFactorThatDoesNotDivideItsAxis() {
    Design start = design(TunedModels.dense(2, 3 * 5 * 37), "tilesPerIpu=6 dims.batch=15");
    List<Trial> trials =
        Tuner.tune(start, Goal.DEFAULT.withTrials(80), Tuner.Progress.NONE).trials();
    List<Integer> factors =
        trials.stream()
            .flatMap(trial -> trial.design().nodes())
            .map(node -> node.attributes().getInt(Annotations.SERIALIZE_FACTOR, 1))
            .filter(factor -> factor > 1)
            .toList();
    assertThat(factors).isNotEmpty().allMatch(factor -> 555 % factor == 0);
  }

  @Test
  void heavyOptimiserStateIsOfferedOffChipAndFixesComeAsTheyAreFound() {
    Design start =
        design(
            TunedModels.dense(12, 256),
            "tilesPerIpu=20 dims.batch=4 enableGradientAccumulation=true accumulationFactor=64");
    assertThat(profile(start).fits()).isFalse();
    List<Integer> shown = new ArrayList<>();
    List<Fixes.Fix> fixes =
        Fixes.of(start, OptionalDouble.empty(), found -> shown.add(found.size()));
    assertThat(shown).startsWith(1, 2).endsWith(fixes.size());
    assertThat(fixes)
        .anySatisfy(
            fix -> {
              assertThat(fix.trial().design().settings().entries())
                  .containsEntry(
                      "optimizerStateTensorLocationSettings.location.storage", "OffChip");
              assertThat(profile(fix.trial().design()).fits()).isTrue();
            });
  }

  /** On 24 tiles, the set that is built step by step ends with a fix that is enough alone. */
  @ParameterizedTest
  @ValueSource(ints = {20, 24})
  void moreIpusCountTowardsAFixsCostAndNoSetHoldsAFixThatIsEnough(int tiles) {
    Design start =
        design(
            TunedModels.dense(12, 256),
            "dims.batch=4 enableGradientAccumulation=true accumulationFactor=4 tilesPerIpu="
                + tiles);
    List<Trial> enough =
        Fixes.of(start).stream().map(Fixes.Fix::trial).filter(Trial::fits).toList();
    assertThat(enough).anyMatch(fix -> fix.ipus() > 1).anyMatch(fix -> fix.ipus() == 1);
    double before = profile(start).cycles().total() / 16.0;
    assertThat(enough)
        .extracting(fix -> Math.max(before, fix.cyclesPerSample()) * fix.ipus())
        .isSorted();
    for (Trial set : enough) {
      assertThat(enough)
          .filteredOn(part -> set.title().contains(" + ") && !part.equals(set))
          .noneMatch(
              part ->
                  set.title().contains(part.title())
                      && part.cyclesPerSample() <= set.cyclesPerSample());
    }
  }

  @Test
  void aModelFarTooLargeIsOfferedAsManyIpusAsItNeeds() {
    var start =
        new Design(TunedModels.dense(32, 256), Fixtures.settings("tilesPerIpu=2 dims.batch=1"));
    assertThat(Fixes.of(start))
        .anyMatch(fix -> fix.trial().fits() && fix.title().startsWith("Split over 16 IPUs"));
  }

  @Test
  void streamedStateComesBackAsFarAsThereIsRoom() {
    Design start =
        design(
            TunedModels.dense(12, 256),
            "tilesPerIpu=20 dims.batch=4 enableGradientAccumulation=true accumulationFactor=4 optimizerStateTensorLocationSettings.location.storage=OffChip");
    Trial best = tune(start, Goal.DEFAULT).best();
    assertThat(best.fits()).isTrue();
    assertThat(best.design().settings().all(StorageOptions.OVERRIDES.storage()))
        .hasSizeBetween(2, 23);
    assertThat(best.samplesPerSecond()).isGreaterThan(1.1 * profile(start).samplesPerSecond());
  }

  @Test
  void whenNoSingleChangeIsEnoughASetIsOffered() {
    Design start =
        design(
            TunedModels.dense(16, 256),
            "tilesPerIpu=26 dims.batch=768 enableGradientAccumulation=true accumulationFactor=64");
    assertThat(Fixes.of(start))
        .anySatisfy(
            fix -> {
              assertThat(fix.title()).contains(" + ");
              assertThat(profile(fix.trial().design()).fits()).isTrue();
            });
  }

  @Test
  void aHeadroomThatLeavesNoByteHasNoFixThatFits() {
    var start =
        new Design(TunedModels.dense(2, 16), Fixtures.settings("tilesPerIpu=2 dims.batch=1"));
    assertThat(Fixes.of(start, OptionalDouble.of(0.9999999))).noneMatch(fix -> fix.trial().fits());
  }
}
