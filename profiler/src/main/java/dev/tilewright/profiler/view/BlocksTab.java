package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.analysis.BlockTree;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.IcicleChart;
import dev.tilewright.profiler.chart.StandardChart;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import javafx.scene.control.ComboBox;
import javafx.scene.layout.Region;

/** The cycles or the memory of the model's blocks, from the outermost in. */
final class BlocksTab extends ChartTab {
  private final ComboBox<BlockTree.Measure> measure =
      choice("blocks-measure", "What to add up", List.of(BlockTree.Measure.values()));

  BlocksTab(ProfilerPane pane) {
    super("Blocks", pane);
  }

  @Override
  List<Region> controls() {
    return List.of(measure);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return (measure.getValue() == BlockTree.Measure.CYCLES
            ? StandardChart.BLOCK_CYCLES
            : StandardChart.BLOCK_MEMORY)
        .whyNot(profile);
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    ChartTheme theme = pane.state().theme();
    BlockTree.Measure chosen = measure.getValue();
    Supplier<Map<NodeId, List<String>>> drawn =
        pane.modelAccess().map(ModelAccess::blocks).orElse(Map::of);
    return subject -> new IcicleChart(subject, chosen, drawn.get(), theme);
  }
}
