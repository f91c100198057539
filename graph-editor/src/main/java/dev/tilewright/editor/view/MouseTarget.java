package dev.tilewright.editor.view;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.picture.BlockFrame;
import dev.tilewright.editor.picture.CardMetrics;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.editor.picture.WireStretch;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;

/** What is under the mouse. */
sealed interface MouseTarget {
  record OnOutlet(PlacedCard figure, int outlet) implements MouseTarget {}

  record OnFigure(PlacedCard figure, Optional<Card.Row> row, boolean onFoldIcon)
      implements MouseTarget {}

  record OnStrand(WireStretch strand, boolean nearEnd) implements MouseTarget {}

  record OnFrame(BlockFrame frame, boolean onFoldIcon) implements MouseTarget {}

  record OnPaper() implements MouseTarget {}

  static MouseTarget at(Picture picture, Viewport viewport, double screenX, double screenY) {
    double x = viewport.pictureX(screenX);
    double y = viewport.pictureY(screenY);
    double reach = 6 / viewport.zoom();
    for (PlacedCard figure : picture.figuresIn(new Area(x, y, 0, 0).grown(reach))) {
      for (int outlet = 0; outlet < figure.outlets() && viewport.zoom() >= 0.5; outlet++) {
        if (Math.hypot(x - figure.outletX(outlet), y - figure.area().bottom()) <= reach) {
          return new OnOutlet(figure, outlet);
        }
      }
    }
    return picture
        .figureAt(x, y)
        .<MouseTarget>map(
            figure ->
                new OnFigure(
                    figure,
                    figure.rowAt(y),
                    figure.part() instanceof Part.Group && onIcon(figure.area(), x, y)))
        .or(
            () ->
                picture
                    .strandAt(x, y, reach)
                    .map(s -> new OnStrand(s, s.arrives() && s.route().endY() - y < 14)))
        .or(() -> picture.frameHeaderAt(x, y).map(f -> new OnFrame(f, onIcon(f.area(), x, y))))
        .orElse(new OnPaper());
  }

  private static boolean onIcon(Area area, double x, double y) {
    return x < area.x() + CardMetrics.PADDING + CardMetrics.ICON
        && y < area.y() + CardMetrics.HEADER;
  }

  /** The part that a click here selects. */
  default Optional<Part> part(Diagram diagram) {
    return switch (this) {
      case OnOutlet(PlacedCard figure, int outlet) ->
          Optional.of(new Part.Tensor(figure.card().outlets().get(outlet).tensor()));
      case OnFigure on -> Optional.of(on.figure().part());
      case OnStrand on ->
          Optional.of(new Part.Tensor(diagram.outletOf(on.strand().wire()).tensor()));
      case OnFrame on -> Optional.of(on.frame().block().part());
      case OnPaper _ -> Optional.empty();
    };
  }

  /** The card here, or those that write and read the wire here. */
  default List<Card> cards(Diagram diagram) {
    return switch (this) {
      case OnOutlet on -> List.of(on.figure().card());
      case OnFigure on -> List.of(on.figure().card());
      case OnStrand(WireStretch strand, _) ->
          strand.wire().input() < 0
              ? List.of(diagram.cards().get(strand.wire().from()))
              : List.of(
                  diagram.cards().get(strand.wire().from()),
                  diagram.cards().get(strand.wire().to()));
      case OnFrame _, OnPaper _ -> List.of();
    };
  }

  /** A line that says what is here. */
  default String describe(Diagram diagram) {
    return switch (this) {
      case OnOutlet(PlacedCard figure, int outlet) -> describe(figure.card().outlets().get(outlet));
      case OnFigure on when on.row().filter(row -> !row.tensor().isEmpty()).isPresent() ->
          on.row().orElseThrow().tensor();
      case OnFigure on -> {
        Node node = on.figure().card().node();
        yield node == null ? on.figure().card().title() : node.label();
      }
      case OnStrand on -> describe(diagram.outletOf(on.strand().wire()));
      case OnFrame on ->
          on.frame().caption() + " · " + Units.counted(on.frame().block().size(), "node");
      case OnPaper _ -> "";
    };
  }

  private static String describe(Card.Outlet outlet) {
    return outlet.tensor() + " · " + Captions.type(outlet.type());
  }
}
