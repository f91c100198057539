package dev.tilewright.device.tile;

import java.util.List;
import java.util.stream.Stream;

/**
 * How a plan cuts its operands. Every planned operation is seen as a product: a left operand of
 * rows by inner terms, times a right one of inner terms by columns.
 *
 * @param operandBytes the width of the operands' elements
 */
public record PlanLayout(
    String left, String right, String result, int operandBytes, List<Split> splits) {
  public PlanLayout {
    splits = List.copyOf(splits);
  }

  /** The side of the product along which a dimension lies. */
  public enum Side {
    GROUPS,
    ROWS,
    INNER,
    COLUMNS
  }

  /**
   * One dimension.
   *
   * @param parts into how many it is cut, each for other tiles
   * @param largest the size of the largest part
   * @param loops how many times the tiles work through parts of it, one after another
   */
  public record Split(String name, Side side, long extent, int parts, long largest, int loops) {}

  /** The parts of all the dimensions along one side together. */
  public int parts(Side side) {
    return splits.stream()
        .filter(split -> split.side() == side)
        .mapToInt(Split::parts)
        .reduce(1, (a, b) -> a * b);
  }

  /** The tiles that have a part. */
  public int tiles() {
    return Stream.of(Side.values()).mapToInt(this::parts).reduce(1, (a, b) -> a * b);
  }
}
