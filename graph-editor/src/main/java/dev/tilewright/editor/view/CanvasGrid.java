package dev.tilewright.editor.view;

import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.paint.Highlight;
import dev.tilewright.editor.paint.Marks;
import dev.tilewright.editor.paint.PicturePainter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import javafx.scene.Group;
import javafx.scene.canvas.Canvas;

/**
 * The painted picture, as square canvases. Panning moves them and paints only those that come into
 * view, so a frame costs the same however large the model is.
 */
final class CanvasGrid extends Group {
  private static final int SIDE = 320;

  private record Cell(long column, long row) {}

  private final Map<Cell, Canvas> painted = new HashMap<>();
  private final Deque<Canvas> spare = new ArrayDeque<>();
  private double paintedZoom;

  CanvasGrid() {
    setManaged(false);
    setMouseTransparent(true);
  }

  /** Forgets what is painted, since the picture or its marks have changed. */
  void invalidate() {
    spare.addAll(painted.values());
    painted.clear();
  }

  void show(Viewport viewport, double width, double height, Marks marks, Highlight highlight) {
    if (viewport.zoom() != paintedZoom) {
      invalidate();
      paintedZoom = viewport.zoom();
    }
    long left = Math.round(viewport.left());
    long top = Math.round(viewport.top());
    var needed = new HashSet<Cell>();
    for (long row = Math.floorDiv(top, SIDE); row * SIDE < top + height; row++) {
      for (long column = Math.floorDiv(left, SIDE); column * SIDE < left + width; column++) {
        needed.add(new Cell(column, row));
      }
    }
    painted
        .entrySet()
        .removeIf(tile -> !needed.contains(tile.getKey()) && spare.add(tile.getValue()));
    for (Cell cell : needed) {
      Canvas canvas = painted.computeIfAbsent(cell, _ -> paint(cell, marks, highlight));
      canvas.setTranslateX((double) (cell.column() * SIDE - left));
      canvas.setTranslateY((double) (cell.row() * SIDE - top));
    }
    spare.forEach(canvas -> canvas.setVisible(false));
  }

  private Canvas paint(Cell cell, Marks marks, Highlight highlight) {
    Canvas canvas = spare.poll();
    if (canvas == null) {
      canvas = new Canvas(SIDE, SIDE);
      getChildren().add(canvas);
    }
    double side = SIDE / paintedZoom;
    var area = new Area(cell.column() * side, cell.row() * side, side, side);
    // Most of a tall, narrow graph's tiles are empty, and a hidden one costs nothing to show.
    canvas.setVisible(!marks.picture().isEmptyIn(area));
    if (canvas.isVisible()) {
      var painter = new CanvasPainter(canvas, area, paintedZoom);
      new PicturePainter(painter, marks, highlight, paintedZoom).paint(area);
    }
    return canvas;
  }
}
