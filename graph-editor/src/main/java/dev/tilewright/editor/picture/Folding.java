package dev.tilewright.editor.picture;

import static java.util.stream.Collectors.toSet;

import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Diagram;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Which blocks are collapsed, by path. A block that an edit creates is therefore open. */
public record Folding(Set<String> collapsed) {
  public static final Folding NONE = new Folding(Set.of());

  private static final int SMALL_GRAPH = 160;
  private static final int TINY_BLOCK = 2;
  private static final int ENOUGH_TO_SEE = 14;

  public static Folding all(Diagram diagram) {
    return new Folding(diagram.blocks().stream().map(Block::path).collect(toSet()));
  }

  /**
   * A small graph is open. A large one opens level by level until there is something to see, but
   * for its stacks of layers.
   */
  public static Folding initial(Diagram diagram) {
    if (diagram.cards().size() <= SMALL_GRAPH) {
      return NONE;
    }
    Folding folding =
        all(diagram)
            .with(diagram.blocks().stream().filter(b -> b.size() <= TINY_BLOCK).toList(), true);
    List<Block> level = diagram.root().children();
    while (!level.isEmpty() && shown(diagram, level) < ENOUGH_TO_SEE) {
      List<Block> next = level.stream().flatMap(block -> block.children().stream()).toList();
      if (level.stream().anyMatch(Block::isStack) || shown(diagram, next) > SMALL_GRAPH) {
        break;
      }
      folding = folding.with(level, true);
      level = next;
    }
    return folding;
  }

  private static int shown(Diagram diagram, List<Block> collapsed) {
    return diagram.cards().size() - collapsed.stream().mapToInt(block -> block.size() - 1).sum();
  }

  public boolean isOpen(Block block) {
    return !collapsed.contains(block.path());
  }

  public Folding with(Collection<Block> blocks, boolean open) {
    var changed = new HashSet<>(collapsed);
    blocks.stream().map(Block::path).forEach(open ? changed::remove : changed::add);
    return new Folding(Collections.unmodifiableSet(changed));
  }
}
