package dev.tilewright.editor.view;

import static java.util.Objects.requireNonNull;

import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.picture.Neighbours;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.editor.picture.WireStretch;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Point2D;
import javafx.scene.input.KeyEvent;
import javafx.scene.input.MouseButton;
import javafx.scene.input.MouseEvent;
import javafx.scene.input.ScrollEvent;
import javafx.scene.shape.Circle;
import javafx.scene.shape.CubicCurve;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;

/** The mouse and keyboard on the canvas: selecting, panning, zooming, the lasso and wiring. */
final class Gestures {
  private static final double DRAG_THRESHOLD = 4;
  private static final double KEY_PAN = 80;

  private final GraphViewModel model;
  private final GraphCanvas canvas;
  private final StringProperty hint = new SimpleStringProperty("");
  private @Nullable Rewiring rewiring;
  private MouseTarget pressedOn = new MouseTarget.OnPaper();
  private Point2D pressed = Point2D.ZERO;
  private Point2D last = Point2D.ZERO;
  private boolean dragging;
  private boolean lasso;

  Gestures(GraphViewModel model, GraphCanvas canvas) {
    this.model = model;
    this.canvas = canvas;
    canvas.setOnMousePressed(this::press);
    canvas.setOnMouseDragged(this::drag);
    canvas.setOnMouseReleased(this::release);
    canvas.setOnMouseMoved(event -> hover(pointer(event.getX(), event.getY())));
    canvas.setOnMouseExited(_ -> clearFeedback());
    canvas.setOnScroll(this::scroll);
    canvas.setOnZoom(
        e -> canvas.zoomAt(canvas.viewport().zoom() * e.getZoomFactor(), e.getX(), e.getY()));
    canvas.setOnKeyPressed(this::key);
    canvas.viewportProperty().addListener((_, _, _) -> clearFeedback());
    model.shownProperty().addListener((_, _, _) -> abandon());
  }

  /** Lets wires be dragged. Without this the graph is read-only. */
  void setRewiring(Rewiring rewiring) {
    this.rewiring = rewiring;
  }

  /** What is under the mouse, in words. */
  ObservableValue<String> hint() {
    return hint;
  }

  MouseTarget pointer(double x, double y) {
    return MouseTarget.at(model.picture(), canvas.viewport(), x, y);
  }

  void clearFeedback() {
    canvas.feedback().getChildren().clear();
    hint.set("");
  }

  /**
   * Shows the outlets of the card under the mouse, or rings the point where a wire would be cut.
   */
  void hover(MouseTarget pointer) {
    clearFeedback();
    hint.set(pointer.describe(model.diagram()));
    if (rewiring == null) {
      return;
    }
    switch (pointer) {
      case MouseTarget.OnOutlet on -> showOutlets(on.figure());
      case MouseTarget.OnFigure on -> showOutlets(on.figure());
      case MouseTarget.OnStrand(WireStretch strand, _) when strand.arrives() ->
          showPort(strand.route().endX(), strand.route().endY() - 4);
      default -> {}
    }
  }

  /** A drag that began on one picture means nothing on the next. */
  private void abandon() {
    pressedOn = new MouseTarget.OnPaper();
    clearFeedback();
  }

  private void showOutlets(PlacedCard figure) {
    for (int outlet = 0; outlet < figure.outlets(); outlet++) {
      showPort(figure.outletX(outlet), figure.area().bottom());
    }
  }

  private void showPort(double x, double y) {
    show(new Circle(canvas.viewport().screenX(x), canvas.viewport().screenY(y), 4.5), "port");
  }

  private void show(javafx.scene.shape.Shape shape, String style) {
    shape.getStyleClass().add(style);
    canvas.feedback().getChildren().add(shape);
  }

  private void press(MouseEvent event) {
    canvas.requestFocus();
    // Otherwise the tab pane takes the focus back, and the arrow keys with it.
    event.consume();
    pressed = new Point2D(event.getX(), event.getY());
    last = pressed;
    dragging = false;
    lasso = event.isPrimaryButtonDown() && (event.isShiftDown() || event.isShortcutDown());
    MouseTarget pointer = pointer(event.getX(), event.getY());
    pointer.cards(model.diagram()).forEach(card -> model.lookFrom(card.part()));
    pressedOn = event.isPrimaryButtonDown() ? pointer : new MouseTarget.OnPaper();
    if (event.isSecondaryButtonDown()) {
      pointer
          .part(model.diagram())
          .filter(part -> !model.selection().get().contains(part))
          .ifPresent(part -> model.selection().set(Set.of(part)));
    }
  }

  private void drag(MouseEvent event) {
    var now = new Point2D(event.getX(), event.getY());
    dragging |= now.distance(pressed) > DRAG_THRESHOLD;
    if (!dragging) {
      return;
    }
    clearFeedback();
    if (lasso) {
      Area area = Area.between(pressed.getX(), pressed.getY(), now.getX(), now.getY());
      show(new Rectangle(area.x(), area.y(), area.width(), area.height()), "lasso");
    } else if (draggedTensor().isPresent()) {
      showWire(now);
    } else {
      canvas.panBy(last.getX() - now.getX(), last.getY() - now.getY());
    }
    last = now;
  }

  private void showWire(Point2D to) {
    Viewport viewport = canvas.viewport();
    Point2D from =
        pressedOn instanceof MouseTarget.OnStrand(WireStretch strand, _)
            ? new Point2D(
                viewport.screenX(strand.route().x(0)), viewport.screenY(strand.route().y(0)))
            : pressed;
    show(
        new CubicCurve(
            from.getX(),
            from.getY(),
            from.getX(),
            from.getY() + 40,
            to.getX(),
            to.getY() - 40,
            to.getX(),
            to.getY()),
        "new-wire");
    targetAt(to.getX(), to.getY())
        .ifPresent(
            figure -> {
              Area area = figure.area().grown(3);
              double zoom = viewport.zoom();
              show(
                  new Rectangle(
                      viewport.screenX(area.x()),
                      viewport.screenY(area.y()),
                      area.width() * zoom,
                      area.height() * zoom),
                  "lasso");
            });
  }

  private Optional<PlacedCard> targetAt(double x, double y) {
    Viewport viewport = canvas.viewport();
    var spot = new Area(viewport.pictureX(x), viewport.pictureY(y), 0, 0).grown(7);
    return model.picture().figuresIn(spot).stream().findFirst();
  }

  private Optional<String> draggedTensor() {
    boolean grabs =
        pressedOn instanceof MouseTarget.OnOutlet
            || (pressedOn instanceof MouseTarget.OnStrand on
                && on.nearEnd()
                && isInput(on.strand()));
    return rewiring == null || !grabs
        ? Optional.empty()
        : pressedOn.part(model.diagram()).map(part -> ((Part.Tensor) part).name());
  }

  private boolean isInput(WireStretch strand) {
    return strand.wire().input() >= 0
        && model.picture().figureOf(strand.wire().to()).part() instanceof Part.Op;
  }

  private void release(MouseEvent event) {
    if (event.getButton() != MouseButton.PRIMARY) {
      return;
    }
    clearFeedback();
    if (!dragging) {
      click(event);
    } else if (lasso) {
      selectInside(event);
    } else {
      draggedTensor().ifPresent(tensor -> dropWire(tensor, event));
    }
  }

  private void dropWire(String tensor, MouseEvent event) {
    Optional<Wire> moved =
        pressedOn instanceof MouseTarget.OnStrand(WireStretch strand, _)
            ? Optional.of(strand.wire())
            : Optional.empty();
    Optional<PlacedCard> target = targetAt(event.getX(), event.getY());
    if (target.isEmpty()) {
      moved.ifPresent(requireNonNull(rewiring)::disconnect);
      return;
    }
    OptionalInt input =
        target.get().rowAt(canvas.viewport().pictureY(event.getY())).stream()
            .mapToInt(Card.Row::input)
            .filter(index -> index >= 0)
            .findFirst();
    var screen = new Point2D(event.getScreenX(), event.getScreenY());
    requireNonNull(rewiring).connect(tensor, target.get().card(), input, moved, screen);
  }

  private void selectInside(MouseEvent event) {
    Viewport viewport = canvas.viewport();
    Area area =
        Area.between(
            viewport.pictureX(pressed.getX()), viewport.pictureY(pressed.getY()),
            viewport.pictureX(event.getX()), viewport.pictureY(event.getY()));
    var parts =
        new LinkedHashSet<Part>(event.isShortcutDown() ? model.selection().get() : Set.of());
    model.picture().figuresIn(area).forEach(figure -> parts.add(figure.part()));
    model.selection().set(parts);
  }

  private void click(MouseEvent event) {
    MouseTarget pointer = pointer(event.getX(), event.getY());
    Optional<Part> part = pointer.part(model.diagram());
    boolean onFoldIcon =
        (pointer instanceof MouseTarget.OnFigure figure && figure.onFoldIcon())
            || (pointer instanceof MouseTarget.OnFrame frame && frame.onFoldIcon());
    if (lasso) {
      part.ifPresent(model::toggleSelected);
    } else if (onFoldIcon ? event.getClickCount() == 1 : event.getClickCount() == 2) {
      if (pointer instanceof MouseTarget.OnFigure on
          && on.row().filter(r -> !r.tensor().isEmpty()).isPresent()) {
        model.reveal(new Part.Tensor(on.row().orElseThrow().tensor()));
      } else {
        part.ifPresent(model::enter);
      }
    } else {
      model.selection().set(part.map(Set::of).orElse(Set.of()));
    }
  }

  private void scroll(ScrollEvent event) {
    if (event.isShortcutDown()) {
      double factor = Math.pow(1.004, event.getDeltaY());
      canvas.zoomAt(canvas.viewport().zoom() * factor, event.getX(), event.getY());
    } else {
      canvas.panBy(-1.5 * event.getDeltaX(), -1.5 * event.getDeltaY());
    }
    event.consume();
  }

  private void key(KeyEvent event) {
    if (event.isShortcutDown() || event.isAltDown() || event.isShiftDown()) {
      return;
    }
    switch (event.getCode()) {
      case UP -> step(0, -1);
      case DOWN -> step(0, 1);
      case LEFT -> step(-1, 0);
      case RIGHT -> step(1, 0);
      case PAGE_UP -> canvas.panBy(0, -0.9 * canvas.getHeight());
      case PAGE_DOWN -> canvas.panBy(0, 0.9 * canvas.getHeight());
      case HOME -> canvas.panBy(0, -1e12);
      case END -> canvas.panBy(0, 1e12);
      case ENTER -> model.selectedPart().ifPresent(model::enter);
      case ESCAPE -> model.selection().set(Set.of());
      default -> {
        return;
      }
    }
    event.consume();
  }

  /** Moves the selection along an edge or sideways; with nothing selected, pans. */
  private void step(int dx, int dy) {
    Picture picture = model.picture();
    OptionalInt card =
        model.selectedPart().map(model.diagram()::cardOf).orElse(OptionalInt.empty());
    if (card.isEmpty()) {
      canvas.panBy(dx * KEY_PAN, dy * KEY_PAN);
      return;
    }
    PlacedCard from = picture.figureOf(card.getAsInt());
    (dy != 0 ? Neighbours.along(picture, from, dy > 0) : Neighbours.beside(picture, from, dx > 0))
        .ifPresent(next -> model.reveal(next.part()));
  }
}
