package dev.tilewright.editor.diagram;

import dev.tilewright.editor.text.NameRanking;
import dev.tilewright.onnx.model.Node;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds parts of a diagram by name or operator. */
public final class Search {
  private Search() {}

  /**
   * The blocks, cards and values that match a pattern, in the order of the graph. A value is listed
   * only if the node that makes or holds it does not match itself.
   */
  public static List<Part> find(Diagram diagram, String pattern) {
    Predicate<String> matches = NameRanking.wildcard(pattern);
    var found = new LinkedHashSet<Part>();
    for (Block block : diagram.blocks()) {
      if (matches.test(block.title()) || matches.test(block.kind())) {
        found.add(block.part());
      }
    }
    for (Card card : diagram.cards()) {
      Node node = card.node();
      if (matches.test(card.title()) || (node != null && matches.test(node.label()))) {
        found.add(card.part());
        continue;
      }
      Stream.concat(
              card.outlets().stream().map(Card.Outlet::tensor),
              card.rows().stream()
                  .filter(r -> r.kind() == Card.Row.Kind.WEIGHT)
                  .map(Card.Row::tensor))
          .filter(matches)
          .forEach(tensor -> found.add(new Part.Tensor(tensor)));
    }
    return List.copyOf(found);
  }

  /** The nodes whose name, first output or enclosing block matches a pattern. */
  public static BitSet nodesNamed(Diagram diagram, String pattern) {
    Predicate<String> matches = NameRanking.wildcard(pattern);
    BitSet chosen = nodesWhere(diagram, n -> matches.test(n.name()) || matches.test(n.output(0)));
    diagram.blocks().stream()
        .filter(block -> matches.test(block.path()))
        .forEach(block -> chosen.set(block.first(), block.end()));
    return chosen;
  }

  public static BitSet nodesWhere(Diagram diagram, Predicate<Node> test) {
    var chosen = new BitSet();
    for (int card = 0; card < diagram.cards().size(); card++) {
      Node node = diagram.cards().get(card).node();
      chosen.set(card, node != null && test.test(node));
    }
    return chosen;
  }
}
