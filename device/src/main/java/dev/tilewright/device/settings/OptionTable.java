package dev.tilewright.device.settings;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the options of one subject, in the order of their declaration. */
final class OptionTable {
  private final String heading;
  private final List<Option<?>> options = new ArrayList<>();

  OptionTable(String heading) {
    this.heading = heading;
  }

  /** Declares an option that takes effect only where all the conditions hold. */
  <T> Option<T> add(
      String key,
      String label,
      ValueKind<T> kind,
      @Nullable T fallback,
      String meaning,
      Condition... conditions) {
    Option<T> option =
        new Option<>(key, heading, label, kind, fallback, meaning, List.of(conditions));
    options.add(option);
    return option;
  }

  List<Option<?>> options() {
    return List.copyOf(options);
  }
}
