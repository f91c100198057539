package dev.tilewright.editor.paint;

import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.editor.picture.WireStretch;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** The selection as it is painted: the selected parts and cards, and the wires that they touch. */
public final class Highlight {
  /** Past this many cards, lighting their wires would light the whole picture. */
  private static final int MOST_WITH_WIRES = 3;

  private final Set<Part> parts;
  private final BitSet cards;
  private final Set<Long> signals = new HashSet<>();
  private final Diagram diagram;

  public Highlight(Diagram diagram, Set<Part> parts) {
    this.diagram = diagram;
    this.parts = parts;
    cards = diagram.cardsOf(parts);
    if (cards.cardinality() <= MOST_WITH_WIRES) {
      cards.stream()
          .boxed()
          .flatMap(
              c -> Stream.concat(diagram.wiresInto(c).stream(), diagram.wiresOutOf(c).stream()))
          .forEach(wire -> signals.add(wire.signal()));
    }
  }

  boolean has(Part part) {
    return parts.contains(part);
  }

  public boolean touches(PlacedCard figure) {
    int next = cards.nextSetBit(figure.first());
    return next >= 0 && next < figure.end();
  }

  boolean lights(WireStretch strand) {
    Wire wire = strand.wire();
    boolean own = !strand.arrives() || cards.get(wire.from()) || cards.get(wire.to());
    return !parts.isEmpty()
        && ((own && signals.contains(wire.signal()))
            || has(new Part.Tensor(diagram.outletOf(wire).tensor())));
  }
}
