package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.ChipMap;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.MemoryColumns;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.text.Verdicts;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import javafx.scene.control.ComboBox;
import javafx.scene.layout.Region;

/** The memory of each tile, as columns or as a map of the chip. */
final class MemoryTab extends ChartTab {
  private final ComboBox<Mode> mode =
      choice("memory-mode", "What to show of the tiles", List.of(Mode.values()));
  private final IpuChoice ipu = new IpuChoice("memory-ipu", "All IPUs", this::invalidate);
  private List<Integer> mapped = List.of();

  private enum Mode {
    CATEGORY("By category"),
    LIVENESS("By liveness"),
    CHIP("Map of the chip"),
    TENSORS("Selected tensors");

    private final String label;

    Mode(String label) {
      this.label = label;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  MemoryTab(ProfilerPane pane) {
    super("Memory", pane);
    pane.state()
        .onSelectionChange(
            () -> {
              if (mode.getValue() == Mode.TENSORS && !mapped.equals(pane.state().tensors())) {
                invalidate();
              }
            });
  }

  void show(Destination.Tile tile) {
    if (mode.getValue() == Mode.TENSORS) {
      mode.setValue(Mode.CATEGORY);
    }
    int ipus = pane.state().profile().orElseThrow().run().ipus();
    if (ipu.among(ipus).isPresent()) {
      ipu.choose(tile.ipu(), ipus);
    }
    showAndThen(
        () ->
            act(
                chart ->
                    switch (chart) {
                      case ChipMap map -> Optional.of(map.pick(tile));
                      case ColumnChart bars when bars.columns() instanceof MemoryColumns columns ->
                          columns.columnOf(tile).stream().mapToObj(bars::pick).findFirst();
                      default -> Optional.empty();
                    }));
  }

  /** Turns to the map of the selected tensors, if this view is the one in front. */
  void showTensors() {
    if (isSelected()) {
      mode.setValue(Mode.TENSORS);
    }
  }

  @Override
  List<Region> controls() {
    return List.of(mode, ipu);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    mapped = mode.getValue() == Mode.TENSORS ? pane.state().tensors() : List.of();
    return StandardChart.MEMORY
        .whyNot(profile)
        .or(
            () ->
                mode.getValue() != Mode.TENSORS || !mapped.isEmpty()
                    ? Optional.empty()
                    : Verdicts.lacking(profile, ProfilePart.VARIABLES)
                        .or(
                            () ->
                                Optional.of(
                                    "Select a node that holds or writes a tensor, or a tensor in a tile's list, to see where it lies.")));
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    OptionalInt only = ipu.among(profile.run().ipus());
    ChartTheme theme = pane.state().theme();
    List<Integer> tensors = mapped;
    Mode chosen = mode.getValue();
    return subject ->
        switch (chosen) {
          case CATEGORY, LIVENESS ->
              new ColumnChart(new MemoryColumns(subject, chosen == Mode.LIVENESS, only), theme);
          case CHIP -> ChipMap.ofMemory(subject, only, theme);
          case TENSORS -> ChipMap.ofTensors(subject, tensors, only, theme);
        };
  }
}
