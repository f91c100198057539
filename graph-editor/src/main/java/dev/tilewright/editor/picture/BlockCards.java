package dev.tilewright.editor.picture;

import static java.util.stream.Collectors.joining;

import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Card;
import dev.tilewright.editor.diagram.Card.Row;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.Family;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes the card that stands for a collapsed block. */
final class BlockCards {
  private static final int MOST_STUBS = 3;
  private static final int MOST_OPERATORS = 2;

  private final Diagram diagram;
  private final Map<Kind, List<Row>> summaries = new HashMap<>();

  /** What blocks must share to be described in the same words. */
  private record Kind(String name, long signature, int size) {}

  BlockCards(Diagram diagram) {
    this.diagram = diagram;
  }

  /** {@code leaving} has one wire for each value that leaves; {@code stubs} cross the border. */
  Card of(Block block, Collection<Wire> leaving, List<Wire> stubs) {
    var rows =
        new ArrayList<>(
            summaries.computeIfAbsent(
                new Kind(block.kind(), block.signature(), block.size()), _ -> summary(block)));
    stubs.stream()
        .map(wire -> stubRow(block, wire))
        .distinct()
        .limit(MOST_STUBS)
        .forEach(rows::add);
    List<Card.Outlet> outlets = leaving.stream().map(diagram::outletOf).toList();
    return new Card(block.part(), block.title(), rows, outlets, null);
  }

  private List<Row> summary(Block block) {
    if (block.isStack()) {
      List<Row> each = new ArrayList<>(summary(block.children().getLast(), ""));
      each.addFirst(Row.note("", "in each:"));
      return each;
    }
    return summary(block, repeats(block));
  }

  private List<Row> summary(Block block, String repeats) {
    List<Card> cards = diagram.cards().subList(block.first(), block.end());
    long inputs = cards.stream().filter(card -> card.part() instanceof Part.Input).count();
    long outputs = cards.stream().filter(card -> card.part() instanceof Part.Output).count();
    long nodes = cards.size() - inputs - outputs;
    String terminals =
        Stream.of(
                inputs > 0 ? Units.counted(inputs, "input") : "",
                outputs > 0 ? Units.counted(outputs, "output") : "")
            .filter(text -> !text.isEmpty())
            .collect(joining(", "));
    return Stream.of(
            Row.note(block.kind(), nodes > 0 ? Units.counted(nodes, "node") + repeats : ""),
            Row.note("", mainOperators(block)),
            Row.note("", terminals))
        .filter(row -> !row.value().isEmpty())
        .toList();
  }

  private String repeats(Block block) {
    int count = diagram.repeatsOf(block).size();
    return count > 1 ? " · " + Units.exact(count) + " alike" : "";
  }

  /** The layers in the block, such as {@code 8 MatMul}, since they are where its cost is. */
  private String mainOperators(Block block) {
    var counts = new TreeMap<String, Integer>();
    for (Card card : diagram.cards().subList(block.first(), block.end())) {
      if (card.isLayer() || card.family() == Family.CONTROL_FLOW) {
        counts.merge(card.title(), 1, Integer::sum);
      }
    }
    return counts.entrySet().stream()
        .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
        .limit(MOST_OPERATORS)
        .map(entry -> entry.getValue() + " " + entry.getKey())
        .collect(joining(", "));
  }

  private Row stubRow(Block block, Wire wire) {
    boolean incoming = wire.to() >= block.first() && wire.to() < block.end();
    String tensor = diagram.outletOf(wire).tensor();
    return new Row(incoming ? Row.Kind.STUB_IN : Row.Kind.STUB_OUT, "", tensor, -1, tensor);
  }
}
