package dev.tilewright.editor.paint;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.text.TextStyle;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.HexFormat;

/** Writes a drawing as SVG while it is painted, so a large one is never held in memory. */
final class SvgPainter implements Painter, Closeable {
  private static final int FLUSH_AT = 1 << 16;

  private final Writer out;
  private final StringBuilder svg = new StringBuilder();

  SvgPainter(Writer out, Area page) {
    this.out = out;
    svg.append("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    svg.append("<svg xmlns=\"http://www.w3.org/2000/svg\"");
    attribute("width", page.width()).attribute("height", page.height());
    svg.append(" viewBox=\"");
    numbers(page.x(), page.y(), page.width(), page.height());
    svg.append("\" font-family=\"Inter, 'Segoe UI', Helvetica, Arial, sans-serif\">\n");
  }

  @Override
  public void fill(Area area, double radius, int colour) {
    rectangle(area, radius).colour("fill", colour).end("/>\n");
  }

  @Override
  public void outline(Area area, double radius, int colour, double thickness) {
    rectangle(area, radius).stroke(colour, thickness);
  }

  @Override
  public void route(Route route, int colour, double thickness) {
    svg.append("<path d=\"M");
    numbers(route.x(0), route.y(0));
    for (int i = 1; i < route.size(); i++) {
      if (route.x(i) == route.x(i - 1)) {
        svg.append('V');
        numbers(route.y(i));
      } else {
        double middle = (route.y(i - 1) + route.y(i)) / 2;
        svg.append('C');
        numbers(route.x(i - 1), middle, route.x(i), middle, route.x(i), route.y(i));
      }
    }
    svg.append('"');
    stroke(colour, thickness);
  }

  @Override
  public void triangle(int colour, double... corners) {
    svg.append("<polygon points=\"");
    numbers(corners);
    svg.append('"');
    colour("fill", colour).end("/>\n");
  }

  @Override
  public void text(String text, double x, double baseline, TextStyle type, int colour) {
    svg.append("<text");
    attribute("x", x).attribute("y", baseline).attribute("font-size", type.size());
    colour("fill", colour);
    svg.append(type.bold() ? " font-weight=\"600\">" : ">");
    text.codePoints().forEach(this::character);
    end("</text>\n");
  }

  private void character(int c) {
    switch (c) {
      case '<' -> svg.append("&lt;");
      case '>' -> svg.append("&gt;");
      case '&' -> svg.append("&amp;");
      default -> {
        boolean allowedInXml = c >= ' ' && (c < 0xD800 || c > 0xDFFF) && (c | 1) != 0xFFFF;
        svg.appendCodePoint(allowedInXml ? c : 0xFFFD);
      }
    }
  }

  @Override
  public void close() throws IOException {
    out.append(svg).append("</svg>\n").close();
  }

  private SvgPainter rectangle(Area area, double radius) {
    svg.append("<rect");
    attribute("x", area.x()).attribute("y", area.y());
    attribute("width", area.width()).attribute("height", area.height());
    return radius > 0 ? attribute("rx", radius) : this;
  }

  private void stroke(int colour, double thickness) {
    colour("stroke", colour).attribute("stroke-width", thickness).end(" fill=\"none\"/>\n");
  }

  private SvgPainter attribute(String name, double value) {
    svg.append(' ').append(name).append("=\"");
    numbers(value);
    svg.append('"');
    return this;
  }

  private SvgPainter colour(String name, int colour) {
    svg.append(' ').append(name).append("=\"#");
    svg.append(HexFormat.of().toHexDigits(colour), 2, 8).append('"');
    return this;
  }

  private void numbers(double... values) {
    for (int i = 0; i < values.length; i++) {
      long tenths = Math.round(Math.abs(values[i]) * 10);
      svg.append(i > 0 ? " " : "").append(values[i] < 0 ? "-" : "").append(tenths / 10);
      if (tenths % 10 != 0) {
        svg.append('.').append(tenths % 10);
      }
    }
  }

  private void end(String text) {
    svg.append(text);
    if (svg.length() >= FLUSH_AT) {
      try {
        out.append(svg);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      svg.setLength(0);
    }
  }
}
