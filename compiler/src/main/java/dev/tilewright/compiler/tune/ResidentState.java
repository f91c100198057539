package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.report.Units;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Brings as much streamed optimiser state back on chip as each IPU has room for. */
final class ResidentState {
  private static final StorageOptions.Location OVERRIDES = StorageOptions.OVERRIDES;

  /** The rest is left for the gaps that new variables bring. */
  private static final double FILLED = 0.85;

  private ResidentState() {}

  static Optional<Move> fill(Situation at) {
    StorageOptions.Location state = StorageOptions.OPTIMIZER_STATE.location();
    if (at.settings().get(state.storage()) != Choices.Storage.OFF_CHIP) {
      return Optional.empty();
    }
    double[] room =
        IntStream.range(0, at.ipus()).mapToDouble(ipu -> FILLED * at.room(ipu)).toArray();
    Set<String> kept = new LinkedHashSet<>();
    for (MemoryProfile.Variable variable : streamed(at)) {
      int ipu = variable.ipu() / at.tensorParallel();
      long bytes = variable.bytes().max();
      if (ipu < room.length && bytes <= room[ipu] && kept.add(variable.name())) {
        room[ipu] -= (double) bytes;
      }
    }
    return kept.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Move.faster(
                Topic.STATE,
                "Keep "
                    + Units.counted(kept.size(), "more tensor")
                    + " of the optimiser state on chip",
                () ->
                    at.design()
                        .with(
                            settings -> {
                              Settings changed = settings;
                              for (String name : kept) {
                                changed =
                                    changed.with(
                                        OVERRIDES.storage(), name, Choices.Storage.ON_CHIP);
                                if (settings.get(state.sharding()) == Choices.Switch.ON) {
                                  changed =
                                      changed.with(OVERRIDES.sharding(), name, Choices.Switch.ON);
                                }
                              }
                              return changed;
                            })));
  }

  /** Takes back what {@link #fill} kept. */
  static Optional<Move> release(Situation at) {
    Set<String> keys = new HashSet<>();
    for (String name : at.settings().all(OVERRIDES.storage()).keySet()) {
      if (isState(name, at)) {
        keys.add(OVERRIDES.storage().keyFor(name));
        keys.add(OVERRIDES.sharding().keyFor(name));
      }
    }
    return keys.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Move.smaller(
                Topic.STATE,
                "Keep all of the optimiser state in one place",
                () -> at.design().withoutKeys(keys::contains)));
  }

  private static List<MemoryProfile.Variable> streamed(Situation at) {
    return at.profile().memory().variables().stream()
        .filter(variable -> !variable.alwaysLive() && isState(variable.name(), at))
        .sorted(Comparator.comparingLong(variable -> -variable.bytes().max()))
        .toList();
  }

  /** Whether a tensor is the optimiser's state, which PopART names after its weight. */
  static boolean isState(String name, Situation at) {
    return name.startsWith("Accl")
        && at.order().weights().containsKey(name.substring(name.indexOf("___") + 3));
  }
}
