package dev.tilewright.compiler.front;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.infer.BoundInputs;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What the settings and the file say of tensors whose shapes no rule can give. */
final class UnknownResults {
  private final Graph graph;
  private final Settings settings;
  private final Map<String, Long> sizes;
  private final Map<String, ValueInfo> declared = new HashMap<>();

  UnknownResults(Model model, Settings settings) {
    this.graph = model.graph();
    this.settings = settings;
    sizes = BoundInputs.of(graph, InputBindings.of(model, settings).withUnboundAsOne(true)).sizes();
    Stream.concat(graph.valueInfos().stream(), graph.outputs().stream())
        .forEach(info -> declared.put(info.name(), info));
  }

  /** Whether {@code shapes.NAME} may name a tensor although it is no input. */
  static boolean isOne(String tensor, Model model) {
    return model
        .graph()
        .producer(tensor)
        .filter(node -> model.function(node).isEmpty() && node.attributes().subgraphs().isEmpty())
        .map(Definition::of)
        .filter(definition -> definition.shapes().isEmpty() && definition.decomposition().isEmpty())
        .isPresent();
  }

  /**
   * The shape that is set for a tensor, or else declared for it or for what an element-wise reader
   * makes of it.
   *
   * @param usual the type to assume where none is declared
   */
  Value of(String name, ElementType usual) {
    Optional<TensorType> own = declaredType(name);
    ElementType type =
        own.map(TensorType::type).filter(known -> known != ElementType.UNDEFINED).orElse(usual);
    return settings
        .find(InputOptions.SHAPES, name)
        .map(dims -> TensorType.of(type, Shape.of(dims).dims()))
        .or(() -> own.filter(TensorType::hasRank))
        .or(() -> ofReaders(name).map(read -> TensorType.unranked(type).withDims(read.dims())))
        .map(Value::of)
        .orElse(Value.UNKNOWN);
  }

  private Optional<TensorType> ofReaders(String name) {
    Set<String> seen = new HashSet<>();
    Deque<String> alike = new ArrayDeque<>(List.of(name));
    while (!alike.isEmpty()) {
      String tensor = alike.pop();
      Optional<TensorType> type = declaredType(tensor).filter(TensorType::hasRank);
      if (type.isPresent()) {
        return type;
      }
      graph.consumers(tensor).stream()
          .filter(
              reader -> reader.inputs().size() == 1 && Definition.of(reader).is(Trait.POINTWISE))
          .map(reader -> reader.output(0))
          .filter(seen::add)
          .forEach(alike::add);
    }
    return Optional.empty();
  }

  private Optional<TensorType> declaredType(String name) {
    return Optional.ofNullable(declared.get(name))
        .flatMap(ValueInfo::tensorType)
        .map(
            type ->
                type.hasRank()
                    ? type.withDims(type.dims().stream().map(this::bound).toList())
                    : type);
  }

  private Dim bound(Dim dim) {
    Long size = dim instanceof Dim.Symbolic ? sizes.get(dim.toString()) : null;
    return size == null ? dim : Dim.of(size);
  }
}
