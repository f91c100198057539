package dev.tilewright.editor.diagram;

import java.util.ArrayList;
import java.util.List;

/**
 * Boxes each long run of layers that repeat, so that a deep model opens as one block with a count.
 */
final class Stacks {
  /** Fewer layers than this fit on a screen as they are. */
  private static final int FEWEST_LAYERS = 16;

  private Stacks() {}

  /** These sibling blocks and those inside them, with one round each long run. */
  static List<Block> boxed(List<Card> cards, List<Block> siblings) {
    List<Block> blocks =
        siblings.stream().map(block -> block.withChildren(boxed(cards, block.children()))).toList();
    if (blocks.size() < FEWEST_LAYERS) {
      return blocks;
    }
    List<List<Object>> likeness = blocks.stream().map(block -> likeness(cards, block)).toList();
    List<Block> result = new ArrayList<>();
    for (int first = 0, end = 1; first < blocks.size(); first = end++) {
      while (end < blocks.size()
          && blocks.get(end).first() == blocks.get(end - 1).end()
          && likeness.get(end).equals(likeness.get(first))) {
        end++;
      }
      List<Block> run = blocks.subList(first, end);
      result.addAll(run.size() < FEWEST_LAYERS ? run : List.of(Block.stack(run)));
    }
    return result;
  }

  /**
   * A first layer often differs in its trimmings, so layers are told by their name and their
   * products.
   */
  private static List<Object> likeness(List<Card> cards, Block block) {
    List<List<?>> products =
        cards.subList(block.first(), block.end()).stream()
            .filter(Card::isLayer)
            .<List<?>>map(
                card ->
                    List.of(card.title(), card.outlets().stream().map(Card.Outlet::type).toList()))
            .toList();
    return List.of(
        block.title().replaceAll("\\d", ""), products.isEmpty() ? block.signature() : products);
  }
}
