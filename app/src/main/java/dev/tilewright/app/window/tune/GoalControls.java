package dev.tilewright.app.window.tune;

import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Options;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.report.Units;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.scene.control.CheckMenuItem;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Region;

/** The controls that say what the tuner aims for and what it must leave alone. */
final class GoalControls {
  /** What is held most often, in words. Any other setting is found by its key. */
  private static final List<Map.Entry<String, Option<?>>> USUAL =
      List.of(
          Map.entry("Pipelining", PlacementOptions.PIPELINING),
          Map.entry("Replicas", PlacementOptions.REPLICAS),
          Map.entry("Accumulation", TrainingOptions.ACCUMULATION_FACTOR),
          Map.entry("Recomputation", CodeOptions.AUTO_RECOMPUTATION),
          Map.entry(
              "Where optimiser state lives", StorageOptions.OPTIMIZER_STATE.location().storage()),
          Map.entry("Memory proportions", PlanningOptions.AVAILABLE_MEMORY_PROPORTION),
          Map.entry("Tensor parallelism", PlacementOptions.TENSOR_PARALLEL));

  private final ComboBox<String> objective =
      new ComboBox<>(
          FXCollections.observableArrayList("Most throughput", "Least latency", "Least memory"));
  private final CheckMenuItem half = new CheckMenuItem("Half precision");
  private final CheckMenuItem batch = new CheckMenuItem("Batch size and replicas");
  private final MenuButton mayChange = new MenuButton("May change", null, half, batch);
  private final MenuButton hold = new MenuButton("Hold");
  private final Map<String, CheckMenuItem> held = new LinkedHashMap<>();
  private final TextField globalBatch = field("global-batch", "Global batch", 96);
  private final TextField headroom = field("headroom", "Headroom %", 96);
  private final TextField seconds = field("seconds", "Seconds", 48);

  GoalControls(Workbench workbench, Document document) {
    objective.getSelectionModel().selectFirst();
    objective.setAccessibleText("Objective");
    seconds.setText(String.valueOf(Goal.DEFAULT.time().toSeconds()));
    globalBatch.setTooltip(
        new Tooltip(
            "The samples in each update. Given one, the tuner chooses the batch size, the accumulation and the replicas."));
    headroom.setTooltip(
        new Tooltip(
            "The share of each tile to keep free. Left empty, as much as keeps the result from being marginal."));
    hold.setId("tune-hold");
    var other = new MenuItem("Another setting…");
    other.setOnAction(
        _ ->
            Picker.show(
                workbench.sheets(),
                "Hold a setting as it is",
                Stream.concat(
                        document.settings().entries().keySet().stream(),
                        Options.all().stream()
                            .filter(option -> !option.isFamily())
                            .map(Option::key))
                    .distinct()
                    .map(
                        key ->
                            new Picker.Choice(
                                key,
                                Settings.optionFor(key).label(),
                                "",
                                () -> itemFor(key, key).setSelected(true)))
                    .toList()));
    hold.getItems().add(other);
    USUAL.forEach(entry -> itemFor(entry.getValue().key(), entry.getKey()));
  }

  private static TextField field(String id, String name, int width) {
    var field = new TextField();
    field.setId("tune-" + id);
    field.setPromptText(name);
    field.setAccessibleText(name);
    field.setPrefWidth(width);
    return field;
  }

  private CheckMenuItem itemFor(String key, String label) {
    return held.computeIfAbsent(
        key,
        _ -> {
          var item = new CheckMenuItem(label);
          item.setMnemonicParsing(false);
          item.selectedProperty()
              .subscribe(
                  () ->
                      hold.setText(
                          heldKeys().isEmpty() ? "Hold" : "Hold (" + heldKeys().size() + ")"));
          hold.getItems().add(hold.getItems().size() - 1, item);
          return item;
        });
  }

  private Set<String> heldKeys() {
    return held.entrySet().stream()
        .filter(entry -> entry.getValue().isSelected())
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  List<Region> controls() {
    return List.of(objective, globalBatch, mayChange, hold, headroom, seconds, new Label("s"));
  }

  OptionalDouble headroom() {
    String text = headroom.getText().replace("%", "").strip();
    return text.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(Units.parse(text) / 100);
  }

  Goal goal() {
    return new Goal(
        Goal.Objective.values()[objective.getSelectionModel().getSelectedIndex()],
        half.isSelected(),
        batch.isSelected(),
        headroom(),
        Duration.ofMillis((long) (1000 * Units.parse(seconds.getText()))),
        Goal.DEFAULT.trials(),
        0,
        globalBatch.getText().isBlank()
            ? OptionalLong.empty()
            : OptionalLong.of(Units.parseWhole(globalBatch.getText())),
        heldKeys());
  }
}
