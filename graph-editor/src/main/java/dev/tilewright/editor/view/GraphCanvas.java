package dev.tilewright.editor.view;

import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.paint.Highlight;
import dev.tilewright.editor.picture.BlockFrame;
import dev.tilewright.editor.picture.PlacedCard;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Point2D;
import javafx.scene.Group;
import javafx.scene.layout.Region;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;

/** The picture of a graph, which can be panned and zoomed. */
public final class GraphCanvas extends Region {
  private static final double MARGIN = 28;
  private static final double SMALLEST_FIRST_ZOOM = 0.65;
  private static final int SMALL_PICTURE = 40;

  private final GraphViewModel model;
  private final CanvasGrid tiles = new CanvasGrid();
  private final Group feedback = new Group();
  private final ObjectProperty<Viewport> viewport =
      new SimpleObjectProperty<>(new Viewport(1, 0, 0));
  private final Map<Location, Viewport> visited = new HashMap<>();
  private @Nullable Highlight highlight;
  private @Nullable Area wanted;
  private boolean placed;
  private double textScale = 1;
  private double laidOutWidth;

  GraphCanvas(GraphViewModel model) {
    this.model = model;
    getStyleClass().add("graph-canvas");
    setFocusTraversable(true);
    setAccessibleText("Graph");
    var clip = new Rectangle();
    clip.widthProperty().bind(widthProperty());
    clip.heightProperty().bind(heightProperty());
    setClip(clip);
    feedback.setManaged(false);
    feedback.setMouseTransparent(true);
    getChildren().addAll(tiles, feedback);
    model.setScroller(this::bringIntoView);
    model.shownProperty().addListener((_, before, after) -> follow(before, after));
    model.marks().addListener((_, _, _) -> repaint());
    model.selection().addListener((_, _, _) -> repaint());
    viewport.addListener((_, _, _) -> requestLayout());
  }

  public void zoomBy(double factor) {
    zoomAt(viewport().zoom() * factor, getWidth() / 2, getHeight() / 2);
  }

  public void actualSize() {
    zoomAt(1, getWidth() / 2, getHeight() / 2);
  }

  /** Shows as much as it can of the selection, or of the whole picture if nothing is selected. */
  public void fit() {
    Area area =
        model.selection().get().stream()
            .flatMap(part -> model.picture().areaOf(part).stream())
            .reduce(Area::union)
            .orElse(model.picture().extent());
    double zoom =
        Math.min(
            (getWidth() - 2 * MARGIN) / area.width(), (getHeight() - 2 * MARGIN) / area.height());
    centreOn(area.centreX(), area.centreY(), Math.min(zoom, 1));
  }

  /** Makes the graph as much larger as the window's text is. */
  public void setTextScale(double scale) {
    if (placed) {
      zoomBy(scale / textScale);
    }
    textScale = scale;
  }

  public void panBy(double dx, double dy) {
    move(viewport().panned(dx, dy));
  }

  /** Where a point of the picture is on the screen. */
  public Point2D toScreen(double x, double y) {
    return localToScreen(viewport().screenX(x), viewport().screenY(y));
  }

  /** The part of the picture that is in view. */
  public Area visibleArea() {
    return viewport().area(getWidth(), getHeight());
  }

  Viewport viewport() {
    return viewport.get();
  }

  ObservableValue<Viewport> viewportProperty() {
    return viewport;
  }

  /** The layer for what a gesture draws while it lasts, in the canvas's own coordinates. */
  Group feedback() {
    return feedback;
  }

  void zoomAt(double zoom, double x, double y) {
    move(Viewport.holding(zoom, viewport().pictureX(x), viewport().pictureY(y), x, y));
  }

  void centreOn(double x, double y, double zoom) {
    move(Viewport.holding(zoom, x, y, getWidth() / 2, getHeight() / 2));
  }

  @Override
  protected void layoutChildren() {
    if (getWidth() <= 0 || getHeight() <= 0 || !model.hasPicture()) {
      return;
    }
    if (!placed) {
      placed = true;
      showTop();
    } else if (getWidth() != laidOutWidth) {
      viewport.set(viewport().panned((laidOutWidth - getWidth()) / 2, 0));
    }
    laidOutWidth = getWidth();
    if (wanted != null) {
      scrollTo(wanted);
      wanted = null;
    }
    if (highlight == null) {
      highlight = new Highlight(model.diagram(), model.selection().get());
    }
    tiles.show(viewport(), getWidth(), getHeight(), model.marks().get(), highlight);
  }

  private void move(Viewport to) {
    viewport.set(to.confined(model.picture().extent(), getWidth(), getHeight()));
  }

  private void repaint() {
    highlight = null;
    tiles.invalidate();
    requestLayout();
  }

  /** Starts at the top, at a size that can be read, with as much of the width as that allows. */
  private void showTop() {
    Area extent = model.picture().extent();
    var band = new Area(extent.x(), 0, extent.width(), getHeight());
    Area top =
        Stream.concat(
                model.picture().figuresIn(band).stream().map(PlacedCard::area),
                model.picture().framesIn(band).stream().map(BlockFrame::area))
            .reduce(Area::union)
            .orElse(extent);
    double zoom =
        Math.clamp(
            (getWidth() - 2 * MARGIN) / Math.max(1, top.width()),
            SMALLEST_FIRST_ZOOM * textScale,
            textScale);
    boolean mainLineFits = 2 * Math.max(-top.x(), top.right()) * zoom < getWidth() - 2 * MARGIN;
    boolean topFits = top.width() * zoom < 2 * getWidth();
    // The middle of a very wide top may be empty paper; the first card never is.
    double x =
        mainLineFits ? 0 : topFits ? top.centreX() : model.picture().figureOf(0).area().centreX();
    viewport.set(Viewport.holding(zoom, x, 0, getWidth() / 2, MARGIN));
  }

  private void bringIntoView(Area area) {
    wanted = area;
    requestLayout();
  }

  private void scrollTo(Area area) {
    double zoom = viewport().zoom() < 0.5 ? 1 : viewport().zoom();
    Area view = visibleArea();
    double shownHeight = Math.min(area.height(), 0.8 * getHeight() / zoom);
    var target = new Area(area.x(), area.y(), area.width(), shownHeight).grown(12);
    if (zoom != viewport().zoom() || !view.contains(target)) {
      boolean fitsAcross =
          zoom == viewport().zoom() && target.x() >= view.x() && target.right() <= view.right();
      centreOn(fitsAcross ? view.centreX() : target.centreX(), target.centreY(), zoom);
      // Centring something near the top would show empty paper above the graph.
      panBy(0, Math.max(0, -MARGIN - viewport().top()));
    }
  }

  /** Holds still what the user is looking at: the selection if it is in view, else the top card. */
  private void follow(GraphViewModel.Shown before, GraphViewModel.Shown after) {
    if (!before.location().equals(after.location())) {
      visited.put(before.location(), viewport());
      placed = visited.containsKey(after.location());
      viewport.set(visited.getOrDefault(after.location(), viewport()));
      return;
    }
    if (before.picture().figures().isEmpty()) {
      placed = false;
      return;
    }
    Area view = visibleArea();
    Stream<Part> inView =
        before.picture().figuresIn(view).stream()
            .sorted(Comparator.comparingDouble(figure -> figure.area().y()))
            .map(PlacedCard::part);
    Iterator<Part> anchors = Stream.concat(model.selectedPart().stream(), inView).iterator();
    while (anchors.hasNext()) {
      Part part = anchors.next();
      Optional<Area> was = before.picture().areaOf(part).filter(view::touches);
      Optional<Area> now = after.picture().areaOf(part);
      if (was.isPresent() && now.isPresent()) {
        double zoom = viewport().zoom();
        // A frame is lopsided, so its middle says nothing about where its block's card was.
        double dx = part instanceof Part.Group ? 0 : now.get().centreX() - was.get().centreX();
        panBy(dx * zoom, (now.get().y() - was.get().y()) * zoom);
        // Holding one card still must not push the rest of a small graph out of view.
        if (!before.subject().equals(after.subject())
            && before.picture().figures().size() <= SMALL_PICTURE) {
          move(
              viewport()
                  .showing(after.picture().extent().grown(MARGIN / 2), getWidth(), getHeight()));
        }
        if (!visibleArea().touches(now.get())) {
          bringIntoView(now.get());
        }
        return;
      }
    }
    move(viewport());
  }
}
