package dev.tilewright.compiler;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.lower.KnownCosts;
import dev.tilewright.compiler.lower.Lowering;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.timing.ProfileBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;

/**
 * Compiles a model for the IPU model. Interrupting the calling thread cancels it with a {@link
 * CancellationException}.
 */
public final class Compiler {
  private Compiler() {}

  /**
   * Compiles and profiles. It needs only shapes, so it works without the model's weights.
   *
   * @throws dev.tilewright.onnx.model.ModelException with the problems of the model or its
   *     annotations
   * @throws dev.tilewright.device.settings.SettingsException when the settings contradict each
   *     other or name something that the model lacks
   */
  public static Compilation compile(Model model, Settings settings) {
    return compile(model, settings, Map.of());
  }

  /** Compiles with some inputs pinned to constants, besides those that the settings pin. */
  static Compilation compile(Model model, Settings settings, Map<String, NdArray> pinned) {
    return finish(Passes.forward(model, settings, pinned), pinned.keySet(), new KnownCosts());
  }

  static Compilation finish(Ir forward, Set<String> pinned, KnownCosts costs) {
    Model model = forward.model();
    Settings settings = forward.settings();
    Program program = Lowering.lower(Passes.rest(forward), costs);
    Cancellation.check();
    return new Compilation(
        program,
        ProfileBuilder.profile(program).leavingOut(Coverage.of(program, model, settings, pinned)));
  }
}
