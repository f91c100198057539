package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import java.util.List;

/** Removes an input. Its readers are disconnected, unless an initialiser gives it a value. */
public record RemoveInput(String tensor) implements Edit {
  @Override
  public String title() {
    return "Remove input '" + tensor + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(tensor);
    Graph graph = at.site().graph();
    if (!Lists.declares(graph.inputs(), at.name())) {
      throw new ModelException("'" + tensor + "' is not an input", "");
    }
    Graph rest =
        graph.withInputs(Lists.without(graph.inputs(), input -> input.name().equals(at.name())));
    return Declarations.refreshed(
        at.site(), rest.defines(at.name()) ? rest : Delete.disconnect(rest, List.of(at.name())));
  }
}
