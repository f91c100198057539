package dev.tilewright.editor.diagram;

import static java.util.Objects.requireNonNull;

import dev.tilewright.editor.layout.Adjacency;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A graph as cards, wires and blocks, with no positions yet. Immutable. */
public final class Diagram {
  private final List<Card> cards;
  private final List<Wire> wires;
  private final Block root;
  private final Map<NodeId, NodeId> folded;
  private final Adjacency into;
  private final Adjacency outOf;
  private final Map<Part, Integer> cardOfPart;
  private final Map<String, Block> blocks = new LinkedHashMap<>();
  private final Map<Long, List<Block>> alike = new HashMap<>();

  private Diagram(Draft draft, Block root) {
    this.root = root;
    cards = Collections.unmodifiableList(draft.cards);
    wires = Collections.unmodifiableList(draft.wires);
    folded = draft.folded;
    into = draft.wiresInto();
    outOf = draft.wiresOutOf();
    cardOfPart = HashMap.newHashMap(cards.size());
    for (int i = 0; i < cards.size(); i++) {
      cardOfPart.putIfAbsent(cards.get(i).part(), i);
    }
    register(root);
  }

  /** Draws up a model's main graph or one of its bodies, however broken it is. */
  public static Diagram of(Model model, Graph graph, ModelShapes shapes, Detail detail) {
    Draft draft = CardReader.read(model, graph, shapes, detail);
    draft.sort();
    NumberedTerminals.place(draft);
    Stubs.mark(draft, new Operands(model));
    return new Diagram(draft, Grouping.group(draft));
  }

  private void register(Block parent) {
    for (Block block : parent.children()) {
      blocks.put(block.path(), block);
      alike.computeIfAbsent(block.signature(), _ -> new ArrayList<>()).add(block);
      register(block);
    }
  }

  /** Every card, producers first. */
  public List<Card> cards() {
    return cards;
  }

  public List<Wire> wires() {
    return wires;
  }

  public Block root() {
    return root;
  }

  public Collection<Block> blocks() {
    return Collections.unmodifiableCollection(blocks.values());
  }

  public Optional<Block> block(Part part) {
    return Optional.ofNullable(part instanceof Part.Group(String path) ? blocks.get(path) : null);
  }

  /** The blocks built like this one, itself included. */
  public List<Block> repeatsOf(Block block) {
    return alike.getOrDefault(block.signature(), List.of(block));
  }

  /** The blocks that hold a card, from the outermost. */
  public List<Block> blocksAround(int card) {
    var around = new ArrayList<Block>();
    for (var block = root.childAround(card); block.isPresent(); ) {
      around.add(block.get());
      block = block.get().childAround(card);
    }
    return around;
  }

  /** The card that shows a part: a block's first, a value's producer, a weight's first reader. */
  public OptionalInt cardOf(Part part) {
    Integer own = cardOfPart.get(part);
    if (own != null) {
      return OptionalInt.of(own);
    }
    return switch (part) {
      case Part.Op(NodeId id) when folded.containsKey(id) ->
          cardOf(new Part.Op(requireNonNull(folded.get(id))));
      case Part.Group _ -> block(part).stream().mapToInt(Block::first).findFirst();
      case Part.Tensor(String name) ->
          IntStream.range(0, cards.size()).filter(i -> mentions(cards.get(i), name)).findFirst();
      default -> OptionalInt.empty();
    };
  }

  private static boolean mentions(Card card, String tensor) {
    return card.outlets().stream().anyMatch(outlet -> outlet.tensor().equals(tensor))
        || (card.node() != null && card.node().inputs().contains(tensor));
  }

  /** The cards that parts consist of: all those of a block, and none for an edge. */
  public BitSet cardsOf(Collection<Part> parts) {
    var chosen = new BitSet();
    for (Part part : parts) {
      Integer card = cardOfPart.get(part);
      if (card != null) {
        chosen.set(card);
      }
      block(part).ifPresent(block -> chosen.set(block.first(), block.end()));
    }
    return chosen;
  }

  /** The nodes that parts consist of, producers first. */
  public List<Node> nodesOf(Collection<Part> parts) {
    return cardsOf(parts).stream()
        .boxed()
        .flatMap(card -> Stream.ofNullable(cards.get(card).node()))
        .toList();
  }

  public List<Wire> wiresInto(int card) {
    return IntStream.range(0, into.degree(card))
        .mapToObj(n -> wires.get(into.edge(card, n)))
        .toList();
  }

  public List<Wire> wiresOutOf(int card) {
    return IntStream.range(0, outOf.degree(card))
        .mapToObj(n -> wires.get(outOf.edge(card, n)))
        .toList();
  }

  public Card.Outlet outletOf(Wire wire) {
    return cards.get(wire.from()).outlets().get(wire.outlet());
  }

  /** These cards and all that depend on them, or all that they depend on. */
  public BitSet reach(BitSet start, boolean downstream) {
    BitSet reached = (BitSet) start.clone();
    var open = new ArrayDeque<>(start.stream().boxed().toList());
    while (!open.isEmpty()) {
      int card = open.pop();
      for (Wire wire : downstream ? wiresOutOf(card) : wiresInto(card)) {
        int next = downstream ? wire.to() : wire.from();
        if (!reached.get(next)) {
          reached.set(next);
          open.push(next);
        }
      }
    }
    return reached;
  }
}
