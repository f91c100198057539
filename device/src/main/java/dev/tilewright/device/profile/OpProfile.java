package dev.tilewright.device.profile;

import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The cost of one source node in one pass, for one micro-batch on one replica.
 *
 * @param id the node in the document; absent for updates and for transfers of inputs and weights
 * @param node the node's name, else its first output; for an update, the weight
 * @param type the source operator
 * @param tempBytes temporary bytes on the busiest tile
 * @param codeBytes always-live bytes that it adds to the busiest tile
 * @param tileBalance the mean tile's compute time over the slowest tile's, from 0 to 1
 * @param plan the planner's decision; of several, the one that needs the most memory
 * @param steps the indices of its steps in {@link Profile#steps()}
 */
public record OpProfile(
    Optional<NodeId> id,
    String node,
    String type,
    Pass pass,
    int ipu,
    int replica,
    OptionalInt phase,
    OptionalInt stage,
    CycleSplit cycles,
    long macs,
    long tempBytes,
    long codeBytes,
    double tileBalance,
    Optional<PlanReport> plan,
    List<Integer> steps) {

  public OpProfile {
    steps = List.copyOf(steps);
  }

  /** The same op as another replica or rank runs it. */
  public OpProfile copiedTo(int otherIpu, int otherReplica) {
    return new OpProfile(
        id,
        node,
        type,
        pass,
        otherIpu,
        otherReplica,
        phase,
        stage,
        cycles,
        macs,
        tempBytes,
        codeBytes,
        tileBalance,
        plan,
        steps);
  }
}
