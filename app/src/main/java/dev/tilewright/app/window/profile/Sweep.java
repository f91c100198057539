package dev.tilewright.app.window.profile;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A setting that can be tried at several values. */
enum Sweep {
  BATCH_SIZE("Batch size", "1, 2, 4, 8, 16"),
  PROPORTION("Default memory proportion", "0.05, 0.1, 0.2, 0.4, 0.6, 0.9"),
  IPUS("IPUs, split automatically", "1, 2, 4, 8"),
  REPLICAS("Replicas", "1, 2, 4"),
  PHASE_SCHEDULE("Phase schedule", String.join(", ", PhaseOptions.PHASE_SCHEDULE.kind().choices())),
  BATCH_SCHEDULE(
      "Batch schedule", String.join(", ", SerialisingOptions.BATCH_SCHEDULE.kind().choices()));

  private final String label;
  private final String usualValues;

  Sweep(String label, String usualValues) {
    this.label = label;
    this.usualValues = usualValues;
  }

  /** The result of one value: a profile, or the reason why there is none. */
  record Point(String value, Optional<Profile> profile, String refusal) {}

  /** A snapshot with one value in place, and the edits to its model that this took. */
  record Variation(Snapshot snapshot, List<Edit> edits) {}

  String usualValues() {
    return usualValues;
  }

  static List<String> values(String typed) {
    return Stream.of(typed.split("[,;\\s]+", -1))
        .filter(value -> !value.isEmpty())
        .distinct()
        .toList();
  }

  Point tryOut(Snapshot start, String value) {
    try {
      Snapshot varied = vary(start, value).snapshot();
      return new Point(
          value,
          Optional.of(
              dev.tilewright.compiler.Compiler.compile(varied.model(), varied.settings())
                  .profile()),
          "");
    } catch (ModelException | SettingsException refusal) {
      return new Point(value, Optional.empty(), Failures.describe(refusal));
    }
  }

  Variation vary(Snapshot start, String value) {
    Settings settings = start.settings();
    return switch (this) {
      case BATCH_SIZE -> withBatch(start, batch(value));
      case PROPORTION ->
          set(start, settings.with(PlanningOptions.AVAILABLE_MEMORY_PROPORTION.key(), value));
      case IPUS ->
          set(
              start,
              settings
                  .without(PlacementOptions.SPLIT_RATIOS.key())
                  .with(DeviceOptions.IPUS.key(), value)
                  .with(PlacementOptions.VIRTUAL_GRAPH_MODE, Choices.VirtualGraphMode.AUTO));
      case REPLICAS ->
          set(
              start,
              settings
                  .without(DeviceOptions.IPUS.key())
                  .with(PlacementOptions.REPLICAS.key(), value)
                  .with(PlacementOptions.REPLICATION, true));
      case PHASE_SCHEDULE -> set(start, settings.with(PhaseOptions.PHASE_SCHEDULE.key(), value));
      case BATCH_SCHEDULE ->
          set(start, settings.with(SerialisingOptions.BATCH_SCHEDULE.key(), value));
    };
  }

  private static Variation set(Snapshot start, Settings settings) {
    return new Variation(start.withSettings(settings), List.of());
  }

  private static long batch(String value) {
    if (!value.matches("[1-9]\\d{0,8}")) {
      throw new SettingsException("A batch size is a whole number from 1, not '" + value + "'");
    }
    return Long.parseLong(value);
  }

  /** The batch is the first axis of the first input, and may be set in any of three places. */
  private static Variation withBatch(Snapshot start, long size) {
    ValueInfo first =
        start.model().graph().requiredInputs().stream()
            .findFirst()
            .orElseThrow(() -> new SettingsException("The model has no input, and so no batch"));
    Settings settings = start.settings();
    Optional<Long> shaped =
        settings
            .find(InputOptions.SHAPES, first.name())
            .flatMap(shape -> shape.stream().findFirst());
    for (Map.Entry<String, List<Long>> shape :
        start.settings().all(InputOptions.SHAPES).entrySet()) {
      if (!shape.getValue().isEmpty() && shaped.equals(Optional.of(shape.getValue().getFirst()))) {
        settings =
            settings.with(
                InputOptions.SHAPES,
                shape.getKey(),
                Stream.concat(Stream.of(size), shape.getValue().stream().skip(1)).toList());
      }
    }
    if (!first.dims().isEmpty()
        && first.dims().getFirst() instanceof Dim.Symbolic symbol
        && symbol.names().size() == 1
        && symbol.factor() == 1) {
      return set(start, settings.with(InputOptions.DIMS, symbol.names().getFirst(), size));
    }
    Edit edit = new SetBatch(Dim.of(size));
    return new Variation(
        start.withSettings(settings).withModel(edit.apply(start.model())), List.of(edit));
  }

  @Override
  public String toString() {
    return label;
  }
}
