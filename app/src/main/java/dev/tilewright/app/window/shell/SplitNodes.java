package dev.tilewright.app.window.shell;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Machine;
import dev.tilewright.onnx.model.NodeId;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the nodes that tensor parallelism has split. */
final class SplitNodes {
  private SplitNodes() {}

  /** They are those that compute one rank's part of a tensor. */
  static Set<NodeId> in(Profile profile) {
    return profile.tensorParallel() == 1
        ? Set.of()
        : profile.memory().variables().stream()
            .filter(variable -> variable.name().endsWith(Machine.PART))
            .map(variable -> profile.ops().get(variable.op()))
            .filter(op -> !ProfileCosts.isTransfer(op))
            .flatMap(op -> op.id().stream())
            .collect(Collectors.toSet());
  }
}
