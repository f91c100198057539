package dev.tilewright.onnx.precision;

import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@link HalfPlan} of a model's main graph, with its branches and loop bodies. */
public final class GraphPrecision implements HalfPlan.Tensors<String> {
  private final ModelShapes shapes;
  private final List<HalfPlan.Step<NodeId, String>> steps = new ArrayList<>();
  private final Map<String, ElementType> types = new HashMap<>();
  private final Map<String, Initializer> stored = new HashMap<>();
  private final HalfPlan<NodeId, String> plan;

  /** Reads every float32 weight of a graph whose nodes are in order. */
  public GraphPrecision(Graph sorted, ModelShapes shapes) {
    this.shapes = shapes;
    add(sorted);
    plan = new HalfPlan<>(steps, this);
  }

  /** The nodes that must stay in float32, with the reason for each. */
  public Map<NodeId, String> kept() {
    return plan.kept();
  }

  /** Whether a stored tensor's large values only stand for infinity. */
  public boolean isMask(String tensor) {
    return typeOf(tensor) == ElementType.FLOAT32 && plan.isMask(tensor);
  }

  private void add(Graph graph) {
    graph.initializers().forEach(weight -> stored.put(weight.name(), weight));
    for (Node node : graph.nodes()) {
      Constants.of(node).ifPresent(value -> stored.put(value.name(), value));
      List<String> inputs = node.inputs().stream().filter(name -> !name.isEmpty()).toList();
      List<String> outputs = node.outputs().stream().filter(name -> !name.isEmpty()).toList();
      Stream.concat(inputs.stream(), outputs.stream())
          .forEach(name -> types.put(name, shapes.valueAt(node.id(), name).tensorType().type()));
      if (node.domain().isEmpty() && !node.attributes().subgraphs().isEmpty()) {
        node.attributes().subgraphs().values().forEach(body -> addBody(node, body));
      } else if (node.is("ConstantOfShape") && node.attributes().has("value")) {
        // Its value is an attribute, and counts as an operand here.
        String value = node.output(0) + "/value";
        stored.put(value, node.attributes().getTensor("value"));
        types.put(value, node.attributes().getTensor("value").info().type());
        steps.add(new HalfPlan.Step<>(node.id(), "Expand", List.of(value), outputs));
      } else if (!node.is("Constant")) {
        steps.add(
            new HalfPlan.Step<>(
                node.id(), node.opType(), inputs, outputs, node.annotations().keepsFloat()));
      }
    }
  }

  /** Values cross the border of a body unchanged, paired from the end. */
  private void addBody(Node owner, Graph body) {
    List<String> arguments = body.inputs().stream().map(ValueInfo::name).toList();
    List<String> results = body.outputs().stream().map(ValueInfo::name).toList();
    for (int i = 0; i < arguments.size(); i++) {
      pass(owner, owner.input(i), arguments.get(i));
    }
    add(body);
    int first = owner.is("Loop") ? 1 : 0;
    for (int i = first; i < results.size(); i++) {
      pass(owner, results.get(i), owner.output(i - first));
      if (owner.is("Loop") && i + 1 < arguments.size()) {
        pass(owner, results.get(i), arguments.get(i + 1));
      }
    }
  }

  private void pass(Node owner, String from, String to) {
    if (!from.isEmpty() && !to.isEmpty()) {
      steps.add(new HalfPlan.Step<>(owner.id(), "Identity", List.of(from), List.of(to)));
    }
  }

  @Override
  public String nameOf(String tensor) {
    return tensor;
  }

  @Override
  public ElementType typeOf(String tensor) {
    return types.getOrDefault(tensor, ElementType.UNDEFINED);
  }

  @Override
  public boolean isStored(String tensor) {
    return stored.containsKey(tensor);
  }

  @Override
  public Optional<HalfRange> rangeOf(String tensor) {
    return Optional.ofNullable(stored.get(tensor)).map(weight -> HalfRange.of(weight.load()));
  }
}
