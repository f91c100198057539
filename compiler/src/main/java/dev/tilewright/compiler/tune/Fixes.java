package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PlacementOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The single changes that would help a design, each priced by compiling it. */
public final class Fixes {
  /** A fix must change memory or time by this share to be worth listing. */
  private static final double NOTICEABLE = 0.005;

  private static final int MOST_TRIED = 40;

  /**
   * A change and its price.
   *
   * @param bytesSaved on the fullest tile; negative if it needs more
   * @param cyclesPaid for each sample; negative if it is faster
   */
  public record Fix(Trial trial, long bytesSaved, double cyclesPaid, double shareOfCyclesPaid) {
    public String title() {
      return trial.title();
    }
  }

  private Fixes() {}

  /**
   * The fixes, best first. For a design that does not fit, those that make it fit come first, the
   * cheapest leading, and then the rest by what they save. For one that fits, the fastest come
   * first.
   */
  public static List<Fix> of(Design design) {
    return of(design, OptionalDouble.empty());
  }

  /** The same, where fitting means keeping a share of each tile free, as in a {@link Goal}. */
  public static List<Fix> of(Design design, OptionalDouble headroom) {
    Goal anything = new Goal(Goal.Objective.THROUGHPUT, true, true, headroom, Duration.ZERO, 1, 0);
    Situation at = new Situation(design, Tuner.counted(design), ForwardOrder.of(design));
    Trial now = Trial.of(0, "", design, at.profile(), headroom);
    Set<Long> seen = new HashSet<>(Set.of(design.digest()));
    List<Fix> fixes = new ArrayList<>();
    Stream<Move> small =
        at.moves(anything).stream()
            .filter(move -> now.fits() || move.effect() != Move.Effect.FASTER)
            .sorted(Comparator.comparing(move -> move.title().startsWith("Move ")))
            .limit(MOST_TRIED);
    for (Move move : Stream.concat(small, relayouts(at, now.fits(), anything).stream()).toList()) {
      Design changed = move.design().get();
      if (!seen.add(changed.digest())) {
        continue;
      }
      Tuner.profile(changed)
          .map(profile -> Trial.of(seen.size(), move.title(), changed, profile, headroom))
          .ifPresent(
              trial -> {
                double paid = trial.cyclesPerSample() - now.cyclesPerSample();
                fixes.add(
                    new Fix(
                        trial,
                        now.maxTileBytes() - trial.maxTileBytes(),
                        paid,
                        paid / now.cyclesPerSample()));
              });
    }
    return fixes.stream()
        .filter(
            fix ->
                fix.bytesSaved() > NOTICEABLE * now.maxTileBytes()
                    || (fix.trial().fits()
                        && (!now.fits() || fix.shareOfCyclesPaid() < -NOTICEABLE)))
        .sorted(Comparator.comparing(Fix::trial, anything.ranking()))
        .toList();
  }

  /** More IPUs and, for a design that does not fit, streaming. */
  private static List<Move> relayouts(Situation at, boolean fits, Goal goal) {
    Design plain = Arrangements.plain(at.design());
    return Tuner.profile(plain)
        .map(
            profile -> {
              Situation single = new Situation(plain, profile, at.order());
              List<Move> moves =
                  new ArrayList<>(
                      fits || at.phases() > 1 ? List.of() : Arrangements.phased(single));
              int replicas = at.profile().run().replicas();
              int used =
                  at.profile().ops().stream()
                          .filter(op -> op.replica() == 0)
                          .mapToInt(OpProfile::ipu)
                          .max()
                          .orElse(0)
                      + 1;
              boolean pipelined = at.settings().get(PlacementOptions.PIPELINING);
              IntStream.of(at.ipus(), 2 * used, fits ? 0 : 4 * used)
                  .distinct()
                  .filter(ipus -> ipus > used && ipus >= at.ipus() && ipus * replicas <= 64)
                  .forEach(
                      ipus -> {
                        Design wider = plain.with(DeviceOptions.IPUS, ipus * replicas);
                        (pipelined
                                ? Arrangements.pipelined(wider, ipus, true, goal)
                                : Optional.of(wider))
                            .ifPresent(
                                base ->
                                    Arrangements.splits(base, single, ipus).stream()
                                        .skip(1)
                                        .findFirst()
                                        .ifPresent(moves::add));
                      });
              return moves;
            })
        .orElse(List.of());
  }
}
