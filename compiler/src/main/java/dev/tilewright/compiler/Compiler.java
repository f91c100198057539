package dev.tilewright.compiler;

import dev.tilewright.compiler.front.HalfPrecision;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.settings.Settings;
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
    return Lowered.of(Passes.forward(model, settings, Map.of()), Set.of(), new Reuse()).profiled();
  }

  /**
   * Compiles a program that will be run, with some inputs pinned to constants besides those that
   * the settings pin.
   */
  static Compilation toRun(Model model, Settings settings, Map<String, NdArray> pinned) {
    Ir forward = Passes.forward(model, settings, pinned, HalfPrecision.Reading.EVERY_WEIGHT);
    return Lowered.of(forward, pinned.keySet(), new Reuse()).profiled();
  }
}
