package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The ways to add ops up. */
public enum Grouping {
  OP("op"),
  BLOCK("block"),
  TYPE("type"),
  PASS("pass"),
  IPU("IPU"),
  PHASE("phase"),
  STAGE("stage");

  private static final String NO_BLOCK = "(no block)";
  private static final int DEEPEST_BLOCK = 8;

  private final String noun;

  Grouping(String noun) {
    this.noun = noun;
  }

  public String noun() {
    return noun;
  }

  /** Each of the ops in exactly one group, in the order in which the groups first occur. */
  public List<OpGroup> apply(List<Integer> ops, Profile profile) {
    return apply(ops, profile, labels(profile));
  }

  /** The same with the labels of another profile, so that the groups of the two correspond. */
  public List<OpGroup> apply(
      List<Integer> ops, Profile profile, Function<OpProfile, String> labels) {
    if (this == OP) {
      return ops.stream().map(op -> OpGroup.of(op, profile)).toList();
    }
    Map<String, List<Integer>> members = new LinkedHashMap<>();
    ops.forEach(
        op ->
            members
                .computeIfAbsent(labels.apply(profile.ops().get(op)), _ -> new ArrayList<>())
                .add(op));
    return members.entrySet().stream()
        .map(group -> OpGroup.of(group.getKey(), group.getValue(), profile))
        .toList();
  }

  /** What names the group of an op. */
  public Function<OpProfile, String> labels(Profile profile) {
    return switch (this) {
      case OP -> Verdicts::name;
      case BLOCK -> {
        int depth = blockDepth(profile);
        yield op -> block(op, depth);
      }
      case TYPE -> OpProfile::type;
      case PASS -> op -> op.pass().toString();
      case IPU -> op -> "IPU " + op.ipu();
      case PHASE -> op -> op.phase().isPresent() ? "Phase " + op.phase().getAsInt() : "No phase";
      case STAGE -> op -> op.stage().isPresent() ? "Stage " + op.stage().getAsInt() : "No stage";
    };
  }

  /** The blocks around an op, outermost first. Exporters put them in its name, between slashes. */
  static List<String> path(OpProfile op) {
    List<String> parts =
        Stream.of(op.node().split("/", -1)).filter(part -> !part.isEmpty()).toList();
    return parts.subList(0, Math.clamp(parts.size() - 1L, 0, DEEPEST_BLOCK));
  }

  private static String block(OpProfile op, int depth) {
    List<String> path = path(op);
    return path.isEmpty()
        ? NO_BLOCK
        : String.join("/", path.subList(0, Math.min(depth, path.size())));
  }

  /** Goes down until no block holds most ops: the layers, not the one "encoder" around them. */
  private static int blockDepth(Profile profile) {
    List<List<String>> paths =
        profile.firstReplicaOps().stream()
            .map(Grouping::path)
            .filter(path -> !path.isEmpty())
            .toList();
    int depth = 1;
    while (depth < DEEPEST_BLOCK && 3 * largestBlock(paths, depth) > 2L * paths.size()) {
      depth++;
    }
    return depth;
  }

  private static long largestBlock(List<List<String>> paths, int depth) {
    Map<List<String>, Long> sizes =
        paths.stream()
            .collect(
                Collectors.groupingBy(
                    path -> path.subList(0, Math.min(depth, path.size())), Collectors.counting()));
    return sizes.values().stream().max(Comparator.naturalOrder()).orElse(0L);
  }

  @Override
  public String toString() {
    return "By " + noun;
  }
}
