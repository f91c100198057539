package dev.tilewright.compiler.tune;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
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
 * followed by the {@link Repairs} that its memory suggests. Several trials compile at once, but
 * their results are taken in order, so only the time limit depends on the clock.
 */
public final class Tuner {
  /** The search ends after this many trials in a row that do not improve on the best. */
  private static final int PATIENCE = 400;

  private static final int RECIPE_REPAIRS = 7;
  private static final int MOVE_REPAIRS = 3;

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
  private boolean stopped;

  /** Follows a search from its thread. */
  public interface Progress {
    Progress NONE = (_, _) -> true;

    /** Reports a trial and the best so far, and returns whether to go on. */
    boolean tried(Trial trial, Trial best);
  }

  /** The best design found, every trial, and what it all means in words. */
  public record Result(Trial best, List<Trial> trials, List<String> explanation) {}

  /** A move to compile, and how many repairs may follow it. */
  private record Task(Line line, @Nullable Branch parent, Move move, int repairs) {}

  private record Compiled(long digest, Situation situation) {}

  private record Running(Task task, Future<Optional<Compiled>> result) {}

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
          Explanation.of(tuner.best, tuner.trials, tuner.lines));
    }
  }

  private void seed(Design given) {
    Future<Optional<Situation>> compiling = workshop.submit(() -> workshop.attempt(given));
    Design cleared = Arrangements.plain(given);
    Situation plain = workshop.counted(cleared);
    Optional<Situation> asItIs = Workshop.await(compiling);
    int ipus = asItIs.orElse(plain).run().ipus();
    Line own = line(Explanation.AS_IT_IS, false);
    asItIs.ifPresent(
        at ->
            take(
                new Task(
                    own,
                    null,
                    Move.either(Topic.LAYOUT, Explanation.AS_IT_IS, () -> given),
                    RECIPE_REPAIRS),
                new Compiled(given.digest(), at)));
    Recipes.of(plain, ipus)
        .forEach(
            recipe ->
                waiting.add(new Task(line(recipe.title(), false), null, recipe, RECIPE_REPAIRS)));
    Design base = ipus > 1 ? cleared.with(DeviceOptions.IPUS, ipus) : cleared;
    int depth = ipus / plain.run().replicas();
    if (goal.globalBatch().isEmpty()
        && given.nodes().noneMatch(Pins::isPinned)
        && !Topic.PROPORTION.isHeldBy(goal)) {
      Line automatic = depth > 1 ? line("The automatic split", false) : own;
      Optional<Design> start =
          depth == 1
              ? Optional.of(base)
              : goal.objective() != Goal.Objective.THROUGHPUT
                  ? Optional.empty()
                  : Arrangements.pipelined(
                          base,
                          depth,
                          given.settings().get(PlacementOptions.PIPELINING),
                          goal,
                          workshop.order())
                      .filter(design -> !Split.mustWrap(design, workshop.order()));
      start.ifPresent(
          design ->
              Arrangements.automatic(design, depth > 1)
                  .forEach(move -> waiting.add(new Task(automatic, null, move, 0))));
    }
    if (depth > 1) {
      waiting.add(
          new Task(
              line("One IPU", false),
              null,
              Move.either(Topic.LAYOUT, "Use one IPU", () -> base),
              0));
    }
    streaming =
        Arrangements.phased(plain).stream()
            .map(
                move ->
                    Move.smaller(
                        move.topic(),
                        move.title(),
                        () -> {
                          Design phased =
                              move.design()
                                  .get()
                                  .with(
                                      s ->
                                          base.settings()
                                              .find(DeviceOptions.IPUS)
                                              .map(count -> s.with(DeviceOptions.IPUS, count))
                                              .orElse(s));
                          return Batching.near(phased, plain.run().batchSize(), 0, 1, goal)
                              .orElse(phased);
                        }))
            .toList();
  }

  private void search() {
    int width = goal.trials() == Integer.MAX_VALUE ? Workshop.CORES + 1 : REPEATABLE_WIDTH;
    Deque<Running> running = new ArrayDeque<>();
    while (best == null || goesOn()) {
      Cancellation.check();
      for (Task task; running.size() < width && (task = next(running.isEmpty())) != null; ) {
        Task started = task;
        running.add(new Running(task, workshop.submit(() -> compile(started))));
      }
      Running first = running.poll();
      if (first == null) {
        return;
      }
      Workshop.await(first.result)
          .filter(compiled -> !seen.contains(compiled.digest))
          .ifPresent(compiled -> take(first.task, compiled));
    }
  }

  /** A recipe is bent to the held settings; a single move that would change one is dropped. */
  private Optional<Compiled> compile(Task task) {
    Design moved = task.move.design().get();
    Design design = workshop.restored(moved);
    long digest = design.digest();
    return seen.contains(digest)
            || (task.parent != null && !design.settings().equals(moved.settings()))
        ? Optional.empty()
        : workshop.attempt(design).map(at -> new Compiled(digest, at));
  }

  private void take(Task task, Compiled compiled) {
    Situation at = compiled.situation;
    seen.add(compiled.digest);
    if (!Batching.meetsGoal(at) || at.uncounted().stream().anyMatch(Uncounted::affectsMemory)) {
      return;
    }
    Trial trial = Trial.of(trials.size(), task.move.title(), at);
    Branch branch = new Branch(trial, at, task.move.topic(), task.parent);
    // Repairs only cost time, so there is no use in them once a trial is no faster than its line.
    boolean promising =
        task.line
            .leader()
            .filter(Trial::fits)
            .map(leader -> goal.cost(trial) < goal.cost(leader))
            .orElse(true);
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
      Repairs.of(at).stream()
          .map(
              move -> {
                Design design = move.design().get();
                return new Move(move.title(), move.effect(), () -> design, move.topic());
              })
          .filter(move -> isNewAndAllowed(move.design().get()))
          .findFirst()
          .ifPresent(move -> waiting.addFirst(new Task(task.line, branch, move, task.repairs - 1)));
    }
    task.line.dropPrograms();
  }

  private boolean isNewAndAllowed(Design design) {
    return workshop.restored(design).settings().equals(design.settings())
        && !seen.contains(design.digest());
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
