package dev.tilewright.onnx.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UnitsTest {
  @Test
  void numbersKeepThreeDigits() {
    assertThat(Stream.of(0L, 999L, 1024L, 638_976L, 1_048_000L, 5L << 30).map(Units::bytes))
        .containsExactly("0 B", "999 B", "1 KiB", "624 KiB", "1 MiB", "5 GiB");
    assertThat(Stream.of(0.6, 100.0, 999.7, 1_843_000.0).map(Units::count))
        .containsExactly("0.6", "100", "1 k", "1.84 M");
    assertThat(Stream.of(2.0, 0.00139, 0.000472).map(Units::seconds))
        .containsExactly("2 s", "1.39 ms", "472 µs");
    assertThat(List.of(Units.percent(1, 3), Units.percent(1, 80), Units.percent(0, 0)))
        .containsExactly("33%", "1.3%", "0%");
  }

  @Test
  void aSmallNumberIsNotWrittenAsZero() {
    assertThat(Stream.of(0.0, 0.001, 0.002, 0.005, 0.01, 0.02, -0.00042).map(Units::count))
        .containsExactly("0", "0.001", "0.002", "0.005", "0.01", "0.02", "-0.0004");
  }

  @Test
  void aCommaThatCouldMarkThousandsIsNotReadAsAPoint() {
    assertThat(Units.parse("0,300")).isEqualTo(0.3);
    assertThat(Units.parseWhole("1,200")).isEqualTo(1200);
    assertThatThrownBy(() -> Units.parse("1,200")).hasMessageContaining("1200 or 1.200");
  }
}
