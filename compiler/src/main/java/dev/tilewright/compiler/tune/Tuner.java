package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Searches annotations and settings for the best design that fits.
 *
 * <p>Each layout (one IPU, split, pipelined, phased) has a queue of its trials, best first. A step
 * takes the best trial of a layout and compiles its next untried move, so an improvement is
 * followed at once, and a trial with no moves left gives way to the next best. Moves that have
 * failed before wait behind those that have not. Only the time limit depends on the clock.
 */
public final class Tuner {
  /** The search ends after this many trials in a row that do not improve on the best. */
  private static final int PATIENCE = 400;

  /** Of this many steps, one goes to a layout that is behind. */
  private static final int TURNS = 3;

  private final Goal goal;
  private final Progress progress;
  private final long start = System.nanoTime();
  private final SplittableRandom random;
  private final Comparator<Trial> ranking;
  private final ForwardOrder order;
  private final List<Trial> trials = new ArrayList<>();
  private final Set<Long> seen = new HashSet<>();
  private final Map<String, Integer> failures = new HashMap<>();
  private final List<Layout> layouts = new ArrayList<>();
  private @Nullable Trial best;

  /** Follows a search from its thread. */
  public interface Progress {
    Progress NONE = (_, _) -> true;

    /** Reports a trial and the best so far, and returns whether to go on. */
    boolean tried(Trial trial, Trial best);
  }

  /** The best design found, every trial, and what it all means in words. */
  public record Result(Trial best, List<Trial> trials, List<String> explanation) {}

  /**
   * A trial with the moves that it has not tried yet, which are listed when it is first expanded.
   */
  private static final class Branch {
    final Trial trial;
    @Nullable Deque<Move> moves;

    Branch(Trial trial) {
      this.trial = trial;
    }
  }

  private final class Layout {
    final PriorityQueue<Branch> open =
        new PriorityQueue<>(Comparator.comparing(branch -> branch.trial, ranking));
    final boolean streams;
    @Nullable Trial leader;

    Layout(boolean streams) {
      this.streams = streams;
    }

    boolean fits() {
      return leader != null && leader.fits();
    }
  }

  private boolean stopped;

  private Tuner(Design design, Goal goal, Progress progress) {
    this.goal = goal;
    this.progress = progress;
    random = new SplittableRandom(goal.seed());
    ranking = goal.ranking();
    order = ForwardOrder.of(design);
  }

  /**
   * Tunes for the design's target and number of IPUs.
   *
   * @throws ModelException when the model does not compile even on one IPU
   */
  public static Result tune(Design design, Goal goal, Progress progress) {
    Tuner tuner = new Tuner(design, goal, progress);
    tuner.seed(design);
    for (int step = 0; tuner.goesOn() && tuner.advance(step); step++) {
      Cancellation.check();
    }
    Trial best = requireNonNull(tuner.best);
    return new Result(
        best, List.copyOf(tuner.trials), Explanation.of(design, tuner.trials, best, goal));
  }

  /** The profile of a design, or empty if it breaks a rule. */
  static Optional<Profile> profile(Design design) {
    try {
      return Optional.of(Compiler.compile(design.model(), design.settings()).profile());
    } catch (ModelException | SettingsException brokenRule) {
      return Optional.empty();
    }
  }

  /**
   * The profile of a design whose memory is counted in full.
   *
   * @throws ModelException if it is not, since no change could then be said to fit
   */
  static Profile counted(Design design) {
    Profile profile = Compiler.compile(design.model(), design.settings()).profile();
    List<Problem> gaps =
        profile.uncounted().stream()
            .filter(Uncounted::affectsMemory)
            .map(
                gap ->
                    Problem.error(
                        "No change can be priced, as the model is not counted in full: "
                            + gap.summary(),
                        gap.remedy()))
            .toList();
    if (!gaps.isEmpty()) {
      throw new ModelException(gaps);
    }
    return profile;
  }

  private void seed(Design given) {
    Optional<Profile> asItIs = profile(given);
    Design cleared = Arrangements.plain(given);
    Design plain =
        asItIs
            .map(profile -> profile.run().ipus())
            .filter(count -> count > 1)
            .map(count -> cleared.with(DeviceOptions.IPUS, count))
            .orElse(cleared);
    Situation single = new Situation(plain, counted(plain), order);
    int ipus = single.ipus();
    Layout own = layout(false);
    asItIs.ifPresent(profile -> record(own, Explanation.AS_IT_IS, given, profile));
    if (trials.isEmpty() || goesOn()) {
      record(
          given.digest() == cleared.digest() ? own : layout(false),
          "Use one IPU",
          plain,
          single.profile());
    }
    List<Move> automatic = new ArrayList<>();
    Layout pipeline = layout(false);
    if (ipus > 1) {
      if (goal.objective() == Goal.Objective.THROUGHPUT) {
        Arrangements.pipelined(plain, ipus, given.settings().get(PlacementOptions.PIPELINING), goal)
            .ifPresent(
                base -> {
                  tryAll(pipeline, Arrangements.splits(base, single, ipus));
                  if (base.settings().isTraining() && !pipeline.fits()) {
                    // Stashes grow with the depth, so a deep pipeline may need recomputation at
                    // once, or fewer stages.
                    Design recomputing =
                        base.with(CodeOptions.AUTO_RECOMPUTATION, Choices.Recomputation.PIPELINE);
                    for (int used = ipus; used > 1 && used >= ipus / 2; used /= 2) {
                      tryAll(
                          layout(false),
                          Arrangements.splits(recomputing, single, used).stream()
                              .limit(1)
                              .toList());
                    }
                  }
                  if (given.nodes().noneMatch(Pins::isPinned)) {
                    automatic.addAll(Arrangements.automatic(base));
                  }
                });
      }
      tryAll(layout(false), Arrangements.splits(plain, single, ipus));
    } else {
      automatic.addAll(
          Arrangements.automatic(plain).stream()
              .map(
                  move ->
                      Move.either(
                          move.title().replace("Split automatically, with", "Give every op"),
                          () ->
                              move.design()
                                  .get()
                                  .withoutKeys(PlacementOptions.VIRTUAL_GRAPH_MODE.key()::equals)))
              .toList());
    }
    if (needsStreaming()) {
      Arrangements.phased(single).forEach(move -> tryAll(layout(true), List.of(move)));
    }
    tryAll(ipus > 1 ? pipeline : own, automatic);
  }

  /** Takes one step; false when no layout has a move left. */
  private boolean advance(int step) {
    List<Layout> active =
        layouts.stream()
            .filter(
                layout ->
                    !layout.open.isEmpty()
                        && (!layout.streams
                            || needsStreaming()
                            || requireNonNull(best).equals(layout.leader)))
            .sorted(Comparator.comparing(layout -> requireNonNull(layout.leader), ranking))
            .toList();
    if (active.isEmpty()) {
      return false;
    }
    Layout layout =
        active.size() == 1 || step % TURNS != 0
            ? active.getFirst()
            : active.get(1 + step / TURNS % (active.size() - 1));
    Branch branch = layout.open.element();
    if (branch.moves == null) {
      branch.moves = movesOf(branch.trial);
    }
    Move move = branch.moves.poll();
    if (move == null) {
      layout.open.remove();
    } else {
      boolean improved =
          attempt(layout, move)
              .filter(trial -> ranking.compare(trial, branch.trial) < 0)
              .isPresent();
      failures.merge(
          move.title(), improved ? -1 : 1, (count, change) -> Math.max(0, count + change));
    }
    return true;
  }

  private Deque<Move> movesOf(Trial trial) {
    Move.Effect unwanted =
        trial.fits() && goal.objective() != Goal.Objective.MEMORY
            ? Move.Effect.SMALLER
            : Move.Effect.FASTER;
    List<Move> moves =
        profile(trial.design())
            .map(profile -> new Situation(trial.design(), profile, order).moves(goal))
            .orElse(List.of());
    // The seed only shuffles moves with their near neighbours, so the order in which they were
    // proposed still counts.
    double[] turn =
        IntStream.range(0, moves.size()).mapToDouble(i -> i + 3 * random.nextDouble()).toArray();
    return IntStream.range(0, moves.size())
        .boxed()
        .sorted(
            Comparator.<Integer>comparingInt(
                    i ->
                        (moves.get(i).effect() == unwanted ? 3 : 0)
                            + failures.getOrDefault(moves.get(i).title(), 0))
                .thenComparingDouble(i -> turn[i]))
        .map(moves::get)
        .collect(Collectors.toCollection(ArrayDeque::new));
  }

  private void tryAll(Layout layout, List<Move> moves) {
    moves.stream().takeWhile(_ -> goesOn()).forEach(move -> attempt(layout, move));
  }

  private Optional<Trial> attempt(Layout layout, Move move) {
    Design design = move.design().get();
    return seen.add(design.digest())
        ? profile(design).map(profile -> record(layout, move.title(), design, profile))
        : Optional.empty();
  }

  private Trial record(Layout layout, String title, Design design, Profile profile) {
    seen.add(design.digest());
    Trial trial = Trial.of(trials.size(), title, design, profile, goal.headroom());
    trials.add(trial);
    layout.open.add(new Branch(trial));
    layout.leader = better(layout.leader, trial);
    Trial leader = better(best, trial);
    best = leader;
    stopped |= !progress.tried(trial, leader);
    return trial;
  }

  private Trial better(@Nullable Trial old, Trial trial) {
    return old == null || ranking.compare(trial, old) < 0 ? trial : old;
  }

  /**
   * Streaming is far slower than holding the weights, so it matters only until something else fits.
   */
  private boolean needsStreaming() {
    return goal.objective() == Goal.Objective.MEMORY
        || layouts.stream().noneMatch(layout -> !layout.streams && layout.fits());
  }

  private Layout layout(boolean streams) {
    layouts.add(new Layout(streams));
    return layouts.getLast();
  }

  private boolean goesOn() {
    return !stopped
        && trials.size() < goal.trials()
        && (best == null || trials.size() - best.number() <= PATIENCE)
        && Duration.ofNanos(System.nanoTime() - start).compareTo(goal.time()) < 0;
  }
}
