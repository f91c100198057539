package dev.tilewright.device.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @Test
  void readsDottedKeysTablesAndNamesThatHoldDots() {
    Settings settings =
        Settings.fromToml(
            """
        virtualGraphMode = "executionphases"
        anchors."net.fc.weight" = "everyn(4)"
        tensorLocationSettingsOverride."net.w".storage = "OffChip"
        [shapes]
        x = [2, 3]
        """);
    assertThat(settings.find(PlacementOptions.VIRTUAL_GRAPH_MODE))
        .contains(Choices.VirtualGraphMode.EXECUTION_PHASES);
    assertThat(settings.all(FlowOptions.ANCHORS))
        .isEqualTo(Map.of("net.fc.weight", AnchorType.everyN(4)));
    assertThat(settings.find(StorageOptions.OVERRIDES.storage(), "net.w"))
        .contains(Choices.Storage.OFF_CHIP);
    assertThat(settings.find(InputOptions.SHAPES, "x")).contains(List.of(2L, 3L));
    assertThat(settings.get(FlowOptions.BATCHES_PER_STEP)).isEqualTo(1);
  }

  @Property(tries = 200, seed = "3")
  void anyTensorNameSurvivesAFile(
      @ForAll @net.jqwik.api.constraints.StringLength(min = 1, max = 12) String name) {
    Settings settings =
        Settings.DEFAULTS
            .with(TrainingOptions.LOSS, name)
            .with(FlowOptions.ANCHORS, name, AnchorType.SUM)
            .with(CodeOptions.OUTLINE_THRESHOLD, Double.NEGATIVE_INFINITY);
    assertThat(Settings.fromToml(settings.toToml())).isEqualTo(settings);
  }

  @Test
  void everyChoiceAndDefaultReadsBackAsItIsShown() {
    for (Option<?> option : Options.all()) {
      String key = option.keyFor("name");
      for (String text :
          Stream.concat(option.kind().choices().stream(), Stream.of(option.fallbackText()))
              .filter(text -> !text.isEmpty())
              .toList()) {
        assertThat(Settings.fromToml(Settings.DEFAULTS.with(key, text).toToml()).entries())
            .containsEntry(key, text);
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      numIoTile | 32 | did you mean 'numIOTiles'
      phases | 2 | did you mean 'executionPhaseSettings.phases'
      dim.batch | 2 | did you mean 'dims.batch'
      availableMemoryProportion | 1.1 | availableMemoryProportion must be in (0,1]
      ipus | 2.5 | whole number from 1 to 1024
      optimizer.mode | Nadam | CenteredRMSProp
      anchors.y | EveryN(0) | EveryN(n)
      """)
  void wrongSettingsSayWhatIsRight(String key, String value, String help) {
    assertThatThrownBy(() -> Settings.DEFAULTS.with(key, value))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(help);
  }

  @Test
  void brokenAndNewerFilesAreRefused() {
    assertThatThrownBy(() -> Settings.fromToml("ipus = 2\ntarget = mk2"))
        .hasMessageContaining("line 2");
    assertThatThrownBy(() -> Settings.fromToml("version = 2")).hasMessageContaining("version 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsFilesAsWindowsSavesThem(String charset, @TempDir Path folder) throws IOException {
    Path model = folder.resolve("größe.onnx");
    Files.write(
        SettingsFiles.beside(model),
        "\uFEFFloss = \"größe\"\r\nipus = 2\r\n"
            .getBytes(java.nio.charset.Charset.forName(charset)));
    assertThat(SettingsFiles.readBeside(model).entries())
        .isEqualTo(Map.of("loss", "größe", "ipus", "2"));
  }

  @Test
  void variantsAreFoundBesideTheModel(@TempDir Path folder) throws IOException {
    Path model = folder.resolve("net.onnx");
    SettingsFiles.write(SettingsFiles.variant(model, "fast"), Settings.DEFAULTS.with("ipus", "4"));
    SettingsFiles.write(SettingsFiles.beside(model), Settings.DEFAULTS);
    assertThat(SettingsFiles.variants(model)).containsOnlyKeys("fast");
  }
}
