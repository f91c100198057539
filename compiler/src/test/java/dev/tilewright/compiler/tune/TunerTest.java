package dev.tilewright.compiler.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Fixtures;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TunerTest {
  /** Three matmuls of different sizes, which crowd the toy's tiles at the default proportion. */
  private static Model uneven(long rows) {
    ModelBuilder b = new ModelBuilder(11);
    long[] widths = {96, 320, 64, 192};
    String h = b.input("x", ElementType.FLOAT32, rows, widths[0]);
    for (int i = 0; i < 3; i++) {
      h = b.node("MatMul", h, b.randomWeight("w" + i, widths[i], widths[i + 1])).output("m" + i);
    }
    b.output(h);
    return b.build();
  }

  private static Settings withTileBytes(Path folder, long bytes, String more) throws IOException {
    return Fixtures.settings("tilesPerIpu=16 " + more)
        .with(
            DeviceOptions.TARGET,
            Files.writeString(folder.resolve("small.toml"), "bytesPerTile = " + bytes).toString());
  }

  private static Trial tune(Design design, int trials) {
    return Tuner.tune(design, Goal.DEFAULT.withTrials(trials), Tuner.Progress.NONE).best();
  }

  @ParameterizedTest
  @CsvSource({"1, 120000", "1, 136000", "2, 104000", "2, 156000"})
  void comesWithinTwoPercentOfExhaustiveSearch(int ipus, long tileBytes, @TempDir Path folder)
      throws IOException {
    Design start =
        new Design(uneven(384), withTileBytes(folder, tileBytes, "batchesPerStep=16 ipus=" + ipus));
    List<Double> rungs = List.of(0.05, 0.15, 0.3, 0.6, 1.0);
    double least = Double.POSITIVE_INFINITY;
    for (int combination = 0; combination < 125; combination++) {
      for (int cut = ipus == 1 ? 3 : 1; cut <= 3; cut++) {
        for (boolean pipelined : cut == 3 ? List.of(false) : List.of(false, true)) {
          Model model = start.model();
          for (int i = 0, digits = combination; i < 3; i++, digits /= 5) {
            Attributes own =
                Attributes.EMPTY
                    .with(Annotations.AVAILABLE_MEMORY, rungs.get(digits % 5).floatValue())
                    .with(Annotations.IPU, i < cut ? 0 : 1);
            model = Fixtures.annotated(model, "m" + i, a -> a.withAll(own));
          }
          Profile profile =
              Compiler.compile(model, start.settings().with(PlacementOptions.PIPELINING, pipelined))
                  .profile();
          least =
              profile.fits() && !profile.marginal()
                  ? Math.min(least, (double) profile.cycles().total())
                  : least;
        }
      }
    }
    Design tuned = tune(start, 250).design();
    Profile profile = Compiler.compile(tuned.model(), tuned.settings()).profile();
    assertThat(least).isFinite();
    assertThat(profile.fits()).isTrue();
    assertThat((double) profile.cycles().total()).isLessThanOrEqualTo(1.02 * least);
  }

  @Test
  void theSameSeedAndTrialsGiveTheSameAnswerAndItsEditReproducesIt(@TempDir Path folder)
      throws IOException {
    Design start = new Design(uneven(384), withTileBytes(folder, 70000, "ipus=2"));
    Design first = tune(start, 40).design();
    assertThat(tune(start, 40).design()).isEqualTo(first);
    assertThat(first.editFrom(start.model(), "Tune").apply(start.model()))
        .isEqualTo(first.model())
        .isNotEqualTo(start.model());
    assertThat(first.settings().entries()).doesNotContainKeys("precision", "partialsType");
  }

  @Test
  void pinnedAnnotationsStay() {
    Model annotated =
        Fixtures.annotated(
            Fixtures.layers(6, 256, 256),
            "m1",
            a -> a.with(Annotations.IPU, 1).with(Annotations.AVAILABLE_MEMORY, 0.01f));
    Model pinned = Pins.set(annotated, annotated.graph().nodes(), true).apply(annotated);
    Tuner.Result result =
        Tuner.tune(
            new Design(pinned, Fixtures.settings("target=toy ipus=2 batchesPerStep=32")),
            Goal.DEFAULT.withTrials(30),
            Tuner.Progress.NONE);
    assertThat(result.trials())
        .hasSizeGreaterThan(5)
        .allSatisfy(
            trial -> {
              Annotations kept =
                  trial.design().model().graph().producer("m1").orElseThrow().annotations();
              assertThat(kept.ipu()).hasValue(1);
              assertThat(kept.availableMemoryProportion()).hasValue(0.01);
            });
  }

  @Test
  void weightsThatExceedTheChipAreStreamed(@TempDir Path folder) throws IOException {
    Trial best =
        tune(new Design(Fixtures.layers(16, 8, 256), withTileBytes(folder, 150_000, "")), 40);
    assertThat(best.fits()).isTrue();
    assertThat(best.design().settings().find(PhaseOptions.PHASES)).isPresent();
    assertThat(best.design().settings().all(StorageOptions.OVERRIDES.storage())).isNotEmpty();
  }

  @Test
  void trainingIsPipelinedOnlyWhereItsUpdatesStayTheSame() {
    Model model = Fixtures.layers(8, 128, 128);
    String training = "tilesPerIpu=16 ipus=2 loss=loss batchesPerStep=16";
    assertThat(
            tune(new Design(model, Fixtures.settings(training)), 20)
                .design()
                .settings()
                .get(PlacementOptions.PIPELINING))
        .isFalse();
    assertThat(
            tune(
                    new Design(
                        model,
                        Fixtures.settings(
                            training + " enableGradientAccumulation=true accumulationFactor=16")),
                    20)
                .design()
                .settings()
                .get(PlacementOptions.PIPELINING))
        .isTrue();
  }

  @Test
  void eachObjectiveWinsAtItsOwnFigure() {
    Design start =
        new Design(
            Fixtures.layers(8, 256, 128),
            Fixtures.settings("tilesPerIpu=16 ipus=2 batchesPerStep=32"));
    Function<Goal.Objective, Trial> best =
        objective ->
            Tuner.tune(
                    start,
                    new Goal(
                        objective, false, false, OptionalDouble.empty(), Duration.ofDays(1), 40, 0),
                    Tuner.Progress.NONE)
                .best();
    Trial fastest = best.apply(Goal.Objective.THROUGHPUT);
    assertThat(best.apply(Goal.Objective.LATENCY).cyclesPerBatch())
        .isLessThan(fastest.cyclesPerBatch());
    assertThat(best.apply(Goal.Objective.MEMORY).maxTileBytes()).isLessThan(fastest.maxTileBytes());
  }

  @Test
  void whenNothingFitsItSaysHowNearAndWhatIsNeeded(@TempDir Path folder) throws IOException {
    ModelBuilder b = new ModelBuilder(11);
    b.output(b.op("Relu", b.input("x", ElementType.FLOAT32, 1, 400_000)));
    Tuner.Result result =
        Tuner.tune(
            new Design(b.build(), withTileBytes(folder, 80_000, "")),
            Goal.DEFAULT.withTrials(20),
            Tuner.Progress.NONE);
    assertThat(result.explanation().getFirst()).startsWith("Does not fit: largest tile");
    assertThat(result.explanation().getLast()).contains("Use half precision");
  }

  @Test
  void stoppingKeepsTheBestSoFar() {
    assertThat(
            Tuner.tune(
                    new Design(uneven(64), Fixtures.settings("target=toy ipus=2")),
                    Goal.DEFAULT,
                    (trial, _) -> trial.number() < 2)
                .trials())
        .hasSize(3);
  }

  @Test
  void aFixCostsWhatItSaysAndThoseThatFitComeFirst(@TempDir Path folder) throws IOException {
    Design start = new Design(uneven(384), withTileBytes(folder, 84000, ""));
    Profile before = Compiler.compile(start.model(), start.settings()).profile();
    List<Fixes.Fix> fixes = Fixes.of(start, OptionalDouble.of(0));
    assertThat(before.fits()).isFalse();
    assertThat(fixes.getFirst().trial().fits()).isTrue();
    assertThat(fixes)
        .extracting(Fixes.Fix::title)
        .anyMatch(title -> title.contains("proportion"))
        .anyMatch(title -> title.contains("IPUs"))
        .contains("Use half precision");
    for (Fixes.Fix fix : fixes) {
      Profile after =
          Compiler.compile(fix.trial().design().model(), fix.trial().design().settings()).profile();
      assertThat(fix.bytesSaved())
          .isEqualTo(before.memory().maxTileBytes() - after.memory().maxTileBytes());
      assertThat(fix.cyclesPaid())
          .isCloseTo((after.cycles().total() - before.cycles().total()) / 384.0, within(1e-6));
    }
  }

  @Test
  void byDefaultTheResultIsNotMarginal() {
    var start = new Design(Fixtures.layers(3, 256, 512), Fixtures.settings("tilesPerIpu=10"));
    Trial safe = Tuner.tune(start, Goal.DEFAULT.withTrials(60), Tuner.Progress.NONE).best();
    Trial tight =
        Tuner.tune(
                start,
                new Goal(
                    Goal.Objective.THROUGHPUT,
                    false,
                    false,
                    OptionalDouble.of(0),
                    Duration.ofDays(1),
                    60,
                    0),
                Tuner.Progress.NONE)
            .best();
    assertThat(safe.fits()).isTrue();
    assertThat(safe.marginal()).isFalse();
    assertThat(tight.fits()).isTrue();
    assertThat(tight.capacityBytes())
        .isEqualTo(tight.tileBytes())
        .isGreaterThan(safe.capacityBytes());
  }
}
