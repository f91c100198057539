package dev.tilewright.compiler.dataset;

import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Settings and outputs for running just a model's forward pass. */
public final class Forward {
  private Forward() {}

  /** One IPU with the same input sizes, and nothing else. */
  public static Settings plain(Settings settings) {
    return keeping(settings, option -> option.group().equals(InputOptions.DIMS.group()))
        .with(PlacementOptions.VIRTUAL_GRAPH_MODE.key(), "Off");
  }

  /** The settings without those that train or that give a run several batches or other results. */
  public static Settings oneBatch(Settings settings) {
    Set<Option<?>> dropped =
        new HashSet<>(
            List.of(
                FlowOptions.BATCHES_PER_STEP,
                FlowOptions.ANCHORS,
                FlowOptions.SYNTHETIC_DATA,
                CodeOptions.AUTO_RECOMPUTATION,
                PlacementOptions.PIPELINING,
                PlacementOptions.REPLICATION,
                PlacementOptions.REPLICAS));
    if (settings.get(PlacementOptions.REPLICAS) > 1) {
      dropped.add(DeviceOptions.IPUS);
    }
    return keeping(
        settings,
        option ->
            !dropped.contains(option) && !option.group().equals(TrainingOptions.LOSS.group()));
  }

  /** The settings with just these tensors as the results, for every micro-batch. */
  public static Settings anchoring(Settings settings, Collection<String> tensors) {
    Settings anchored = keeping(settings, option -> !option.equals(FlowOptions.ANCHORS));
    for (String tensor : tensors) {
      anchored = anchored.with(FlowOptions.ANCHORS, tensor, AnchorType.ALL);
    }
    return anchored;
  }

  /** The tensors that depend on any of some inputs, these included. */
  public static Set<String> downstreamOf(Graph graph, Collection<String> inputs) {
    Set<String> reached = new LinkedHashSet<>(inputs);
    for (Node node : TopologicalOrder.of(graph).sorted()) {
      if (node.reads().stream().anyMatch(reached::contains)) {
        node.outputs().stream().filter(name -> !name.isEmpty()).forEach(reached::add);
      }
    }
    return reached;
  }

  /**
   * The tensors that cannot be computed, because an input has neither an array nor a pinned value.
   */
  public static Set<String> beyond(Model model, Settings settings, Set<String> given) {
    return downstreamOf(
        model.graph(),
        model.graph().requiredInputs().stream()
            .map(ValueInfo::name)
            .filter(
                name -> !given.contains(name) && settings.find(InputOptions.VALUES, name).isEmpty())
            .toList());
  }

  private static Settings keeping(Settings settings, Predicate<Option<?>> keep) {
    Settings kept = settings;
    for (String key : settings.entries().keySet()) {
      kept = keep.test(Settings.optionFor(key)) ? kept : kept.without(key);
    }
    return kept;
  }
}
