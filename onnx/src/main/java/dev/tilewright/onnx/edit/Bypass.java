package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Removes a node and lets its readers read its data input instead: the first input that is not a
 * weight. Outputs of the graph keep their names.
 */
public record Bypass(String node) implements Edit {
  @Override
  public String title() {
    return "Bypass '" + node + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses.Located at = Addresses.in(model).tensor(node);
    Graph graph = at.site().graph();
    Node skipped = at.producer();
    String output = skipped.firstOutput().orElseThrow();
    for (String other : skipped.outputs()) {
      if (!other.equals(output)
          && (!graph.consumers(other).isEmpty() || Lists.declares(graph.outputs(), other))) {
        throw new ModelException(
            "Cannot bypass " + skipped + ": its output '" + other + "' is in use too",
            "Disconnect that output first.",
            skipped.id());
      }
    }
    String source = dataInput(at.site(), skipped);
    Graph rest = Pruning.dropOrphans(graph, reroute(graph, skipped, source, output));
    return Declarations.refreshed(at.site(), rest);
  }

  private static String dataInput(Site site, Node node) {
    Predicate<String> isWeight =
        tensor ->
            site.definer(tensor)
                .map(Site::graph)
                .filter(
                    graph ->
                        graph.initializer(tensor).isPresent()
                            || graph
                                .producer(tensor)
                                .filter(producer -> producer.is("Constant"))
                                .isPresent())
                .isPresent();
    List<String> connected = Lists.without(node.inputs(), String::isEmpty);
    // Only arithmetic takes its data on either side; elsewhere later inputs are shapes or indices.
    boolean eitherSide =
        Schemas.family(node.opType()) == Family.ELEMENTWISE
            || Schemas.family(node.opType()) == Family.LAYER
            || node.is("Concat");
    List<String> candidates =
        node.is("Where") && connected.size() == 3 ? connected.subList(1, 3) : connected;
    return candidates.stream()
        .filter(tensor -> !eitherSide || !isWeight.test(tensor))
        .findFirst()
        .or(() -> candidates.stream().findFirst())
        .orElseThrow(
            () ->
                new ModelException(
                    "Cannot bypass " + node + ": it has no input",
                    "Delete it instead.",
                    node.id()));
  }

  private static Graph reroute(Graph graph, Node skipped, String source, String output) {
    Graph rest =
        graph.withNodes(Lists.without(graph.nodes(), each -> each.id().equals(skipped.id())));
    if (!Lists.declares(graph.outputs(), output)) {
      return rest.mapNodes(each -> Renaming.reads(each, Map.of(output, source)));
    }
    if (graph.producer(source).isPresent() && !Lists.declares(graph.outputs(), source)) {
      return Renaming.apply(
          rest.withValueInfos(
              Lists.without(rest.valueInfos(), value -> value.name().equals(source))),
          Map.of(source, output));
    }
    // Both names belong to the graph's interface, and a tensor cannot have two.
    Node copy =
        Node.of(
            Domains.ONNX,
            "Identity",
            List.of(source),
            List.of(output),
            skipped.annotations().only());
    return graph.mapNodes(each -> each.id().equals(skipped.id()) ? copy : each);
  }
}
