package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The changes that would help a design, each priced by compiling it. */
public final class Fixes {
  /** A fix must change memory or time by this share to be worth listing. */
  private static final double NOTICEABLE = 0.005;

  private static final int MOST_TRIED = 24;
  private static final int LARGEST_SET = 6;
  private static final int TRIED_FOR_EACH_STEP = 4;

  /** A single fix that costs more than this share of the cycles may be beaten by a set. */
  private static final double DEAR = 0.1;

  /**
   * A change, or a set of changes, and its price.
   *
   * @param bytesSaved on the fullest tile; negative if it needs more
   * @param cyclesPaid for each sample; negative if it is faster
   * @param blockers what it would bring in that PopART refuses
   */
  public record Fix(
      Trial trial,
      long bytesSaved,
      double cyclesPaid,
      double shareOfCyclesPaid,
      List<String> blockers) {
    public String title() {
      return trial.title()
          + (blockers.isEmpty() ? "" : " (cannot be exported: " + blockers.getFirst() + ")");
    }
  }

  private record Priced(Move move, Situation situation, List<String> blockers) {}

  private final Workshop workshop;
  private final Situation at;
  private final Trial now;
  private final Consumer<List<Fix>> progress;
  private final Set<Long> seen = ConcurrentHashMap.newKeySet();
  private final List<Fix> found = new ArrayList<>();
  private final Future<List<String>> blockedAlready;
  private boolean cheaplyFixed;

  private Fixes(Workshop workshop, Consumer<List<Fix>> progress) {
    this.workshop = workshop;
    this.progress = progress;
    Future<ForwardOrder> order = workshop.submit(workshop::order);
    at = workshop.counted(workshop.start());
    blockedAlready = workshop.submit(() -> workshop.blockers(at.design()));
    Workshop.await(order);
    now = Trial.of(0, "", at);
    seen.add(at.design().digest());
  }

  /**
   * The fixes, best first. Those that make the design fit lead, the cheapest first, and the rest
   * follow by what they save for their price. For a design that fits, the fastest come first.
   */
  public static List<Fix> of(Design design) {
    return of(design, OptionalDouble.empty());
  }

  /** The same, where fitting means keeping a share of each tile free, as in a {@link Goal}. */
  public static List<Fix> of(Design design, OptionalDouble headroom) {
    return of(design, headroom, _ -> {});
  }

  /** The same, showing {@code progress} the fixes so far whenever another is found. */
  public static List<Fix> of(Design design, OptionalDouble headroom, Consumer<List<Fix>> progress) {
    try (Workshop workshop =
        new Workshop(
            design,
            new Goal(Goal.Objective.THROUGHPUT, true, true, headroom, Duration.ZERO, 1, 0))) {
      Fixes fixes = new Fixes(workshop, progress);
      fixes.search();
      return fixes.ranked();
    }
  }

  private void search() {
    if (!now.fits()) {
      List<Move> repairs = Repairs.of(at);
      // The likeliest has the machine to itself, so that it shows soon.
      price(repairs.stream().limit(1).toList(), this::offer);
      price(repairs, this::offer);
      if (!cheaplyFixed) {
        findSet();
      }
    }
    price(
        at.moves().stream()
            .filter(move -> now.fits() || move.effect() != Move.Effect.FASTER)
            .sorted(Comparator.comparing(move -> move.topic() != Topic.PRECISION))
            .limit(MOST_TRIED)
            .toList(),
        this::offer);
    price(relayouts(), this::offer);
  }

  /** Compiles the moves side by side, and hands each result over in order. */
  private void price(List<Move> moves, Consumer<Priced> result) {
    List<Future<Optional<Priced>>> running = new ArrayList<>();
    for (Move move : moves) {
      Design design = move.design().get();
      if (seen.add(design.digest())) {
        running.add(
            workshop.submit(
                () ->
                    workshop
                        .attempt(design)
                        .map(after -> new Priced(move, after, workshop.blockers(design)))));
      }
      while (running.size() > Workshop.CORES) {
        Workshop.await(running.removeFirst()).ifPresent(result);
      }
    }
    running.forEach(work -> Workshop.await(work).ifPresent(result));
  }

  private void offer(Priced priced) {
    Fix fix = fix(priced, priced.move.title());
    cheaplyFixed |= fix.trial.fits() && fix.shareOfCyclesPaid < DEAR && keepsTheTask(priced.move);
    offer(fix);
  }

  private void offer(Fix fix) {
    boolean helps = fix.trial.fits() && (!now.fits() || fix.shareOfCyclesPaid < -NOTICEABLE);
    // A part of the way is not worth more than doubling the time for each tile that it frees.
    boolean saves =
        fix.bytesSaved > NOTICEABLE * now.maxTileBytes()
            && fix.shareOfCyclesPaid < 2.0 * fix.bytesSaved / now.tileBytes() + DEAR;
    if (helps || saves) {
      found.add(fix);
      progress.accept(ranked());
    }
  }

  private Fix fix(Priced priced, String title) {
    Trial trial = Trial.of(found.size() + 1, title, priced.situation);
    double paid = trial.cyclesPerSample() - now.cyclesPerSample();
    return new Fix(
        trial,
        now.maxTileBytes() - trial.maxTileBytes(),
        paid,
        paid / now.cyclesPerSample(),
        priced.blockers.stream()
            .filter(why -> !Workshop.await(blockedAlready).contains(why))
            .toList());
  }

  private static boolean keepsTheTask(Move move) {
    return move.topic() != Topic.BATCH
        && move.topic() != Topic.PRECISION
        && move.topic() != Topic.LAYOUT;
  }

  /** Adds, step by step, the remedy that removes the most of the overflow for its price. */
  private void findSet() {
    Situation from = at;
    List<String> titles = new ArrayList<>();
    for (int step = 0; step < LARGEST_SET; step++) {
      Trial before = Trial.of(0, "", from);
      List<Move> remedies = Repairs.of(from);
      List<Priced> tried = new ArrayList<>();
      for (List<Move> moves :
          List.of(
              remedies.stream().filter(Fixes::keepsTheTask).limit(TRIED_FOR_EACH_STEP).toList(),
              remedies.stream().filter(move -> !keepsTheTask(move)).toList())) {
        if (tried.isEmpty()) {
          moves.stream()
              .map(
                  move ->
                      workshop.submit(
                          () ->
                              workshop
                                  .attempt(move.design().get())
                                  .map(
                                      after ->
                                          new Priced(
                                              move, after, workshop.blockers(after.design())))))
              .toList()
              .forEach(
                  work ->
                      Workshop.await(work)
                          .filter(
                              priced ->
                                  worth(before, Trial.of(0, "", priced.situation)) > NOTICEABLE)
                          .ifPresent(tried::add));
        }
      }
      Priced chosen =
          tried.stream()
              .max(
                  Comparator.comparingDouble(
                      priced -> worth(before, Trial.of(0, "", priced.situation))))
              .orElse(null);
      if (chosen == null) {
        return;
      }
      from = chosen.situation;
      titles.add(chosen.move.title());
      Fix set = fix(chosen, String.join(" + ", titles));
      if (set.trial.fits()) {
        if (titles.size() > 1
            && found.stream().noneMatch(part -> isEnoughAlone(part, titles, set))) {
          offer(set);
        }
        return;
      }
    }
  }

  private static boolean isEnoughAlone(Fix part, List<String> titles, Fix set) {
    return part.trial.fits()
        && titles.contains(part.trial.title())
        && part.cyclesPaid <= set.cyclesPaid;
  }

  /**
   * The share of the overflow that a change removes, over its price; a free one is not infinitely
   * good.
   */
  private static double worth(Trial before, Trial after) {
    double removed =
        1 - (double) after.totalOverflowBytes() / Math.max(1, before.totalOverflowBytes());
    return removed
        / (Math.max(0, after.cyclesPerSample() / before.cyclesPerSample() - 1) + DEAR / 2);
  }

  /** Of the changes that fall short and save the same, only the cheapest is listed. */
  private List<Fix> ranked() {
    return found.stream()
        .filter(
            fix ->
                fix.trial.fits()
                    || found.stream()
                        .noneMatch(
                            other ->
                                other.bytesSaved == fix.bytesSaved
                                    && (other.cyclesPaid < fix.cyclesPaid
                                        || (other.cyclesPaid == fix.cyclesPaid
                                            && other.trial.number() < fix.trial.number()))))
        .sorted(
            Comparator.<Fix, Boolean>comparing(fix -> !fix.trial.fits())
                .thenComparingDouble(
                    fix -> fix.trial.fits() ? cost(fix.trial) : -worth(now, fix.trial)))
        .toList();
  }

  /** Twice the IPUs cost at least as much as twice the time, since fitting was what was asked. */
  private double cost(Trial trial) {
    return now.fits() || trial.ipus() <= now.ipus()
        ? trial.cyclesPerSample()
        : Math.max(trial.cyclesPerSample(), now.cyclesPerSample()) * trial.ipus() / now.ipus();
  }

  /**
   * More IPUs, up to as many as its memory would fill, and, for a design that nothing else makes
   * fit, streaming.
   */
  private List<Move> relayouts() {
    Design plain = Arrangements.plain(at.design());
    Situation single = workshop.attempt(plain).orElse(null);
    if (single == null) {
      return List.of();
    }
    boolean solved = now.fits() || cheaplyFixed || at.phases() > 1;
    List<Move> moves = new ArrayList<>(solved ? List.of() : Arrangements.phased(single));
    int replicas = at.run().replicas();
    int used = at.profile().firstReplicaOps().stream().mapToInt(OpProfile::ipu).max().orElse(0) + 1;
    int each = at.run().ipusPerReplica();
    boolean pipelined = at.settings().get(PlacementOptions.PIPELINING);
    double tilesFilled = (double) now.maxTileBytes() / now.capacityBytes();
    int needed = (int) Math.min(DeviceOptions.MOST_IPUS, Math.ceil(used * tilesFilled));
    int enough = 2 * Integer.highestOneBit(needed);
    IntStream.of(each, 2 * used, now.fits() ? 0 : 4 * used, enough > 4 * used ? enough : 0)
        .distinct()
        .filter(ipus -> ipus > used && ipus >= each && ipus * replicas <= DeviceOptions.MOST_IPUS)
        .forEach(
            ipus -> {
              Design wider = plain.with(DeviceOptions.IPUS, ipus * replicas);
              Optional<Design> base =
                  pipelined
                      ? Arrangements.pipelined(wider, ipus, true, workshop.goal(), at.order())
                          .map(
                              design ->
                                  design.with(
                                      CodeOptions.AUTO_RECOMPUTATION,
                                      at.settings().get(CodeOptions.AUTO_RECOMPUTATION)))
                      : Optional.of(wider);
              base.ifPresent(
                  design ->
                      Arrangements.splits(design, single, ipus).stream()
                          .skip(1)
                          .findFirst()
                          .ifPresent(
                              split ->
                                  moves.add(
                                      Move.either(
                                          Topic.LAYOUT,
                                          (pipelined ? "Pipeline" : "Split")
                                              + " over "
                                              + ipus
                                              + " IPUs by "
                                              + split.by(),
                                          () -> split.split().applyTo(design)))));
            });
    return moves;
  }
}
