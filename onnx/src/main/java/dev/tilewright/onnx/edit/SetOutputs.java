package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import java.util.List;
import java.util.Set;

/** Changes which outputs a node has, such as the number of parts of a Split. */
public record SetOutputs(String node, List<String> outputs) implements Edit {
  public SetOutputs {
    outputs = List.copyOf(outputs);
  }

  @Override
  public String title() {
    return "Set the outputs of '" + node + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(node);
    Node target = at.producer();
    Graph graph = at.site().graph();
    requireSome(outputs);
    at.site()
        .requireFree(
            Lists.without(
                outputs, tensor -> tensor.isEmpty() || target.outputs().contains(tensor)));
    for (String old : Lists.without(target.outputs(), outputs::contains)) {
      if (!graph.consumers(old).isEmpty() || Lists.declares(graph.outputs(), old)) {
        throw new ModelException(
            "The output '" + old + "' of " + target + " is in use",
            "Disconnect it first, or rename it instead.",
            target.id());
      }
    }
    return Declarations.refreshed(model, at.site().withNode(target.withOutputs(outputs)));
  }

  /** A node is addressed by an output, so it needs one. */
  static void requireSome(List<String> outputs) {
    List<String> named = Lists.without(outputs, String::isEmpty);
    if (named.isEmpty() || Set.copyOf(named).size() < named.size()) {
      throw new ModelException(
          "A node needs at least one output, and a different name for each: " + outputs, "");
    }
  }
}
