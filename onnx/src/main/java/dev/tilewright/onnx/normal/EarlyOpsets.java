package dev.tilewright.onnx.normal;

import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** Raises a model from before opset 7, the first that ONNX Runtime runs, to that opset. */
public final class EarlyOpsets {
  /** The opset to which a model is raised. */
  public static final int RAISED_TO = 7;

  /** Hints and switches that opset 7 dropped, and whose meaning is now implied. */
  private static final Set<String> DROPPED =
      Set.of("consumed_inputs", "broadcast", "is_test", "output_sequence");

  private final int opset;
  private final ModelShapes shapes;
  private final Map<NodeId, NodeId> added;
  private final Set<String> taken = new HashSet<>();
  private List<Node> nodes = new ArrayList<>();

  private EarlyOpsets(Model model, int opset, Map<NodeId, NodeId> added) {
    this.opset = opset;
    this.added = added;
    shapes = ShapeInference.infer(model);
    model
        .allGraphs()
        .forEach(
            graph ->
                graph
                    .nodes()
                    .forEach(
                        node -> {
                          taken.addAll(node.inputs());
                          taken.addAll(node.outputs());
                        }));
  }

  /**
   * The model at opset 7, or as it is if it is no older.
   *
   * @param added receives, for each new node, the node that it serves
   * @throws ModelException naming a node whose old form has no equivalent that can be shown
   */
  public static Model raised(Model model, Map<NodeId, NodeId> added) {
    int opset = model.opsets().getOrDefault("", RAISED_TO);
    return opset >= RAISED_TO
        ? model
        : model
            .withGraph(model.graph().mapGraphs(new EarlyOpsets(model, opset, added)::raise))
            .withOpset("", RAISED_TO);
  }

  private Graph raise(Graph graph) {
    nodes = new ArrayList<>();
    for (Node node : graph.nodes()) {
      nodes.add(node.domain().isEmpty() ? withoutHints(raise(node)) : node);
    }
    return graph.withNodes(nodes);
  }

  private static Node withoutHints(Node node) {
    return node.withAttributes(node.attributes().filter(name -> !DROPPED.contains(name)));
  }

  private Node raise(Node node) {
    Attributes old = node.attributes();
    return switch (node.opType()) {
      case "Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less" ->
          (old.has("axis") && old.getBoolean("broadcast", false)
                  ? alignedAt(node, old.getInt("axis"))
                  : node)
              .withAttributes(old.without("axis"));
      case "PRelu" -> rank(node, 1) == 1 && rank(node, 0) > 2 ? alignedAt(node, 1) : node;
      case "Reshape" ->
          opset >= 5
              ? node
              : node.withInputs(
                      List.of(node.input(0), constant(node, NdArray.vector(old.getLongs("shape")))))
                  .withAttributes(old.without("shape"));
      case "Cast" ->
          opset >= 6
              ? node
              : node.withAttributes(
                  old.with(
                      "to",
                      ElementType.fromLabel(old.getString("to").toLowerCase(Locale.ROOT))
                          .orElseThrow(() -> refusal(node, "names no element type"))
                          .onnxCode()));
      case "Concat" -> node.withAttributes(old.with("axis", old.getInt("axis", 1)));
      case "Pad" ->
          !old.has("paddings")
              ? node
              : node.withAttributes(
                  old.without("paddings").withInts("pads", old.getLongs("paddings")));
      case "LpPool", "GlobalLpPool" ->
          opset >= 2 ? node : node.withAttributes(old.with("p", wholePower(node)));
      case "Upsample" ->
          node.withAttributes(
              old.without("height_scale")
                  .without("width_scale")
                  .with("mode", old.getString("mode", "nearest").replace("bilinear", "linear"))
                  .withFloats(
                      "scales",
                      1,
                      1,
                      old.getFloat("height_scale", 1),
                      old.getFloat("width_scale", 1)));
      case "Tile", "Split" -> {
        if (node.inputs().size() > (node.is("Tile") ? 2 : 1)) {
          throw refusal(node, "takes its counts in a form that later opsets dropped");
        }
        yield node;
      }
      default -> node;
    };
  }

  /**
   * Gives the second operand trailing axes of 1, so that its first lines up with an axis of the
   * first operand.
   */
  private Node alignedAt(Node node, int axis) {
    int rank = rank(node, 1);
    int trailing = rank(node, 0) - Math.floorMod(axis, Math.max(1, rank(node, 0))) - rank;
    if (trailing <= 0 || rank == 0) {
      return node;
    }
    return node.withInputs(
        List.of(
            node.input(0),
            helper(
                node,
                "Unsqueeze",
                List.of(node.input(1)),
                Attributes.EMPTY.withInts(
                    "axes", LongStream.range(rank, rank + trailing).toArray()))));
  }

  private int rank(Node node, int input) {
    TensorType type = shapes.valueAt(node.id(), node.input(input)).tensorType();
    if (!type.hasRank()) {
      throw refusal(
          node, "broadcasts by axis, but the rank of '" + node.input(input) + "' is not known");
    }
    return type.dims().size();
  }

  private int wholePower(Node node) {
    float power = node.attributes().getFloat("p", 2);
    if (power != Math.rint(power)) {
      throw refusal(node, "has the power " + power + ", and later opsets take only whole ones");
    }
    return (int) power;
  }

  private String constant(Node node, NdArray value) {
    return helper(
        node,
        "Constant",
        List.of(),
        Attributes.EMPTY.with("value", new Attribute.Tensor(Initializer.of("", value))));
  }

  private String helper(Node served, String type, List<String> inputs, Attributes attributes) {
    String name = served.output(0) + "/" + type;
    while (!taken.add(name)) {
      name += "_";
    }
    Node helper =
        Node.of("", type, inputs, List.of(name), attributes.withAll(served.annotations().only()));
    added.put(helper.id(), served.id());
    nodes.add(helper);
    return name;
  }

  private ModelException refusal(Node node, String why) {
    return new ModelException(
        node + " of opset " + opset + " " + why,
        "Export the model again at a later opset.",
        node.id());
  }
}
