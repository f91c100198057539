package dev.tilewright.app.calibrate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.text.Verdicts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CalibratorTest {
  private static final Map<String, Double> TRUE_FACTORS =
      Map.of(
          "rates.add.perFloat",
          1.6,
          "rates.tanh.perFloat",
          2.0,
          "rates.exp.perFloat",
          1.8,
          "exchange.syncCycles",
          1.4,
          "exchange.latencyCycles",
          1.4,
          "exchange.efficiency",
          0.8,
          "links.host.bytesPerSecond",
          0.7,
          "code.vertexStateBytes",
          1.5);

  @TempDir Path folder;

  /** Layers of several sizes, so that a loop's start can be told from its elements. */
  private static Model layers(long rows, long... widths) {
    var b = new ModelBuilder(13);
    String h = b.input("x", ElementType.FLOAT32, rows, widths[0]);
    for (int i = 1; i < widths.length; i++) {
      String product = b.op("MatMul", h, b.randomWeight("w" + i, widths[i - 1], widths[i]));
      h = b.op("Add", b.op("Tanh", product), b.op("Exp", product));
    }
    b.output(h);
    return b.build();
  }

  private static Profile profile(Model model, Path target) {
    return Compiler.compile(model, Settings.DEFAULTS.with(DeviceOptions.TARGET, target.toString()))
        .profile();
  }

  private Path realChip() throws IOException {
    Map<String, Number> numbers = new HashMap<>();
    TargetFile.numbers(Targets.TOY)
        .forEach(
            (key, number) -> {
              if (TRUE_FACTORS.containsKey(key)) {
                numbers.put(
                    key,
                    number instanceof Double real
                        ? (Number) (real * TRUE_FACTORS.get(key))
                        : (Number) Math.round(number.doubleValue() * TRUE_FACTORS.get(key)));
              }
            });
    return Files.writeString(
        folder.resolve("real.toml"),
        TargetFile.toToml(TargetFile.withNumbers(Targets.TOY, numbers)));
  }

  /** A profile as if measured, with each op's cycles off by 3% at random. */
  private static NamedProfile noisy(Profile exact, long seed) {
    var random = new SplittableRandom(seed);
    LongUnaryOperator noise = cycles -> Math.round(cycles * (1 + 0.03 * random.nextGaussian()));
    List<OpProfile> ops =
        exact.ops().stream()
            .map(
                op ->
                    new OpProfile(
                        Optional.empty(),
                        op.node(),
                        op.type(),
                        op.pass(),
                        op.ipu(),
                        op.replica(),
                        op.phase(),
                        op.stage(),
                        new CycleSplit(
                            noise.applyAsLong(op.cycles().compute()),
                            noise.applyAsLong(op.cycles().exchange()),
                            noise.applyAsLong(op.cycles().sync()),
                            noise.applyAsLong(op.cycles().io()),
                            0),
                        0,
                        0,
                        0,
                        1,
                        Optional.empty(),
                        op.steps()))
            .toList();
    return new NamedProfile(
        "run" + seed,
        new Profile(
            Profile.Source.MEASURED,
            exact.target(),
            exact.run(),
            exact.cycles(),
            exact.memory(),
            ops,
            exact.steps(),
            exact.program(),
            exact.timeline(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            Set.of(ProfilePart.OP_MEMORY)));
  }

  @Test
  void recoversAPerturbedTargetAndPredictsAnotherModel() throws IOException {
    Model measured = layers(64, 8, 16, 256, 8, 32, 512, 4, 128, 8, 64);
    Path real = realChip();
    Profile exact = profile(measured, real);
    Calibration result =
        Calibrator.calibrate(
            measured,
            Settings.DEFAULTS.with(DeviceOptions.TARGET, "toy"),
            List.of(noisy(exact, 1), noisy(exact, 2)));

    Map<String, Double> factors =
        result.fitted().stream()
            .collect(Collectors.toMap(Calibration.Fitted::name, Calibration.Fitted::factor));
    for (String rate :
        List.of(
            "rates.add.perFloat",
            "rates.tanh.perFloat",
            "rates.exp.perFloat",
            "code.vertexStateBytes")) {
      assertThat(factors.get(rate))
          .as(rate)
          .isCloseTo(TRUE_FACTORS.get(rate), withinPercentage(12));
    }
    assertThat(factors)
        .as("what the model never uses")
        .doesNotContainKeys("rates.erf.perFloat", "rates.tanh.perHalf", "links.ipu.bytesPerSecond");
    assertThat(result.target().rates().erf()).isEqualTo(Targets.TOY.rates().erf());
    Calibration.Miss leftOut = result.leftOut().orElseThrow();
    assertThat(leftOut.before()).isGreaterThan(0.15);
    assertThat(leftOut.after()).isLessThan(0.05);

    Path written = folder.resolve("fitted.toml");
    result.write(written);
    Model other = layers(200, 12, 96, 24, 300, 10);
    long truth = profile(other, real).cycles().total();
    assertThat(
            Compiler.compile(other, Settings.DEFAULTS.with(DeviceOptions.TARGET, "toy"))
                .profile()
                .cycles()
                .total())
        .isNotCloseTo(truth, withinPercentage(10));
    assertThat(profile(other, written).cycles().total()).isCloseTo(truth, withinPercentage(5));
    assertThat(Verdicts.headline(profile(other, written))).endsWith("calibrated");
  }

  @Test
  void refusesAProfileOfAnotherModelOrChip() throws IOException {
    NamedProfile measured = noisy(profile(layers(8, 8, 8), realChip()), 1);
    assertThatThrownBy(
            () -> Calibrator.calibrate(layers(8, 8, 8), Settings.DEFAULTS, List.of(measured)))
        .hasMessageContaining("16 tiles");
    var b = new ModelBuilder(13);
    b.output(b.node("Relu", b.input("x", ElementType.FLOAT32, 8)).named("unrelated").output());
    assertThatThrownBy(
            () ->
                Calibrator.calibrate(
                    b.build(),
                    Settings.DEFAULTS.with(DeviceOptions.TARGET, "toy"),
                    List.of(measured)))
        .hasMessageContaining("no node of this model");
  }
}
