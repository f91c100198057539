package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetAnnotations;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A model's annotations with its settings: one point of the space that the tuner searches. */
public record Design(Model model, Settings settings) {

  /** The edit that gives another version of this model these annotations. */
  public Edit editFrom(Model other, String title) {
    Addresses addresses = Addresses.in(other);
    Map<String, Attributes> changed = new LinkedHashMap<>();
    changedFrom(other)
        .forEach(node -> changed.put(addresses.of(node.id()), node.annotations().only()));
    return new Batch(title, changed.isEmpty() ? List.of() : List.of(new SetAnnotations(changed)));
  }

  List<Node> changedFrom(Model other) {
    Map<NodeId, Attributes> before =
        new Design(other, settings)
            .nodes()
            .collect(Collectors.toMap(Node::id, node -> node.annotations().only()));
    return nodes()
        .filter(node -> !node.annotations().only().equals(before.get(node.id())))
        .toList();
  }

  Stream<Node> nodes() {
    return model.graph().withNestedGraphs().stream().flatMap(graph -> graph.nodes().stream());
  }

  <T> Design with(Option<T> option, T value) {
    return new Design(model, settings.with(option, value));
  }

  Design with(UnaryOperator<Settings> change) {
    return new Design(model, change.apply(settings));
  }

  Design withoutKeys(Predicate<String> unwanted) {
    Settings rest = settings;
    for (String key : settings.entries().keySet()) {
      rest = unwanted.test(key) ? rest.without(key) : rest;
    }
    return new Design(model, rest);
  }

  /** Changes the annotations of the chosen nodes, except those that are pinned. */
  Design annotate(Predicate<NodeId> chosen, BiFunction<NodeId, Attributes, Attributes> change) {
    return new Design(
        model.withGraph(
            model
                .graph()
                .mapGraphs(
                    graph ->
                        graph.mapNodes(
                            node -> {
                              if (!chosen.test(node.id())) {
                                return node;
                              }
                              Attributes changed = change.apply(node.id(), node.attributes());
                              changed =
                                  Pins.isPinned(node) ? changed.withAll(Pins.of(node)) : changed;
                              return changed.equals(node.attributes())
                                  ? node
                                  : node.withAttributes(changed);
                            }))),
        settings);
  }

  Design without(String... annotations) {
    Set<String> names = Set.of(annotations);
    return annotate(_ -> true, (_, attributes) -> attributes.filter(name -> !names.contains(name)));
  }

  /**
   * A digest that is equal for equal designs of one model, and small enough to keep for every
   * trial.
   */
  long digest() {
    return digest(model.graph(), new TreeMap<>(settings.entries()).toString().hashCode());
  }

  private static long digest(Graph graph, long start) {
    long digest = start;
    for (Node node : graph.nodes()) {
      long own = 0;
      for (NamedAttribute attribute : node.attributes()) {
        if (attribute.value() instanceof Attribute.Subgraph(Graph body)) {
          own += digest(body, attribute.name().hashCode());
        } else if (Annotations.isAnnotation(attribute.name())) {
          own +=
              new SplittableRandom(31L * attribute.name().hashCode() + attribute.value().hashCode())
                  .nextLong();
        }
      }
      digest = digest * 0x9E3779B97F4A7C15L + own;
    }
    return digest;
  }
}
