package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;

/**
 * The stretch of a wire that lies in one frame.
 *
 * @param wire one of the wires that run along it
 * @param arrives whether it ends at a card, and not at the edge of a frame
 */
public record WireStretch(Wire wire, Route route, boolean arrives) {
  Area area() {
    double left = route.x(0);
    double right = left;
    for (int i = 1; i < route.size(); i++) {
      left = Math.min(left, route.x(i));
      right = Math.max(right, route.x(i));
    }
    return Area.between(left, route.y(0), right, route.endY());
  }
}
