package dev.tilewright.compiler;

import dev.tilewright.compiler.front.Reannotation;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.lower.KnownCosts;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compiles version after version of one model, and gives what {@link Compiler#compile} would. It
 * keeps the imported graph while only annotations or later passes' settings change, and the cost of
 * every operator that it has seen. Several threads may use it at once.
 */
public final class Recompiler {
  /** A tuner goes back and forth between a few batch sizes. */
  private static final int MOST_IMPORTS = 8;

  private final Deque<Ir> imported = new ArrayDeque<>();
  private final KnownCosts costs = new KnownCosts();

  public Compilation compile(Model model, Settings settings) {
    return Compiler.finish(forward(model, settings), Set.of(), costs);
  }

  /** The forward ops in the order in which they run, before they are placed. */
  public Ir forward(Model model, Settings settings) {
    List<Ir> earlier;
    synchronized (imported) {
      earlier = List.copyOf(imported);
    }
    for (Ir old : earlier) {
      Ir reused = Reannotation.of(old, model, settings).orElse(null);
      if (reused != null) {
        return keep(reused, old);
      }
    }
    return keep(Passes.forward(model, settings, Map.of()), null);
  }

  /** Keeps an IR that no pass will touch, and returns a copy for them. */
  private Ir keep(Ir ir, @Nullable Ir replaced) {
    synchronized (imported) {
      imported.remove(replaced);
      imported.addFirst(ir);
      if (imported.size() > MOST_IMPORTS) {
        imported.removeLast();
      }
    }
    return ir.copy(ir.model(), ir.settings(), op -> op);
  }
}
