package dev.tilewright.editor.diagram;

import dev.tilewright.editor.layout.Adjacency;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers cards into blocks by scope, and orders them so that each block is one run. A scope that
 * the data leaves and enters again becomes several blocks, since no single box could hold it.
 */
final class Grouping {
  private static final int SMALLEST_BLOCK = 4;

  /** A scope round this share of its parent is a wrapper, and a frame for it says nothing. */
  private static final double WRAPPER_AT_TOP = 0.8;

  private static final double WRAPPER_BELOW = 0.95;

  /** The cards of one level that share a scope, or a single card that has none there. */
  private static final class Member {
    final @Nullable NameScope scope;
    final List<Integer> cards = new ArrayList<>();
    int taken;
    int waiting;

    Member(@Nullable NameScope scope) {
      this.scope = scope;
    }

    boolean isDone() {
      return taken == cards.size();
    }
  }

  private record Run(@Nullable NameScope scope, List<Integer> cards) {}

  private final Draft draft;
  private final Adjacency into;
  private final Adjacency outOf;
  private final int[] order;
  private final int[] position;
  private final int[] blockedBy;
  private final @Nullable Member[] memberOf;
  private final Map<String, Integer> pathUses = new HashMap<>();
  private int placed;

  private Grouping(Draft draft) {
    this.draft = draft;
    into = draft.wiresInto();
    outOf = draft.wiresOutOf();
    order = new int[draft.cards.size()];
    position = new int[order.length];
    blockedBy = new int[order.length];
    memberOf = new Member[order.length];
  }

  /** Reorders a sorted draft, and returns the block that holds all of it. */
  static Block group(Draft draft) {
    if (draft.scopes.stream().allMatch(scope -> scope.depth == 0)) {
      int size = draft.cards.size();
      return new Block("", "", "", 0, size, 0, List.of());
    }
    var grouping = new Grouping(draft);
    grouping.adoptStrays();
    List<Integer> all = IntStream.range(0, draft.cards.size()).boxed().toList();
    var children = new ArrayList<Block>();
    grouping.fill(all, 0, all.size(), WRAPPER_AT_TOP, children);
    draft.reorder(grouping.order);
    return new Block(
        "",
        "",
        "",
        0,
        all.size(),
        0,
        Stacks.boxed(draft.cards, LooseRuns.boxed(draft.cards, children)));
  }

  /** Optimisers and edits add nodes with no scope; each joins the scope that surrounds it. */
  private void adoptStrays() {
    int count = order.length;
    @Nullable NameScope[] upstream = new NameScope[count];
    @Nullable NameScope[] downstream = new NameScope[count];
    for (int card = 0; card < count; card++) {
      upstream[card] = nearest(card, into, Wire::from, upstream);
    }
    for (int card = count - 1; card >= 0; card--) {
      downstream[card] = nearest(card, outOf, Wire::to, downstream);
    }
    for (int card = 0; card < count; card++) {
      NameScope up = upstream[card];
      NameScope down = downstream[card];
      NameScope around = up == null ? down : down == null ? up : up.commonWith(down);
      if (isStray(card) && around != null && around.body == draft.scopes.get(card)) {
        draft.scopes.set(card, around);
      }
    }
  }

  private boolean isStray(int card) {
    return draft.scopes.get(card).isBody() && draft.cards.get(card).node() != null;
  }

  private @Nullable NameScope nearest(
      int card, Adjacency wires, ToIntFunction<Wire> farEnd, @Nullable NameScope[] known) {
    if (!isStray(card)) {
      return draft.scopes.get(card);
    }
    NameScope common = null;
    for (int n = 0; n < wires.degree(card); n++) {
      Wire wire = draft.wires.get(wires.edge(card, n));
      NameScope scope = known[farEnd.applyAsInt(wire)];
      // The first input is the data; the others are mostly shapes that come from anywhere.
      if (scope != null && (wires == outOf || common == null)) {
        common = common == null ? scope : common.commonWith(scope);
      }
    }
    return common;
  }

  private void fill(List<Integer> cards, int depth, int whole, double wrapper, List<Block> blocks) {
    if (!hasScopesBelow(cards, depth)) {
      cards.forEach(this::place);
      return;
    }
    for (Run run : runs(cards, depth)) {
      NameScope scope = run.scope();
      int size = run.cards().size();
      if (scope == null) {
        place(run.cards().getFirst());
      } else if (!scope.isBody() && (size < SMALLEST_BLOCK || size > wrapper * whole)) {
        fill(run.cards(), depth + 1, whole, wrapper, blocks);
      } else {
        int first = placed;
        var children = new ArrayList<Block>();
        fill(run.cards(), depth + 1, size, WRAPPER_BELOW, children);
        int use = pathUses.merge(scope.path, 1, Integer::sum);
        String suffix = use == 1 ? "" : " (" + use + ")";
        blocks.add(
            new Block(
                scope.path + suffix,
                scope.title + suffix,
                scope.kind,
                first,
                placed,
                signature(first, run.cards()),
                children));
      }
    }
  }

  private boolean hasScopesBelow(List<Integer> cards, int depth) {
    for (int card : cards) {
      if (draft.scopes.get(card).depth > depth) {
        return true;
      }
    }
    return false;
  }

  private void place(int card) {
    position[card] = placed;
    order[placed++] = card;
  }

  /** Hashes the operators and how they are wired to one another. */
  private long signature(int first, List<Integer> cards) {
    long hash = 0;
    for (int i = first; i < placed; i++) {
      int card = order[i];
      // A cache has its layer's number in its name.
      hash =
          hash * 1_000_003
              + (draft.cards.get(card).isTerminal() ? 0 : draft.cards.get(card).title().hashCode());
      for (int n = 0; n < into.degree(card); n++) {
        int from = draft.wires.get(into.edge(card, n)).from();
        boolean inside = from < card && Collections.binarySearch(cards, from) >= 0;
        hash = hash * 31 + (inside ? i - position[from] : 0);
      }
    }
    return hash;
  }

  /** Kahn's sort over whole scopes. When none is ready, the earliest gives up what it can. */
  private List<Run> runs(List<Integer> cards, int depth) {
    var ready = new PriorityQueue<Member>(Comparator.comparingInt(m -> m.cards.getFirst()));
    members(cards, depth).stream().filter(member -> member.waiting == 0).forEach(ready::add);
    var runs = new ArrayList<Run>();
    for (int earliest = 0; earliest < cards.size(); ) {
      Member first = memberOf[cards.get(earliest)];
      if (first == null) {
        earliest++;
        continue;
      }
      Member member = ready.isEmpty() ? first : ready.remove();
      int start = member.taken;
      while (!member.isDone() && blockedBy[member.cards.get(member.taken)] == 0) {
        take(member.cards.get(member.taken++), member, ready);
      }
      runs.add(new Run(member.scope, member.cards.subList(start, member.taken)));
    }
    return runs;
  }

  private List<Member> members(List<Integer> cards, int depth) {
    var members = new ArrayList<Member>();
    var byScope = new HashMap<NameScope, Member>();
    for (int card : cards) {
      NameScope own = draft.scopes.get(card);
      NameScope scope = own.depth > depth ? own.ancestorAt(depth + 1) : null;
      Member member =
          scope == null ? new Member(null) : byScope.computeIfAbsent(scope, Member::new);
      if (member.cards.isEmpty()) {
        members.add(member);
      }
      member.cards.add(card);
      for (int n = 0; n < into.degree(card); n++) {
        Member producer = memberOf[draft.wires.get(into.edge(card, n)).from()];
        if (producer != null && producer != member) {
          blockedBy[card]++;
          member.waiting++;
        }
      }
      memberOf[card] = member;
    }
    return members;
  }

  private void take(int card, Member member, Queue<Member> ready) {
    memberOf[card] = null;
    for (int n = 0; n < outOf.degree(card); n++) {
      int to = draft.wires.get(outOf.edge(card, n)).to();
      Member reader = memberOf[to];
      if (to > card && reader != null && reader != member) {
        blockedBy[to]--;
        if (--reader.waiting == 0) {
          ready.add(reader);
        }
      }
    }
  }
}
