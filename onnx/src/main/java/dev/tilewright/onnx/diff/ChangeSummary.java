package dev.tilewright.onnx.diff;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an edit does to a model, in a few lines: its operators, its interface and its weights. */
public final class ChangeSummary {
  private static final int MOST_OPERATORS = 8;
  private static final int MOST_PORTS = 3;

  private ChangeSummary() {}

  /** It reads no weights, so an edit that changes only values gives no line. */
  public static List<String> between(Model before, Model after) {
    List<String> lines = new ArrayList<>();
    if (before.opset(Domains.ONNX) != after.opset(Domains.ONNX)) {
      lines.add(
          "Opset " + before.opset(Domains.ONNX) + " becomes " + after.opset(Domains.ONNX) + ".");
    }
    Map<NodeId, Node> old = nodesOf(before);
    Map<NodeId, Node> now = nodesOf(after);
    list(
        lines,
        "Removes ",
        census(old.values().stream().filter(node -> !hasCounterpart(node, now))),
        MOST_OPERATORS);
    list(
        lines,
        "Adds ",
        census(now.values().stream().filter(node -> !hasCounterpart(node, old))),
        MOST_OPERATORS);
    list(
        lines,
        "Changes ",
        census(
            now.values().stream()
                .filter(
                    node ->
                        hasCounterpart(node, old)
                            && node.attributes().subgraphs().isEmpty()
                            && !node.equals(old.get(node.id())))),
        MOST_OPERATORS);
    ports(lines, "input", before.graph().inputs(), after.graph().inputs());
    ports(lines, "output", before.graph().outputs(), after.graph().outputs());
    if (old.size() != now.size()) {
      lines.add("Nodes: " + Units.exact(old.size()) + " → " + Units.exact(now.size()) + ".");
    }
    if (!weightsOf(before).equals(weightsOf(after))) {
      lines.add("Weights: " + weightsOf(before) + " → " + weightsOf(after) + ".");
    }
    if (externalIn(before) != externalIn(after) && weightsOf(before).equals(weightsOf(after))) {
      lines.add(
          "In data files: "
              + Units.bytes(externalIn(before))
              + " → "
              + Units.bytes(externalIn(after))
              + ".");
    }
    return lines;
  }

  private static Map<NodeId, Node> nodesOf(Model model) {
    return model.allGraphs().stream()
        .flatMap(graph -> graph.nodes().stream())
        .collect(Collectors.toMap(Node::id, node -> node, (first, _) -> first));
  }

  private static boolean hasCounterpart(Node node, Map<NodeId, Node> others) {
    Node other = others.get(node.id());
    return other != null && other.operator().equals(node.operator());
  }

  private static List<String> census(Stream<Node> nodes) {
    return nodes
        .collect(Collectors.groupingBy(Node::opType, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(kind -> kind.getValue() + "\u00A0" + kind.getKey())
        .toList();
  }

  private static void ports(
      List<String> lines, String side, List<ValueInfo> before, List<ValueInfo> after) {
    Set<String> old = before.stream().map(ValueInfo::toString).collect(Collectors.toSet());
    Set<String> now = after.stream().map(ValueInfo::name).collect(Collectors.toSet());
    list(
        lines,
        "No longer an " + side + ": ",
        before.stream().map(ValueInfo::name).filter(name -> !now.contains(name)).toList(),
        MOST_PORTS);
    list(
        lines,
        "The " + side + " ",
        after.stream()
            .map(ValueInfo::toString)
            .filter(port -> !old.contains(port))
            .map(port -> port.replaceFirst("(.*): ", "$1 is now "))
            .toList(),
        MOST_PORTS);
  }

  private static void list(List<String> lines, String start, List<String> items, int most) {
    if (!items.isEmpty()) {
      lines.add(
          start
              + items.stream().limit(most).collect(Collectors.joining(", "))
              + (items.size() > most ? " and " + (items.size() - most) + " more." : "."));
    }
  }

  private static String weightsOf(Model model) {
    return Units.bytes(
        StoredTensors.of(model).stream().mapToLong(tensor -> tensor.info().bytes()).sum());
  }

  private static long externalIn(Model model) {
    return StoredTensors.of(model).stream()
        .filter(tensor -> tensor.external().isPresent())
        .mapToLong(tensor -> tensor.info().bytes())
        .sum();
  }
}
