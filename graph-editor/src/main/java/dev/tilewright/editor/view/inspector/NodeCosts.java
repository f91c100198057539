package dev.tilewright.editor.view.inspector;

import dev.tilewright.onnx.model.NodeId;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a profile says about nodes. The editor compiles nothing, so this is handed to it. */
public interface NodeCosts {
  /** A named figure. With no name, a sentence. */
  record Fact(String name, String value) {}

  /** One way to run a node. */
  record Plan(long bytes, long cycles) {}

  /**
   * The plans that a memory proportion chooses between, each beaten by no other on both counts.
   *
   * @param tileBytes the memory that the proportion is a share of
   */
  record TradeOff(long tileBytes, List<Plan> plans) {
    /** The fastest plan within a proportion, if any is. */
    public Optional<Plan> within(double proportion) {
      return plans.stream()
          .filter(plan -> plan.bytes() <= Math.floor(proportion * tileBytes))
          .min(Comparator.comparingLong(Plan::cycles));
    }
  }

  /** Says where the figures come from, such as {@code Cost (estimated)}. */
  String heading();

  List<Fact> facts(Set<NodeId> nodes);

  /** The proportion of a node that has no annotation. */
  double defaultProportion();

  /** May take a while, so it is called off the JavaFX thread. */
  Optional<TradeOff> tradeOff(NodeId node);
}
