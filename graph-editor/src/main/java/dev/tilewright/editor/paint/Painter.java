package dev.tilewright.editor.paint;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.text.TextStyle;

/** A surface to draw on. Coordinates are the drawing's, and colours are {@code 0xRRGGBB}. */
public interface Painter {
  void fill(Area area, double radius, int colour);

  /** Fills an area whose two upper corners are rounded. */
  default void fillTop(Area area, double radius, int colour) {
    fill(area, radius, colour);
    fill(new Area(area.x(), area.bottom() - radius, area.width(), radius), 0, colour);
  }

  void outline(Area area, double radius, int colour, double thickness);

  void route(Route route, int colour, double thickness);

  /** Fills the triangle {@code x0, y0, x1, y1, x2, y2}. */
  void triangle(int colour, double... corners);

  void text(String text, double x, double baseline, TextStyle type, int colour);
}
