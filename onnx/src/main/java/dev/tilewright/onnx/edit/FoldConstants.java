package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Replaces the nodes whose small results inference can compute, shape arithmetic above all, with
 * Constant nodes, and an If whose condition is known with its branch. Computations on weights stay.
 */
public record FoldConstants() implements Edit {
  @Override
  public String title() {
    return "Fold constants";
  }

  @Override
  public Model apply(Model model) {
    Folder folder = new Folder(model);
    return Declarations.refreshed(
        model,
        Overridable.restored(
            model, model.withGraph(Declarations.mapKnownGraphs(model.graph(), folder::fold))));
  }

  private static final class Folder {
    private final ModelShapes shapes;
    private final Names names;

    /** How many graphs define each name: sibling branches may use the same ones. */
    private final Map<String, Long> definitions;

    Folder(Model model) {
      shapes = Overridable.shapesOf(model);
      names = Names.in(model.graph());
      definitions =
          model.graph().withNestedGraphs().stream()
              .flatMap(graph -> Names.definedIn(graph).stream())
              .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    }

    Graph fold(Graph graph) {
      List<Node> nodes =
          graph.nodes().stream()
              .flatMap(
                  node ->
                      constantsFor(node).or(() -> branchOf(node)).orElse(List.of(node)).stream())
              .toList();
      return Pruning.dropOrphans(graph, graph.withNodes(nodes));
    }

    private Optional<List<Node>> constantsFor(Node node) {
      List<Node> constants =
          node.outputs().stream()
              .flatMap(
                  output ->
                      shapes
                          .valueAt(node.id(), output)
                          .constant()
                          .map(value -> Constants.node(Initializer.of(output, value)))
                          .stream())
              .toList();
      return node.is("Constant") || constants.isEmpty() || constants.size() < node.outputs().size()
          ? Optional.empty()
          : Optional.of(constants);
    }

    private Optional<List<Node>> branchOf(Node node) {
      return shapes
          .valueAt(node.id(), node.input(0))
          .constant()
          .filter(
              condition ->
                  node.is("If") && condition.size() == 1 && condition.type() == ElementType.BOOL)
          .map(
              condition ->
                  node.attributes()
                      .subgraphs()
                      .get(condition.getLong(0) != 0 ? "then_branch" : "else_branch"))
          .filter(
              branch ->
                  branch.outputs().size() == node.outputs().size()
                      && branch.header().getSparseInitializerCount() == 0)
          .map(branch -> splice(node, branch));
    }

    private List<Node> splice(Node owner, Graph branch) {
      Map<String, String> wiring = new HashMap<>();
      List<Node> copies = new ArrayList<>();
      for (int i = 0; i < owner.outputs().size(); i++) {
        String result = branch.outputs().get(i).name();
        String source =
            branch.defines(result) ? wiring.putIfAbsent(result, owner.output(i)) : result;
        if (source != null) {
          copies.add(Node.identity(source, owner.output(i)));
        }
      }
      Names.definedIn(branch).stream()
          .filter(name -> definitions.getOrDefault(name, 0L) > 1)
          .forEach(name -> wiring.computeIfAbsent(name, names::fresh));
      Graph renamed = Renaming.apply(branch, wiring);
      return Stream.of(
              renamed.initializers().stream().map(Constants::node).toList(),
              renamed.nodes(),
              copies)
          .flatMap(List::stream)
          .map(node -> node.inheriting(owner.annotations()))
          .toList();
    }
  }
}
