package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Taking a model to real PopART. */
class PoplarJourneyTest extends Journey {
  @Test
  void theNodeThatCannotGoIsFoundAndBypassedAndTheModelIsExported() {
    var b = new ModelBuilder(20);
    var flipped =
        b.node("BitwiseNot", b.op("Abs", b.input("x", ElementType.INT32, 2, 4)))
            .named("flip")
            .output();
    b.output(
        b.op("Gelu", b.node("Cast", flipped).set("to", ElementType.FLOAT32.onnxCode()).output()));
    open(b.build(), "net.onnx");
    command("Export for PopART");
    assertThat(text("#readiness-headline")).isEqualTo("Not ready for PopART: 1 problem");
    assertThat(text("#readiness .problem")).startsWith("BitwiseNot 'flip' cannot go to PopART");
    click("#readiness .problem");
    assertThat(read(editor()::hasNodesSelected)).isTrue();
    command("Bypass");
    assertThat(text("#readiness-headline")).startsWith("Ready for PopART");

    chosenFiles.add(folder.resolve("out"));
    click("#export-popart");
    assertThat(ModelReader.read(folder.resolve("out/model.onnx")).graph().nodes())
        .anyMatch(node -> node.is("Erf"));
    chosenFiles.add(folder.resolve("out"));
    click("#export-popart");
    assertThat(formText()).contains("already holds model.onnx, run.py, read_profile.py");
  }

  @Test
  void aSaveDoesNotWaitForALongMeasurement() {
    open(Models.stack(1), "stack.onnx");
    click(op("Tanh"));
    command("Bypass");
    var compiled = new CompletableFuture<Boolean>();
    interact(() -> workbench.tasks().runBeside("Measuring", compiled::get, _ -> {}));
    push(KeyCode.CONTROL, KeyCode.S);
    await("the save", () -> !workbench.current().orElseThrow().document().modified().get());
    assertThat(read(workbench.tasks().current()::get)).isEqualTo("Measuring");
    compiled.complete(true);
  }

  @Test
  void choosingIpusWithoutAnSdkExplainsWhatIsMissing() {
    assumeTrue(Bridge.system().installation().sdk().isEmpty(), "a Poplar SDK is enabled");
    open(Models.stack(1), "stack.onnx");
    command("Run on real IPUs");
    assertThat(formText()).contains("No Poplar SDK is enabled");
    keys(KeyCode.ESCAPE);
    assertThat(read(editor().document()::settings).get(DeviceOptions.DEVICE))
        .isEqualTo(Choices.Device.MODEL);

    command("Run on real IPUs");
    click("Choose it anyway");
    assertThat(text("#device")).isEqualTo("IPU");
    assertThat(profile().source()).isEqualTo(Profile.Source.ESTIMATED);
    command("Measure with Poplar");
    assertThat(formText()).contains("Cannot measure", "--build-bridge");
  }

  @Test
  void aCalibratedTargetIsFittedAdoptedAndLabelled() throws IOException {
    Files.writeString(folder.resolve("stack.toml"), "target = \"toy\"\n");
    open(Models.stack(2), "stack.onnx");
    long estimated = profile().cycles().total();
    Path chip =
        Files.writeString(
            folder.resolve("chip.toml"), "base = \"toy\"\nlinks.host.latencyNanos = 13000\n");
    Profile real =
        dev.tilewright.compiler.Compiler.compile(
                model(), Settings.DEFAULTS.with("target", chip.toString()))
            .profile();
    ProfileFiles.write(new NamedProfile("real", real), folder.resolve("real.twprofile"));

    chosenFiles.add(folder.resolve("real.twprofile"));
    command("Calibrate to a measured profile");
    assertThat(text("#calibration-summary")).contains("links.host.latencyNanos");
    chosenFiles.add(folder.resolve("fitted.toml"));
    click("#use-calibration");
    assertThat(text("#profile-source")).isEqualTo("calibrated");
    assertThat(profile().cycles().total())
        .isGreaterThan(estimated)
        .isCloseTo(real.cycles().total(), withinPercentage(3));
  }
}
