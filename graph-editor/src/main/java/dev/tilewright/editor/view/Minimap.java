package dev.tilewright.editor.view;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.paint.Marks;
import dev.tilewright.editor.paint.Palette;
import dev.tilewright.editor.picture.PlacedCard;
import java.util.List;
import javafx.scene.canvas.Canvas;
import javafx.scene.canvas.GraphicsContext;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.Pane;
import javafx.scene.shape.Rectangle;

/** The whole picture in small, with the part in view. Clicking or dragging on it scrolls there. */
final class Minimap extends Pane {
  private static final double WIDTH = 72;
  private static final double TALLEST = 168;
  private static final double LEAST_USEFUL = 48;

  /** The margins above and below it. */
  private static final double CLEARANCE = 20;

  private static final double INSET = 5;

  /** More figures than this would only paint over one another. */
  private static final int MOST_FIGURES = 1200;

  private final GraphViewModel model;
  private final GraphCanvas canvas;
  private final Canvas map = new Canvas(WIDTH, TALLEST);
  private final Rectangle window = new Rectangle();

  Minimap(GraphViewModel model, GraphCanvas canvas) {
    this.model = model;
    this.canvas = canvas;
    getStyleClass().add("minimap");
    window.getStyleClass().add("lasso");
    window.setManaged(false);
    setMaxSize(WIDTH, USE_PREF_SIZE);
    getChildren().addAll(map, window);
    setOnMousePressed(this::scrollThere);
    setOnMouseDragged(this::scrollThere);
    // The map can wait a frame; the picture cannot.
    var later = new AfterFrame();
    later.add(() -> paint(model.marks().get()));
    model.marks().subscribe(_ -> later.request());
    canvas.viewportProperty().subscribe(this::showWindow);
    canvas
        .layoutBoundsProperty()
        .subscribe(
            bounds -> {
              double height = Math.clamp(bounds.getHeight() - CLEARANCE, LEAST_USEFUL, TALLEST);
              if (height != getPrefHeight()) {
                map.setHeight(height);
                setPrefHeight(height);
                later.request();
              }
              showWindow();
            });
  }

  /** Models are far taller than wide, so the two directions are scaled on their own. */
  private double scaleX() {
    return Math.min(0.15, (WIDTH - 2 * INSET) / Math.max(1, model.picture().extent().width()));
  }

  private double scaleY() {
    return (map.getHeight() - 2 * INSET) / Math.max(1, model.picture().extent().height());
  }

  private Area shrunk(Area area) {
    return new Area(
        WIDTH / 2 + (area.x() - model.picture().extent().centreX()) * scaleX(),
        INSET + area.y() * scaleY(),
        area.width() * scaleX(),
        area.height() * scaleY());
  }

  private void paint(Marks marks) {
    GraphicsContext graphics = map.getGraphicsContext2D();
    graphics.clearRect(0, 0, WIDTH, map.getHeight());
    List<PlacedCard> figures = marks.picture().figures();
    for (int i = 0; i < figures.size(); i += Math.ceilDiv(figures.size(), MOST_FIGURES)) {
      Area area = shrunk(figures.get(i).area());
      int colour = marks.colour(figures.get(i));
      Palette palette = marks.palette();
      boolean faint = colour == palette.blank() || colour == palette.block();
      graphics.setFill(CanvasPainter.colour(faint ? palette.border() : colour));
      graphics.fillRect(
          area.x(), area.y(), Math.max(1, area.width()), Math.max(0.8, area.height()));
    }
    showWindow();
  }

  private void showWindow() {
    Area view = canvas.visibleArea();
    setVisible(
        canvas.getHeight() >= LEAST_USEFUL + CLEARANCE
            && !model.picture().figures().isEmpty()
            && !view.contains(model.picture().extent()));
    Area area = shrunk(view);
    window.setX(Math.clamp(area.x(), 1, WIDTH - 4));
    window.setY(Math.clamp(area.y(), 1, map.getHeight() - 4));
    window.setWidth(Math.max(3, Math.min(area.right(), WIDTH - 1) - window.getX()));
    window.setHeight(Math.max(3, Math.min(area.bottom(), map.getHeight() - 1) - window.getY()));
  }

  private void scrollThere(MouseEvent event) {
    double x = (event.getX() - WIDTH / 2) / scaleX() + model.picture().extent().centreX();
    canvas.centreOn(x, (event.getY() - INSET) / scaleY(), canvas.viewport().zoom());
  }
}
