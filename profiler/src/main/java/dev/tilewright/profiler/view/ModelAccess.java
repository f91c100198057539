package dev.tilewright.profiler.view;

import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What the profiler can do when the profile's model is open. */
public interface ModelAccess {

  /** A plan that no other beats on both counts. */
  record Plan(long tempBytes, long cycles) {}

  /** The plans among which a proportion chooses, the smallest first. Called in the background. */
  List<Plan> plans(PlanReport report, Target target);

  void setProportion(NodeId node, double proportion);

  void suggestFixes();

  void tune();

  /**
   * The blocks round each node as the graph has them now, outermost first, to be listed in the
   * background.
   */
  Supplier<Map<NodeId, List<String>>> blocks();
}
