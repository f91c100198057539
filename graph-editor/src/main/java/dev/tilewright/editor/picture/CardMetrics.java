package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.layout.Box;
import dev.tilewright.editor.text.TextStyle;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The measurements of a card.
 *
 * @param labels what is written under each outlet; empty where there is no room or no shape
 */
public record CardMetrics(Card card, double width, double height, List<String> labels) {
  public static final double HEADER = 22;
  public static final double ROW = 15;
  public static final double PADDING = 8;
  public static final double NAME_GAP = 5;
  public static final double ICON = 13;
  public static final double LABEL_OFFSET = 6;

  private static final double NARROWEST = 56;
  private static final double WIDEST = 230;
  private static final double WIDEST_LABEL = 170;
  private static final double LABEL_HEIGHT = 13;

  static CardMetrics of(Card card, Function<ValueType, String> shapes) {
    double content = TextStyle.TITLE.width(card.title()) + (card.isBlock() ? ICON : 0);
    for (Card.Row row : card.rows()) {
      content = Math.max(content, indent(row) + TextStyle.ROW.width(row.value()));
    }
    var labels = new ArrayList<String>(card.outlets().size());
    double widestLabel = 0;
    for (Card.Outlet outlet : card.outlets()) {
      labels.add(TextStyle.LABEL.fit(shapes.apply(outlet.type()), WIDEST_LABEL));
      widestLabel = Math.max(widestLabel, TextStyle.LABEL.width(labels.getLast()));
    }
    int outlets = labels.size();
    double forLabels = outlets > 1 ? outlets * (widestLabel + 2 * LABEL_OFFSET) : 0;
    if (forLabels > 1.2 * WIDEST) {
      labels.replaceAll(_ -> "");
      forLabels = Math.min(outlets, Wire.MOST_PORTS) * 10.0;
    }
    double width = Math.max(Math.clamp(content + 2 * PADDING, NARROWEST, WIDEST), forLabels);
    double height = HEADER + (card.rows().isEmpty() ? 0 : card.rows().size() * ROW + 5);
    return new CardMetrics(card, 2 * Math.ceil(width / 2), height, labels);
  }

  /** How far a row's value is from the start of the row. */
  public static double indent(Card.Row row) {
    boolean hasIcon = row.kind() != Card.Row.Kind.WEIGHT && row.kind() != Card.Row.Kind.NOTE;
    return (hasIcon ? ICON - 2 : 0)
        + (row.name().isEmpty() ? 0 : TextStyle.ROW.width(row.name()) + NAME_GAP);
  }

  /** Where an outlet is, from the middle of the card. */
  public double outletX(int outlet) {
    return Math.rint(
        width
            * ((Math.min(outlet, Wire.MOST_PORTS - 1) + 0.5)
                    / Math.min(labels.size(), Wire.MOST_PORTS)
                - 0.5));
  }

  Box box() {
    boolean labelled = labels.stream().anyMatch(label -> !label.isEmpty());
    double reach =
        labelled
            ? outletX(labels.size() - 1) + LABEL_OFFSET + TextStyle.LABEL.width(labels.getLast())
            : 0;
    return new Box(
        width / 2, Math.max(width / 2, reach), height, labelled ? LABEL_HEIGHT : 0, Box.Pin.NONE);
  }
}
