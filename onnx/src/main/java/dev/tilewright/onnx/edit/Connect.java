package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Makes an input of a node read a tensor; the empty string disconnects it. */
public record Connect(String node, int input, String tensor) implements Edit {
  /** Bounds what a script can make us allocate; far above any real node. */
  private static final int MAX_INPUTS = 100_000;

  @Override
  public String title() {
    return tensor.isEmpty()
        ? "Disconnect an input of '" + node + "'"
        : "Connect '" + tensor + "' to '" + node + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(node);
    Node reader = at.producer();
    at.site().requireVisible(List.of(tensor));
    Optional<OpSchema> schema =
        Schemas.find(reader.domain(), reader.opType(), at.site().opset(reader.domain()));
    boolean exists =
        input < reader.inputs().size()
            || schema.map(known -> known.input(input).isPresent()).orElse(true);
    if (input < 0 || input >= MAX_INPUTS || !exists) {
      throw new ModelException(
          reader + " has no input " + input, "Inputs count from 0.", reader.id());
    }
    List<String> inputs = new ArrayList<>(reader.inputs());
    while (inputs.size() <= input) {
      inputs.add("");
    }
    inputs.set(input, tensor);
    Model connected = at.site().withNode(reader.withInputs(withoutTrailingGaps(inputs)));
    if (blockedNodes(connected) > blockedNodes(model)) {
      throw new ModelException(
          "Connecting '" + tensor + "' to " + reader + " would make a cycle", "", reader.id());
    }
    return Declarations.refreshed(model, connected);
  }

  static List<String> withoutTrailingGaps(List<String> tensors) {
    int count = tensors.size();
    while (count > 0 && tensors.get(count - 1).isEmpty()) {
      count--;
    }
    return tensors.subList(0, count);
  }

  static int blockedNodes(Model model) {
    return model.allGraphs().stream()
        .mapToInt(graph -> TopologicalOrder.of(graph).blocked().size())
        .sum();
  }
}
