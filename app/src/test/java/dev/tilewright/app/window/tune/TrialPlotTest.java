package dev.tilewright.app.window.tune;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.resources.Examples;
import java.util.List;
import java.util.Optional;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.ValueAxis;
import org.junit.jupiter.api.Test;

class TrialPlotTest {
  private static ValueAxis memoryAxis(String tiles) {
    var design = new Design(Examples.named("mlp").orElseThrow().model(), Settings.DEFAULTS);
    List<Trial> trials =
        new Sweep(List.of(Sweep.Axis.of("tilesPerIpu", tiles)))
            .run(design, _ -> {}).stream().map(point -> point.trial().orElseThrow()).toList();
    return TrialPlot.of(trials, Optional.empty(), Optional.empty())
        .plot(trials.getFirst().capacityBytes(), ChartTheme.LIGHT)
        .getDomainAxis();
  }

  @Test
  void oneHugeTrialDoesNotPressTheOthersTogether() {
    assertThat(memoryAxis("64, 128")).isNotInstanceOf(LogAxis.class);
    assertThat(memoryAxis("1, 64, 128")).isInstanceOf(LogAxis.class);
  }
}
