package dev.tilewright.compiler.tune;

import dev.tilewright.compiler.Lowered;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.timing.Estimate;
import dev.tilewright.device.timing.ProfileBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A compiled design, from which the moves are read. An IPU here is one that annotations can name:
 * with tensor parallelism, a whole group.
 */
final class Situation {
  private final Design design;
  private final Workshop workshop;
  private final Estimate estimate;
  private final List<Uncounted> uncounted;
  private final int tensorParallel;

  /** Holds the whole program, until the profile is made or it is dropped. */
  private @Nullable ProfileBuilder builder;

  /** Most trials are ranked and dropped, and never need this. */
  private @Nullable Profile profile;

  private @Nullable Bound bound;

  Situation(Design design, Lowered lowered, Workshop workshop) {
    this.design = design;
    builder = ProfileBuilder.of(lowered.program());
    this.workshop = workshop;
    estimate = builder.estimate();
    uncounted = lowered.uncounted();
    tensorParallel = lowered.program().machine().tensorParallel();
  }

  Design design() {
    return design;
  }

  synchronized Profile profile() {
    if (profile == null) {
      ProfileBuilder from =
          builder != null ? builder : ProfileBuilder.of(workshop.lower(design).program());
      profile = from.profileWithoutTimeline().leavingOut(uncounted);
      builder = null;
    }
    return profile;
  }

  /** Lets the program go, which is large. The profile can still be had, by compiling again. */
  synchronized void dropProgram() {
    builder = null;
  }

  synchronized Bound bound() {
    if (bound == null) {
      bound = new Bound(this);
    }
    return bound;
  }

  Estimate estimate() {
    return estimate;
  }

  Profile.Run run() {
    return estimate.run();
  }

  Target target() {
    return estimate.target();
  }

  List<Uncounted> uncounted() {
    return uncounted;
  }

  int tensorParallel() {
    return tensorParallel;
  }

  Workshop workshop() {
    return workshop;
  }

  ForwardOrder order() {
    return workshop.order();
  }

  Goal goal() {
    return workshop.goal();
  }

  Settings settings() {
    return design.settings();
  }

  int ipus() {
    return estimate.ipus().size();
  }

  int ipuOf(OpProfile op) {
    return op.ipu() / tensorParallel;
  }

  MemoryProfile.Ipu memory(int ipu) {
    return profile().memory().ipus().get(ipu * tensorParallel);
  }

  long capacity() {
    OptionalDouble headroom = goal().headroom();
    return headroom.isEmpty()
        ? estimate.fit().safeTileBytes()
        : (long) (target().bytesPerTile() * (1 - headroom.getAsDouble()));
  }

  /** The bytes that an IPU's fullest tile has to spare; negative if it has too many. */
  long room(int ipu) {
    Estimate.Ipu fullest = estimate.ipus().get(ipu);
    return capacity() - (goal().headroom().isEmpty() ? fullest.bytesWithGaps() : fullest.bytes());
  }

  int fullestIpu() {
    return IntStream.range(0, ipus())
        .boxed()
        .min(Comparator.comparingLong(this::room))
        .orElseThrow();
  }

  /** The bytes of some categories on the fullest tile, at its peak. */
  long bytes(MemoryCategory... categories) {
    MemoryProfile.Ipu memory = memory(fullestIpu());
    int tile = memory.bytes().maxTile();
    return Stream.of(categories)
        .mapToLong(category -> memory.byCategory().getOrDefault(category, TileRuns.ZERO).get(tile))
        .sum();
  }

  double shareOfTile(long bytes) {
    return (double) bytes / target().bytesPerTile();
  }

  /** The first replica's ops that have a plan. */
  List<OpProfile> planned() {
    return profile().firstReplicaOps().stream()
        .filter(op -> op.plan().isPresent() && op.id().isPresent())
        .toList();
  }

  /** The op during which the fullest tile holds the most. */
  Optional<OpProfile> peak() {
    return profile()
        .memory()
        .peakStep(fullestIpu() * tensorParallel, memory(fullestIpu()).bytes().maxTile())
        .stream()
        .mapToObj(step -> profile().ops().get(profile().steps().get(step).op()))
        .findFirst();
  }

  int phases() {
    return profile().firstReplicaOps().stream()
            .filter(op -> op.pass() == Pass.FORWARD)
            .flatMapToInt(op -> op.phase().stream())
            .max()
            .orElse(-1)
        + 1;
  }

  /** Every move from here, the widest first. */
  List<Move> moves() {
    return Stream.of(
            room(fullestIpu()) < 0 ? Repairs.of(this) : List.<Move>of(),
            ProportionFit.of(this, ProportionFit.LOWEST).stream().toList(),
            Batching.moves(this),
            ResidentState.fill(this).stream().toList(),
            BoundaryMoves.wide(this),
            RecomputeMoves.of(this),
            UpdateMoves.of(this),
            StreamingMoves.of(this),
            ProportionMoves.of(this),
            BoundaryMoves.narrow(this),
            SettingMoves.of(this))
        .flatMap(List::stream)
        .filter(move -> !move.topic().isHeldBy(goal()))
        .toList();
  }
}
