package dev.tilewright.editor.paint;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.picture.BlockFrame;
import dev.tilewright.editor.picture.CardMetrics;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.editor.picture.WireStretch;
import dev.tilewright.editor.text.TextStyle;
import java.util.ArrayList;

/** Paints the part of a picture that is in view, with less detail the further out the view is. */
public final class PicturePainter {
  /** Below this zoom a wire is thinner than a pixel's worth of ink, and arrows are specks. */
  private static final double ARROWS_FROM = 0.3;

  private static final double WIRES_FROM = 0.04;

  private final Painter painter;
  private final Marks marks;
  private final Highlight highlight;
  private final Palette palette;
  private final double zoom;

  public PicturePainter(Painter painter, Marks marks, Highlight highlight, double zoom) {
    this.painter = painter;
    this.marks = marks;
    this.highlight = highlight;
    this.palette = marks.palette();
    this.zoom = zoom;
  }

  /** Paints on whatever is there; the paper is the caller's. */
  public void paint(Area view) {
    Picture picture = marks.picture();
    Area near = view.grown(6 + 2 / zoom);

    picture.framesIn(near).forEach(frame -> paintFrame(frame, near));
    if (zoom >= WIRES_FROM) {
      var lit = new ArrayList<WireStretch>();
      for (WireStretch strand : picture.strandsIn(near)) {
        if (highlight.lights(strand)) {
          lit.add(strand);
        } else if (marks.isCut(strand.wire())) {
          paintStrand(strand, palette.cut(), 2);
        } else {
          paintStrand(strand, palette.wire(), 1);
        }
      }
      lit.forEach(strand -> paintStrand(strand, palette.accent(), 2));
    }
    var cards = new CardPainter(painter, marks, highlight, zoom);
    picture.figuresReaching(near).forEach(cards::paint);
  }

  private void paintFrame(BlockFrame frame, Area view) {
    Area area = frame.area();
    // A frame can be a million pixels tall, and the rasteriser would walk all of them.
    Area visible =
        Area.between(
            area.x(),
            Math.max(area.y(), view.y() - 20),
            area.right(),
            Math.min(area.bottom(), view.bottom() + 20));
    boolean selected = highlight.has(frame.block().part());
    double radius = zoom < ARROWS_FROM ? 0 : 7;
    painter.fill(visible, radius, palette.frame(frame.depth()));
    int edge = selected ? palette.accent() : Palette.mix(palette.paper(), palette.border(), 0.6);
    if (zoom >= WIRES_FROM) {
      painter.outline(visible, radius, edge, thickness(selected ? 2 : 1));
    }
    if (zoom >= CardPainter.TITLES_FROM && frame.handle().touches(view)) {
      double x = area.x() + CardMetrics.PADDING;
      double y = area.y();
      painter.triangle(palette.muted(), x, y + 9, x + 8, y + 9, x + 4, y + 14);
      painter.text(frame.caption(), x + CardMetrics.ICON, y + 15, TextStyle.ROW, palette.muted());
    }
  }

  private void paintStrand(WireStretch strand, int colour, double weight) {
    Route route = strand.route();
    painter.route(route, colour, thickness(weight));
    if (strand.arrives() && zoom >= ARROWS_FROM) {
      double x = route.endX();
      double y = route.endY();
      double half = 2.5 + weight / 2;
      painter.triangle(colour, x - half, y - 6, x + half, y - 6, x, y + 0.5);
    }
  }

  private double thickness(double weight) {
    return weight * Math.max(1, 0.6 / zoom);
  }
}
