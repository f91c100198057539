package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Inserts a node that reads a tensor. The tensor's readers, and the graph's outputs, move to the
 * new output.
 *
 * @param inputs the node's further inputs
 * @param reader the one node that moves, when the others should stay
 */
public record Insert(
    String after,
    String op,
    String output,
    @Omissible Attributes attributes,
    @Omissible String domain,
    @Omissible List<String> inputs,
    Optional<String> reader)
    implements Edit {
  public Insert {
    inputs = List.copyOf(inputs);
  }

  /** Inserts a standard operator with one input, for all readers. */
  public Insert(String after, String op, String output, Attributes attributes) {
    this(after, op, output, attributes, Domains.ONNX, List.of(), Optional.empty());
  }

  @Override
  public String title() {
    return "Insert " + op + " after '" + after + "'";
  }

  @Override
  public Model apply(Model model) {
    Addresses addresses = Addresses.in(model);
    Addresses.Located at = addresses.tensor(after);
    Optional<Addresses.Located> only = reader.map(addresses::tensor);
    Site site = only.map(Addresses.Located::site).orElse(at.site());
    site.requireFree(List.of(output));
    site.requireVisible(inputs);
    Node node =
        Operators.create(
            site,
            Node.of(
                domain, op, Lists.plus(List.of(at.name()), inputs), List.of(output), attributes));
    Graph graph =
        only.isPresent()
            ? moveReader(site.graph(), only.get().producer(), at.name())
            : moveReaders(site.graph(), at.name(), output);
    List<Node> nodes = new ArrayList<>(graph.nodes());
    nodes.add(positionAfter(nodes, at.name()), node);
    Model inserted =
        Operators.importing(site.withGraph(graph.withNodes(nodes)), site, node.domain(), 1);
    if (!inputs.isEmpty() && Connect.blockedNodes(inserted) > Connect.blockedNodes(model)) {
      throw new ModelException(
          "Inserting " + op + " after '" + after + "' would make a cycle through " + inputs, "");
    }
    return Declarations.refreshed(model, inserted);
  }

  private Graph moveReader(Graph graph, Node moved, String tensor) {
    if (!moved.reads().contains(tensor)) {
      throw new ModelException(moved + " does not read '" + tensor + "'", "", moved.id());
    }
    return graph.mapNodes(
        node -> node.id().equals(moved.id()) ? Renaming.reads(node, Map.of(tensor, output)) : node);
  }

  static int positionAfter(List<Node> nodes, String tensor) {
    return 1
        + IntStream.range(0, nodes.size())
            .filter(i -> nodes.get(i).outputs().contains(tensor))
            .findFirst()
            .orElse(-1);
  }

  static Graph moveReaders(Graph graph, String tensor, String output) {
    Map<String, String> moved = Map.of(tensor, output);
    return graph
        .mapNodes(node -> node.reads().contains(tensor) ? Renaming.reads(node, moved) : node)
        .withOutputs(
            graph.outputs().stream()
                .map(each -> each.name().equals(tensor) ? each.withName(output) : each)
                .toList());
  }
}
