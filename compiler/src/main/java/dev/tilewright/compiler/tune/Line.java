package dev.tilewright.compiler.tune;

import java.util.Comparator;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The descendants of one arrangement: the few best that still have moves, and the best of all. */
final class Line {
  /** Each may hold a whole profile. */
  private static final int MOST_OPEN = 4;

  private final String name;
  private final boolean streams;
  private final Comparator<Trial> ranking;
  private final TreeSet<Branch> open;
  private @Nullable Trial leader;
  private int turns;

  Line(String name, boolean streams, Comparator<Trial> ranking) {
    this.name = name;
    this.streams = streams;
    this.ranking = ranking;
    open = new TreeSet<>(Comparator.comparing(Branch::trial, ranking));
  }

  String name() {
    return name;
  }

  boolean streams() {
    return streams;
  }

  Optional<Trial> leader() {
    return Optional.ofNullable(leader);
  }

  boolean isOpen() {
    return !open.isEmpty();
  }

  int turns() {
    return turns;
  }

  void add(Branch branch) {
    open.add(branch);
    if (open.size() > MOST_OPEN) {
      open.pollLast();
    }
    leader =
        leader == null || ranking.compare(branch.trial(), leader) < 0 ? branch.trial() : leader;
  }

  /** Frees the programs of all branches but the one whose turn is next. */
  void dropPrograms() {
    open.stream().skip(1).forEach(branch -> branch.situation().dropProgram());
  }

  /** The best branch that is still open, which has a turn. */
  Branch takeTurn() {
    turns++;
    return open.first();
  }

  void close(Branch branch) {
    open.remove(branch);
  }
}
