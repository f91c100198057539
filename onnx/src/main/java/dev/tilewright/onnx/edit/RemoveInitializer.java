package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import java.util.List;

/** Removes a weight and disconnects its readers. */
public record RemoveInitializer(String tensor) implements Edit {
  @Override
  public String title() {
    return "Remove '" + tensor + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(tensor);
    Graph graph = at.site().graph();
    if (graph.initializer(at.name()).isEmpty()) {
      throw new ModelException("'" + tensor + "' is not an initializer", "");
    }
    return Declarations.refreshed(
        at.site(),
        Delete.disconnect(Pruning.withoutWeights(graph, at.name()::equals), List.of(at.name())));
  }
}
