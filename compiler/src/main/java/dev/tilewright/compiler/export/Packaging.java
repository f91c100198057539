package dev.tilewright.compiler.export;

import dev.tilewright.compiler.export.opset.Opset11;
import dev.tilewright.compiler.front.InputModes;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns a converted graph into the file that PopART's reader expects. */
final class Packaging {
  /** The version of the file format that came with opset 11. */
  private static final int IR_VERSION = 6;

  private static final Pattern RESERVED =
      Pattern.compile("^(Gradient|Accl[123]?|Step|Accum|Counter|Restored)___");

  /** The prefixes of tensornames.hpp, which ir.cpp refuses anywhere in a name. */
  private static final Pattern FORBIDDEN =
      Pattern.compile(
          "(Gradient|Accl\\w*|Step|Accum|Counter|Restored|Stashed|Init|Index|Iterator|Updater|ConstValue|GlobalNorm|LoopCond|RemoteArg|UpdatedVar|randomSeed\\w*|cycleCount|___default|___specific)___|lossScaling_");

  private Packaging() {}

  static Model model(Graph graph, Model source, Settings settings) {
    Model model = Model.of(graph, Opset11.VERSION);
    model = model.withHeader(model.header().toBuilder().setIrVersion(IR_VERSION).build());
    if (graph.withNestedGraphs().stream()
        .flatMap(each -> each.nodes().stream())
        .anyMatch(node -> node.domain().equals(Domains.GRAPHCORE))) {
      model = model.withOpset(Domains.GRAPHCORE, 1);
    }
    Map<String, String> metadata = new LinkedHashMap<>(source.metadata());
    ExchangeStrategy exchange = settings.get(FlowOptions.EXCHANGE_STRATEGY);
    if (exchange != ExchangeStrategy.JUST_IN_TIME) {
      for (ValueInfo input : graph.inputs()) {
        metadata.putIfAbsent(
            InputModes.EXCHANGE_STRATEGY + "/" + input.name(),
            exchange == ExchangeStrategy.OVERLAP_INNER_LOOP ? "1" : "2");
        metadata.putIfAbsent(InputModes.TILE_SET + "/" + input.name(), "1");
      }
    }
    return model.withMetadata(metadata);
  }

  static List<Problem> problems(Model model, boolean half) {
    List<Problem> problems = new ArrayList<>();
    model.graph().nodes().stream()
        .flatMap(node -> Stream.concat(node.inputs().stream(), node.outputs().stream()))
        .distinct()
        .filter(name -> FORBIDDEN.matcher(name).find())
        .forEach(
            name ->
                problems.add(
                    Problem.error(
                        "PopART reserves a part of the name '" + name + "'",
                        "Rename the tensor.")));
    StoredTensors.of(model).stream()
        .filter(tensor -> !tensor.isAvailable())
        .flatMap(tensor -> tensor.external().stream())
        .map(ExternalLocation::location)
        .distinct()
        .forEach(
            file ->
                problems.add(
                    half
                        ? Problem.error(
                            "The weights in '"
                                + file
                                + "' cannot be read, so they cannot be converted to float16",
                            "Put the file beside the model.")
                        : Problem.warning(
                            "The weights in '"
                                + file
                                + "' cannot be read, so the export only refers to them",
                            "Put the file beside the exported model before running it.")));
    return problems;
  }

  /**
   * Adds the optimiser state from which training resumes, and stores all data as PopART reads it.
   */
  static Model finish(Model model, Model source, Settings settings) {
    Graph graph = model.graph();
    Stream<Initializer> state =
        source.graph().initializers().stream()
            .filter(
                stored ->
                    settings.isTraining()
                        && !graph.defines(stored.name())
                        && graph.initializer(withoutReservedPrefix(stored.name())).isPresent());
    return StoredTensors.map(
        model.withGraph(
            graph.withInitializers(Stream.concat(graph.initializers().stream(), state).toList())),
        Packaging::raw);
  }

  /**
   * PopART looks for external data in the working directory, and unpacks typed float16 data its own
   * way. Raw data in the file avoids both.
   */
  private static Initializer raw(Initializer stored) {
    if (!stored.isAvailable()) {
      return stored;
    }
    return stored.rawBytes().isPresent()
        ? stored.storedInline()
        : Initializer.of(stored.name(), stored.load());
  }

  static String withoutReservedPrefix(String name) {
    return RESERVED.matcher(name).replaceFirst("");
  }

  static boolean isInputSetting(String metadataKey) {
    return Stream.of(
            InputModes.EXCHANGE_STRATEGY, InputModes.TILE_SET, InputModes.REPLICATED_STREAM_MODE)
        .anyMatch(setting -> metadataKey.startsWith(setting + "/"));
  }
}
