package dev.tilewright.benchmarks;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;

/** The sizes at which the benchmarks take a model. */
public final class Workloads {
  private Workloads() {}

  /**
   * Binds the dimension named sequence to 128, and every other named dimension of the inputs to the
   * batch size.
   */
  public static Settings atBatch(Model model, long batch) {
    Settings settings = Settings.DEFAULTS;
    for (Dim dim :
        model.graph().requiredInputs().stream()
            .flatMap(input -> input.tensorType().stream())
            .flatMap(type -> type.dims().stream())
            .toList()) {
      if (dim instanceof Dim.Symbolic symbolic) {
        String name = symbolic.names().getFirst();
        settings = settings.with(InputOptions.DIMS, name, name.equals("sequence") ? 128L : batch);
      }
    }
    return settings;
  }
}
