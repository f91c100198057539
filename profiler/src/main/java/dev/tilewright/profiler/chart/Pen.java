package dev.tilewright.profiler.chart;

import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;

/** The few marks of which the timeline and the chip map are made, on whole pixels. */
record Pen(Graphics2D graphics, ChartTheme theme) {
  // The window loads Inter; elsewhere the platform's sans-serif stands in.
  static final Font FONT = new Font("Inter", Font.PLAIN, 11);
  static final int LINE_HEIGHT = 12;

  Pen {
    graphics.setFont(FONT);
  }

  /** A rectangle between these edges, never thinner than a pixel. */
  void fill(Color color, double left, double top, double right, double bottom) {
    int x = (int) left;
    int y = (int) top;
    graphics.setColor(color);
    graphics.fillRect(x, y, Math.max(1, (int) right - x), Math.max(1, (int) bottom - y));
  }

  void frame(Color color, double left, double top, double right, double bottom) {
    fill(color, left, top, right, top + 2);
    fill(color, left, bottom - 2, right, bottom);
    fill(color, left, top, left + 1, bottom);
    fill(color, Math.max(left, right - 1), top, right, bottom);
  }

  int width(String text) {
    return graphics.getFontMetrics().stringWidth(text);
  }

  void text(String text, Color color, double left, double middle) {
    graphics.setColor(color);
    graphics.drawString(text, (int) left, (int) middle + 4);
  }

  /** Centres the first of some texts that fits the box, if one does. */
  void caption(Color color, double left, double top, double right, double bottom, String... texts) {
    if (bottom - top < LINE_HEIGHT - 1) {
      return;
    }
    for (String text : texts) {
      // No letter is narrower than this, and measuring is what takes the time.
      if (text.length() * 3 + 4 <= right - left && width(text) + 4 <= right - left) {
        text(text, color, (left + right - width(text)) / 2, (top + bottom) / 2);
        return;
      }
    }
  }

  /** An entry of a legend; returns where the next begins. */
  double key(String label, Color color, double left, double middle) {
    fill(color, left, middle - 4, left + 9, middle + 5);
    text(label, theme.text(), left + 13, middle);
    return left + 25 + width(label);
  }

  static Color blend(Color from, Color to, double share) {
    double rest = 1 - share;
    return new Color(
        (int) (from.getRed() * rest + to.getRed() * share),
        (int) (from.getGreen() * rest + to.getGreen() * share),
        (int) (from.getBlue() * rest + to.getBlue() * share));
  }
}
