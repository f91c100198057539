package dev.tilewright.editor.paint;

import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is shown on a picture besides the graph itself: the overlay's colours, annotations, problems
 * and cut edges. Each is rolled up to collapsed blocks. For one thread at a time.
 */
public final class Marks {
  /**
   * How one figure is marked.
   *
   * @param colours of the header; several where a block holds several, none for a blank
   * @param unassigned whether it lacks an annotation that other nodes have
   */
  record Look(
      List<Integer> colours,
      String badge,
      boolean unassigned,
      Problem.@Nullable Severity problem) {}

  /** A line of the legend. A key with no colour stands for the unassigned nodes. */
  public record Key(String label, OptionalInt colour) {}

  public static final Predicate<String> NONE_HALVED = _ -> false;

  private static final int MOST_STRIPES = 8;

  private final Predicate<String> halved;

  private final Picture picture;
  private final List<Card> cards;
  private final Overlay overlay;
  private final Palette palette;
  private final Map<NodeId, Problem.Severity> problems = new HashMap<>();
  private final Map<Part, Look> looks = new HashMap<>();
  private final int[] numbers;
  private final Set<Long> cutSignals = new HashSet<>();
  private final boolean anyAnnotated;
  private final double hottest;

  public Marks(Picture picture, Overlay overlay, List<Problem> found, Palette palette) {
    this(picture, overlay, found, palette, NONE_HALVED);
  }

  /** {@code halved} tells the float32 tensors that the device holds as float16. */
  public Marks(
      Picture picture,
      Overlay overlay,
      List<Problem> found,
      Palette palette,
      Predicate<String> halved) {
    this.halved = halved;
    this.picture = picture;
    this.overlay = overlay;
    this.palette = palette;
    cards = picture.diagram().cards();
    for (Problem problem : found) {
      problem.nodes().forEach(id -> problems.merge(id, problem.severity(), Marks::worse));
    }
    numbers = cards.stream().mapToInt(this::number).toArray();
    picture.diagram().wires().stream().filter(this::isCut).forEach(w -> cutSignals.add(w.signal()));
    anyAnnotated =
        overlay instanceof Overlay.Numbered by
            && nodes(0, cards.size())
                .anyMatch(n -> by.annotated().apply(n.annotations()).isPresent());
    hottest =
        overlay instanceof Overlay.Heat heat
            ? picture.figures().stream().mapToDouble(f -> heat(heat, f).orElse(0)).max().orElse(0)
            : 0;
  }

  public Palette palette() {
    return palette;
  }

  /** The keys that explain the overlay's colours. */
  public List<Key> legend() {
    var keys = new ArrayList<Key>();
    switch (overlay) {
      case Overlay.Families _ -> {}
      case Overlay.Numbered by -> {
        var counts = new TreeMap<Integer, Integer>();
        Arrays.stream(numbers).filter(n -> n >= 0).forEach(n -> counts.merge(n, 1, Integer::sum));
        counts.forEach(
            (number, count) ->
                keys.add(
                    new Key(
                        by.noun() + " " + number + " · " + Units.counted(count, "node"),
                        OptionalInt.of(by.colours().applyAsInt(number)))));
        long lacking = nodes(0, cards.size()).filter(node -> lacks(by, node)).count();
        if (lacking > 0 && (anyAnnotated || counts.isEmpty())) {
          keys.add(
              new Key("Not annotated · " + Units.counted(lacking, "node"), OptionalInt.empty()));
        }
      }
      case Overlay.Heat heat -> {
        for (int quarter = 4; quarter >= 0 && hottest > 0; quarter--) {
          String label = heat.format().apply(hottest * quarter / 4);
          keys.add(new Key(label, OptionalInt.of(Palette.heat(quarter / 4.0))));
        }
      }
    }
    return keys;
  }

  /** A tensor's type as it crosses from one IPU to another. */
  ValueType onDevice(String tensor, ValueType type) {
    return type instanceof TensorType known
            && known.type() == ElementType.FLOAT32
            && halved.test(tensor)
        ? known.withType(ElementType.FLOAT16)
        : type;
  }

  boolean isCut(Wire wire) {
    return numbers[wire.from()] >= 0
        && numbers[wire.to()] >= 0
        && numbers[wire.from()] != numbers[wire.to()];
  }

  boolean isCut(long signal) {
    return cutSignals.contains(signal);
  }

  Look look(PlacedCard figure) {
    return looks.computeIfAbsent(figure.part(), _ -> compute(figure));
  }

  /** The colour of a figure from afar. */
  public int colour(PlacedCard figure) {
    if (overlay instanceof Overlay.Families) {
      return palette.of(figure.card());
    }
    List<Integer> colours = look(figure).colours();
    return colours.isEmpty() ? palette.blank() : colours.getFirst();
  }

  private Look compute(PlacedCard figure) {
    List<Node> nodes = nodes(figure.first(), figure.end()).toList();
    String badge = AnnotationSummary.of(nodes);
    List<Integer> colours = List.of();
    boolean unassigned = false;
    switch (overlay) {
      case Overlay.Families _ -> colours = List.of(palette.of(figure.card()));
      case Overlay.Numbered by -> {
        colours =
            Arrays.stream(numbers, figure.first(), figure.end())
                .filter(number -> number >= 0)
                .distinct()
                .limit(MOST_STRIPES)
                .map(by.colours())
                .boxed()
                .toList();
        unassigned = anyAnnotated && nodes.stream().anyMatch(node -> lacks(by, node));
        if (unassigned && colours.size() == 1) {
          // A colour that the compiler chose is paler than one that the user did.
          colours = List.of(Palette.mix(colours.getFirst(), palette.paper(), 0.55));
        }
        badge = unassigned && badge.isEmpty() ? "no " + by.noun() : badge;
      }
      case Overlay.Heat heat -> {
        OptionalDouble value = heat(heat, figure);
        if (value.isPresent() && hottest > 0) {
          colours = List.of(Palette.heat(value.getAsDouble() / hottest));
          badge = heat.format().apply(value.getAsDouble());
        }
      }
    }
    Problem.Severity worst =
        nodes.stream()
            .flatMap(node -> Stream.ofNullable(problems.get(node.id())))
            .reduce(Marks::worse)
            .orElse(null);
    return new Look(
        colours, badge, unassigned, unassigned && worst == Problem.Severity.WARNING ? null : worst);
  }

  /** A node that the compiler folded away runs nowhere, and needs no number. */
  private static boolean lacks(Overlay.Numbered by, Node node) {
    return by.annotated().apply(node.annotations()).isEmpty()
        && !node.is("Constant")
        && (by.derived().isEmpty() || by.derived().containsKey(node.id()));
  }

  private int number(Card card) {
    Node node = card.node();
    if (node == null) {
      return -1;
    }
    return overlay instanceof Overlay.Numbered by
        ? by.annotated().apply(node.annotations()).orElse(by.derived().getOrDefault(node.id(), -1))
        : node.annotations().ipu().orElse(-1);
  }

  private OptionalDouble heat(Overlay.Heat heat, PlacedCard figure) {
    return nodes(figure.first(), figure.end())
        .flatMap(node -> Stream.ofNullable(heat.values().get(node.id())))
        .mapToDouble(Double::doubleValue)
        .reduce(heat.adds() ? Double::sum : Math::max);
  }

  private Stream<Node> nodes(int first, int end) {
    return cards.subList(first, end).stream().flatMap(card -> Stream.ofNullable(card.node()));
  }

  private static Problem.Severity worse(Problem.Severity a, Problem.Severity b) {
    return a == Problem.Severity.ERROR ? a : b;
  }

  public Picture picture() {
    return picture;
  }
}
