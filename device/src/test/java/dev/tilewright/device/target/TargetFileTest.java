package dev.tilewright.device.target;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.SettingsFiles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetFileTest {
  @TempDir Path folder;

  private Target read(String text) throws IOException {
    return TargetFile.resolve(Files.writeString(folder.resolve("mine.toml"), text).toString());
  }

  @Test
  void aFileChangesOnlyWhatItNames() throws IOException {
    Target target =
        read("\uFEFFbase = \"MK1\"\r\ntilesPerIpu = 64\r\n[links.host]\r\nlatencyNanos = 0\r\n");

    assertThat(target.name()).isEqualTo("mine");
    assertThat(target.tilesPerIpu()).isEqualTo(64);
    assertThat(target.bytesPerTile()).isEqualTo(Targets.MK1.bytesPerTile());
    assertThat(target.links().host())
        .isEqualTo(new Target.Link(0, Targets.MK1.links().host().bytesPerSecond()));
  }

  @Test
  void ratesAndVertexCountsAreReachedByKey() throws IOException {
    Target target = read("rates.exp.perHalf = 2.5\nrates.add.perFloat = 2\nvertices.slic.row = 7");

    assertThat(target.rates().exp()).isEqualTo(new Rates.Rate(3, 2.5));
    assertThat(TargetFile.numbers(target))
        .containsEntry("rates.add.perFloat", 2.0)
        .containsEntry("vertices.slic.row", 7);
    assertThat(TargetFile.withNumbers(target, Map.of("code.stackBytes", 9)).code().stackBytes())
        .isEqualTo(9);
  }

  @Test
  void everyBuiltInTargetReadsBackFromItsText() throws IOException {
    for (Target target : Targets.all()) {
      assertThat(read(TargetFile.toToml(target))).isEqualTo(target);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          tilesPerIPUs = 4           | did you mean 'tilesPerIpu'
          exchange.bytesPerCycle = 0 | exchange.bytesPerCycle must be a whole number of at least 1
          clockHz = 'fast'           | clockHz must be a whole number
          tilesPerIpu = 100000       | tilesPerIpu must be between
          rates.exp.perHalf = 0      | rates.exp.perHalf must be a number above 0
          links = 3                  | links is a table
          base = 'mk9'               | base must be one of mk2
          version = 2                | reads version 1
          = =                        | mine.toml
          """)
  void aFaultIsNamed(String text, String message) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message);
  }

  @Test
  void anUnknownNameListsTheKnownOnes() {
    assertThatThrownBy(() -> TargetFile.resolve("mk3")).hasMessageContaining("mk2, mk1, bow");
    assertThatThrownBy(() -> TargetFile.resolve("absent.toml"))
        .hasMessageContaining("does not exist");
  }

  @Test
  void readsLikeASettingsFile(@TempDir Path home) throws IOException {
    Path file =
        Files.writeString(
            home.resolve("fast.toml"),
            "\uFEFFclockHz = 1.85e9\r\n[links.host]\r\nbytesPerSecond = 16e9\r\n",
            StandardCharsets.UTF_16LE);
    Target target = TargetFile.resolve(file.toString());
    assertThat(target.clockHz()).isEqualTo(1_850_000_000L);
    assertThat(target.links().host().bytesPerSecond()).isEqualTo(16_000_000_000L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "clockHz = 1850 | 1850e6",
        "bytesPerTile = 624 | 638976",
        "links.host.bytesPerSecond = 16 | 16e9",
        "base = bow | needs quotes",
        "clockHz = 1.85 GHz | no unit"
      })
  void questionsFiguresInAnotherUnit(String line, String help, @TempDir Path home)
      throws IOException {
    Path file = Files.writeString(home.resolve("slip.toml"), line);
    assertThatThrownBy(() -> TargetFile.resolve(file.toString())).hasMessageContaining(help);
  }

  @Test
  void aTargetBesideItsSettingsIsFoundAndStaysRelative(@TempDir Path project) throws IOException {
    Files.writeString(project.resolve("slow-chip.toml"), "clockHz = 1e9");
    Path file = Files.writeString(project.resolve("net.toml"), "target = 'slow-chip.toml'");
    Settings settings = SettingsFiles.read(file);
    assertThat(TargetFile.resolve(settings.get(DeviceOptions.TARGET)).clockHz())
        .isEqualTo(1_000_000_000);
    SettingsFiles.write(file, settings);
    assertThat(file).content().doesNotContain(project.toString()).contains("slow-chip.toml");
  }
}
