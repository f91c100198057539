package dev.tilewright.compiler;

import dev.tilewright.compiler.autodiff.Derivations;
import dev.tilewright.compiler.lower.KnownCosts;
import dev.tilewright.compiler.serialise.KnownPieces;

/** What the passes after the import keep from one compilation of a model to the next. */
record Reuse(KnownPieces pieces, Derivations derivations, KnownCosts costs) {
  /** Nothing yet. */
  Reuse() {
    this(new KnownPieces(), new Derivations(), new KnownCosts());
  }

  /** How many answers it holds. */
  int size() {
    return pieces.size() + costs.size();
  }
}
