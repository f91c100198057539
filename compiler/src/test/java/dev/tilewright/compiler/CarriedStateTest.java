package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.compiler.state.StatePairs;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Tuner;
import dev.tilewright.device.exec.Blocks;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CarriedStateTest {
  private static final long[] TOKENS = {5, 9, 2, 40};

  private static NdArray mask(int ones, int length) {
    return NdArray.ofLongs(
        ElementType.INT32,
        Shape.of(1, length),
        LongStream.range(0, length).map(i -> i < ones ? 1 : 0).toArray());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "tensorParallel=2",
        "tensorParallel=4",
        "ipus=4 tensorParallel=2 virtualGraphMode=Auto",
        "precision=half"
      })
  void tokenByTokenGivesWhatTheWholePromptDoes(String arrangement) {
    Model model = Decoders.of(true, 2);
    NdArray whole;
    try (Session session =
        Sessions.open(
            model, settings("target=toy dims.batch=1 dims.tokens=4 dims.past=0 dims.total=4"))) {
      whole =
          session
              .run(
                  RunInputs.completed(
                      Map.of(
                          "ids",
                          NdArray.ofLongs(Shape.of(1, 4), TOKENS),
                          "attention_mask",
                          mask(4, 4)),
                      session,
                      1))
              .get("logits");
    }
    try (Session session =
        Sessions.open(
            model,
            settings(
                "target=toy dims.batch=1 dims.tokens=1 dims.past=6 dims.total=6"
                    + Decoders.CARRIED
                    + arrangement))) {
      for (int i = 0; i < TOKENS.length; i++) {
        Map<String, NdArray> results =
            session.run(
                Map.of(
                    "ids",
                    NdArray.ofLongs(Shape.of(1, 1), TOKENS[i]),
                    "attention_mask",
                    mask(i + 1, 6)));
        assertThat(results).containsOnlyKeys("logits");
        assertThat(results.get("logits").toDoubles())
            .containsExactly(
                Arrays.copyOfRange(whole.toDoubles(), 64 * i, 64 * i + 64),
                within(arrangement.contains("half") ? 1e-2 : 1e-5));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "false, ''",
    "false, tensorParallel=2",
    "false, anchors.logits=All anchors.past.0.key=All anchors.present.1.key=All",
    "true, dims.total=4",
    "true, dims.total=4 tensorParallel=2"
  })
  void aGrowingCacheKeepsItsLatestPositions(boolean fused, String more) {
    Model model = Decoders.of(fused, 2);
    String sizes =
        "target=toy dims.batch=1 dims.tokens=1 dims.past=3 " + (fused ? "dims.total=4" : "");
    try (Session streamed = Sessions.open(model, settings(sizes));
        Session carried = Sessions.open(model, settings(sizes + Decoders.CARRIED + more))) {
      Map<String, NdArray> inputs =
          RunInputs.completed(fused ? Map.of("attention_mask", mask(4, 4)) : Map.of(), streamed, 1);
      Map<String, NdArray> given = new HashMap<>(inputs);
      for (int step = 0; step < 3; step++) {
        Map<String, NdArray> expected = new HashMap<>(streamed.run(inputs));
        expected.putAll(inputs);
        Map<String, NdArray> found = carried.run(given);
        found.forEach(
            (name, value) -> assertClose(Map.of(name, value), Map.of(name, expected.get(name))));
        given.keySet().removeIf(name -> name.startsWith("past."));
        inputs.replaceAll(
            (name, value) -> {
              if (!name.startsWith("past.")) {
                return value;
              }
              NdArray latest = NdArray.zeros(value.info());
              Blocks.copy(expected.get(name.replace("past.", "present.")), 1, latest, 0, 2, 3);
              return latest;
            });
      }
    }
  }

  @Test
  void aCacheIsHeldOnceAndNeverStreamed() {
    Profile profile =
        profile(
            Decoders.of(true, 4),
            "dims.batch=1 dims.tokens=1 dims.past=4095 dims.total=4096" + Decoders.CARRIED);
    long cache = 4 * 4 * 4096 * 8 * Float.BYTES;
    assertThat(profile.memory().totalBytes(MemoryCategory.CARRIED_STATE)).isEqualTo(cache);
    assertThat(profile.memory().variables())
        .filteredOn(variable -> !variable.alwaysLive())
        .allMatch(variable -> variable.bytes().sum() < cache / 8);
    assertThat(profile.steps().stream().mapToLong(step -> step.work().transfer().bytes()).sum())
        .isLessThan(cache / 64);
  }

  private static Model counter() {
    ModelBuilder b = new ModelBuilder(17);
    String state = b.input("state", ElementType.FLOAT32, 2);
    b.output(
        b.node("Add", state, b.input("x", ElementType.FLOAT32, 2)).output("stateN"),
        b.node("Neg", state).output("y"));
    return b.build();
  }

  @Test
  void aRecurrentStateGoesFromBatchToBatchAndIsReadBeforeItIsReplaced() {
    assertThat(StatePairs.proposed(counter())).isEqualTo(Map.of("state", "stateN"));
    try (Session session =
        Sessions.open(counter(), settings("carriedState.state=stateN batchesPerStep=3"))) {
      NdArray x = NdArray.ofFloats(Shape.of(3, 2), 1, 2, 1, 2, 1, 2);
      assertThat(
              session
                  .run(Map.of("x", x, "state", NdArray.ofFloats(Shape.of(2), 10, 20)))
                  .get("y")
                  .toDoubles())
          .containsExactly(-10, -20, -11, -22, -12, -24);
      assertThat(session.run(Map.of("x", x)).get("y").getDouble(0)).isEqualTo(-13);
      assertThat(session.readWeights()).isEmpty();
    }
  }

  @Test
  void pairsThatCannotWorkAreRefused() {
    assertThatThrownBy(() -> profile(counter(), "carriedState.state=next"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("did you mean carriedState.state = stateN");
    assertThatThrownBy(() -> profile(Decoders.of(false, 2), "carriedState.past.0.key=logits"))
        .hasMessageContaining("cannot become the input");
    assertThat(PopartExport.of(counter(), settings("")).problems()).noneMatch(Problem::isError);
    assertThatThrownBy(
            () -> PopartExport.of(counter(), settings("carriedState.state=stateN")).model())
        .hasMessageContaining("carriedState");
  }

  @Test
  void aPipelineOverOneSequenceIsWarnedOfAndNeverChosen() {
    Model model = Decoders.of(true, 2);
    String carried =
        "target=toy dims.batch=1 dims.tokens=1 dims.past=6 dims.total=6" + Decoders.CARRIED;
    assertThat(
            Fixtures.profile(
                    model,
                    carried + "ipus=2 virtualGraphMode=Auto enablePipelining=true batchesPerStep=8")
                .warnings())
        .anyMatch(warning -> warning.contains("successive steps of one sequence"));

    var start = new Design(model, settings(carried + "ipus=2"));
    assertThat(Tuner.tune(start, Goal.DEFAULT.withTrials(20), Tuner.Progress.NONE).trials())
        .hasSizeGreaterThan(2)
        .noneMatch(trial -> trial.design().settings().get(PlacementOptions.PIPELINING));
    assertThat(new Sweep(List.of(Sweep.Axis.of("ipus", "3"))).run(start, _ -> {}))
        .singleElement()
        .satisfies(point -> assertThat(point.trial()).isPresent())
        .satisfies(point -> assertThat(point.note()).doesNotContain("pipeline"));
  }

  @Test
  void thePipelinesWarningFollowsTheSettingWhenTheImportIsReused() {
    Model model = Decoders.of(true, 2);
    String split =
        "target=toy dims.batch=1 dims.tokens=1 dims.past=6 dims.total=6 ipus=2 virtualGraphMode=Auto batchesPerStep=8"
            + Decoders.CARRIED;
    Recompiler recompiler = new Recompiler();
    for (boolean pipelined : List.of(false, true, false)) {
      assertThat(
              recompiler
                  .compile(model, settings(split + "enablePipelining=" + pipelined))
                  .profile()
                  .warnings())
          .filteredOn(warning -> warning.contains("successive steps of one sequence"))
          .hasSize(pipelined ? 1 : 0);
    }
  }
}
