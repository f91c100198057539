package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.FrozenWeights;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.rewrite.NodeWriter;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Puts batch norms and dropouts into training or inference. In training a batch norm takes its
 * statistics from the batch and updates its running ones; a frozen one does not.
 */
public record SetMode(boolean training) implements Edit {
  private static final int NORM_FLAG_OPSET = 14;
  private static final int DROPOUT_FLAG_OPSET = 12;

  @Override
  public String title() {
    return "Put norms and dropout into " + (training ? "training" : "inference");
  }

  @Override
  public Model apply(Model model) {
    int opset = model.opset(Domains.ONNX);
    return Declarations.refreshed(
        model,
        Declarations.mapKnownGraphs(
            model,
            (graph, names) -> {
              List<Node> nodes = new ArrayList<>();
              for (Node node : graph.nodes()) {
                NodeWriter out = new NodeWriter(node, names, _ -> Value.UNKNOWN);
                out.add(
                    node.is("BatchNormalization")
                        ? norm(node, graph, opset, out)
                        : node.is("Dropout") && opset >= DROPOUT_FLAG_OPSET
                            ? dropout(node, graph, out)
                            : node);
                nodes.addAll(out.nodes());
              }
              return Pruning.dropOrphans(graph, graph.withNodes(nodes));
            }));
  }

  private Node norm(Node node, Graph graph, int opset, NodeWriter out) {
    boolean learns = training && !FrozenWeights.isFrozen(node);
    if (learns == (node.outputs().size() > 1)) {
      return node;
    }
    if (node.outputs().stream()
        .skip(1)
        .anyMatch(
            name -> !graph.consumers(name).isEmpty() || Lists.declares(graph.outputs(), name))) {
      throw new ModelException(
          node + " cannot leave training, because its statistics are in use", "", node.id());
    }
    List<String> statistics =
        Stream.of("mean", "variance", "batch_mean", "batch_variance")
            .limit(!learns ? 0 : opset >= NORM_FLAG_OPSET ? 2 : 4)
            .map(out::fresh)
            .toList();
    return node.withOutputs(Lists.plus(List.of(node.output(0)), statistics))
        .withAttributes(
            learns && opset >= NORM_FLAG_OPSET
                ? node.attributes().with("training_mode", 1)
                : node.attributes().without("training_mode"));
  }

  private Node dropout(Node node, Graph graph, NodeWriter out) {
    Optional<Initializer> flag =
        graph
            .initializer(node.input(2))
            .or(() -> graph.producer(node.input(2)).flatMap(Constants::of));
    boolean isSet =
        node.input(2).isEmpty()
            ? !training
            : flag.map(value -> (value.load().getLong(0) != 0) == training).orElse(true);
    return isSet
        ? node
        : node.withInputs(
            List.of(
                node.input(0),
                node.input(1),
                out.constant(NdArray.scalar(ElementType.BOOL, training ? 1 : 0))));
  }
}
