package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.PlanningOptions;

/** What a move decides, and the trade that it makes. */
enum Topic {
  LAYOUT(
      "Layout",
      "Replicas wait only for each update, while every further stage adds stashes and idle time, so a pipeline is no deeper than memory demands"),
  BATCH(
      "Micro-batch",
      "A larger one keeps the matrix units busier until its activations crowd out the plans"),
  SPLIT("Split", "The busiest IPU sets the pace, and the fullest decides whether it fits"),
  RECOMPUTATION("Recomputation", "It pays a second forward pass for keeping only checkpoints"),
  STATE(
      "Optimiser state",
      "It is needed once for each update, so it is the cheapest thing to keep elsewhere"),
  UPDATE(
      "Gradients",
      "Freeing them early and merging their exchanges changes nothing that is trained"),
  PROPORTION("Memory proportions", "Each planned op may use what is free while it runs"),
  SERIALISATION("Serialisation", "Working in pieces shrinks the peak"),
  STREAMING("Streaming", "Weights that the chip cannot hold are loaded phase by phase"),
  PRECISION("Precision", "Halves take half the memory and run faster"),
  CODE("Outlining", "Calls share code but copy their arguments"),
  HOST_IO("Host transfers", "IO tiles hide them behind compute");

  private final String label;
  private final String reason;

  Topic(String label, String reason) {
    this.label = label;
    this.reason = reason;
  }

  String label() {
    return label;
  }

  String reason() {
    return reason;
  }

  /** Whether a goal holds the setting that this topic's annotations would overrule. */
  boolean isHeldBy(Goal goal) {
    return switch (this) {
      case PROPORTION -> goal.holds(PlanningOptions.AVAILABLE_MEMORY_PROPORTION);
      case RECOMPUTATION -> goal.holds(CodeOptions.AUTO_RECOMPUTATION);
      default -> false;
    };
  }
}
