package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.ModelProto;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Copies nodes out of a model, as a model of their own that {@link Paste} takes. */
public final class Fragments {
  private Fragments() {}

  /**
   * The nodes as a pattern for {@link Replace}. Their weights become further inputs, so that the
   * same layer with other weights matches too, and what is read from outside becomes the outputs.
   */
  public static Model pattern(Model model, Collection<NodeId> ids) {
    Model copy = copy(model, ids);
    Graph home = Addresses.in(model).siteOf(ids.iterator().next()).graph();
    Graph graph = copy.graph();
    Set<NodeId> chosen = Set.copyOf(ids);
    List<Initializer> weights =
        Stream.concat(
                graph.initializers().stream(),
                graph.nodes().stream().flatMap(node -> Constants.of(node).stream()))
            .filter(weight -> weight.info().type().isFloat() && weight.info().elements() > 1)
            .toList();
    Set<String> open = weights.stream().map(Initializer::name).collect(Collectors.toSet());
    List<ValueInfo> outputs =
        graph.nodes().stream()
            .filter(node -> !node.is("Constant"))
            .flatMap(node -> node.outputs().stream())
            .filter(
                name ->
                    !name.isEmpty()
                        && (home.consumers(name).isEmpty()
                            || Lists.declares(home.outputs(), name)
                            || home.consumers(name).stream()
                                .anyMatch(reader -> !chosen.contains(reader.id()))))
            .map(name -> ValueInfo.of(name, ValueType.UNKNOWN))
            .toList();
    return copy.withGraph(
        graph
            .withNodes(Lists.without(graph.nodes(), node -> open.contains(node.output(0))))
            .withInitializers(
                Lists.without(graph.initializers(), weight -> open.contains(weight.name())))
            .withInputs(
                Lists.plus(
                    graph.inputs(),
                    weights.stream()
                        .map(weight -> ValueInfo.of(weight.name(), TensorType.of(weight.info())))
                        .toList()))
            .withOutputs(outputs));
  }

  /**
   * The nodes with their weights and functions. What they read from other nodes becomes an input.
   * The nodes must all be in one graph.
   */
  public static Model copy(Model model, Collection<NodeId> ids) {
    if (ids.isEmpty()) {
      throw new ModelException("There are no nodes to copy", "");
    }
    NodeId first = ids.iterator().next();
    Site site = Addresses.in(model).siteOf(first);
    Set<NodeId> chosen = Set.copyOf(ids);
    List<Node> nodes =
        site.graph().nodes().stream().filter(node -> chosen.contains(node.id())).toList();
    if (nodes.size() < chosen.size()) {
      throw new ModelException("Nodes of different graphs cannot be copied together", "");
    }
    ModelShapes shapes = ShapeInference.infer(model);
    List<Node> constants = new ArrayList<>();
    List<Initializer> weights = new ArrayList<>();
    List<ValueInfo> inputs = new ArrayList<>();
    for (String tensor : Graph.EMPTY.withNodes(nodes).captures()) {
      Graph owner = site.definer(tensor).map(Site::graph).orElse(Graph.EMPTY);
      owner
          .initializer(tensor)
          .ifPresentOrElse(
              weights::add,
              () ->
                  owner
                      .producer(tensor)
                      .filter(node -> node.is("Constant"))
                      .ifPresentOrElse(
                          constants::add,
                          () ->
                              inputs.add(
                                  ValueInfo.of(tensor, shapes.valueAt(first, tensor).type()))));
    }
    Graph graph =
        TopologicalOrder.sort(
            Graph.EMPTY
                .withName("fragment")
                .withNodes(Lists.plus(constants, nodes))
                .withInitializers(weights)
                .withInputs(inputs));
    ModelProto header =
        ModelProto.newBuilder()
            .setIrVersion(model.irVersion())
            .addAllOpsetImport(model.header().getOpsetImportList())
            .build();
    // The copy must not tie another model to this one's data file.
    return StoredTensors.map(
        Pruning.keepCalledFunctions(new Model(header, graph, model.functions())),
        tensor -> tensor.isAvailable() ? tensor.storedInline() : tensor);
  }
}
