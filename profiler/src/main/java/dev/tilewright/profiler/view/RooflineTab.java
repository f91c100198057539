package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.StandardChart;
import java.util.Optional;
import java.util.function.Function;

/** Each op against the IPU's peaks of compute and exchange. */
final class RooflineTab extends ChartTab {
  RooflineTab(ProfilerPane pane) {
    super("Roofline", pane);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return StandardChart.ROOFLINE.whyNot(profile);
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    ChartTheme theme = pane.state().theme();
    return subject -> StandardChart.ROOFLINE.of(subject, theme);
  }
}
