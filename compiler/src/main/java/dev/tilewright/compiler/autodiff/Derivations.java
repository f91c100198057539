package dev.tilewright.compiler.autodiff;

import dev.tilewright.compiler.ir.Ir;
import java.util.ArrayDeque;
import java.util.Deque;

/** The backward passes that were last derived for a model. Several threads may share it. */
public final class Derivations {
  private static final int MOST = 4;

  private final Deque<Derivation> recent = new ArrayDeque<>();

  Derivation of(Ir ir) {
    synchronized (recent) {
      for (Derivation known : recent) {
        if (known.serves(ir)) {
          recent.remove(known);
          recent.addFirst(known);
          return known;
        }
      }
    }
    Derivation fresh = new Derivation(ir);
    synchronized (recent) {
      recent.addFirst(fresh);
      if (recent.size() > MOST) {
        recent.removeLast();
      }
    }
    return fresh;
  }
}
