package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.CycleColumns;
import dev.tilewright.profiler.chart.StandardChart;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Region;

/** The cycles of each op, or of each group of ops. */
final class CyclesTab extends ChartTab {
  private final ComboBox<Grouping> grouping =
      choice("cycles-grouping", "What to add the cycles up by", List.of(Grouping.values()));
  private final CheckBox sorted = new CheckBox("Costliest first");
  private final CheckBox allSteps = new CheckBox("All steps");

  CyclesTab(ProfilerPane pane) {
    super("Cycles", pane);
  }

  @Override
  List<Region> controls() {
    allSteps.setTooltip(
        new Tooltip("Include transfers, and updates that follow many micro-batches"));
    sorted.setOnAction(_ -> invalidate());
    allSteps.setOnAction(_ -> invalidate());
    return List.of(grouping, sorted, allSteps);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    boolean computes =
        allSteps.isSelected()
            || profile.firstReplicaOps().stream()
                .anyMatch(op -> op.cycles().total() > 0 && op.pass() != Pass.IO);
    return StandardChart.CYCLES
        .whyNot(profile)
        .or(
            () ->
                computes
                    ? Optional.empty()
                    : Optional.of("Only transfers take cycles here. Tick All steps to see them."));
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    var options =
        new CycleColumns.Options(grouping.getValue(), sorted.isSelected(), allSteps.isSelected());
    ChartTheme theme = pane.state().theme();
    return subject -> new ColumnChart(new CycleColumns(subject, options), theme);
  }
}
