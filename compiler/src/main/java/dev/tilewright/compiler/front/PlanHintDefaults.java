package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Resolves an op's proportion and partials type: its annotation, else its planner's default, else
 * the general one.
 */
final class PlanHintDefaults {
  private final PlanHints general;
  private final Map<Trait, PlanHints> byPlanner = new EnumMap<>(Trait.class);

  PlanHintDefaults(Settings settings) {
    general =
        new PlanHints(
            settings.get(PlanningOptions.AVAILABLE_MEMORY_PROPORTION),
            isHalf(settings.get(PlanningOptions.PARTIALS_TYPE)));
    PlanHints matMuls =
        new PlanHints(
            general.proportion(),
            settings
                .find(PlanningOptions.MATMUL_PARTIALS_TYPE)
                .map(PlanHintDefaults::isHalf)
                .orElse(general.halfPartials()));
    byPlanner.put(Trait.CONVOLUTION, of(settings, PlanningOptions.CONVOLUTION, general));
    byPlanner.put(Trait.MATMUL, of(settings, PlanningOptions.MATMUL, matMuls));
    byPlanner.put(Trait.RECURRENT, of(settings, PlanningOptions.LSTM, general));
  }

  /** The hints of a node, or of a step of its decomposition after so many convolutions. */
  PlanHints of(Node node, Node step, int convolution) {
    PlanHints usual =
        Stream.of(step, node)
            .flatMap(each -> Definition.of(each).traits().stream())
            .filter(byPlanner::containsKey)
            .findFirst()
            .map(byPlanner::get)
            .orElse(general);
    if (Definition.of(step).is(Trait.RECURRENT)) {
      return recurrent(node, step, usual);
    }
    Annotations annotations = node.annotations();
    return new PlanHints(
        annotations.availableMemoryProportion(convolution).orElse(usual.proportion()),
        annotations
            .partialsType(convolution)
            .map(type -> type == ElementType.FLOAT16)
            .orElse(usual.halfPartials()));
  }

  /**
   * Of PopART's recurrent ops none reads its partials annotation, only the LSTM reads its
   * proportion (op/lstm.cpp), and the RNN reads no options at all (popx/op/rnnx.cpp).
   */
  private static PlanHints recurrent(Node node, Node step, PlanHints usual) {
    return switch (step.opType()) {
      case "RNN" -> PlanHints.DEFAULT;
      case "GRU" -> usual;
      default ->
          new PlanHints(
              node.annotations().availableMemoryProportion().orElse(usual.proportion()),
              usual.halfPartials());
    };
  }

  private static PlanHints of(
      Settings settings, PlanningOptions.Planner planner, PlanHints fallback) {
    return new PlanHints(
        settings.find(planner.proportion()).orElse(fallback.proportion()),
        settings
            .find(planner.partials())
            .map(PlanHintDefaults::isHalf)
            .orElse(fallback.halfPartials()));
  }

  private static boolean isHalf(String partials) {
    return partials.equals("half");
  }
}
