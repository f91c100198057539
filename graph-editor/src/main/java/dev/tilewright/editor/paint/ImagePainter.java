package dev.tilewright.editor.paint;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.text.TextStyle;
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.Shape;
import java.awt.geom.Path2D;
import java.awt.geom.RoundRectangle2D;
import java.awt.image.BufferedImage;
import java.util.EnumMap;
import java.util.Map;

/** Draws into an image with Java 2D, which needs no display. */
final class ImagePainter implements Painter, AutoCloseable {
  private final Graphics2D graphics;
  private final Map<TextStyle, Font> fonts = new EnumMap<>(TextStyle.class);

  ImagePainter(BufferedImage image, Area page, double scale) {
    graphics = image.createGraphics();
    graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
    graphics.setRenderingHint(RenderingHints.KEY_STROKE_CONTROL, RenderingHints.VALUE_STROKE_PURE);
    graphics.setRenderingHint(
        RenderingHints.KEY_FRACTIONALMETRICS, RenderingHints.VALUE_FRACTIONALMETRICS_ON);
    graphics.scale(scale, scale);
    graphics.translate(-page.x(), -page.y());
  }

  @Override
  public void fill(Area area, double radius, int colour) {
    graphics.setColor(new Color(colour));
    graphics.fill(rounded(area, radius));
  }

  @Override
  public void outline(Area area, double radius, int colour, double thickness) {
    stroke(rounded(area, radius), colour, thickness);
  }

  @Override
  public void route(Route route, int colour, double thickness) {
    var path = new Path2D.Double();
    path.moveTo(route.x(0), route.y(0));
    for (int i = 1; i < route.size(); i++) {
      double middle = (route.y(i - 1) + route.y(i)) / 2;
      path.curveTo(route.x(i - 1), middle, route.x(i), middle, route.x(i), route.y(i));
    }
    stroke(path, colour, thickness);
  }

  @Override
  public void triangle(int colour, double... corners) {
    var path = new Path2D.Double();
    path.moveTo(corners[0], corners[1]);
    path.lineTo(corners[2], corners[3]);
    path.lineTo(corners[4], corners[5]);
    graphics.setColor(new Color(colour));
    graphics.fill(path);
  }

  @Override
  public void text(String text, double x, double baseline, TextStyle type, int colour) {
    Font font = fonts.computeIfAbsent(type, AwtFonts::load);
    // A font loaded from a file has no fallback for other scripts; the logical font has.
    graphics.setFont(
        font.canDisplayUpTo(text) < 0
            ? font
            : new Font(Font.SANS_SERIF, Font.PLAIN, 1).deriveFont(font.getSize2D()));
    graphics.setColor(new Color(colour));
    graphics.drawString(text, (float) x, (float) baseline);
  }

  @Override
  public void close() {
    graphics.dispose();
  }

  private void stroke(Shape shape, int colour, double thickness) {
    graphics.setColor(new Color(colour));
    graphics.setStroke(
        new BasicStroke((float) thickness, BasicStroke.CAP_BUTT, BasicStroke.JOIN_ROUND));
    graphics.draw(shape);
  }

  private static Shape rounded(Area area, double radius) {
    return new RoundRectangle2D.Double(
        area.x(), area.y(), area.width(), area.height(), 2 * radius, 2 * radius);
  }
}
