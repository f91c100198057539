package dev.tilewright.profiler.chart;

import dev.tilewright.profiler.analysis.Details;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.util.BitSet;
import java.util.Optional;

/**
 * A picture that can be pointed at and zoomed. It draws with Java2D, so it needs no display. It may
 * be built on any thread, and then belongs to the one that draws it. Positions are those of the
 * last drawing.
 */
public interface Chart {

  /** Fills the whole of this size. */
  void paint(Graphics2D graphics, double width, double height);

  /** The text for the chart as a whole. */
  Details overview();

  /** What is at a position, quickly enough for a tooltip. */
  Optional<Details> describe(double x, double y);

  /** Selects what is at a position, and tells all about it. */
  default Optional<Details> pick(double x, double y) {
    return describe(x, y);
  }

  /** Selects what comes after the selection, or before it, and tells all about it. */
  default Optional<Details> step(boolean forwards) {
    return Optional.empty();
  }

  /** Marks these ops and no others, and tells about them if it has something to say. */
  default Optional<Details> mark(BitSet ops) {
    return Optional.empty();
  }

  /** Scales the visible range around {@code x}; below 1 zooms in. */
  void zoom(double factor, double x);

  /** Moves the visible range to the right. */
  void pan(double pixels);

  void showAll();

  /** Takes over the zoom of the chart that this one replaces, where that makes sense. */
  default void follow(Chart previous) {}

  /** Draws the chart with {@code scale} pixels to each unit of the given size. */
  default BufferedImage image(double width, double height, double scale) {
    var image =
        new BufferedImage(
            (int) Math.ceil(width * scale),
            (int) Math.ceil(height * scale),
            BufferedImage.TYPE_INT_ARGB_PRE);
    Graphics2D graphics = image.createGraphics();
    graphics.scale(image.getWidth() / width, image.getHeight() / height);
    graphics.setRenderingHint(
        RenderingHints.KEY_FRACTIONALMETRICS, RenderingHints.VALUE_FRACTIONALMETRICS_ON);
    graphics.setRenderingHint(
        RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
    paint(graphics, width, height);
    graphics.dispose();
    return image;
  }
}
