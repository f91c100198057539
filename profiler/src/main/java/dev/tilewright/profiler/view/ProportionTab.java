package dev.tilewright.profiler.view;

import dev.tilewright.background.Latest;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.ProportionColumns;
import dev.tilewright.profiler.chart.StandardChart;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/** The memory limit of every planned op, and the plans that the selected one could have. */
final class ProportionTab extends ChartTab {
  private final PlotView stairs = new PlotView();
  private @Nullable Staircase shown;
  private Optional<NodeId> node = Optional.empty();
  private final Latest planner = new Latest();

  ProportionTab(ProfilerPane pane) {
    super("Proportion", pane);
  }

  @Override
  Region body() {
    stairs.setId("staircase");
    stairs.managedProperty().bind(stairs.visibleProperty());
    stairs.setOnItemClicked(this::apply);
    for (Region half : List.of(surface, stairs)) {
      half.setPrefWidth(0);
      HBox.setHgrow(half, Priority.ALWAYS);
    }
    return new HBox(surface, stairs);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return StandardChart.PROPORTION.whyNot(profile);
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    ChartTheme theme = pane.state().theme();
    return subject -> new ColumnChart(new ProportionColumns(subject), theme);
  }

  @Override
  void mark(BitSet ops) {
    super.mark(ops);
    planner.cancel();
    Profile profile = pane.state().profile().orElseThrow();
    OpProfile op =
        ops.stream()
            .mapToObj(profile.ops()::get)
            .filter(candidate -> candidate.plan().isPresent())
            .findFirst()
            .orElse(null);
    ModelAccess actions = pane.modelAccess().orElse(null);
    shown = null;

    if (op == null || actions == null) {
      stairs.setVisible(false);
      return;
    }
    PlanReport plan = op.plan().orElseThrow();
    planner.submit(
        () ->
            new Staircase(
                actions.plans(plan, profile.target()), plan, profile.target().bytesPerTile()),
        staircase -> {
          shown = staircase;
          node = op.id();
          stairs.show(staircase.plot(pane.state().theme()), pane.state().theme());
          stairs.setVisible(true);
        },
        failure -> {
          stairs.setVisible(false);
          details.show(
              Details.titled("The plans of " + op.node())
                  .say("They cannot be listed: " + failure.getMessage())
                  .build());
        });
  }

  @Override
  boolean isBuilding() {
    return planner.busy().get() || super.isBuilding();
  }

  private void apply(PlotView.Item item) {
    if (shown != null && node.isPresent() && item.series() == Staircase.CHOICES) {
      pane.modelAccess().orElseThrow().setProportion(node.get(), shown.proportion(item.index()));
    }
  }
}
