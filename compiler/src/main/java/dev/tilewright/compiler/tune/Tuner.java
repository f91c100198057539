package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.SettingsException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Searches annotations and settings for the best design that fits.
 *
 * <p>It starts from the design as it is and from the {@link Recipes}, each the head of a {@link
 * Line}. A turn takes the best trial of a line and compiles its next untried move, and the lines
 * nearest to the best get the most turns. A trial that would be the best if only it fitted is
 * followed by the {@link Repairs} that its memory suggests. A move that its {@link Bound} shows to
 * be no faster than the line's leader is not compiled. Several trials compile at once, but their
 * results are taken in order, so only the time limit depends on the clock.
 */
public final class Tuner {
  /** The search ends after this many trials in a row that do not improve on the best. */
  private static final int PATIENCE = 400;

  private static final int RECIPE_REPAIRS = 7;
  private static final int MOVE_REPAIRS = 3;

  /** Enough trials in flight to keep every core busy when half of them are ruled out at once. */
  private static final int WIDTH = 2 * Workshop.CORES + 4;

  /** The trials in flight when the answer must not depend on the number of cores. */
  private static final int REPEATABLE_WIDTH = 4;

  /** A line that is 10% behind gets a third of the leader's turns. */
  private static final int IMPATIENCE = 12;

  private final Workshop workshop;
  private final Goal goal;
  private final Progress progress;
  private final long start = System.nanoTime();
  private final SplittableRandom random;
  private final Comparator<Trial> ranking;
  private final List<Trial> trials = new ArrayList<>();
  private final Set<Long> seen = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> failures = new HashMap<>();
  private final List<Line> lines = new ArrayList<>();
  private final Deque<Task> waiting = new ArrayDeque<>();
  private List<Move> streaming = List.of();
  private @Nullable Branch best;
  private int ruledOut;
  private boolean stopped;

  /** Follows a search from its thread. */
  public interface Progress {
    Progress NONE = (_, _) -> true;

    /** Reports a trial and the best so far, and returns whether to go on. */
    boolean tried(Trial trial, Trial best);
  }

  /**
   * The best design found, every trial, and what it all means in words.
   *
   * @param ruledOut how many further designs were not compiled, because they could not be faster
   */
  public record Result(Trial best, List<Trial> trials, int ruledOut, List<String> explanation) {}

  /** A move to compile, and how many repairs may follow it. */
  private record Task(Line line, @Nullable Branch parent, Move move, int repairs) {}

  /** What became of a design; it has no situation if it was ruled out. */
  private record Outcome(long digest, @Nullable Situation situation) {}

  private record Running(Task task, Future<Optional<Outcome>> result) {}

  private Tuner(Workshop workshop, Progress progress) {
    this.workshop = workshop;
    this.progress = progress;
    goal = workshop.goal();
    random = new SplittableRandom(goal.seed());
    ranking = goal.ranking();
  }

  /**
   * Tunes for the design's target and number of IPUs.
   *
   * @throws dev.tilewright.onnx.model.ModelException when the model does not compile even on one
   *     IPU
   * @throws SettingsException when no design has the global batch and the held settings
   */
  public static Result tune(Design design, Goal goal, Progress progress) {
    try (Workshop workshop = new Workshop(design, goal)) {
      Tuner tuner = new Tuner(workshop, progress);
      tuner.seed(design);
      tuner.search();
      if (tuner.best == null) {
        throw new SettingsException(
            "no design has "
                + (goal.globalBatch().isPresent() ? "that global batch, to within 2%, and " : "")
                + "the held settings on this number of IPUs");
      }
      return new Result(
          tuner.best.trial(),
          List.copyOf(tuner.trials),
          tuner.ruledOut,
          Explanation.of(tuner.best, tuner.trials, tuner.ruledOut, tuner.lines));
    }
  }

  private void seed(Design given) {
    Future<Optional<Situation>> compiling = workshop.submit(() -> workshop.attempt(given));
    Situation plain = workshop.counted(Arrangements.plain(given));
    Optional<Situation> asItIs = Workshop.await(compiling);
    Starts starts = new Starts(given, plain, asItIs.orElse(plain).run().ipus());
    Line own = line(Explanation.AS_IT_IS, false);
    asItIs.ifPresent(
        at ->
            take(
                new Task(
                    own,
                    null,
                    Move.either(Topic.LAYOUT, Explanation.AS_IT_IS, () -> given),
                    RECIPE_REPAIRS),
                new Outcome(given.digest(), at)));
    for (Move recipe : starts.recipes()) {
      waiting.add(new Task(line(recipe.title(), false), null, recipe, RECIPE_REPAIRS));
    }
    Line automatic = starts.splits() ? line("The automatic split", false) : own;
    starts.automatic().forEach(move -> waiting.add(new Task(automatic, null, move, 0)));
    if (starts.splits()) {
      waiting.add(new Task(line("One IPU", false), null, starts.oneIpu(), 0));
    }
    streaming = starts.streaming();
  }

  private void search() {
    int width = goal.trials() == Integer.MAX_VALUE ? WIDTH : REPEATABLE_WIDTH;
    Deque<Running> running = new ArrayDeque<>();
    while (best == null || goesOn()) {
      Cancellation.check();
      for (Task task; running.size() < width && (task = next(running.isEmpty())) != null; ) {
        Task started = task;
        Optional<Trial> leader = task.line.leader();
        running.add(new Running(task, workshop.submit(() -> attempt(started, leader))));
      }
      Running first = running.poll();
      if (first == null) {
        return;
      }
      Workshop.await(first.result)
          .filter(outcome -> !seen.contains(outcome.digest))
          .ifPresent(outcome -> take(first.task, outcome));
    }
  }

  /** A recipe is bent to the held settings; a single move that would change one is dropped. */
  private Optional<Outcome> attempt(Task task, Optional<Trial> leader) {
    Design moved = task.move.design().get();
    Design design = workshop.restored(moved);
    long digest = design.digest();
    if (seen.contains(digest)
        || (task.parent != null && !design.settings().equals(moved.settings()))) {
      return Optional.empty();
    }
    if (task.parent != null && cannotLead(design, task.parent, leader)) {
      return Optional.of(new Outcome(digest, null));
    }
    Optional<Situation> compiled = workshop.attempt(design);
    // The moves or repairs of a promising trial will need its profile, which the search would wait
    // for.
    compiled.filter(at -> isPromising(Trial.of(0, "", at), leader)).ifPresent(Situation::profile);
    return compiled.map(at -> new Outcome(digest, at));
  }

  /** Repairs only cost time, so there is no use in them once a trial is no faster than its line. */
  private boolean isPromising(Trial trial, Optional<Trial> leader) {
    return leader
        .filter(Trial::fits)
        .map(fitting -> goal.cost(trial) < goal.cost(fitting))
        .orElse(true);
  }

  /** Whether a variation of a trial is known to be no faster than a leader that fits. */
  private boolean cannotLead(Design design, Branch parent, Optional<Trial> leader) {
    return goal.objective() != Goal.Objective.MEMORY
        && leader.filter(Trial::fits).isPresent()
        && goal.cost(parent.trial()) * parent.situation().bound().leastShare(design)
            >= goal.cost(leader.get());
  }

  private void ruleOut(Move move, long digest) {
    seen.add(digest);
    ruledOut++;
    failures.merge(move.title(), 1, Integer::sum);
  }

  private void take(Task task, Outcome outcome) {
    Situation at = outcome.situation;
    if (at == null) {
      ruleOut(task.move, outcome.digest);
      return;
    }
    seen.add(outcome.digest);
    if (!Batching.meetsGoal(at) || at.uncounted().stream().anyMatch(Uncounted::affectsMemory)) {
      return;
    }
    Trial trial = Trial.of(trials.size(), task.move.title(), at);
    Branch branch = new Branch(trial, at, task.move.topic(), task.parent);
    boolean promising = isPromising(trial, task.line.leader());
    if (task.parent != null) {
      boolean improved = ranking.compare(trial, task.parent.trial()) < 0;
      failures.merge(
          task.move.title(), improved ? -1 : 1, (count, change) -> Math.max(0, count + change));
    }
    trials.add(trial);
    task.line.add(branch);
    best = best == null || ranking.compare(trial, best.trial()) < 0 ? branch : best;
    stopped |= !progress.tried(trial, best.trial());
    if (!trial.fits() && promising && task.repairs > 0) {
      repair(branch, task);
    }
    task.line.dropPrograms();
  }

  /** Queues the likeliest repair that is new, allowed, and not too slow to lead. */
  private void repair(Branch branch, Task task) {
    for (Move move : Repairs.of(branch.situation())) {
      Design design = move.design().get();
      long digest = design.digest();
      if (seen.contains(digest)
          || !workshop.restored(design).settings().equals(design.settings())) {
        continue;
      }
      if (cannotLead(design, branch, task.line.leader())) {
        ruleOut(move, digest);
      } else {
        Move made = new Move(move.title(), move.effect(), () -> design, move.topic());
        waiting.addFirst(new Task(task.line, branch, made, task.repairs - 1));
        return;
      }
    }
  }

  /** The next task, or null if there is none for now. */
  private @Nullable Task next(boolean idle) {
    if (waiting.isEmpty() && !streaming.isEmpty()) {
      // Whether anything else fits is known only once the recipes and their repairs are through.
      if (!idle) {
        return null;
      }
      if (needsStreaming()) {
        streaming.forEach(
            move -> waiting.add(new Task(line(move.title(), true), null, move, MOVE_REPAIRS)));
      }
      streaming = List.of();
    }
    while (waiting.isEmpty()) {
      Line line =
          lines.stream()
              .filter(this::isActive)
              .min(Comparator.comparingDouble(each -> (each.turns() + 1) * handicap(each)))
              .orElse(null);
      if (line == null) {
        return null;
      }
      Branch branch = line.takeTurn();
      Move move = branch.nextMove(moves -> inOrder(moves, branch.trial()));
      if (move == null) {
        line.close(branch);
      } else {
        waiting.add(new Task(line, branch, move, branch.trial().fits() ? MOVE_REPAIRS : 0));
      }
    }
    return waiting.poll();
  }

  private boolean isActive(Line line) {
    return line.isOpen()
        && (!line.streams()
            || needsStreaming()
            || line.leader().equals(Optional.of(requireNonNull(best).trial())));
  }

  private double handicap(Line line) {
    Trial own = line.leader().orElseThrow();
    Trial first = requireNonNull(best).trial();
    if (!first.fits()) {
      return Math.pow((double) own.totalOverflowBytes() / first.totalOverflowBytes(), 0.5);
    }
    double behind = Math.pow(Math.max(1, goal.cost(own) / goal.cost(first)), IMPATIENCE);
    return own.fits() ? behind : behind * (2 + 40.0 * own.totalOverflowBytes() / own.tileBytes());
  }

  /** Moves that have failed before wait behind those that have not. */
  private List<Move> inOrder(List<Move> moves, Trial from) {
    Move.Effect unwanted =
        from.fits() && goal.objective() != Goal.Objective.MEMORY
            ? Move.Effect.SMALLER
            : Move.Effect.FASTER;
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
        .toList();
  }

  /**
   * Streaming is far slower than holding the weights, so it matters only until something else fits.
   */
  private boolean needsStreaming() {
    return goal.objective() == Goal.Objective.MEMORY
        || lines.stream()
            .noneMatch(line -> !line.streams() && line.leader().filter(Trial::fits).isPresent());
  }

  private Line line(String name, boolean streams) {
    lines.add(new Line(name, streams, ranking));
    return lines.getLast();
  }

  private boolean goesOn() {
    return !stopped
        && trials.size() < goal.trials()
        && trials.size() - requireNonNull(best).trial().number() <= PATIENCE
        && Duration.ofNanos(System.nanoTime() - start).compareTo(goal.time()) < 0;
  }
}
