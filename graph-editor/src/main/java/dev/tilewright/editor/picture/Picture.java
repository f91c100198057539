package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.AreaIndex;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A laid-out diagram. Immutable, so it can be made on one thread and painted on another. */
public final class Picture {
  /** How far labels and badges reach beyond a card. */
  private static final double OVERHANG = 190;

  record Contents(List<PlacedCard> figures, List<BlockFrame> frames, List<WireStretch> strands) {}

  private final Diagram diagram;
  private final Area extent;
  private final AreaIndex<PlacedCard> figures;
  private final AreaIndex<BlockFrame> frames;
  private final AreaIndex<WireStretch> strands;
  private final int[] firstCards;

  private Picture(Diagram diagram, Area extent, Contents contents) {
    this.diagram = diagram;
    this.extent = extent;
    figures = new AreaIndex<>(contents.figures(), PlacedCard::area);
    frames = new AreaIndex<>(contents.frames(), BlockFrame::area);
    strands = new AreaIndex<>(contents.strands(), WireStretch::area);
    firstCards = contents.figures().stream().mapToInt(PlacedCard::first).toArray();
  }

  /** Lays a diagram out. Passing the layout of the picture before reuses what did not change. */
  public static Picture of(Diagram diagram, Folding folding, LayeredLayout layout) {
    layout.startPicture();
    // Inference shares the types of repeated layers, so identity finds nearly all repeats.
    var shapes = new IdentityHashMap<ValueType, String>();
    var context =
        new BlockLayout.Context(
            diagram,
            new BlockCards(diagram),
            folding,
            layout,
            type -> shapes.computeIfAbsent(type, Captions::shape));
    var root = new BlockLayout(context, diagram.root(), diagram.wires());
    var contents = new Contents(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    root.emit(0, 0, 0, contents);
    return new Picture(diagram, root.extent(), contents);
  }

  public Diagram diagram() {
    return diagram;
  }

  public Area extent() {
    return extent;
  }

  public List<PlacedCard> figures() {
    return Collections.unmodifiableList(figures.all());
  }

  public List<PlacedCard> figuresIn(Area area) {
    return figures.touching(area);
  }

  /** The figures that may paint in an area, with their labels and badges. */
  public List<PlacedCard> figuresReaching(Area area) {
    return figures.touching(
        new Area(
            area.x() - OVERHANG, area.y() - 20, area.width() + 2 * OVERHANG, area.height() + 40));
  }

  /** Whether painting an area would show nothing but paper. */
  public boolean isEmptyIn(Area area) {
    Area near = area.grown(8);
    return framesIn(near).isEmpty() && strandsIn(near).isEmpty() && figuresReaching(near).isEmpty();
  }

  /** The frames that touch an area, outer ones first. */
  public List<BlockFrame> framesIn(Area area) {
    return frames.touching(area);
  }

  public List<WireStretch> strandsIn(Area area) {
    return strands.touching(area);
  }

  /** The figure that stands for a card: its own, or that of the collapsed block round it. */
  public PlacedCard figureOf(int card) {
    int found = Arrays.binarySearch(firstCards, card);
    return figures.all().get(found >= 0 ? found : -found - 2);
  }

  /** Where a part is, or where the collapsed block that hides it is. */
  public Optional<Area> areaOf(Part part) {
    OptionalInt card = diagram.cardOf(part);
    if (card.isEmpty()) {
      return Optional.empty();
    }
    Area area = figureOf(card.getAsInt()).area();
    return frames.touching(area).stream()
        .filter(frame -> frame.block().part().equals(part))
        .map(BlockFrame::area)
        .findFirst()
        .or(() -> Optional.of(area));
  }

  public Optional<PlacedCard> figureAt(double x, double y) {
    return figures.touching(new Area(x, y, 0, 0)).stream().findFirst();
  }

  public Optional<WireStretch> strandAt(double x, double y, double tolerance) {
    return strands.touching(new Area(x, y, 0, 0).grown(tolerance)).stream()
        .filter(strand -> strand.route().distanceTo(x, y) <= tolerance)
        .min(Comparator.comparingDouble(strand -> strand.route().distanceTo(x, y)));
  }

  /** The frame whose top strip is at a point. */
  public Optional<BlockFrame> frameHeaderAt(double x, double y) {
    return frames.touching(new Area(x, y, 0, 0)).stream()
        .filter(frame -> y <= frame.area().y() + BlockFrame.HEADER)
        .findFirst();
  }
}
