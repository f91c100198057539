package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.MemoryStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.LivenessColumns;
import dev.tilewright.profiler.chart.StandardChart;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import javafx.scene.control.CheckBox;
import javafx.scene.control.TextField;
import javafx.scene.layout.Region;

/** The bytes of one tile, or of a whole IPU, along the program. It starts at the worst tile. */
final class LivenessTab extends ChartTab {
  private final IpuChoice ipu = new IpuChoice("liveness-ipu", "Fullest IPU", this::invalidate);
  private final CheckBox whole = new CheckBox("Whole IPU");
  private final TextField tile = new TextField();

  LivenessTab(ProfilerPane pane) {
    super("Liveness", pane);
    whole.setOnAction(_ -> invalidate());
    tile.setId("liveness-tile");
    tile.setAccessibleText("Tile");
    tile.setPrefColumnCount(7);

    tile.textProperty().addListener((_, _, _) -> invalidate());
  }

  void show(Destination.Moment moment) {
    Profile profile = pane.state().profile().orElseThrow();
    boolean worst = moment.tile().equals(MemoryStory.worstTile(profile));
    // Left to follow the worst tile, the view still does so after an edit.
    ipu.choose(worst ? -1 : moment.tile().ipu(), profile.run().ipus());
    tile.setText(worst ? "" : String.valueOf(moment.tile().tile()));
    whole.setSelected(false);
    invalidate();
    showAndThen(
        () ->
            act(
                chart ->
                    chart instanceof ColumnChart bars
                            && bars.columns() instanceof LivenessColumns columns
                        ? columns.columnOf(moment.point()).stream().mapToObj(bars::pick).findFirst()
                        : Optional.empty()));
  }

  @Override
  List<Region> controls() {
    return List.of(ipu, tile, whole);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    boolean byTile = profile.has(ProfilePart.VARIABLES);
    whole.setSelected(whole.isSelected() || !byTile);
    whole.setDisable(!byTile);
    tile.setDisable(whole.isSelected());
    int tiles = profile.target().tilesPerIpu();
    return StandardChart.LIVENESS
        .whyNot(profile)
        .or(
            () ->
                whole.isSelected() || tile.getText().isBlank() || typedTile().orElse(tiles) < tiles
                    ? Optional.empty()
                    : Optional.of("The tiles are numbered from 0 to " + (tiles - 1) + "."));
  }

  @Override
  Function<Subject, Chart> prepare(Profile profile) {
    int chosen = ipu.among(profile.run().ipus()).orElse(profile.memory().fullestIpu());
    int worst = profile.memory().ipus().get(chosen).bytes().maxTile();
    tile.setPromptText("Tile " + worst);
    OptionalInt only =
        whole.isSelected() ? OptionalInt.empty() : OptionalInt.of(typedTile().orElse(worst));
    ChartTheme theme = pane.state().theme();
    return subject -> new ColumnChart(new LivenessColumns(subject, chosen, only), theme);
  }

  private OptionalInt typedTile() {
    String text = tile.getText().strip();
    return text.matches("\\d{1,9}") ? OptionalInt.of(Integer.parseInt(text)) : OptionalInt.empty();
  }
}
