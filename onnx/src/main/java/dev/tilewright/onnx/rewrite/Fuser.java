package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Replaces decomposed operators by the operators themselves, graph by graph, and counts them. */
public final class Fuser {
  private final Model model;
  private final ModelShapes shapes;
  private final Set<String> overridable;
  private final Map<String, Integer> fused = new TreeMap<>();
  private final Map<String, Integer> left = new TreeMap<>();

  /** {@code shapes} may know only those values that cannot change. */
  public Fuser(Model model, ModelShapes shapes, Set<String> overridable) {
    this.model = model;
    this.shapes = shapes;
    this.overridable = overridable;
  }

  /** What was fused, and what was recognised but had to stay. */
  public List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (!fused.isEmpty()) {
      notes.add(
          "Fused "
              + fused.entrySet().stream()
                  .map(kind -> kind.getValue() + " × " + kind.getKey())
                  .collect(Collectors.joining(", "))
              + ".");
    }
    left.forEach((reason, count) -> notes.add("Left " + count + " × " + reason));
    return notes;
  }

  public Graph fuse(Graph graph, Names names) {
    List<Initializer> weights = new ArrayList<>();
    Set<String> needed =
        graph.outputs().stream()
            .map(ValueInfo::name)
            .collect(Collectors.toCollection(HashSet::new));
    Deque<Node> nodes = new ArrayDeque<>();
    // From the end, so that the largest group claims its nodes and what it no longer needs drops
    // out.
    for (Node node : TopologicalOrder.of(graph).all().reversed()) {
      boolean wasRead =
          node.outputs().stream().anyMatch(output -> !graph.consumers(output).isEmpty());
      if (!wasRead || node.outputs().stream().anyMatch(needed::contains)) {
        for (Node written : fusedAt(node, graph, names, weights).reversed()) {
          nodes.addFirst(written);
          needed.addAll(written.reads());
        }
      }
    }
    Graph changed = graph.withNodes(List.copyOf(nodes));
    return Pruning.dropOrphans(graph, StoredTensors.add(model, changed, weights));
  }

  private List<Node> fusedAt(Node root, Graph graph, Names names, List<Initializer> weights) {
    Operands in =
        new Operands(
            graph,
            name -> shapes.valueAt(root.id(), name),
            name ->
                graph
                    .initializer(name)
                    .or(
                        () ->
                            graph.defines(name)
                                ? Optional.empty()
                                : model.graph().initializer(name))
                    .filter(_ -> !overridable.contains(name)));
    Fusion fusion =
        new NormFusion(in)
            .endingAt(root)
            .or(() -> new GeluFusion(in).endingAt(root))
            .or(() -> new AttentionFusion(in).endingAt(root))
            .or(() -> new BatchNormFolding(in).endingAt(root))
            .orElse(null);
    if (fusion == null) {
      return List.of(root);
    }
    int opset = model.opset(Domains.ONNX);
    if (opset < fusion.opset()) {
      // The smaller groups inside a norm match as well, and are not to be counted again.
      boolean isInner =
          graph.consumers(root.output(0)).stream()
              .anyMatch(reader -> new NormFusion(in).endingAt(reader).isPresent());
      if (!isInner) {
        left.merge(
            fusion.name() + ", which needs opset " + fusion.opset() + ". Raise the opset first.",
            1,
            Integer::sum);
      }
      return List.of(root);
    }
    NodeWriter out = new NodeWriter(root, names, in::value);
    BiFunction<String, NdArray, String> weight =
        (like, values) -> {
          if (graph.initializer(in.source(like)).isEmpty()) {
            return out.constant(values);
          }
          weights.add(Initializer.of(names.fresh(like + "/folded"), values));
          return weights.getLast().name();
        };
    try {
      out.add(
          fusion
              .write()
              .apply(new Fusion.Output(out, new OpsetConverter(out, opset), weight))
              .withOutputs(root.outputs()));
    } catch (ModelException reason) {
      left.merge(fusion.name() + ": " + reason.getMessage(), 1, Integer::sum);
      return List.of(root);
    }
    fused.merge(fusion.name(), 1, Integer::sum);
    return out.nodes();
  }
}
