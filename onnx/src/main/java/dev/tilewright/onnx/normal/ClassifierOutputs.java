package dev.tilewright.onnx.normal;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Turns the maps and strings that {@code ai.onnx.ml} classifiers return into tensors of numbers.
 */
final class ClassifierOutputs {
  private static final String DOMAIN = "ai.onnx.ml";
  private static final String NAMES = "classlabels_strings";

  private ClassifierOutputs() {}

  static Graph asTensors(Graph graph, List<Problem> warnings) {
    Set<String> changed = new HashSet<>();
    Graph rewritten =
        graph.mapNodes(
            node -> {
              if (!node.domain().equals(DOMAIN) || node.outputs().isEmpty()) {
                return node;
              }
              Optional<List<String>> outputs = onlyOutputs(node.output(0), graph);
              if (outputs.isEmpty()
                  || !(node.opType().equals("ZipMap") || node.attributes().has(NAMES))) {
                return node;
              }
              changed.addAll(outputs.get());
              return node.opType().equals("ZipMap")
                  ? unzipped(node, warnings)
                  : numbered(node, warnings);
            });
    return changed.isEmpty()
        ? graph
        : rewritten
            .withOutputs(
                graph.outputs().stream()
                    .map(
                        output ->
                            changed.contains(output.name())
                                ? ValueInfo.of(output.name(), ValueType.UNKNOWN)
                                : output)
                    .toList())
            .withValueInfos(
                graph.valueInfos().stream()
                    .filter(value -> !changed.contains(value.name()))
                    .toList());
  }

  /** A tensor and its copies, if nothing else reads them and so their type is free to change. */
  private static Optional<List<String>> onlyOutputs(String tensor, Graph graph) {
    List<String> names = new ArrayList<>(List.of(tensor));
    for (int i = 0; i < names.size() && i <= graph.nodes().size(); i++) {
      for (Node reader : graph.consumers(names.get(i))) {
        if (!reader.is("Identity")) {
          return Optional.empty();
        }
        names.add(reader.output(0));
      }
    }
    return Optional.of(names);
  }

  private static Node unzipped(Node node, List<Problem> warnings) {
    warnings.add(
        Problem.warning(
            "'"
                + node.output(0)
                + "' is returned as a tensor with a column for each class, not as maps",
            "",
            node.id()));
    return new Node(
        node.id(),
        node.header().toBuilder().clearDomain().setOpType("Identity").build(),
        Attributes.EMPTY);
  }

  private static Node numbered(Node node, List<Problem> warnings) {
    List<String> names = node.attributes().getStrings(NAMES);
    warnings.add(
        Problem.warning(
            "'"
                + node.output(0)
                + "' is returned as a position among the classes "
                + names
                + ", not as text",
            "",
            node.id()));
    String key =
        node.opType().startsWith("TreeEnsemble") ? "classlabels_int64s" : "classlabels_ints";
    return node.withAttributes(
        node.attributes()
            .without(NAMES)
            .withInts(key, LongStream.range(0, names.size()).toArray()));
  }
}
