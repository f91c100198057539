package dev.tilewright.editor.diagram;

import dev.tilewright.editor.layout.Adjacency;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Takes long numbered series of inputs and outputs, such as a decoder's cache, off the top and
 * bottom of the picture. Each goes beside the node that uses it, in that node's block; those whose
 * nodes have no block share one.
 */
final class NumberedTerminals {
  private static final int SHORTEST_SERIES = 4;
  private static final Pattern FROM_NUMBER = Pattern.compile("\\d.*");

  private NumberedTerminals() {}

  /** Reorders a sorted draft. */
  static void place(Draft draft) {
    Map<String, List<Integer>> series = new HashMap<>();
    for (int card = 0; card < draft.cards.size(); card++) {
      Card each = draft.cards.get(card);
      if ((each.part() instanceof Part.Input || each.part() instanceof Part.Output)
          && FROM_NUMBER.matcher(each.title()).find()) {
        series
            .computeIfAbsent(
                FROM_NUMBER.matcher(each.title()).replaceFirst("*"), _ -> new ArrayList<>())
            .add(card);
      }
    }
    series.values().removeIf(cards -> cards.size() < SHORTEST_SERIES);
    if (series.isEmpty()) {
      return;
    }
    // Three places for each card leave room just before and just after it.
    long[] places = LongStream.range(0, draft.cards.size()).map(card -> 3 * card).toArray();
    series.forEach(
        (name, cards) ->
            cards.forEach(
                card -> {
                  boolean input = draft.cards.get(card).part() instanceof Part.Input;
                  Adjacency wires = input ? draft.wiresOutOf() : draft.wiresInto();
                  List<Integer> users =
                      IntStream.range(0, wires.degree(card))
                          .mapToObj(n -> draft.wires.get(wires.edge(card, n)))
                          .map(wire -> input ? wire.to() : wire.from())
                          .sorted()
                          .toList();
                  NameScope root = draft.scopes.get(card);
                  NameScope shared =
                      users.stream()
                          .map(draft.scopes::get)
                          .reduce(NameScope::commonWith)
                          .orElse(root);
                  if (users.stream().allMatch(user -> draft.scopes.get(user).equals(root))) {
                    draft.scopes.set(card, root.series(name, input ? "inputs" : "outputs"));
                  } else {
                    draft.scopes.set(card, shared.body.equals(root) ? shared : root);
                    places[card] = 3L * users.getFirst() + (input ? -1 : 1);
                  }
                }));
    draft.reorder(
        IntStream.range(0, places.length)
            .boxed()
            .sorted(Comparator.comparingLong(card -> places[card]))
            .mapToInt(Integer::intValue)
            .toArray());
  }
}
