package dev.tilewright.editor.view;

import static java.util.stream.Collectors.toSet;

import dev.tilewright.background.Latest;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Detail;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Values;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.editor.paint.Marks;
import dev.tilewright.editor.paint.Overlay;
import dev.tilewright.editor.paint.Palette;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyObjectWrapper;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.ReadOnlyStringWrapper;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a graph on screen: what is shown, folded, selected and marked. Pictures are laid
 * out in the background, and the one before stays up until the next is ready.
 */
public final class GraphViewModel implements AutoCloseable {
  /** A model with the types of its tensors. Equal only to itself, as comparing models is slow. */
  public record Subject(Model model, ModelShapes shapes) {
    @Override
    public boolean equals(@Nullable Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(this);
    }

    public static Subject of(Model model) {
      return new Subject(model, ShapeInference.infer(model));
    }
  }

  /** A picture and what it was made from. */
  public record Shown(
      Subject subject, Location location, Detail detail, Folding folding, Picture picture) {
    public Graph graph() {
      return location.graphIn(subject.model()).orElseThrow();
    }
  }

  private static final Subject NOTHING = Subject.of(Model.of(Graph.EMPTY, 1));

  private final Latest worker = new Latest();
  private final AfterFrame afterFrame = new AfterFrame();
  private final LayeredLayout layout = new LayeredLayout();
  private final Map<Location, Folding> foldings = new HashMap<>();
  private final ReadOnlyObjectWrapper<Shown> shown = new ReadOnlyObjectWrapper<>();
  private final ReadOnlyObjectWrapper<Marks> marks = new ReadOnlyObjectWrapper<>();
  private final ReadOnlyStringWrapper failure = new ReadOnlyStringWrapper("");
  private final ObjectProperty<Set<Part>> selection = new SimpleObjectProperty<>(Set.of());
  private final ObjectProperty<Overlay> overlay = new SimpleObjectProperty<>(Overlay.FAMILIES);
  private final ObjectProperty<List<Problem>> problems = new SimpleObjectProperty<>(List.of());
  private final ObjectProperty<Palette> palette = new SimpleObjectProperty<>(Palette.LIGHT);
  private final ObjectProperty<Detail> detail = new SimpleObjectProperty<>(Detail.USUAL);
  private final ObjectProperty<Predicate<String>> halved =
      new SimpleObjectProperty<>(Marks.NONE_HALVED);
  private Subject subject = NOTHING;
  private Location location = Location.MAIN;
  private Consumer<Area> bringIntoView = _ -> {};
  private Optional<NodeId> viewpoint = Optional.empty();
  private List<Part> wanted = List.of();

  public GraphViewModel() {
    shown.set(draw(subject, location, detail.get(), null, null, List.of()));
    remark();
    Stream.of(overlay, problems, palette, halved)
        .forEach(p -> p.addListener((_, _, _) -> remark()));
    detail.addListener((_, _, _) -> redraw());
    selection.addListener((_, _, _) -> selectedPart().ifPresent(this::lookFrom));
    Stream.<ObservableValue<?>>of(shown, selection, failure)
        .forEach(p -> p.addListener((_, _, _) -> afterFrame.request()));
  }

  public void show(Subject next) {
    subject = next;
    while (location.graphIn(next.model()).isEmpty()) {
      location = location.upTo(location.steps().size() - 1);
    }
    redraw();
  }

  public ReadOnlyObjectProperty<Shown> shownProperty() {
    return shown.getReadOnlyProperty();
  }

  public Shown shown() {
    return shown.get();
  }

  /** Whether a model has been drawn yet. */
  public boolean hasPicture() {
    return !shown().subject().equals(NOTHING);
  }

  public Picture picture() {
    return shown().picture();
  }

  public Diagram diagram() {
    return picture().diagram();
  }

  public ReadOnlyObjectProperty<Marks> marks() {
    return marks.getReadOnlyProperty();
  }

  public ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /**
   * Calls back a frame after the picture or the selection has changed. The panes round the canvas
   * follow it this way, so that building them never holds up the picture.
   */
  public void afterDrawing(Runnable listener) {
    afterFrame.add(listener);
  }

  /** Whether the canvas and the panes round it have caught up. */
  public boolean isSettled() {
    return !worker.busy().get() && !afterFrame.isPending();
  }

  /** Why the last picture could not be made, or the empty string. */
  public ReadOnlyStringProperty failure() {
    return failure.getReadOnlyProperty();
  }

  public ObjectProperty<Set<Part>> selection() {
    return selection;
  }

  public ObjectProperty<Overlay> overlay() {
    return overlay;
  }

  public ObjectProperty<List<Problem>> problems() {
    return problems;
  }

  public ObjectProperty<Palette> palette() {
    return palette;
  }

  /** Tells the float32 tensors that the device holds as float16, for the sizes on cut edges. */
  public ObjectProperty<Predicate<String>> halved() {
    return halved;
  }

  public ObjectProperty<Detail> detail() {
    return detail;
  }

  /** The selected nodes, with all those of a selected block. */
  public List<Node> selectedNodes() {
    return diagram().nodesOf(selection.get());
  }

  /** The values in the picture, as seen from the node that the user last pointed at. */
  public Values values() {
    return new Values(shown().subject().model(), diagram(), viewpoint);
  }

  /** Says which node a selected value belongs with, since sibling bodies can reuse a name. */
  void lookFrom(Part part) {
    if (part instanceof Part.Op(NodeId id)) {
      viewpoint = Optional.of(id);
    }
  }

  /** The selected part, if there is exactly one. */
  public Optional<Part> selectedPart() {
    return selection.get().size() == 1 ? selection.get().stream().findFirst() : Optional.empty();
  }

  public void toggleSelected(Part part) {
    var parts = new LinkedHashSet<>(selection.get());
    if (!parts.remove(part)) {
      parts.add(part);
    }
    selection.set(parts);
  }

  /** Selects cards, as whole blocks where all of a collapsed block's cards are among them. */
  public void selectCards(BitSet cards) {
    var parts = new LinkedHashSet<Part>();
    for (int card = cards.nextSetBit(0); card >= 0; ) {
      PlacedCard figure = picture().figureOf(card);
      boolean whole = card == figure.first() && cards.nextClearBit(card) >= figure.end();
      parts.add(whole ? figure.part() : diagram().cards().get(card).part());
      card = cards.nextSetBit(whole ? figure.end() : card + 1);
    }
    selection.set(parts);
  }

  /** Selects a part, opens the blocks round it and brings it into view. */
  public void reveal(Part part) {
    selection.set(Set.of(part));
    wanted = List.of(part);
    if (!busy().get()) {
      seekWanted();
    }
  }

  /** As {@link #reveal}, for parts that the next model to be shown will have. */
  public void revealInNext(List<Part> parts) {
    wanted = parts;
  }

  public void setOpen(Collection<Block> blocks, boolean open) {
    fold(folding().with(blocks, open));
  }

  /** Which blocks are collapsed, or will be in the picture that is being laid out. */
  public Folding folding() {
    return foldings.getOrDefault(location, shown().folding());
  }

  public void fold(Folding folding) {
    if (!folding.equals(foldings.put(location, folding))) {
      redraw();
    }
  }

  public void toggle(Block block) {
    selection.set(Set.of(block.part()));
    setOpen(List.of(block), !shown().folding().isOpen(block));
  }

  /** Opens or closes a block, or goes into a node's first body. */
  public void enter(Part part) {
    diagram().block(part).ifPresent(this::toggle);
    if (part instanceof Part.Op(NodeId id)) {
      subject.model().node(id).stream()
          .flatMap(node -> Location.stepsInto(subject.model(), node).stream())
          .findFirst()
          .ifPresent(step -> go(location.then(step)));
    }
  }

  public void go(Location to) {
    if (to.graphIn(subject.model()).isPresent()) {
      location = to;
      selection.set(Set.of());
      redraw();
    }
  }

  /** Scrolls to a part without changing the selection or the folding. */
  public void scrollTo(Part part) {
    if (part instanceof Part.Tensor) {
      cardOf(part).ifPresent(card -> bringIntoView.accept(picture().figureOf(card).area()));
    } else {
      picture().areaOf(part).ifPresent(bringIntoView);
    }
  }

  void setScroller(Consumer<Area> scroller) {
    bringIntoView = scroller;
  }

  @Override
  public void close() {
    worker.close();
    afterFrame.stop();
  }

  private void redraw() {
    Subject what = subject;
    Location where = location;
    Detail how = detail.get();
    Folding folding = foldings.get(where);
    Shown before = shown();
    List<Part> sought = wanted;
    worker.submit(
        () -> draw(what, where, how, folding, before, sought),
        this::arrive,
        cause -> failure.set("The graph cannot be drawn: " + cause));
  }

  private Shown draw(
      Subject what,
      Location where,
      Detail how,
      @Nullable Folding chosen,
      @Nullable Shown before,
      List<Part> sought) {
    Diagram diagram;
    if (before != null
        && before.subject().equals(what)
        && before.location().equals(where)
        && before.detail().equals(how)) {
      diagram = before.picture().diagram();
    } else {
      Graph graph = where.graphIn(what.model()).orElseThrow();

      diagram = Diagram.of(what.model(), graph, what.shapes(), how);
    }
    Folding folding = chosen != null ? chosen : Folding.initial(diagram);
    if (before != null && !before.subject().equals(what) && before.location().equals(where)) {
      folding = keepingInSight(before.picture(), diagram, folding);
    }
    // Opening the way to a new node now saves laying the picture out twice.
    if (!sought.isEmpty() && sought.getFirst() instanceof Part.Op node) {
      OptionalInt card = diagram.cardOf(node);
      folding =
          card.isEmpty() ? folding : folding.with(diagram.blocksAround(card.getAsInt()), true);
    }
    return new Shown(what, where, how, folding, Picture.of(diagram, folding, layout));
  }

  /** An edit can move a node into a block, which must not take it out of sight. */
  private static Folding keepingInSight(Picture before, Diagram diagram, Folding folding) {
    if (folding.collapsed().isEmpty()) {
      return folding;
    }
    return folding.with(
        before.figures().stream()
            .map(PlacedCard::part)
            .filter(Part.Op.class::isInstance)
            .flatMapToInt(
                part ->
                    diagram.cardOf(part).stream()
                        .filter(card -> diagram.cards().get(card).part().equals(part)))
            .boxed()
            .flatMap(card -> diagram.blocksAround(card).stream())
            .filter(block -> !folding.isOpen(block))
            .toList(),
        true);
  }

  private void arrive(Shown next) {
    failure.set("");
    if (!next.subject().equals(NOTHING)) {
      foldings.put(next.location(), next.folding());
    }
    shown.set(next);
    remark();
    Set<Part> before = selection.get();
    if (!before.stream().allMatch(this::exists)) {
      selection.set(before.stream().filter(this::exists).collect(toSet()));
    }
    // The worker still counts as busy here, so a reveal that needs more blocks open starts anew.
    seekWanted();
  }

  private boolean exists(Part part) {
    return diagram().cardOf(part).isPresent()
        || (part instanceof Part.Tensor(String name) && shown().graph().defines(name));
  }

  private void seekWanted() {
    if (wanted.isEmpty()) {
      return;
    }
    Part part = wanted.getFirst();
    OptionalInt card = cardOf(part);
    if (card.isEmpty()) {
      Optional<Location> elsewhere =
          Location.showing(subject.model(), part).filter(found -> !found.equals(location));
      wanted = elsewhere.isPresent() ? wanted : List.of();
      if (exists(part)) {
        selection.set(Set.of(part));
      }
      elsewhere.ifPresent(this::go);
      return;
    }
    List<Block> closed =
        diagram().blocksAround(card.getAsInt()).stream()
            .takeWhile(block -> !block.part().equals(part))
            .filter(block -> !shown().folding().isOpen(block))
            .toList();
    if (!closed.isEmpty()) {
      setOpen(closed, true);
      return;
    }
    Set<Part> parts = wanted.stream().filter(this::exists).map(this::asShown).collect(toSet());
    wanted = List.of();
    selection.set(parts);
    scrollTo(part);
  }

  /** A Constant node that is folded into its reader is selected as that reader. */
  private Part asShown(Part part) {
    return part instanceof Part.Op
        ? diagram().cards().get(diagram().cardOf(part).orElseThrow()).part()
        : part;
  }

  private OptionalInt cardOf(Part part) {
    return part instanceof Part.Tensor(String name)
        ? values().source(name)
        : diagram().cardOf(part);
  }

  private void remark() {
    marks.set(new Marks(picture(), overlay.get(), problems.get(), palette.get(), halved.get()));
  }
}
