package dev.tilewright.compiler.cost;

import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;

/** The session's options that choose between the library's forms of an operator. */
public record LibraryChoices(
    boolean fullyConnectedPass, boolean stableSoftmax, boolean stableNorm) {
  public static final LibraryChoices DEFAULT = of(Settings.DEFAULTS);

  public static LibraryChoices of(Settings settings) {
    return new LibraryChoices(
        settings.get(PlanningOptions.FULLY_CONNECTED_PASS),
        !settings.get(PlanningOptions.NON_STABLE_SOFTMAX),
        settings.get(PlanningOptions.STABLE_NORM));
  }
}
