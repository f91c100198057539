package dev.tilewright.editor.view;

import dev.tilewright.editor.layout.Area;

/** Which part of a picture is on screen: the zoom, and the pixel at the top left corner. */
record Viewport(double zoom, double left, double top) {
  static final double FURTHEST = 0.02;
  static final double CLOSEST = 4;

  double pictureX(double screenX) {
    return (left + screenX) / zoom;
  }

  double pictureY(double screenY) {
    return (top + screenY) / zoom;
  }

  double screenX(double pictureX) {
    return pictureX * zoom - left;
  }

  double screenY(double pictureY) {
    return pictureY * zoom - top;
  }

  Area area(double width, double height) {
    return new Area(pictureX(0), pictureY(0), width / zoom, height / zoom);
  }

  Viewport panned(double dx, double dy) {
    return new Viewport(zoom, left + dx, top + dy);
  }

  /** A view that has a point of the picture at a point of the screen. */
  static Viewport holding(double zoom, double x, double y, double screenX, double screenY) {
    double bounded = Math.clamp(zoom, FURTHEST, CLOSEST);
    return new Viewport(bounded, x * bounded - screenX, y * bounded - screenY);
  }

  /** The nearest view that shows all of an area, or where it is too large, nothing but the area. */
  Viewport showing(Area area, double width, double height) {
    return new Viewport(
        zoom,
        between(left, area.x() * zoom, area.right() * zoom - width),
        between(top, area.y() * zoom, area.bottom() * zoom - height));
  }

  private static double between(double value, double one, double other) {
    return Math.clamp(value, Math.min(one, other), Math.max(one, other));
  }

  /** Keeps some of the picture on screen, so that it cannot be scrolled out of reach. */
  Viewport confined(Area extent, double width, double height) {
    double keepX = Math.min(80, width / 2);
    double keepY = Math.min(80, height / 2);
    return new Viewport(
        zoom,
        Math.max(extent.x() * zoom - width + keepX, Math.min(left, extent.right() * zoom - keepX)),
        Math.max(
            extent.y() * zoom - height + keepY, Math.min(top, extent.bottom() * zoom - keepY)));
  }
}
