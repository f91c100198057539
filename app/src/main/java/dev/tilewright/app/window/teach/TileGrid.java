package dev.tilewright.app.window.teach;

import dev.tilewright.compiler.plan.Messages;
import dev.tilewright.device.tile.Range;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.paint.Palette;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Point2D;
import javafx.scene.canvas.Canvas;
import javafx.scene.canvas.GraphicsContext;
import javafx.scene.control.Label;
import javafx.scene.layout.Region;
import javafx.scene.paint.Color;
import org.jspecify.annotations.Nullable;

/**
 * The tiles during one moment. Each shows its slice of the step's tensors, and a bar that fills
 * while it is busy and then waits for the slowest. Data that moves is drawn as travelling dots.
 */
final class TileGrid extends Region {
  static final int MOST_TENSORS = 4;

  private static final double GAP = 7;
  private static final List<Color> COLOURS =
      Stream.of("#3D9BD9", "#E69F00", "#009E73", "#CC79A7").map(Color::web).toList();
  private static final Color PARTIAL_SUMS = Color.web("#9577C4");

  private final Canvas canvas = new Canvas();
  private final DoubleProperty progress = new SimpleDoubleProperty(1);
  private final IntegerProperty chosen = new SimpleIntegerProperty();
  private final ObservableValue<Palette> palette;
  private final Label textSample = new Label();
  private @Nullable Moment moment;
  private int tiles = 1;
  private int columns = 1;

  TileGrid(ObservableValue<Palette> palette) {
    this.palette = palette;
    setId("tile-grid");
    setFocusTraversable(true);
    setAccessibleText("Tiles");
    setAccessibleHelp("Left and right step, up and down choose a tile, and the space bar plays.");
    setMinSize(0, 0);
    canvas.setManaged(false);
    textSample.setManaged(false);
    getChildren().addAll(canvas, textSample);
    Stream.<ObservableValue<?>>of(progress, chosen, palette, textSample.fontProperty())
        .forEach(p -> p.addListener((_, _, _) -> paint()));
    setOnMousePressed(
        event -> {
          requestFocus();
          IntStream.range(0, tiles)
              .filter(tile -> cell(tile).contains(event.getX(), event.getY()))
              .forEach(chosen::set);
          // Otherwise the tab pane takes the focus back, and the arrow keys with it.
          event.consume();
        });
  }

  static Color colourOf(int tensor) {
    return tensor < 0 ? PARTIAL_SUMS : COLOURS.get(tensor);
  }

  /** How far the moment has got, from 0 to 1. */
  DoubleProperty progress() {
    return progress;
  }

  /** The tile whose slices and messages are spelt out. */
  IntegerProperty chosen() {
    return chosen;
  }

  void show(@Nullable Moment now, int tileCount) {
    moment = now;
    tiles = tileCount;
    chosen.set(Math.min(chosen.get(), tiles - 1));
    paint();
  }

  @Override
  protected void layoutChildren() {
    canvas.setWidth(getWidth());
    canvas.setHeight(getHeight());
    paint();
  }

  private Area cell(int tile) {
    double width = (getWidth() - GAP) / columns;
    double height = (getHeight() - GAP) / Math.ceilDiv(tiles, columns);
    return new Area(
        GAP + (tile % columns) * width,
        GAP + Math.floorDiv(tile, columns) * height,
        width - GAP,
        height - GAP);
  }

  private void paint() {
    GraphicsContext g = canvas.getGraphicsContext2D();
    g.clearRect(0, 0, canvas.getWidth(), canvas.getHeight());
    Moment now = moment;
    if (now == null || getHeight() <= 0) {
      return;
    }
    // A power of two keeps the tiles that work together in one row.
    columns =
        Math.min(
            tiles,
            Integer.highestOneBit((int) Math.max(1, Math.sqrt(tiles * getWidth() / getHeight()))));
    g.setFont(textSample.getFont());
    for (int tile = 0; tile < tiles; tile++) {
      paintTile(g, now, tile);
    }
    now.messages().forEach(message -> paintMessage(g, message));
  }

  private void paintTile(GraphicsContext g, Moment now, int tile) {
    Palette colours = palette.getValue();
    Area cell = cell(tile);
    double line = textSample.getFont().getSize() + 4;
    double busy = (double) now.cycles().get(tile) / now.cycles().max();
    boolean holdsUp = busy == 1 && now.cycles().countAbove(now.cycles().max() - 1) < tiles;
    g.setFill(colour(colours.frame(0)));
    g.fillRoundRect(cell.x(), cell.y(), cell.width(), cell.height(), 8, 8);
    g.setStroke(colour(tile == chosen.get() ? colours.accent() : colours.border()));
    g.setLineWidth(tile == chosen.get() ? 2 : 1);
    g.strokeRoundRect(cell.x(), cell.y(), cell.width(), cell.height(), 8, 8);
    String state =
        busy == 0 ? " · idle" : holdsUp ? " · slowest" : progress.get() > busy ? " · waits" : "";
    g.setFill(colour(holdsUp ? colours.error() : colours.text()));
    g.fillText(
        cell.width() < 7 * line ? Integer.toString(tile) : "Tile " + tile + state,
        cell.x() + 6,
        cell.y() + line,
        cell.width() - 10);

    double barWidth = cell.width() - 12;
    g.setFill(colour(Palette.mix(colours.paper(), colours.border(), 0.6)));
    g.fillRect(cell.x() + 6, cell.bottom() - 11, barWidth * progress.get(), 6);
    g.setFill(colour(holdsUp ? colours.error() : colours.accent()));
    g.fillRect(cell.x() + 6, cell.bottom() - 11, barWidth * Math.min(busy, progress.get()), 6);

    int count = Math.min(MOST_TENSORS, now.tensors().size());
    double width = (cell.width() - 6) / Math.max(3, count);
    for (int i = 0; i < count; i++) {
      var whole =
          new Area(
              cell.x() + 6 + i * width, cell.y() + line + 5, width - 6, cell.height() - line - 21);
      if (whole.height() > 4) {
        paintSlice(g, now.tensors().get(i).mapping(), tile, whole, colourOf(i));
      }
    }
  }

  /** The tensor as a rectangle of its last two long axes, with the tile's piece filled in. */
  private static void paintSlice(
      GraphicsContext g, TileMapping mapping, int tile, Area whole, Color colour) {
    g.setFill(colour.deriveColor(0, 1, 1, 0.16));
    g.fillRect(whole.x(), whole.y(), whole.width(), whole.height());
    TileMapping.Slice slice = mapping.slice(tile).orElse(null);
    if (slice == null) {
      return;
    }
    List<Long> extents =
        switch (mapping) {
          case TileMapping.Blocked blocked ->
              blocked.axes().stream().map(TileMapping.Axis::extent).toList();
          case TileMapping.Linear linear -> List.of(linear.elements());
        };
    int[] axes = IntStream.range(0, extents.size()).filter(axis -> extents.get(axis) > 1).toArray();
    // A plan may have swapped its operands, but a matrix is drawn with its columns across.
    int across = axes.length < 2 ? -1 : axes[axes.length - 1];
    if (axes.length > 1
        && mapping instanceof TileMapping.Blocked blocked
        && blocked.axes().get(axes[axes.length - 2]).isColumns()) {
      across = axes[axes.length - 2];
    }
    Area block = whole;
    for (int n = Math.max(0, axes.length - 2); n < axes.length; n++) {
      block = part(block, slice.block().get(axes[n]), extents.get(axes[n]), axes[n] == across);
    }
    Area piece =
        part(
            block,
            slice.elements(),
            slice.block().stream().mapToLong(Range::size).reduce(1, (a, b) -> a * b),
            axes.length > 1 && across != axes[axes.length - 1]);
    g.setFill(colour.deriveColor(0, 1, 1, 0.35));
    g.fillRect(block.x(), block.y(), block.width(), block.height());
    g.setFill(colour);
    g.fillRect(piece.x(), piece.y(), Math.max(2, piece.width()), Math.max(2, piece.height()));
  }

  private static Area part(Area area, Range range, long extent, boolean across) {
    double from = (double) range.from() / extent;
    double size = (double) range.size() / extent;
    return across
        ? new Area(area.x() + from * area.width(), area.y(), size * area.width(), area.height())
        : new Area(area.x(), area.y() + from * area.height(), area.width(), size * area.height());
  }

  /** Lines are drawn only into the chosen tile, as all of them together would hide the grid. */
  private void paintMessage(GraphicsContext g, Messages.Message message) {
    Point2D from = port(message.from(), message.operand());
    Point2D to = port(message.to(), message.operand());
    g.setFill(colourOf(message.operand()));
    if (message.to() == chosen.get()) {
      Point2D bend = from.midpoint(to).add(0, -18);
      g.setStroke(colourOf(message.operand()));
      g.setLineWidth(2);
      g.beginPath();
      g.moveTo(from.getX(), from.getY());
      g.quadraticCurveTo(bend.getX(), bend.getY(), to.getX(), to.getY());
      g.stroke();
      g.fillOval(from.getX() - 3.5, from.getY() - 3.5, 7, 7);
    }
    if (progress.get() < 1) {
      Point2D at = from.interpolate(to, progress.get());
      g.fillOval(at.getX() - 4, at.getY() - 4, 8, 8);
    }
  }

  private Point2D port(int tile, int operand) {
    Area cell = cell(tile);
    return new Point2D(
        cell.x() + cell.width() * ((operand < 0 ? 2 : operand) + 0.5) / 3, cell.centreY() + 3);
  }

  private static Color colour(int rgb) {
    return Color.rgb(rgb >> 16, rgb >> 8 & 255, rgb & 255);
  }
}
