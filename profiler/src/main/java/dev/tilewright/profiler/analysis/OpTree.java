package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * A row of the table of operations, and the rows below it.
 *
 * @param now its ops in the profile; none for a row that only the pinned profile has
 * @param pinned the same in the pinned profile, if there is one
 * @param op the op, for a row that is a single one
 */
public record OpTree(
    String label,
    OpGroup now,
    Optional<OpGroup> pinned,
    Optional<OpProfile> op,
    List<OpTree> children) {

  public OpTree {
    children = List.copyOf(children);
  }

  /** An op in either profile or in both. */
  private record Entry(
      OpProfile op,
      List<String> path,
      Optional<Integer> now,
      Optional<Integer> pinned,
      String remark) {}

  /** The top rows for the ops whose name, type or pass has each word of {@code filter}. */
  public static List<OpTree> of(Subject subject, Grouping grouping, String filter) {
    Profile profile = subject.profile();
    Optional<Comparison> comparison = subject.comparing(ProfilePart.OPS, ProfilePart.CYCLES);
    Function<OpProfile, List<String>> path = paths(grouping, profile);
    List<Entry> entries = new ArrayList<>();
    Set<Integer> frequent = Set.copyOf(OpGroup.ofEveryMicroBatch(profile));
    for (int index : OpGroup.firstReplica(profile)) {
      OpProfile op = profile.ops().get(index);
      entries.add(
          new Entry(
              op,
              path.apply(op),
              Optional.of(index),
              comparison.flatMap(known -> known.counterpart(index)),
              frequent.contains(index) ? "" : " (not every micro-batch)"));
    }
    comparison.ifPresent(
        known ->
            known
                .removed()
                .forEach(
                    index -> {
                      OpProfile op = known.before().ops().get(index);
                      entries.add(
                          new Entry(
                              op, path.apply(op), Optional.empty(), Optional.of(index), " (gone)"));
                    }));
    List<String> words = List.of(filter.strip().toLowerCase(Locale.ROOT).split("\\s+", -1));
    if (!filter.isBlank()) {
      entries.removeIf(
          entry ->
              !words.stream()
                  .allMatch(
                      (entry.op.node() + " " + entry.op.type() + " " + entry.op.pass())
                              .toLowerCase(Locale.ROOT)
                          ::contains));
    }
    return level(entries, 0, profile, comparison.map(Comparison::before));
  }

  private static Function<OpProfile, List<String>> paths(Grouping grouping, Profile profile) {
    return switch (grouping) {
      case OP -> _ -> List.of();
      case BLOCK -> Grouping::path;
      default -> grouping.labels(profile).andThen(List::of);
    };
  }

  private static List<OpTree> level(
      List<Entry> entries, int depth, Profile profile, Optional<Profile> before) {
    List<OpTree> rows = new ArrayList<>();
    Map<String, List<Entry>> blocks = new LinkedHashMap<>();
    for (Entry entry : entries) {
      if (entry.path.size() > depth) {
        blocks.computeIfAbsent(entry.path.get(depth), _ -> new ArrayList<>()).add(entry);
      } else {
        rows.add(
            row(
                entry.op.node() + entry.remark,
                List.of(entry),
                Optional.of(entry.op),
                List.of(),
                profile,
                before));
      }
    }
    blocks.forEach(
        (label, members) ->
            rows.add(
                row(
                    label,
                    members,
                    Optional.empty(),
                    level(members, depth + 1, profile, before),
                    profile,
                    before)));
    return rows;
  }

  private static OpTree row(
      String label,
      List<Entry> entries,
      Optional<OpProfile> op,
      List<OpTree> children,
      Profile profile,
      Optional<Profile> before) {
    return new OpTree(
        label,
        OpGroup.of(label, indices(entries, Entry::now), profile),
        before.map(old -> OpGroup.of(label, indices(entries, Entry::pinned), old)),
        op,
        children);
  }

  private static List<Integer> indices(
      List<Entry> entries, Function<Entry, Optional<Integer>> side) {
    List<Integer> indices = new ArrayList<>(entries.size());
    entries.forEach(entry -> side.apply(entry).ifPresent(indices::add));
    return indices;
  }

  /** The difference from the pinned profile in some figure. */
  public Optional<Long> change(ToLongFunction<OpGroup> figure) {
    return pinned.map(old -> figure.applyAsLong(now) - figure.applyAsLong(old));
  }
}
