package dev.tilewright.device.tile;

/** What a byte of tile memory is used for, in the order in which charts stack them. */
public enum MemoryCategory {
  STACK("Stack", true),
  CONTROL_CODE("Control code", true),
  VERTEX_CODE("Vertex code", true),
  EXCHANGE_CODE("Exchange code", true),
  VERTEX_STATE("Vertex state", true),
  /** Weights and constants. */
  WEIGHTS("Weights", false),
  /** Optimiser state and gradient accumulators. */
  OPTIMIZER_STATE("Optimiser state", false),
  /** Caches and other state that stays on the device between steps. */
  CARRIED_STATE("Carried state", false),
  /** Inputs, activations, gradients and stashes. */
  ACTIVATIONS("Activations", false),
  /** The copies of its operands that a tile receives for one step. */
  MESSAGES("Exchange buffers", false),
  /** Partial sums and other scratch space of one step. */
  TEMPORARIES("Temporaries", false);

  private final String label;
  private final boolean code;

  MemoryCategory(String label, boolean code) {
    this.label = label;
    this.code = code;
  }

  /** The name to show a user. */
  public String label() {
    return label;
  }

  /** Whether this belongs to the program rather than its data. Such bytes are always live. */
  public boolean isCode() {
    return code;
  }
}
