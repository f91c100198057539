package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Tuning;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Resolves an op's proportion and partials type: its annotation, else its planner's default, else
 * the general one.
 */
final class Tunings {
  private final Tuning general;
  private final Map<String, Tuning> byType = new HashMap<>();

  Tunings(Settings settings) {
    general =
        new Tuning(
            settings.get(PlanningOptions.AVAILABLE_MEMORY_PROPORTION),
            isHalf(settings.get(PlanningOptions.PARTIALS_TYPE)));
    Tuning matMuls =
        new Tuning(
            general.proportion(),
            settings
                .find(PlanningOptions.MATMUL_PARTIALS_TYPE)
                .map(Tunings::isHalf)
                .orElse(general.halfPartials()));
    put(
        settings,
        PlanningOptions.CONVOLUTION,
        general,
        "Conv",
        "ConvTranspose",
        "MultiConv",
        "ConvInteger",
        "QLinearConv");
    put(
        settings,
        PlanningOptions.MATMUL,
        matMuls,
        "MatMul",
        "Gemm",
        "Einsum",
        "MatMulInteger",
        "QLinearMatMul",
        "Attention");
    put(settings, PlanningOptions.LSTM, general, "LSTM", "GRU", "RNN");
  }

  /** The tuning of a node, or of one of a MultiConv's convolutions. */
  Tuning of(Node node, int convolution) {
    Tuning usual = byType.getOrDefault(node.opType(), general);
    Annotations annotations = node.annotations();
    return new Tuning(
        annotations.availableMemoryProportion(convolution).orElse(usual.proportion()),
        annotations
            .partialsType(convolution)
            .map(type -> type == ElementType.FLOAT16)
            .orElse(usual.halfPartials()));
  }

  private void put(
      Settings settings, PlanningOptions.Planner planner, Tuning fallback, String... types) {
    Tuning tuning =
        new Tuning(
            settings.find(planner.proportion()).orElse(fallback.proportion()),
            settings.find(planner.partials()).map(Tunings::isHalf).orElse(fallback.halfPartials()));
    Stream.of(types).forEach(type -> byType.put(type, tuning));
  }

  private static boolean isHalf(String partials) {
    return partials.equals("half");
  }
}
