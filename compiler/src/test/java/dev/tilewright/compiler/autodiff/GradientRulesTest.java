package dev.tilewright.compiler.autodiff;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Sessions;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.schema.RuleTable;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GradientRulesTest {
  private static final double STEP = 2e-3;
  private static final Settings TOY = Settings.DEFAULTS.with("target", "toy");

  static List<GradientCase> cases() throws IOException {
    return GradientCase.all();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void agreesWithFiniteDifferences(GradientCase example) {
    Model model = example.model();
    try (Session training =
            Sessions.open(
                model, TOY.with("loss", "loss").with("optimizer.defaultLearningRate", "1"));
        Session forward = Sessions.open(model, TOY.with("constantWeights", "false"))) {
      Map<String, NdArray> before = forward.readWeights();
      training.run(Map.of());
      Map<String, NdArray> after = training.readWeights();
      assertThat(before).isNotEmpty();
      before.forEach(
          (name, weight) -> {
            for (int i = 0; i < weight.size(); i++) {
              double numeric =
                  (lossWith(forward, name, weight, i, STEP)
                          - lossWith(forward, name, weight, i, -STEP))
                      / (2 * STEP);
              // One step of plain SGD at rate 1 subtracts exactly the gradient.
              assertThat(weight.getDouble(i) - after.get(name).getDouble(i))
                  .as("%s[%d]", name, i)
                  .isCloseTo(numeric, within(3e-3 + 5e-3 * Math.abs(numeric)));
            }
            forward.writeWeights(Map.of(name, weight));
          });
    }
  }

  private static double lossWith(
      Session session, String name, NdArray weight, int index, double step) {
    NdArray moved = weight.copy();
    moved.setDouble(index, weight.getDouble(index) + step);
    session.writeWeights(Map.of(name, moved));
    session.setRandomSeed(0);
    return session.run(Map.of()).get("loss").getDouble(0);
  }

  @Test
  void everyRuleHasACase() throws IOException {
    Set<RuleTable.Key> untested = new HashSet<>(GradientRules.ALL.operators());
    cases().forEach(example -> untested.remove(example.key()));
    // Detach stops the gradient on purpose, Random is reached through Dropout, Share through tensor
    // parallelism, and Identity only as a checkpoint.
    assertThat(untested)
        .extracting(RuleTable.Key::type)
        .containsExactlyInAnyOrder("Detach", "Random", "Share", "Identity");
  }

  @Test
  void detachStopsTheGradient() {
    ModelBuilder b = new ModelBuilder(11);
    String w = b.initializer("w", NdArray.ofFloats(Shape.of(1), 3));
    b.output(b.node("Mul", w, b.graphcore("Detach", w).output()).output("loss"));
    try (Session session =
        Sessions.open(b.build(), TOY.with("loss", "loss").with("anchors.Gradient___w", "All"))) {
      assertThat(session.run(Map.of()).get("Gradient___w").toDoubles()).containsExactly(3);
    }
  }

  @Test
  void namesEveryOpWithoutARule() {
    ModelBuilder b = new ModelBuilder(11);
    String stopped = b.graphcore("Nop", b.randomWeight("w", 2, 2)).named("first").output();
    b.output(b.node("Det", stopped).named("second").output("loss"));
    assertThatThrownBy(() -> Compiler.compile(b.build(), TOY.with("loss", "loss")))
        .isInstanceOf(ModelException.class)
        .hasMessageContainingAll("no gradient rule", "Nop 'first'", "Det 'second'");
  }
}
