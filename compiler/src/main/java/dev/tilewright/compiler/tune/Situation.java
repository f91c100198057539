package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A compiled design, from which the moves are read. An IPU here is one that annotations can name:
 * with tensor parallelism, a whole group.
 */
final class Situation {
  private final Design design;
  private final Profile profile;
  private final Workshop workshop;
  private final long[] fullest;

  Situation(Design design, Profile profile, Workshop workshop) {
    this.design = design;
    this.profile = profile;
    this.workshop = workshop;
    boolean withGaps = workshop.goal().headroom().isEmpty();
    fullest =
        IntStream.range(0, profile.run().ipusPerReplica() / profile.tensorParallel())
            .mapToObj(ipu -> profile.memory().ipus().get(ipu * profile.tensorParallel()))
            .mapToLong(
                memory -> (withGaps ? memory.bytes().plus(memory.gaps()) : memory.bytes()).max())
            .toArray();
  }

  Design design() {
    return design;
  }

  Profile profile() {
    return profile;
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
    return fullest.length;
  }

  int ipuOf(OpProfile op) {
    return op.ipu() / profile.tensorParallel();
  }

  MemoryProfile.Ipu memory(int ipu) {
    return profile.memory().ipus().get(ipu * profile.tensorParallel());
  }

  long capacity() {
    OptionalDouble headroom = goal().headroom();
    return headroom.isEmpty()
        ? profile.safeTileBytes()
        : (long) (profile.target().bytesPerTile() * (1 - headroom.getAsDouble()));
  }

  /** The bytes that an IPU's fullest tile has to spare; negative if it has too many. */
  long room(int ipu) {
    return capacity() - fullest[ipu];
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
    return (double) bytes / profile.target().bytesPerTile();
  }

  /** The first replica's ops that have a plan. */
  List<OpProfile> planned() {
    return profile.firstReplicaOps().stream()
        .filter(op -> op.plan().isPresent() && op.id().isPresent())
        .toList();
  }

  /** The op during which the fullest tile holds the most. */
  Optional<OpProfile> peak() {
    return profile
        .memory()
        .peakStep(fullestIpu() * profile.tensorParallel(), memory(fullestIpu()).bytes().maxTile())
        .stream()
        .mapToObj(step -> profile.ops().get(profile.steps().get(step).op()))
        .findFirst();
  }

  int phases() {
    return profile.firstReplicaOps().stream()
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
