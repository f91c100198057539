package dev.tilewright.editor.diagram;

import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;

/**
 * The cards from {@code first} up to {@code end}, which share a name scope or a body.
 *
 * @param path unique in the diagram
 * @param kind the exporter's class name, or the empty string
 * @param signature equal for blocks with the same operators wired the same way
 * @param children the blocks directly inside, in order
 */
public record Block(
    String path,
    String title,
    String kind,
    int first,
    int end,
    long signature,
    List<Block> children) {

  /** No scope's path starts with a tilde. */
  private static final String STACK = "~stack";

  /** The block round consecutive layers that are alike. */
  static Block stack(List<Block> layers) {
    Block top = layers.getFirst();
    String title = top.title.replaceFirst("[._ ]?\\d+$", "") + " × " + Units.exact(layers.size());
    return new Block(
        STACK + top.path,
        title,
        top.kind,
        top.first,
        layers.getLast().end,
        31 * top.signature + layers.size(),
        List.copyOf(layers));
  }

  /** Whether its children are layers that repeat. */
  public boolean isStack() {
    return path.startsWith(STACK);
  }

  Block withChildren(List<Block> others) {
    return new Block(path, title, kind, first, end, signature, others);
  }

  public int size() {
    return end - first;
  }

  public Part part() {
    return new Part.Group(path);
  }

  /** The block directly inside this one that holds a card. */
  public Optional<Block> childAround(int card) {
    int low = 0;
    int high = children.size() - 1;
    while (low <= high) {
      int middle = (low + high) >>> 1;
      Block child = children.get(middle);
      if (card < child.first) {
        high = middle - 1;
      } else if (card >= child.end) {
        low = middle + 1;
      } else {
        return Optional.of(child);
      }
    }
    return Optional.empty();
  }
}
