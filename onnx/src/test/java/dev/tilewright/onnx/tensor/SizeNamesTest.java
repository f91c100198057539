package dev.tilewright.onnx.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizeNamesTest {
  @ParameterizedTest
  @CsvSource({
    "past + new, 8",
    "2*past - new + 1, 14",
    "past, 7",
    "past + other,",
    "new - past,",
    "batch-size,",
    "past +,"
  })
  void aNameMayBeAFormula(String name, Long size) {
    Map<String, Long> given = Map.of("past", 7L, "new", 1L);
    assertThat(SizeNames.evaluate(name, part -> Optional.ofNullable(given.get(part))))
        .isEqualTo(Optional.ofNullable(size));
  }
}
