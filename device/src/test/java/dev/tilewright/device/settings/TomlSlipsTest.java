package dev.tilewright.device.settings;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TomlSlipsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
  precision = half | write precision = "half"
  precision = “half” | curly quotes; write precision = "half"
  enablePipelining = True | write enablePipelining = true
  availableMemoryProportion = 0,3 | availableMemoryProportion = 0.3
  availableMemoryProportion = .3 | availableMemoryProportion = 0.3
  shapes.x = (2, 3) | shapes.x = [2, 3]
  shapes./model/x:0 = [2] | shapes."/model/x:0" = [2]
  ipus: 4 | joined by =
  ipus = | ipus has no value
  ipus = 4; | write ipus = 4
  // four of them | a comment starts with #
  loss = "loss | not closed
  """)
  void aSlipInAFileIsNamedWithItsLine(String line, String cause) {
    assertThatThrownBy(
            () -> Settings.fromToml("randomSeed = 1\n" + line + "\nbatchesPerStep = 2\n"))
        .hasMessageContainingAll("line 2", cause);
  }

  @Test
  void aMarkdownFenceIsNamed() {
    assertThatThrownBy(() -> Settings.fromToml("```toml\nipus = 4\n```"))
        .hasMessageContaining("belongs to Markdown");
  }
}
