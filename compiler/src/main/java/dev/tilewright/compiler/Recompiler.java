package dev.tilewright.compiler;

import dev.tilewright.compiler.front.Reannotation;
import dev.tilewright.compiler.ir.Ir;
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
 * keeps the imported graph while only annotations or later passes' settings change, the backward
 * pass while the forward ops compute the same, and the cost of every operator that it has seen.
 * Several threads may use it at once.
 */
public final class Recompiler {
  /** A tuner goes back and forth between a few batch sizes. */
  private static final int MOST_IMPORTS = 8;

  /** Past so many answers, what is kept starts again, which bounds its memory. */
  private static final int MOST_ANSWERS = 50_000;

  private final Deque<Ir> imported = new ArrayDeque<>();
  private volatile Reuse reuse = new Reuse();

  public Compilation compile(Model model, Settings settings) {
    return lower(model, settings).profiled();
  }

  /** Compiles, and leaves the profile until it is asked for. */
  public Lowered lower(Model model, Settings settings) {
    Reuse kept = reuse;
    if (kept.size() > MOST_ANSWERS) {
      kept = new Reuse();
      reuse = kept;
    }
    return Lowered.of(forward(model, settings), Set.of(), kept);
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
    Ir fresh = Passes.forward(model, settings, Map.of());
    // Found now, the kinds pass to every copy.
    fresh.opsWhere(op -> op.operator() != null).forEach(fresh::kindOf);
    return keep(fresh, null);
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
