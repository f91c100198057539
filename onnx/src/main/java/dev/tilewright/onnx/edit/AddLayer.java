package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.build.LayerKind;
import dev.tilewright.onnx.build.Layers;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Adds a layer with initialised weights after a tensor of the main graph. The tensor's readers, and
 * the graph's outputs, move to the layer's output.
 *
 * @param kind the key of a {@link LayerKind}
 * @param sizes those of the layer's sizes that are not to have their usual value
 */
public record AddLayer(
    String kind, String after, String output, @Omissible Map<String, Integer> sizes)
    implements Edit {
  public AddLayer {
    sizes = Collections.unmodifiableMap(new TreeMap<>(sizes));
  }

  @Override
  public String title() {
    return "Add the layer '" + output + "'";
  }

  @Override
  public Outcome perform(Model model) {
    Model result = apply(model);
    return new Outcome(
        result, List.of("'" + output + "' is " + ShapeInference.infer(result).type(output) + "."));
  }

  @Override
  public Model apply(Model model) {
    LayerKind chosen =
        Stream.of(LayerKind.values())
            .filter(each -> each.key().equals(kind))
            .findFirst()
            .orElseThrow(
                () ->
                    new ModelException(
                        "There is no layer '" + kind + "'",
                        "The kinds are "
                            + Stream.of(LayerKind.values()).map(LayerKind::key).toList()
                            + "."));
    Site site = Site.main(model);
    site.requireVisible(List.of(after));
    site.requireFree(List.of(output));
    // The name is the seed, so that a script gives the same weights each time and no two layers do.
    Model layer =
        Layers.of(
            chosen,
            ShapeInference.infer(model).value(after).tensorType(),
            sizes,
            output.hashCode());
    Names names = site.names();
    Splice splice =
        Splice.of(
            Splice.suitedTo(model, layer).graph(),
            List.of(after),
            List.of(names.fresh(output)),
            output + ".",
            names);
    Graph graph = Insert.moveReaders(model.graph(), after, output);
    List<Node> nodes = new ArrayList<>(graph.nodes());
    nodes.addAll(Insert.positionAfter(nodes, after), splice.nodes());
    return Declarations.refreshed(
        site, StoredTensors.add(model, graph.withNodes(nodes), splice.weights()));
  }
}
