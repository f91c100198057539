package dev.tilewright.compiler.plan;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The supersteps of a convolution in which tiles send each other its operands or its sums. */
enum ConvStage {
  BROADCAST_INPUTS("broadcast inputs"),
  PARTIAL_SUMS("partial sums"),
  REDUCE_PARTIALS("reduce partials");

  private final String label;

  ConvStage(String label) {
    this.label = label;
  }

  /** The name of the superstep, which is all that a stored profile keeps of its kind. */
  String label() {
    return label;
  }

  /** The stage that a superstep of this name is; null for one that only rearranges or converts. */
  static @Nullable ConvStage named(String name) {
    return Stream.of(values()).filter(stage -> stage.label.equals(name)).findFirst().orElse(null);
  }
}
