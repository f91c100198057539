package dev.tilewright.app.window.profile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.util.List;
import org.junit.jupiter.api.Test;

class SweepTest {
  private static Snapshot example(String name) {
    Example example = Examples.named(name).orElseThrow();
    return Snapshot.of(example.model()).withSettings(Settings.fromToml(example.settings()));
  }

  private static Profile at(Sweep sweep, Snapshot start, String value) {
    Sweep.Point point = sweep.tryOut(start, value);
    return point.profile().orElseThrow(() -> new AssertionError(point.refusal()));
  }

  @Test
  void theBatchIsSetWhereverItIsGiven() {
    Snapshot symbolic = example("mlp");
    Snapshot fixed = Snapshot.of(new SetBatch(Dim.of(5)).apply(symbolic.model()));
    ValueInfo input = symbolic.model().graph().requiredInputs().getFirst();
    Snapshot shaped =
        symbolic.withSettings(
            Settings.DEFAULTS.with(
                InputOptions.SHAPES, input.name(), List.of(5L, input.dims().get(1).size())));

    assertThat(List.of(symbolic, fixed, shaped))
        .allSatisfy(
            start -> assertThat(at(Sweep.BATCH_SIZE, start, "12").run().batchSize()).isEqualTo(12));
  }

  @Test
  void eachSettingTakesEffect() {
    assertThat(at(Sweep.IPUS, example("mlp"), "2").ops()).anyMatch(op -> op.ipu() == 1);
    assertThat(at(Sweep.IPUS, example("mlp"), "1").run().ipus()).isOne();
    assertThat(at(Sweep.REPLICAS, example("mlp"), "2").run().replicas()).isEqualTo(2);
    assertThat(at(Sweep.PROPORTION, example("too-big"), "0.1").fits()).isTrue();
    assertThat(
            at(Sweep.PHASE_SCHEDULE, example("phase-overlap"), "BatchClusteredIO").cycles().total())
        .isLessThan(
            at(Sweep.PHASE_SCHEDULE, example("phase-overlap"), "Interleaving").cycles().total());
  }

  @Test
  void aRefusedValueKeepsItsReason() {
    assertThat(Sweep.BATCH_SIZE.tryOut(example("mlp"), "0").refusal())
        .contains("whole number from 1");
    assertThat(Sweep.PROPORTION.tryOut(example("mlp"), "7").refusal())
        .contains("availableMemoryProportion");
  }
}
