package dev.tilewright.editor.view;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.paint.Painter;
import dev.tilewright.editor.text.TextStyle;
import javafx.scene.canvas.Canvas;
import javafx.scene.canvas.GraphicsContext;
import javafx.scene.paint.Color;
import javafx.scene.shape.StrokeLineCap;
import javafx.scene.shape.StrokeLineJoin;

/**
 * Draws on a JavaFX canvas. The canvas keeps coordinates as floats, which are too coarse far down a
 * long model, so the view's corner is subtracted here and not in the canvas's transform.
 */
final class CanvasPainter implements Painter {
  private final GraphicsContext graphics;
  private final Area view;

  CanvasPainter(Canvas canvas, Area view, double zoom) {
    this.view = view;
    graphics = canvas.getGraphicsContext2D();
    graphics.setTransform(1, 0, 0, 1, 0, 0);
    graphics.clearRect(0, 0, canvas.getWidth(), canvas.getHeight());
    // Half a pixel puts a one-pixel line on one row of pixels, instead of blurring it over two.
    graphics.setTransform(zoom, 0, 0, zoom, 0.5, 0.5);
    graphics.setLineCap(StrokeLineCap.BUTT);
    graphics.setLineJoin(StrokeLineJoin.BEVEL);
  }

  static Color colour(int rgb) {
    return Color.rgb(rgb >> 16, rgb >> 8 & 255, rgb & 255);
  }

  @Override
  public void fill(Area area, double radius, int colour) {
    graphics.setFill(colour(colour));
    double x = area.x() - view.x();
    double y = area.y() - view.y();
    if (radius == 0) {
      graphics.fillRect(x, y, area.width(), area.height());
    } else {
      graphics.fillRoundRect(x, y, area.width(), area.height(), 2 * radius, 2 * radius);
    }
  }

  @Override
  public void outline(Area area, double radius, int colour, double thickness) {
    graphics.setStroke(colour(colour));
    graphics.setLineWidth(thickness);
    graphics.strokeRoundRect(
        area.x() - view.x(),
        area.y() - view.y(),
        area.width(),
        area.height(),
        2 * radius,
        2 * radius);
  }

  @Override
  public void route(Route route, int colour, double thickness) {
    graphics.setStroke(colour(colour));
    graphics.setLineWidth(thickness);
    graphics.beginPath();
    double end = view.height() + 2 * thickness;
    for (int i = 1; i < route.size(); i++) {
      double x0 = route.x(i - 1) - view.x();
      double y0 = route.y(i - 1) - view.y();
      double x1 = route.x(i) - view.x();
      double y1 = route.y(i) - view.y();
      if (y1 < -2 * thickness || y0 > end) {
        continue;
      }
      if (x0 == x1) {
        graphics.moveTo(x0, Math.max(y0, -2 * thickness));
        graphics.lineTo(x0, Math.min(y1, end));
      } else {
        graphics.moveTo(x0, y0);
        graphics.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
      }
    }
    graphics.stroke();
  }

  @Override
  public void triangle(int colour, double... corners) {
    graphics.setFill(colour(colour));
    graphics.fillPolygon(
        new double[] {corners[0] - view.x(), corners[2] - view.x(), corners[4] - view.x()},
        new double[] {corners[1] - view.y(), corners[3] - view.y(), corners[5] - view.y()},
        3);
  }

  @Override
  public void text(String text, double x, double baseline, TextStyle type, int colour) {
    graphics.setFill(colour(colour));
    graphics.setFont(Fonts.of(type));
    graphics.fillText(text.replace('\n', ' '), x - view.x(), baseline - view.y());
  }
}
