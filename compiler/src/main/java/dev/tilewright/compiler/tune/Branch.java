package dev.tilewright.compiler.tune;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A trial from which the search can go on, with the steps that led to it. */
final class Branch {
  private final Trial trial;
  private final Situation situation;
  private final List<Step> path;
  private @Nullable Deque<Move> untried;

  /** A move that was made, between the figures before it, if there were any, and after. */
  record Step(Topic topic, @Nullable Trial before, Trial after) {}

  Branch(Trial trial, Situation situation, Topic topic, @Nullable Branch parent) {
    this.trial = trial;
    this.situation = situation;
    path =
        Stream.concat(
                parent == null ? Stream.<Step>empty() : parent.path.stream(),
                Stream.of(new Step(topic, parent == null ? null : parent.trial, trial)))
            .toList();
  }

  Trial trial() {
    return trial;
  }

  Situation situation() {
    return situation;
  }

  List<Step> path() {
    return path;
  }

  /** The next move that has not been tried; the moves are put in order when first asked for. */
  @Nullable Move nextMove(UnaryOperator<List<Move>> order) {
    if (untried == null) {
      untried = new ArrayDeque<>(order.apply(situation.moves()));
    }
    return untried.poll();
  }
}
