package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.layout.Area;
import java.util.List;
import java.util.Optional;

/**
 * A card in its place. It stands for the diagram's cards from {@code first} up to {@code end}: one,
 * unless it is a collapsed block.
 *
 * @param signals the {@link dev.tilewright.editor.diagram.Wire#signal()} of each outlet
 */
public record PlacedCard(CardMetrics face, Area area, int first, int end, List<Long> signals) {
  public Card card() {
    return face.card();
  }

  public Part part() {
    return face.card().part();
  }

  /** How many of the outlets are drawn. */
  public int outlets() {
    return Math.min(signals.size(), Wire.MOST_PORTS);
  }

  public double outletX(int outlet) {
    return area.centreX() + face.outletX(outlet);
  }

  public Area rowArea(int row) {
    return new Area(
        area.x(),
        area.y() + CardMetrics.HEADER + 2 + row * CardMetrics.ROW,
        area.width(),
        CardMetrics.ROW);
  }

  public Optional<Card.Row> rowAt(double y) {
    int row = (int) Math.floor((y - rowArea(0).y()) / CardMetrics.ROW);
    List<Card.Row> rows = card().rows();
    return row >= 0 && row < rows.size() ? Optional.of(rows.get(row)) : Optional.empty();
  }
}
