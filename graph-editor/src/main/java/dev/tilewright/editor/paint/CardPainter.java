package dev.tilewright.editor.paint;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.picture.CardMetrics;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.editor.text.TextStyle;
import dev.tilewright.onnx.model.Problem;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Paints one card: header, rows, the labels under it and its badges. */
final class CardPainter {
  static final double TITLES_FROM = 0.35;

  private static final double ROWS_FROM = 0.5;
  private static final double SHAPES_FROM = 0.15;
  private static final double RADIUS = 5;

  private final Painter painter;
  private final Marks marks;
  private final Highlight highlight;
  private final Palette palette;
  private final double zoom;

  CardPainter(Painter painter, Marks marks, Highlight highlight, double zoom) {
    this.painter = painter;
    this.marks = marks;
    this.highlight = highlight;
    this.palette = marks.palette();
    this.zoom = zoom;
  }

  void paint(PlacedCard figure) {
    boolean selected = highlight.touches(figure);
    if (zoom < SHAPES_FROM) {
      painter.fill(figure.area(), 0, selected ? palette.accent() : marks.colour(figure));
      return;
    }
    Marks.Look look = marks.look(figure);
    int header = paintBody(figure, look);
    if (look.problem() != null || look.unassigned()) {
      int colour = look.problem() == Problem.Severity.ERROR ? palette.error() : palette.warning();
      painter.outline(figure.area(), radius(figure), colour, 2);
    }
    if (selected) {
      double weight = Math.max(2, 1.5 / zoom);
      painter.outline(figure.area().grown(3), radius(figure) + 3, palette.accent(), weight);
    }
    if (zoom >= TITLES_FROM) {
      paintTitle(figure, Palette.inkOn(header));
      paintBadges(figure, look);
    }
    if (zoom >= ROWS_FROM) {
      for (int row = 0; row < figure.card().rows().size(); row++) {
        paintRow(figure.card().rows().get(row), figure.rowArea(row));
      }
      paintLabels(figure);
    }
  }

  private static double radius(PlacedCard figure) {
    boolean pill = figure.card().isTerminal() && figure.card().rows().isEmpty();
    return pill ? CardMetrics.HEADER / 2 : RADIUS;
  }

  /** Returns the colour of the header. */
  private int paintBody(PlacedCard figure, Marks.Look look) {
    Area area = figure.area();

    List<Integer> colours = look.colours();
    int header = colours.size() == 1 ? colours.getFirst() : palette.blank();
    if (figure.card().isBlock()) {
      // The edge of a second card behind says that there is more inside.
      var behind = new Area(area.x() + 3, area.y() + 3, area.width(), area.height() - 1);
      painter.fill(behind, RADIUS, Palette.mix(palette.paper(), palette.border(), 0.55));
    }
    if (figure.card().rows().isEmpty()) {
      painter.fill(area, radius(figure), header);
      if (header == palette.blank()) {
        painter.outline(area, radius(figure), palette.border(), 1);
      }
      return header;
    }
    painter.fill(area, RADIUS, palette.card());
    painter.fillTop(new Area(area.x(), area.y(), area.width(), CardMetrics.HEADER), RADIUS, header);
    for (int i = 0; i < colours.size() && colours.size() > 1; i++) {
      double width = area.width() / colours.size();
      var stripe = new Area(area.x() + i * width, area.y() + CardMetrics.HEADER - 4, width, 4);
      painter.fill(stripe, 0, colours.get(i));
    }
    boolean pale = header == palette.blank() || header == palette.block();
    painter.outline(area, RADIUS, pale ? palette.border() : header, 1);
    return header;
  }

  private void paintTitle(PlacedCard figure, int ink) {
    Area area = figure.area();
    double x = area.x() + CardMetrics.PADDING;
    boolean block = figure.card().isBlock();
    if (block) {
      painter.triangle(ink, x + 1, area.y() + 7, x + 1, area.y() + 15, x + 6, area.y() + 11);
      x += CardMetrics.ICON;
    }
    String title =
        TextStyle.TITLE.fit(figure.card().title(), area.right() - CardMetrics.PADDING - x);
    if (figure.card().rows().isEmpty()) {
      x = area.centreX() - TextStyle.TITLE.width(title) / 2;
    }
    painter.text(title, x, area.y() + 15.5, TextStyle.TITLE, ink);
  }

  private void paintRow(Card.Row row, Area area) {
    if (!row.tensor().isEmpty() && highlight.has(new Part.Tensor(row.tensor()))) {
      painter.fill(area.grown(-1), 2, Palette.mix(palette.card(), palette.accent(), 0.25));
    }
    double x = area.x() + CardMetrics.PADDING;
    double middle = area.centreY();
    int ink = palette.muted();
    switch (row.kind()) {
      case WEIGHT, NOTE -> {}
      case STUB_IN -> {
        ink = palette.accent();
        painter.triangle(ink, x, middle - 3.5, x, middle + 3.5, x + 6, middle);
      }
      case STUB_OUT -> {
        ink = palette.accent();
        painter.triangle(ink, x, middle - 3, x + 7, middle - 3, x + 3.5, middle + 3);
      }
      case LOOSE -> {
        ink = palette.error();
        painter.outline(new Area(x, middle - 3.5, 7, 7), 3.5, ink, 1.3);
      }
    }
    double valueX = x + CardMetrics.indent(row);
    double baseline = area.y() + 11;
    double room = area.right() - CardMetrics.PADDING;
    if (!row.name().isEmpty()) {
      double nameX = valueX - CardMetrics.NAME_GAP - TextStyle.ROW.width(row.name());
      painter.text(
          TextStyle.ROW.fit(row.name(), room - nameX),
          nameX,
          baseline,
          TextStyle.ROW,
          palette.text());
    }
    if (room - valueX > TextStyle.ROW.size() || TextStyle.ROW.width(row.value()) <= room - valueX) {
      painter.text(
          TextStyle.ROW.fit(row.value(), room - valueX), valueX, baseline, TextStyle.ROW, ink);
    }
  }

  private void paintLabels(PlacedCard figure) {
    double bottom = figure.area().bottom();
    for (int outlet = 0; outlet < figure.outlets(); outlet++) {
      double x = figure.outletX(outlet);
      String label = figure.face().labels().get(outlet);
      if (!label.isEmpty()) {
        painter.text(
            label, x + CardMetrics.LABEL_OFFSET, bottom + 13, TextStyle.LABEL, palette.muted());
      }
    }
    paintCutBytes(figure);
  }

  /** One figure for all that leaves a card, as a block's outlets are too close for one each. */
  private void paintCutBytes(PlacedCard figure) {
    int[] cut =
        IntStream.range(0, figure.outlets())
            .filter(outlet -> marks.isCut(figure.signals().get(outlet)))
            .toArray();
    if (cut.length > 0) {
      String bytes =
          Captions.bytes(
                  Arrays.stream(cut)
                      .mapToObj(figure.card().outlets()::get)
                      .map(outlet -> marks.onDevice(outlet.tensor(), outlet.type()))
                      .toList())
              .orElse("size unknown");
      String text = cut.length == 1 ? bytes : bytes + " in " + cut.length;
      pill(
          text,
          figure.outletX(cut[0]) - pillWidth(text) - 4,
          figure.area().bottom() + 4,
          palette.cut());
    }
  }

  private void paintBadges(PlacedCard figure, Marks.Look look) {
    Area area = figure.area();
    if (!look.badge().isEmpty()) {
      double x = Math.max(area.centreX() + 10, area.right() + 6 - pillWidth(look.badge()));
      int neutral = palette.dark() ? 0xC9CDD4 : 0x2F343C;
      pill(look.badge(), x, area.y() - 11, look.unassigned() ? palette.warning() : neutral);
    }
    if (look.problem() != null) {
      int colour = look.problem() == Problem.Severity.ERROR ? palette.error() : palette.warning();
      painter.fill(new Area(area.x() - 7, area.y() - 7, 14, 14), 7, colour);
      painter.text("!", area.x() - 1.8, area.y() + 4.3, TextStyle.TITLE, Palette.inkOn(colour));
    }
  }

  private static double pillWidth(String text) {
    return TextStyle.BADGE.width(text) + 10;
  }

  private void pill(String text, double x, double y, int colour) {
    painter.fill(new Area(x, y, pillWidth(text), 14), 7, colour);
    painter.text(text, x + 5, y + 10.5, TextStyle.BADGE, Palette.inkOn(colour));
  }
}
