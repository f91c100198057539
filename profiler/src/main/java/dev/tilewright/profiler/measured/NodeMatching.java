package dev.tilewright.profiler.measured;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Ties a measurement to the estimate of the same model and settings. */
final class NodeMatching {
  private NodeMatching() {}

  static Profile apply(Profile measured, Profile estimate) {
    Map<String, OpProfile> byName = new HashMap<>();
    estimate.ops().stream()
        .filter(op -> op.id().isPresent() && op.pass() != Pass.IO)
        .forEach(op -> byName.putIfAbsent(op.node(), op));
    // Matching again must not divide again.
    boolean wholeRun = measured.warnings().contains(Steps.WHOLE_RUN);
    long microBatches = wholeRun ? Math.max(1, estimate.run().microBatches()) : 1;
    List<OpProfile> ops =
        measured.ops().stream()
            .map(
                op ->
                    matched(
                        op, find(op.node(), byName), op.pass() == Pass.UPDATE ? 1 : microBatches))
            .toList();
    List<String> notes = new ArrayList<>(measured.warnings());
    notes.remove(Steps.WHOLE_RUN);
    Set<ProfilePart> absent = new HashSet<>(measured.absent());
    if (measured.has(ProfilePart.CYCLES, ProfilePart.TARGET)) {
      absent.remove(ProfilePart.THROUGHPUT);
    }
    var run =
        new Profile.Run(
            measured.run().ipus(),
            measured.run().replicas(),
            0,
            estimate.run().microBatches(),
            estimate.run().batchSize());
    return new Profile(
        measured.source(),
        measured.target(),
        run,
        measured.cycles(),
        measured.memory(),
        ops,
        measured.steps(),
        measured.program(),
        measured.timeline(),
        measured.unmodelled(),
        measured.hostOps(),
        measured.uncounted(),
        notes,
        absent);
  }

  /**
   * The node with the longest name that is the whole of a path, or its start or its end at a slash.
   */
  private static Optional<OpProfile> find(String path, Map<String, OpProfile> byName) {
    Stream<String> parts =
        IntStream.range(0, path.length())
            .filter(i -> path.charAt(i) == '/')
            .boxed()
            .flatMap(
                i -> Stream.of(path.substring(0, i), path.substring(i), path.substring(i + 1)));
    return Stream.concat(Stream.of(path), parts)
        .filter(byName::containsKey)
        .max(Comparator.comparingInt(String::length))
        .map(byName::get);
  }

  private static OpProfile matched(OpProfile op, Optional<OpProfile> node, long divisor) {
    CycleSplit all = op.cycles();
    return new OpProfile(
        node.flatMap(OpProfile::id),
        node.map(OpProfile::node).orElse(op.node()),
        node.map(OpProfile::type).orElse(op.type()),
        op.pass(),
        op.ipu(),
        op.replica(),
        op.phase(),
        op.stage(),
        new CycleSplit(
            all.compute() / divisor,
            all.exchange() / divisor,
            all.sync() / divisor,
            all.io() / divisor,
            0),
        op.macs(),
        op.tempBytes(),
        op.codeBytes(),
        op.tileBalance(),
        op.plan(),
        op.steps());
  }
}
