package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Settings;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A compiled design, from which the moves are read. */
record Situation(Design design, Profile profile, ForwardOrder order) {
  Settings settings() {
    return design.settings();
  }

  int ipus() {
    return profile.run().ipusPerReplica();
  }

  /** The first replica's forward ops that have a plan. */
  List<OpProfile> planned() {
    return profile.ops().stream()
        .filter(op -> op.replica() == 0 && op.plan().isPresent() && op.id().isPresent())
        .toList();
  }

  int fullestIpu() {
    return profile.memory().fullestIpu() % ipus();
  }

  /** The op during which the fullest tile holds the most. */
  Optional<OpProfile> peak() {
    int ipu = profile.memory().fullestIpu();
    return profile
        .memory()
        .peakStep(ipu, profile.memory().ipus().get(ipu).bytes().maxTile())
        .stream()
        .mapToObj(step -> profile.ops().get(profile.steps().get(step).op()))
        .findFirst();
  }

  int phases() {
    return profile.ops().stream()
            .filter(op -> op.pass() == Pass.FORWARD)
            .flatMapToInt(op -> op.phase().stream())
            .max()
            .orElse(-1)
        + 1;
  }

  List<Move> moves(Goal goal) {
    return Stream.of(
            ProportionMoves.of(this, goal),
            BoundaryMoves.of(this),
            StreamingMoves.of(this),
            SettingMoves.of(this, goal))
        .flatMap(List::stream)
        .toList();
  }
}
