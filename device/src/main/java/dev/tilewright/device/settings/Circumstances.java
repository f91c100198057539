package dev.tilewright.device.settings;

import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What decides whether an option applies: the settings, and what the annotations add to them.
 *
 * @param phased whether there are at least two execution phases
 */
public record Circumstances(
    Settings settings, VirtualGraphMode mode, boolean phased, int ipusPerReplica) {

  /** A setting whose value is not the default, and changes nothing all the same. */
  public record Idle(String key, Condition unmet) {}

  /** The circumstances of a model that has no annotations. */
  public static Circumstances of(Settings settings) {
    return new Circumstances(
        settings,
        settings.find(PlacementOptions.VIRTUAL_GRAPH_MODE).orElse(VirtualGraphMode.OFF),
        settings.find(PhaseOptions.PHASES).orElse(0) > 1,
        settings.find(DeviceOptions.IPUS).orElse(1) / settings.get(PlacementOptions.REPLICAS));
  }

  /** The same for a model whose annotations give it phases or this many IPUs. */
  public static Circumstances of(Settings settings, boolean hasPhases, int annotatedIpus) {
    Circumstances plain = of(settings);
    VirtualGraphMode implied =
        hasPhases
            ? VirtualGraphMode.EXECUTION_PHASES
            : annotatedIpus > 0 ? VirtualGraphMode.MANUAL : VirtualGraphMode.OFF;
    VirtualGraphMode mode = settings.find(PlacementOptions.VIRTUAL_GRAPH_MODE).orElse(implied);
    return new Circumstances(
        settings,
        mode,
        mode == VirtualGraphMode.EXECUTION_PHASES && (hasPhases || plain.phased),
        Math.max(annotatedIpus, plain.ipusPerReplica));
  }

  /** The first condition of an option that does not hold. Without one the option applies. */
  public Optional<Condition> unmet(Option<?> option) {
    return option.conditions().stream()
        .filter(condition -> !condition.holds().test(this))
        .findFirst();
  }

  /** The settings that have no effect here. */
  public List<Idle> idle() {
    List<Idle> idle = new ArrayList<>();
    settings
        .entries()
        .forEach(
            (key, value) -> {
              Option<?> option = Settings.optionFor(key);
              if (!value.equals(option.fallbackText())) {
                unmet(option).ifPresent(condition -> idle.add(new Idle(key, condition)));
              }
            });
    return idle;
  }
}
