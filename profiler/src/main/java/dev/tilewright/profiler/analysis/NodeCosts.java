package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The ops of a profile, gathered as finely as both an estimate and a measurement can tell them
 * apart. Poplar's names say neither which weight an update is of, nor which tensor a transfer
 * carries, nor whether a forward op is being recomputed.
 */
public final class NodeCosts {
  private NodeCosts() {}

  /** A node in one pass; the node is empty for all transfers, or all updates. */
  public record Key(String node, Pass pass) {
    static Key of(OpProfile op) {
      return switch (op.pass()) {
        case IO, UPDATE -> new Key("", op.pass());
        case FORWARD, RECOMPUTE -> new Key(op.node(), Pass.FORWARD);
        case BACKWARD -> new Key(op.node(), Pass.BACKWARD);
      };
    }

    String label() {
      return switch (pass) {
        case IO -> "transfers";
        case UPDATE -> "weight updates";
        case BACKWARD -> node + " (backward)";
        default -> node;
      };
    }
  }

  /** The groups of the first replica, in program order. */
  public static Map<Key, OpGroup> of(Profile profile) {
    Map<Key, List<Integer>> ops = new LinkedHashMap<>();
    OpGroup.firstReplica(profile)
        .forEach(
            op ->
                ops.computeIfAbsent(Key.of(profile.ops().get(op)), _ -> new ArrayList<>()).add(op));
    Map<Key, OpGroup> groups = new LinkedHashMap<>();
    ops.forEach((key, own) -> groups.put(key, OpGroup.of(key.label(), own, profile)));
    return groups;
  }

  /** The operator of a group's node, or what a group without one is. */
  public static String typeOf(Key key, OpGroup group, Profile profile) {
    return key.node().isEmpty()
        ? key.pass() == Pass.IO ? "Transfers" : "Updates"
        : profile.ops().get(group.ops().getFirst()).type();
  }
}
