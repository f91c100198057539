package dev.tilewright.compiler.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Fixtures;
import dev.tilewright.device.profile.Latency;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.edit.EditScript;
import java.util.List;
import org.junit.jupiter.api.Test;

class SweepTest {
  private static final Design DENSE =
      new Design(TunedModels.dense(4, 64), Fixtures.settings("tilesPerIpu=8 dims.batch=4"));

  private static List<Sweep.Point> run(Design design, Sweep.Axis... axes) {
    return new Sweep(List.of(axes)).run(design, _ -> {});
  }

  private static Profile profile(Sweep.Point point) {
    Design design = point.trial().orElseThrow().design();
    return Compiler.compile(design.model(), design.settings()).profile();
  }

  @Test
  void eachPointIsWhatProfilingItGives() {
    List<Sweep.Point> points =
        run(
            DENSE,
            Sweep.Axis.of(Sweep.BATCH, "2, 16"),
            Sweep.Axis.of("replicatedGraphCount", "1 2"));
    assertThat(points)
        .extracting(point -> String.join("/", point.values()))
        .containsExactly("2/1", "16/1", "2/2", "16/2");
    assertThat(points.getLast().trial().orElseThrow().samplesPerSecond())
        .isEqualTo(
            Fixtures.profile(
                    DENSE.model(),
                    "tilesPerIpu=8 dims.batch=16 enableReplicatedGraphs=true replicatedGraphCount=2")
                .samplesPerSecond());
    assertThat(Sweep.best(points)).contains(points.getLast());
  }

  @Test
  void aPipelinesLatencyIsThatOfItsProfile() {
    Design pipelined =
        new Design(
            TunedModels.dense(6, 64),
            Fixtures.settings(
                TunedModels.TRAINED
                    + "tilesPerIpu=8 dims.batch=4 ipus=3 virtualGraphMode=Auto enablePipelining=true"));
    assertThat(run(pipelined, Sweep.Axis.of("accumulationFactor", "8, 64")))
        .allSatisfy(
            point ->
                assertThat(point.trial().orElseThrow().cyclesPerBatch())
                    .isEqualTo((double) Latency.of(profile(point))))
        .extracting(point -> Latency.of(profile(point)))
        .satisfies(latencies -> assertThat(latencies.getFirst()).isEqualTo(latencies.getLast()));
  }

  @Test
  void latencyIncludesTheResultsHoweverManyBatchesARunTakes() {
    assertThat(run(DENSE, Sweep.Axis.of("batchesPerStep", "1, 2, 50")))
        .extracting(point -> Latency.of(profile(point)))
        .containsOnly(
            Fixtures.profile(DENSE.model(), "tilesPerIpu=8 dims.batch=4").cycles().total());
  }

  @Test
  void theBatchIsChangedWhereverItIsGiven() {
    Design fixed = new Design(Fixtures.layers(2, 4, 32), Settings.DEFAULTS);
    Design shaped = new Design(DENSE.model(), Fixtures.settings("shapes.x=[4,64]"));
    for (Design design : List.of(DENSE, fixed, shaped)) {
      assertThat(
              profile(run(design, Sweep.Axis.of(Sweep.BATCH, "12")).getFirst()).run().batchSize())
          .isEqualTo(12);
    }
    Sweep.Point edited = run(fixed, Sweep.Axis.of(Sweep.BATCH, "12")).getFirst();
    assertThat(EditScript.apply(fixed.model(), edited.edits()))
        .isEqualTo(edited.trial().orElseThrow().design().model());
  }

  @Test
  void moreIpusAreUsedAndAPointThatDoesNotFitIsNeverTheBest() {
    Design large =
        new Design(TunedModels.dense(8, 256), Fixtures.settings("tilesPerIpu=2 dims.batch=4"));
    List<Sweep.Point> points = run(large, Sweep.Axis.of("ipus", "1,4"));
    assertThat(points).extracting(Sweep.Point::fits).containsExactly(false, true);
    assertThat(points.getLast().note()).contains("pipeline of 4");
    assertThat(Sweep.best(points.subList(0, 1))).isEmpty();
    assertThat(run(DENSE, Sweep.Axis.of("ipus", "4")).getFirst().note()).isEqualTo("4 replicas");
  }

  @Test
  void aValueThatBreaksARuleRefusesOnlyItsPoint() {
    List<Sweep.Point> points = run(DENSE, Sweep.Axis.of("availableMemoryProportion", "0.5, 7"));
    assertThat(points).extracting(Sweep.Point::verdict).containsExactly("fits", "refused");
    assertThat(points.getLast().note()).contains("availableMemoryProportion");
    assertThatThrownBy(() -> Sweep.Axis.of("bacth", "1")).isInstanceOf(SettingsException.class);
    assertThatThrownBy(() -> Sweep.Axis.of("ipus", " , "))
        .hasMessageContaining("at least one value");
  }
}
