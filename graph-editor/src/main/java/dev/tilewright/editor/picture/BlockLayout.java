package dev.tilewright.editor.picture;

import static java.util.Objects.requireNonNull;

import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.Box;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.editor.layout.Link;
import dev.tilewright.editor.layout.Placement;
import dev.tilewright.editor.layout.Route;
import dev.tilewright.editor.layout.Sketch;
import dev.tilewright.editor.text.TextStyle;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The contents of one open block, laid out. A wire that crosses the block's border passes through a
 * gate on its top or bottom edge, so each level is a sketch of its own and equal blocks are equal
 * sketches.
 */
final class BlockLayout {
  private static final int OUTSIDE = -1;
  private static final double SIDE_MARGIN = 12;
  private static final Box ENTRY = new Box(0, 0, BlockFrame.HEADER - 10, 0, Box.Pin.TOP);
  private static final Box EXIT = new Box(0, 0, 0, 0, Box.Pin.BOTTOM);

  /** What all levels of one picture share. */
  record Context(
      Diagram diagram,
      BlockCards blockCards,
      Folding folding,
      LayeredLayout layout,
      Function<ValueType, String> shapes) {}

  /** A card or block directly in this level. */
  private static final class Member {
    final int first;
    final @Nullable Block block;
    final List<Wire> wires = new ArrayList<>(0);
    List<Long> signals = List.of();
    @Nullable CardMetrics face;
    @Nullable BlockLayout inner;

    Member(int first, @Nullable Block block) {
      this.first = first;
      this.block = block;
    }
  }

  /** The wires of one value between two members are drawn once, unless they end at a node. */
  private record Hop(int from, long signal, int to, int input) {}

  private final Context context;
  private final Block block;
  private final List<Member> members = new ArrayList<>();
  private final int[] memberOfCard;
  private final List<Hop> hops = new ArrayList<>();
  private final List<Wire> wireOfHop = new ArrayList<>();
  private final Set<Hop> sharedHops = new HashSet<>();
  private final Map<Long, Integer> entries = new HashMap<>();
  private final Map<Long, Integer> exits = new HashMap<>();
  private final Placement placement;

  /** Lays out a block, given every wire with an end in it. */
  BlockLayout(Context context, Block block, List<Wire> wires) {
    this.context = context;
    this.block = block;
    int card = block.first();
    for (Block child : block.children()) {
      while (card < child.first()) {
        members.add(new Member(card++, null));
      }
      members.add(new Member(card, child));
      card = child.end();
    }
    while (card < block.end()) {
      members.add(new Member(card++, null));
    }
    memberOfCard = new int[block.size()];
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      int from = member.first - block.first();
      Arrays.fill(memberOfCard, from, from + (member.block == null ? 1 : member.block.size()), i);
    }
    wires.forEach(this::distribute);
    placement = context.layout().place(sketch());
  }

  private int memberOf(int card) {
    return card < block.first() || card >= block.end()
        ? OUTSIDE
        : memberOfCard[card - block.first()];
  }

  private void distribute(Wire wire) {
    int from = memberOf(wire.from());
    int to = memberOf(wire.to());
    if (from != OUTSIDE && members.get(from).block != null) {
      members.get(from).wires.add(wire);
    }
    boolean toBlock = to != OUTSIDE && members.get(to).block != null;
    if (toBlock && to != from) {
      members.get(to).wires.add(wire);
    }
    if (from == to || wire.stub()) {
      return;
    }
    if (from == OUTSIDE) {
      entries.putIfAbsent(wire.signal(), entries.size());
    } else if (to == OUTSIDE) {
      exits.putIfAbsent(wire.signal(), exits.size());
    }
    boolean endsAtNode = !toBlock && to != OUTSIDE;
    var hop = new Hop(from, wire.signal(), to, endsAtNode ? wire.input() : 0);
    // The results of a body have no input number, so two of them can be the same hop.
    if ((endsAtNode && wire.input() >= 0) || sharedHops.add(hop)) {
      hops.add(hop);
      wireOfHop.add(wire);
    }
  }

  private Sketch sketch() {
    var boxes = new ArrayList<>(Collections.nCopies(entries.size(), ENTRY));
    members.forEach(member -> boxes.add(measure(member)));
    boxes.addAll(Collections.nCopies(exits.size(), EXIT));
    return new Sketch(boxes, hops.stream().map(this::link).toList());
  }

  private Box measure(Member member) {
    Diagram diagram = context.diagram();
    Block child = member.block;
    if (child != null && context.folding().isOpen(child)) {
      member.inner = new BlockLayout(context, child, member.wires);
      return member.inner.box();
    }
    Card card = child == null ? diagram.cards().get(member.first) : collapse(member, child);
    if (child == null) {
      member.signals = signals(member.first, card.outlets().size());
    }
    member.face = CardMetrics.of(card, context.shapes());
    return member.face.box();
  }

  private static List<Long> signals(int card, int outlets) {
    return outlets == 1
        ? List.of(Wire.signal(card, 0))
        : IntStream.range(0, outlets).mapToObj(outlet -> Wire.signal(card, outlet)).toList();
  }

  private Card collapse(Member member, Block child) {
    var leaving = new TreeMap<Long, Wire>();
    var stubs = new ArrayList<Wire>();
    for (Wire wire : member.wires) {
      boolean fromInside = wire.from() >= child.first() && wire.from() < child.end();
      boolean toInside = wire.to() >= child.first() && wire.to() < child.end();
      if (wire.stub() && fromInside != toInside) {
        stubs.add(wire);
      } else if (!toInside) {
        leaving.putIfAbsent(wire.signal(), wire);
      }
    }
    member.signals = List.copyOf(leaving.keySet());
    return context.blockCards().of(child, leaving.values(), stubs);
  }

  private Link link(Hop hop) {
    double fromX = hop.from() == OUTSIDE ? 0 : departure(members.get(hop.from()), hop.signal());
    BlockLayout target = hop.to() == OUTSIDE ? null : members.get(hop.to()).inner;
    double toX =
        target != null
            ? target.placement.x(target.entryBox(hop.signal()))
            : hop.to() == OUTSIDE ? 0 : Link.ANYWHERE;
    return new Link(
        hop.from() == OUTSIDE ? entryBox(hop.signal()) : entries.size() + hop.from(),
        fromX,
        hop.to() == OUTSIDE ? exitBox(hop.signal()) : entries.size() + hop.to(),
        toX);
  }

  private static double departure(Member member, long signal) {
    return member.inner != null
        ? member.inner.placement.x(member.inner.exitBox(signal))
        : requireNonNull(member.face).outletX(Collections.binarySearch(member.signals, signal));
  }

  private int entryBox(long signal) {
    return requireNonNull(entries.get(signal));
  }

  private int exitBox(long signal) {
    return entries.size() + members.size() + requireNonNull(exits.get(signal));
  }

  private String caption() {
    return TextStyle.ROW.fit(
        block.kind().isEmpty() ? block.title() : block.title() + " · " + block.kind(), 220);
  }

  private double topMargin() {
    return entries.isEmpty() ? BlockFrame.HEADER + 6 : 0;
  }

  /** The frame round this level, wide enough that no wire enters through its caption. */
  private Box box() {
    double caption = BlockFrame.captionWidth(caption());
    double left = placement.left() + SIDE_MARGIN;
    for (int entry = 0; entry < entries.size(); entry++) {
      left = Math.max(left, caption - placement.x(entry));
    }
    double right = Math.max(placement.right() + SIDE_MARGIN, caption - left);
    double height = topMargin() + placement.height() + (exits.isEmpty() ? 2 * SIDE_MARGIN : 0);
    return new Box(left, right, height, 0, Box.Pin.NONE);
  }

  Area extent() {
    return new Area(-placement.left(), 0, placement.left() + placement.right(), placement.height());
  }

  /** Adds everything in this level to a picture, with the level's origin at a point. */
  void emit(double x, double y, int depth, Picture.Contents out) {
    for (int link = 0; link < hops.size(); link++) {
      Hop hop = hops.get(link);
      Route route = placement.route(link).moved(x, y);
      boolean arrives = hop.to() != OUTSIDE && members.get(hop.to()).inner == null;
      out.strands()
          .add(
              new WireStretch(
                  wireOfHop.get(link),
                  hop.from() == OUTSIDE ? route.startingAt(y) : route,
                  arrives));
    }
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      double anchor = x + placement.x(entries.size() + i);
      double top = y + placement.y(entries.size() + i);
      BlockLayout inner = member.inner;
      if (inner != null) {
        Box box = inner.box();
        var area = new Area(anchor - box.left(), top, box.left() + box.right(), box.height());
        out.frames().add(new BlockFrame(inner.block, inner.caption(), area, depth));
        inner.emit(anchor, top + inner.topMargin(), depth + 1, out);
      } else {
        CardMetrics face = requireNonNull(member.face);
        var area = new Area(anchor - face.width() / 2, top, face.width(), face.height());
        int end = member.block == null ? member.first + 1 : member.block.end();
        out.figures().add(new PlacedCard(face, area, member.first, end, member.signals));
      }
    }
  }
}
