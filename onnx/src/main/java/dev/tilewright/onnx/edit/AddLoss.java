package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.rewrite.NodeWriter;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Adds a loss on a tensor, with a new input for the labels, and makes it an output.
 *
 * @param kind {@code cross-entropy} over the last axis, {@code mse} or {@code l1}; each is a mean
 */
public record AddLoss(String tensor, String kind, String labels, String output) implements Edit {
  public static final List<String> KINDS = List.of("cross-entropy", "mse", "l1");

  /** Before this the standard has no loss, so PopART's own is used. */
  private static final int STANDARD_LOSS_OPSET = 12;

  @Override
  public String title() {
    return "Add a loss on '" + tensor + "'";
  }

  @Override
  public Model apply(Model model) {
    if (!KINDS.contains(kind)) {
      throw new ModelException(
          "There is no loss '" + kind + "'", "The kinds are " + String.join(", ", KINDS) + ".");
    }
    Site site = Site.main(model);
    site.requireVisible(List.of(tensor));
    site.requireFree(List.of(labels, output));
    ModelShapes shapes = ShapeInference.infer(model);
    TensorType type = shapes.value(tensor).tensorType();
    boolean classifies = kind.equals(KINDS.getFirst());
    if (!type.type().isFloat()
        || !type.hasRank()
        || (classifies
            && (type.rank() == 0 || !type.dim(-1).isFixed() || type.dim(-1).size() < 2))) {
      throw new ModelException(
          "'"
              + tensor
              + "' is "
              + type
              + ", but "
              + kind
              + " needs floats of a known rank"
              + (classifies ? ", with two or more classes on the last axis" : ""),
          "");
    }
    Names names = site.names();
    Stream.of(labels, output).forEach(names::fresh);
    NodeWriter out =
        new NodeWriter(
            Node.of(Domains.ONNX, "Loss", List.of(), List.of(output), placementOf(model))
                .withName(output),
            names,
            shapes::value);
    Node last = classifies ? crossEntropy(model, type, out) : distance(out);
    out.add(last.withOutputs(List.of(output)));
    // A product of names, such as 2*batch, is no size that an input can be given.
    List<Dim> dims =
        type.dims().stream()
            .map(dim -> dim.toString().contains("*") ? Dim.unknown() : dim)
            .toList();
    TensorType labelType =
        classifies
            ? TensorType.of(ElementType.INT64, dims.subList(0, dims.size() - 1))
            : type.withDims(dims);
    Graph graph = model.graph();
    Model added =
        model.withGraph(
            graph
                .withNodes(Lists.plus(graph.nodes(), out.nodes()))
                .withInputs(Lists.plus(graph.inputs(), List.of(ValueInfo.of(labels, labelType))))
                .withOutputs(
                    Lists.plus(
                        graph.outputs(),
                        List.of(ValueInfo.of(output, TensorType.of(type.type()))))));
    return Declarations.checked(
        model, Operators.importing(added, site, last.domain(), 1), "with that loss");
  }

  private Attributes placementOf(Model model) {
    Set<String> placing =
        Set.of(Annotations.IPU, Annotations.PIPELINE_STAGE, Annotations.EXECUTION_PHASE);
    return model
        .graph()
        .producer(tensor)
        .map(node -> node.attributes().filter(placing::contains))
        .orElse(Attributes.EMPTY);
  }

  private Node crossEntropy(Model model, TensorType type, NodeWriter out) {
    int opset = model.opset(Domains.ONNX);
    // A second softmax would flatten the gradients, so the loss takes the scores from before it.
    String scores =
        model
            .graph()
            .producer(tensor)
            .filter(
                node ->
                    node.is("Softmax")
                        && Math.floorMod(
                                node.attributes().getLong("axis", opset < 13 ? 1 : -1), type.rank())
                            == type.rank() - 1)
            .map(node -> node.input(0))
            .orElse(tensor);
    String wanted = labels;
    if (type.rank() != 2) {
      scores =
          out.add(
              out.draft("Reshape", Attributes.EMPTY, scores, out.longs(-1, type.dim(-1).size())));
      wanted = out.add(out.draft("Reshape", Attributes.EMPTY, labels, out.longs(-1)));
    }
    return opset >= STANDARD_LOSS_OPSET
        ? out.draft("SoftmaxCrossEntropyLoss", Attributes.EMPTY, scores, wanted)
        : Node.of(
            Domains.GRAPHCORE,
            "Nll",
            List.of(
                out.add(out.draft("Softmax", Attributes.EMPTY.with("axis", 1), scores)), wanted),
            List.of(),
            Attributes.EMPTY.with("reduction", "Mean"));
  }

  private Node distance(NodeWriter out) {
    String error = out.add(out.draft("Sub", Attributes.EMPTY, tensor, labels));
    String size =
        out.add(
            kind.equals("mse")
                ? out.draft("Mul", Attributes.EMPTY, error, error)
                : out.draft("Abs", Attributes.EMPTY, error));
    return out.draft("ReduceMean", Attributes.EMPTY.with("keepdims", 0), size);
  }
}
