package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.layout.Area;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Where an arrow key leads from a figure. */
public final class Neighbours {
  private static final double SIDEWAYS_REACH = 4000;

  private Neighbours() {}

  /** The nearest figure that reads from this one, or that this one reads from. */
  public static Optional<PlacedCard> along(Picture picture, PlacedCard from, boolean down) {
    Diagram diagram = picture.diagram();
    return IntStream.range(from.first(), from.end())
        .boxed()
        .flatMap(card -> (down ? diagram.wiresOutOf(card) : diagram.wiresInto(card)).stream())
        .map(wire -> picture.figureOf(down ? wire.to() : wire.from()))
        .filter(figure -> figure.first() != from.first())
        .min(nearestTo(from));
  }

  /** The nearest figure to one side, at about the same height. */
  public static Optional<PlacedCard> beside(Picture picture, PlacedCard from, boolean right) {
    Area area = from.area();
    double x = right ? area.right() + 1 : area.x() - 1 - SIDEWAYS_REACH;
    return picture
        .figuresIn(new Area(x, area.y() - 20, SIDEWAYS_REACH, area.height() + 40))
        .stream()
        .min(nearestTo(from));
  }

  private static Comparator<PlacedCard> nearestTo(PlacedCard from) {
    return Comparator.comparingDouble(
        figure ->
            Math.hypot(
                figure.area().centreX() - from.area().centreX(),
                figure.area().centreY() - from.area().centreY()));
  }
}
