package dev.tilewright.profiler.measured;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.program.Pass;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Ties a measurement to the estimate of the same model and settings. */
final class NodeMatching {
  private NodeMatching() {}

  static Profile apply(Profile measured, Profile estimate) {
    Map<String, OpProfile> byName = new HashMap<>();
    estimate.ops().stream()
        .filter(op -> op.pass() != Pass.IO && op.pass() != Pass.UPDATE)
        .forEach(op -> byName.putIfAbsent(op.node(), op));
    // Only a measurement that has not been matched lacks its throughput, and has the whole run's
    // cycles.
    long microBatches =
        measured.has(ProfilePart.THROUGHPUT) ? 1 : Math.max(1, estimate.run().microBatches());
    long updates = measured.has(ProfilePart.THROUGHPUT) ? 1 : timesRun(measured, Pass.UPDATE);
    List<OpProfile> ops =
        measured.ops().stream()
            .map(
                op ->
                    matched(
                        op,
                        find(op.node(), byName),
                        op.pass() == Pass.UPDATE ? updates : microBatches))
            .toList();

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
        measured.warnings(),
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

  /** How often the least frequent step of a pass ran. */
  private static long timesRun(Profile measured, Pass pass) {
    return measured.timeline().stream()
        .filter(Span.Event.class::isInstance)
        .map(span -> ((Span.Event) span).step())
        .filter(step -> measured.ops().get(measured.steps().get(step).op()).pass() == pass)
        .collect(Collectors.groupingBy(step -> step, Collectors.counting()))
        .values()
        .stream()
        .min(Long::compare)
        .orElse(1L);
  }
}
