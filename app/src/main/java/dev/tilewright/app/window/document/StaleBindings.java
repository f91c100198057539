package dev.tilewright.app.window.document;

import static java.util.stream.Collectors.toSet;

import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps the settings valid when an edit renames or removes what they name. */
final class StaleBindings {
  private StaleBindings() {}

  /** The snapshot after an edit, in which settings follow renamed tensors and forget lost ones. */
  static Snapshot follow(Snapshot before, Edit edit, Model after) {
    var variants = new TreeMap<>(before.variants());
    variants.replaceAll((_, settings) -> forget(rename(settings, edit), before.model(), after));
    return new Snapshot(after, variants, before.variant());
  }

  private static Settings rename(Settings settings, Edit edit) {
    Settings renamed = settings;
    if (edit instanceof Batch batch) {
      for (Edit step : batch.edits()) {
        renamed = rename(renamed, step);
      }
    } else if (edit instanceof RenameTensor(String from, String to)) {
      renamed =
          move(
              move(move(renamed, InputOptions.SHAPES, from, to), InputOptions.VALUES, from, to),
              FlowOptions.ANCHORS,
              from,
              to);
      if (renamed.find(TrainingOptions.LOSS).equals(Optional.of(from))) {
        renamed = renamed.with(TrainingOptions.LOSS, to);
      }
    }
    return renamed;
  }

  private static <T> Settings move(Settings settings, Option<T> family, String from, String to) {
    return settings
        .find(family, from)
        .map(value -> settings.without(family.keyFor(from)).with(family, to, value))
        .orElse(settings);
  }

  /** Only what this edit removed is forgotten; a misspelt name stays, to be reported. */
  private static Settings forget(Settings settings, Model before, Model after) {
    Settings kept = settings;
    Set<String> symbols = symbols(after);
    for (String symbol : symbols(before)) {
      kept = symbols.contains(symbol) ? kept : kept.without(InputOptions.DIMS.keyFor(symbol));
    }
    Map<String, ValueInfo> inputs =
        after.graph().requiredInputs().stream()
            .collect(Collectors.toMap(ValueInfo::name, input -> input, (a, _) -> a));
    for (ValueInfo input : before.graph().requiredInputs()) {
      if (!input.equals(inputs.get(input.name()))) {
        kept = kept.without(InputOptions.SHAPES.keyFor(input.name()));
      }
      if (!inputs.containsKey(input.name())) {
        kept = kept.without(InputOptions.VALUES.keyFor(input.name()));
      }
    }
    return kept;
  }

  private static Set<String> symbols(Model model) {
    return model.graph().requiredInputs().stream()
        .flatMap(input -> input.tensorType().filter(TensorType::hasRank).stream())
        .flatMap(type -> type.dims().stream())
        .flatMap(
            dim ->
                dim instanceof Dim.Symbolic symbolic
                    ? symbolic.names().stream()
                    : Stream.<String>empty())
        .collect(toSet());
  }
}
