package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Makes the graph in a node's attribute the model, as the decoder of a search or the body of a
 * loop. The weights that it reads from outside come with it, and other tensors become inputs.
 */
public record ExtractGraph(String node, String attribute) implements Edit {
  @Override
  public String title() {
    return "Extract the " + attribute + " of '" + node + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(node);
    Node owner = at.producer();
    Map<String, Graph> graphs = owner.attributes().subgraphs();
    Graph inner = graphs.get(attribute);
    if (inner == null) {
      throw new ModelException(
          owner + " has no graph '" + attribute + "'",
          graphs.isEmpty() ? "" : "Name one of " + graphs.keySet() + ".",
          owner.id());
    }
    ModelShapes shapes = ShapeInference.infer(model);
    List<Initializer> weights = new ArrayList<>(inner.initializers());
    List<ValueInfo> inputs = new ArrayList<>(inner.inputs());
    for (String name : inner.captures()) {
      at.site()
          .definer(name)
          .flatMap(site -> site.graph().initializer(name))
          .ifPresentOrElse(weights::add, () -> inputs.add(ValueInfo.of(name, shapes.type(name))));
    }
    return Pruning.keepCalledFunctions(
        model.withGraph(inner.withInitializers(weights).withInputs(inputs)));
  }
}
