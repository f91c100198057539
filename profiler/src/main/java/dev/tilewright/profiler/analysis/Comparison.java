package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.measured.MeasuredProfiles;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** A profile set against a pinned one. Ops are matched by name, then by node for renamed ones. */
public final class Comparison {
  private final String name;
  private final Profile before;
  private final Profile after;
  private final Map<Integer, Integer> counterparts = new HashMap<>();
  private final List<Integer> removed;

  /** An op whose cycles or temporary bytes differ. One that is new or gone lacks a side. */
  public record OpChange(String type, Optional<OpGroup> before, Optional<OpGroup> after) {
    public String label() {
      return after.or(() -> before).orElseThrow().label()
          + (before.isEmpty() ? " (new)" : after.isEmpty() ? " (gone)" : "");
    }

    public long cycles() {
      return difference(group -> group.cycles().total());
    }

    public long tempBytes() {
      return difference(OpGroup::tempBytes);
    }

    private long difference(Function<OpGroup, Long> figure) {
      return after.map(figure).orElse(0L) - before.map(figure).orElse(0L);
    }
  }

  private record Key(Object node, String type, Pass pass, int transferIpu) {}

  /** Compares {@code after} with the profile {@code before}, which is called {@code name}. */
  public Comparison(String name, Profile before, Profile after) {
    this.name = name;
    this.before = aligned(before, after);
    this.after = aligned(after, before);
    Set<Integer> unmatched = new LinkedHashSet<>(OpGroup.firstReplica(before));
    match(
        unmatched,
        op ->
            Optional.of(
                new Key(op.node(), op.type(), op.pass(), op.pass() == Pass.IO ? op.ipu() : 0)));
    match(unmatched, op -> Optional.of(new Key(op.node(), op.type(), op.pass(), 0)));
    match(unmatched, op -> op.id().map(id -> new Key(id, op.type(), op.pass(), 0)));
    removed = List.copyOf(unmatched);
  }

  /** Poplar knows only names, so a measurement takes its nodes and operators from the estimate. */
  private static Profile aligned(Profile profile, Profile other) {
    return profile.source() == Profile.Source.MEASURED
            && other.source() == Profile.Source.ESTIMATED
            && profile.has(ProfilePart.OPS)
        ? MeasuredProfiles.matchedTo(profile, other)
        : profile;
  }

  Profile after() {
    return after;
  }

  /** Names repeat, so the ops with one key are paired in program order. */
  private void match(Set<Integer> unmatched, Function<OpProfile, Optional<Key>> keyOf) {
    Map<Key, Deque<Integer>> waiting = new HashMap<>();
    for (int op : unmatched) {
      keyOf
          .apply(before.ops().get(op))
          .ifPresent(key -> waiting.computeIfAbsent(key, _ -> new ArrayDeque<>(1)).add(op));
    }
    for (int op : OpGroup.firstReplica(after)) {
      if (!counterparts.containsKey(op)) {
        keyOf
            .apply(after.ops().get(op))
            .map(waiting::get)
            .map(Deque::poll)
            .ifPresent(
                old -> {
                  counterparts.put(op, old);
                  unmatched.remove(old);
                });
      }
    }
  }

  public String name() {
    return name;
  }

  public Profile before() {
    return before;
  }

  /** Whether both profiles record these parts. */
  public boolean covers(ProfilePart... parts) {
    return before.has(parts) && after.has(parts);
  }

  /** The index in the pinned profile of an op of the other. */
  public Optional<Integer> counterpart(int op) {
    return Optional.ofNullable(counterparts.get(op));
  }

  /** What these ops cost in the pinned profile. Those that it lacks count as nothing. */
  public OpGroup pinned(List<Integer> ops) {
    return OpGroup.of(name, ops.stream().flatMap(op -> counterpart(op).stream()).toList(), before);
  }

  /** The step of the pinned profile that has the same place in the same op. */
  public Optional<Integer> counterpartOfStep(int step) {
    int op = after.steps().get(step).op();
    int place = after.ops().get(op).steps().indexOf(step);
    return counterpart(op)
        .map(old -> before.ops().get(old).steps())
        .filter(steps -> place >= 0 && place < steps.size())
        .map(steps -> steps.get(place));
  }

  /** The ops of the pinned profile that the other lacks. */
  public List<Integer> removed() {
    return removed;
  }

  /** The ops that differ, the largest change in cycles first. */
  public List<OpChange> changes() {
    if (!covers(ProfilePart.OPS, ProfilePart.CYCLES)) {
      return List.of();
    }
    boolean memory = covers(ProfilePart.OP_MEMORY);
    return (before.source() == after.source() ? byOp() : byNode())
        .filter(change -> change.cycles() != 0 || (memory && change.tempBytes() != 0))
        .sorted(Comparator.comparingLong(change -> -Math.abs(change.cycles())))
        .toList();
  }

  private Stream<OpChange> byOp() {
    return Stream.concat(
        OpGroup.firstReplica(after).stream()
            .map(
                op ->
                    new OpChange(
                        after.ops().get(op).type(),
                        counterpart(op).map(old -> OpGroup.of(old, before)),
                        Optional.of(OpGroup.of(op, after)))),
        removed.stream()
            .map(
                op ->
                    new OpChange(
                        before.ops().get(op).type(),
                        Optional.of(OpGroup.of(op, before)),
                        Optional.empty())));
  }

  /** An estimate and a measurement do not divide a node's work into the same ops. */
  private Stream<OpChange> byNode() {
    Map<NodeCosts.Key, OpGroup> old = NodeCosts.of(before);
    Map<NodeCosts.Key, OpGroup> now = NodeCosts.of(after);
    return Stream.concat(
        now.entrySet().stream()
            .map(
                entry ->
                    new OpChange(
                        NodeCosts.typeOf(entry.getKey(), entry.getValue(), after),
                        Optional.ofNullable(old.get(entry.getKey())),
                        Optional.of(entry.getValue()))),
        old.entrySet().stream()
            .filter(entry -> !now.containsKey(entry.getKey()))
            .map(
                entry ->
                    new OpChange(
                        NodeCosts.typeOf(entry.getKey(), entry.getValue(), before),
                        Optional.of(entry.getValue()),
                        Optional.empty())));
  }

  /** Such as "Pinned: 1.2 M cycles (−12%)". */
  public static String sentence(
      long before, long after, java.util.function.LongFunction<String> unit) {
    return "Pinned: "
        + unit.apply(before)
        + (before == after
            ? ", the same"
            : ", now "
                + Units.signed(after - before, unit)
                + " ("
                + Units.change((double) before, (double) after)
                + ")");
  }
}
