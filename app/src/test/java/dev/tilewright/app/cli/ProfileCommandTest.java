package dev.tilewright.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileCommandTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(String... args) {
    return new Cli(_ -> {}).run(new PrintWriter(out), new PrintWriter(err), args);
  }

  @Test
  void jsonIsOneLineForEachModel() {
    assertThat(run("profile", "example:mlp", "example:transformer", "--json")).isZero();

    assertThat(out.toString().lines()).hasSize(2).allMatch(line -> line.contains("\"fits\":true"));
  }

  @Test
  void theLogShowsThePlannersLimitEvenWhenThePlanIsCached() {
    run("profile", "example:mlp", "--set", "availableMemoryProportion=0.25");
    run(
        "profile",
        "example:mlp",
        "--set",
        "availableMemoryProportion=0.25",
        "--log-level",
        "debug");

    assertThat(err.toString())
        .contains("Planning convolution with a per-tile memory limit of 159744");
  }

  @Test
  void notFittingIsAFailureOnlyOnRequest(@TempDir Path folder) throws IOException {
    String target =
        "target=" + Files.writeString(folder.resolve("small.toml"), "bytesPerTile = 4096");

    assertThat(run("profile", "example:mlp", "--set", target)).isZero();
    assertThat(out.toString()).contains("1 × small", "Does not fit", "Costliest ops");
    assertThat(run("profile", "example:mlp", "--set", target, "--require-fit")).isOne();
    assertThat(err.toString()).contains("example:mlp: Does not fit");
  }

  @Test
  void aProfileIsWrittenInEveryFormAndReopensWithoutItsModel(@TempDir Path folder) {
    String saved = folder.resolve("a.twprofile").toString();
    assertThat(run("profile", "example:mlp", "-o", saved)).isZero();

    for (String name : List.of("a.html", "a.csv", "a.trace.json", "a.png")) {
      assertThat(run("profile", saved, "-o", folder.resolve(name).toString())).isZero();
      assertThat(folder.resolve(name)).isNotEmptyFile();
    }
    assertThat(run("profile", saved, "-o", "a.pdf")).isEqualTo(2);
    assertThat(run("profile", saved, "--set", "target=mk1")).isEqualTo(2);
    assertThat(run("profile", saved, "--chart", "memory")).isEqualTo(2);
  }

  @Test
  void diffFailsOnAnyDifferenceOrBeyondAThreshold(@TempDir Path folder) {
    String small = folder.resolve("small.twprofile").toString();
    String large = folder.resolve("large.twprofile").toString();
    run("profile", "example:mlp", "-o", small);
    run("profile", "example:mlp", "--set", "dims.batch=512", "-o", large);

    assertThat(run("diff", small, small)).isZero();
    assertThat(run("diff", large, small)).isOne();
    assertThat(run("diff", large, small, "--threshold", "0")).isZero();
    assertThat(run("diff", small, large, "--threshold", "5")).isOne();
    assertThat(err.toString()).contains("cycles went from");
    assertThat(out.toString()).contains("ops changed");
    assertThat(run("diff", "example:mlp", "example:mlp", "--threshold", "5")).isEqualTo(2);
  }

  @Test
  void devicesListsTheTargetsAndPrintsOneInFull() {
    assertThat(run("devices")).isZero();
    assertThat(out.toString()).contains("mk2", "250 TFLOPS", "toy", "Poplar SDK: ");

    assertThat(run("devices", "mk1")).isZero();
    assertThat(out.toString()).contains("tilesPerIpu = 1216");
    assertThat(run("devices", "mk3")).isEqualTo(2);
  }
}
