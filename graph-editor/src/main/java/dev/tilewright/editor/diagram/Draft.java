package dev.tilewright.editor.diagram;

import dev.tilewright.editor.layout.Adjacency;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Cards and wires while the passes that make a diagram work on them. */
final class Draft {
  List<Card> cards = new ArrayList<>();
  List<NameScope> scopes = new ArrayList<>();
  List<Wire> wires = new ArrayList<>();

  /** For each Constant node that became a row, the first node that shows it. */
  final Map<NodeId, NodeId> folded = new HashMap<>();

  private @Nullable Adjacency into;
  private @Nullable Adjacency outOf;

  int add(Card card, NameScope scope) {
    cards.add(card);
    scopes.add(scope);
    return cards.size() - 1;
  }

  /** No wire may be added after this has been asked for. */
  Adjacency wiresInto() {
    if (into == null) {
      into = new Adjacency(cards.size(), wires.stream().mapToInt(Wire::to).toArray());
    }
    return into;
  }

  Adjacency wiresOutOf() {
    if (outOf == null) {
      outOf = new Adjacency(cards.size(), wires.stream().mapToInt(Wire::from).toArray());
    }
    return outOf;
  }

  /** Puts the card with the old index {@code order[i]} at index {@code i}. */
  void reorder(int[] order) {
    if (IntStream.range(0, order.length).allMatch(i -> order[i] == i)) {
      return;
    }
    into = null;
    outOf = null;
    int[] newIndex = new int[order.length];
    for (int i = 0; i < order.length; i++) {
      newIndex[order[i]] = i;
    }
    cards = new ArrayList<>(Arrays.stream(order).mapToObj(cards::get).toList());
    scopes = new ArrayList<>(Arrays.stream(order).mapToObj(scopes::get).toList());
    wires.replaceAll(wire -> wire.renumbered(newIndex));
  }

  /** Orders producers before readers, keeping the file's order where it may. Tolerates cycles. */
  void sort() {
    if (wires.stream().allMatch(wire -> wire.from() < wire.to())) {
      return;
    }
    Adjacency into = wiresInto();
    int[] order = new int[cards.size()];
    int[] nextWire = new int[order.length];
    boolean[] seen = new boolean[order.length];
    var path = new ArrayDeque<Integer>();
    int count = 0;
    for (int start = 0; start < order.length; start++) {
      if (!seen[start]) {
        seen[start] = true;
        path.push(start);
      }
      while (!path.isEmpty()) {
        int card = path.element();
        if (nextWire[card] == into.degree(card)) {
          order[count++] = path.pop();
          continue;
        }
        int producer = wires.get(into.edge(card, nextWire[card]++)).from();
        if (!seen[producer]) {
          seen[producer] = true;
          path.push(producer);
        }
      }
    }
    reorder(order);
  }
}
