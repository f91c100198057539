package dev.tilewright.device.settings;

import java.util.List;
import java.util.stream.Stream;

/** Every settings key. The names and defaults are PopART's where it has them. */
public final class Options {
  private static final List<Option<?>> ALL =
      Stream.of(
              DeviceOptions.TABLE,
              InputOptions.TABLE,
              PlanningOptions.TABLE,
              FlowOptions.TABLE,
              TrainingOptions.TABLE,
              UpdateOptions.TABLE,
              PlacementOptions.TABLE,
              PhaseOptions.TABLE,
              SerialisingOptions.TABLE,
              StorageOptions.TABLE,
              CodeOptions.TABLE,
              PoplarOptions.TABLE,
              PassedOptions.TABLE)
          .flatMap(table -> table.options().stream())
          .toList();

  private Options() {}

  /** Every option, in the order of the manual. */
  public static List<Option<?>> all() {
    return ALL;
  }
}
