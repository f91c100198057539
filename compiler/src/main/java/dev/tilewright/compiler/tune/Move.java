package dev.tilewright.compiler.tune;

import java.util.function.Supplier;

/**
 * A change worth compiling.
 *
 * @param title what it does, in words for the user
 */
record Move(String title, Effect effect, Supplier<Design> design, Topic topic) {
  /** What a move is expected to do. Only compiling tells whether it does. */
  enum Effect {
    SMALLER,
    FASTER,
    EITHER
  }

  static Move smaller(Topic topic, String title, Supplier<Design> design) {
    return new Move(title, Effect.SMALLER, design, topic);
  }

  static Move faster(Topic topic, String title, Supplier<Design> design) {
    return new Move(title, Effect.FASTER, design, topic);
  }

  static Move either(Topic topic, String title, Supplier<Design> design) {
    return new Move(title, Effect.EITHER, design, topic);
  }
}
