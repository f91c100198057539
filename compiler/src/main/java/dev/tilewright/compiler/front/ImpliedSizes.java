package dev.tilewright.compiler.front;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.Optional;

/**
 * The sizes that a file leaves open although only one value works. onnxruntime-genai names the
 * width of a cached head rather than giving it, so that a runtime may compress the cache.
 */
public final class ImpliedSizes {
  private static final int CACHE_RANK = 4;

  private ImpliedSizes() {}

  /** The settings, with each such size that they do not give. */
  public static Settings completed(Model model, Settings given) {
    Settings settings = given;
    for (ValueInfo input : model.graph().requiredInputs()) {
      List<Dim> dims = input.dims();
      if (dims.size() == CACHE_RANK
          && dims.getLast() instanceof Dim.Symbolic open
          && InputBindings.sizeOf(open, settings).isEmpty()) {
        Optional<Long> width = headWidth(model.graph(), input.name());
        if (width.isPresent()) {
          settings = settings.with(InputOptions.DIMS, open.toString(), width.get());
        }
      }
    }
    return settings;
  }

  /** From the declared result of the attention that reads a cache. */
  private static Optional<Long> headWidth(Graph graph, String cache) {
    for (Node node : graph.consumers(cache)) {
      Attributes attributes = node.attributes();
      long heads = attributes.getLong("num_heads", 0);
      if (heads > 0 && !node.outputs().isEmpty() && node.opType().endsWith("Attention")) {
        long perByte = attributes.getLong("kv_cache_bit_width", 0) == 4 ? 2 : 1;
        return graph.valueInfos().stream()
            .filter(value -> value.name().equals(node.output(0)) && !value.dims().isEmpty())
            .map(value -> value.dims().getLast())
            .filter(Dim::isFixed)
            .map(features -> Math.ceilDiv(features.size() / heads, perByte))
            .findFirst();
      }
    }
    return Optional.empty();
  }
}
