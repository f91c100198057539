package dev.tilewright.profiler.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.Profiles;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.Subject;
import java.awt.geom.Rectangle2D;
import java.awt.image.BufferedImage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ColumnChartTest {
  private final Profile profile = Profiles.withTempBytes(150_000);
  private final Subject subject = Subject.of(profile);
  private final Columns memory = new MemoryColumns(subject, false, OptionalInt.empty());

  private static BitSet op(int index) {
    return BitSet.valueOf(new long[] {1L << index});
  }

  private static double[] stack(Columns columns, int column) {
    return IntStream.range(0, columns.series().size())
        .mapToDouble(s -> columns.value(s, column))
        .toArray();
  }

  @Test
  void cyclesAreSplitByKind() {
    Columns columns = new CycleColumns(subject, new CycleColumns.Options(Grouping.OP, true, false));

    assertThat(stack(columns, 0)).containsExactly(9_000, 400, 100, 0);
    assertThat(columns.details(1).ops()).containsExactly(1);
    assertThat(columns.overview().rows().get(1).destination()).contains(Destination.op(0));
  }

  @Test
  void memoryCoversEveryIpuAndMarksItsIoTiles() {
    Columns columns = memory;

    assertThat(columns.size()).isEqualTo(32);
    assertThat(columns.bands())
        .containsExactly(new Columns.Band(12, 16, "IO"), new Columns.Band(28, 32, "IO"));
    for (int tile = 0; tile < columns.size(); tile++) {
      assertThat(Arrays.stream(stack(columns, tile)).sum())
          .isCloseTo(columns.total(tile), within(1e-9));
    }
    assertThat(columns.details(16).ops()).containsExactly(1);
    assertThat(IntStream.range(0, 32).filter(tile -> columns.belongsTo(tile, op(0)))).hasSize(12);
  }

  @Test
  void useBeyondTheLimitIsASeriesOfItsOwn() {
    double tile = (double) profile.target().bytesPerTile();

    assertThat(stack(new ProportionColumns(subject), 0))
        .containsExactly(0, 100_000 / tile, 50_000 / tile, 0);
    assertThat(stack(new ProportionColumns(Subject.of(Profiles.withTempBytes(30_000))), 0))
        .containsExactly(30_000 / tile, 0, 0, 70_000 / tile);
  }

  @Test
  void aPixelLeadsToItsColumnAtAnyZoom() {
    ColumnChart chart = new ColumnChart(memory, ChartTheme.LIGHT);
    chart.image(800, 300, 1);
    Rectangle2D area = chart.dataArea();
    double x = area.getX() + area.getWidth() * 20.5 / 32;

    assertThat(chart.columnAt(x)).hasValue(20);
    assertThat(chart.columnAt(area.getX() - 5)).isEmpty();
    chart.zoom(0.25, x);
    assertThat(chart.columnAt(x)).hasValue(20);
    assertThat(chart.columnAt(area.getX() + 1).orElseThrow()).isGreaterThan(12);
    chart.pan(10_000);
    assertThat(chart.columnAt(area.getMaxX() - 2)).hasValue(31);
    chart.showAll();
    assertThat(chart.columnAt(area.getX() + 1)).hasValue(0);
  }

  @ParameterizedTest
  @EnumSource(ChartTheme.class)
  void aChartIsDrawnInItsThemeAndShowsTheSelection(ChartTheme theme) {
    ColumnChart chart =
        new ColumnChart(new CycleColumns(subject, CycleColumns.Options.DEFAULT), theme);
    BufferedImage plain = chart.image(600, 240, 1);
    Rectangle2D area = chart.dataArea();
    int aboveRelu = (int) (area.getX() + 0.75 * area.getWidth());
    chart.mark(op(1));
    BufferedImage marked = chart.image(600, 240, 1);

    assertThat(plain.getRGB((int) (area.getX() + area.getWidth() / 4), (int) area.getCenterY()))
        .isEqualTo(theme.color(ChartTheme.Hue.BLUE).getRGB());
    assertThat(plain.getRGB(aboveRelu, (int) area.getY() + 2))
        .isEqualTo(theme.background().getRGB());
    assertThat(marked.getRGB(aboveRelu, (int) area.getY() + 2))
        .isNotEqualTo(theme.background().getRGB());
  }
}
