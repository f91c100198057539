package dev.tilewright.device.settings;

import dev.tilewright.device.settings.Choices.Device;
import dev.tilewright.device.settings.Choices.OptimizerMode;
import dev.tilewright.device.settings.Choices.OptimizerType;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Something that must hold for an option to take effect. The warnings, the manual and the order of
 * the settings editor all follow from these.
 *
 * @param otherwise completes the sentence "KEY has no effect ..."
 */
public record Condition(Supplier<String> otherwise, Predicate<Circumstances> holds) {
  static final Condition ALWAYS = of("", _ -> true);
  static final Condition TRAINING = of("without a loss", at -> at.settings().isTraining());
  static final Condition INFERENCE = of("in training", at -> !at.settings().isTraining());
  static final Condition ACCUMULATING =
      of(
          "without gradient accumulation",
          at -> at.settings().get(TrainingOptions.ACCUMULATION_FACTOR) > 1);
  static final Condition REPLICATED =
      of("with one replica", at -> at.settings().get(PlacementOptions.REPLICAS) > 1);
  static final Condition COMBINING =
      of("with one replica and no accumulation", ACCUMULATING.holds().or(REPLICATED.holds()));
  static final Condition NEVER_SHARDED = of("on activations", _ -> false);
  static final Condition IO_TILES =
      of("without IO tiles", at -> at.settings().get(DeviceOptions.IO_TILES) > 0);
  static final Condition SEVERAL_IPUS =
      of("with one IPU in a replica", at -> at.ipusPerReplica() > 1);
  static final Condition AUTOMATIC_SPLIT =
      of("unless virtualGraphMode is Auto", at -> at.mode() == VirtualGraphMode.AUTO);
  static final Condition PIPELINED =
      of("without pipelining", at -> at.settings().get(PlacementOptions.PIPELINING));
  static final Condition PHASED = of("without execution phases", Circumstances::phased);
  static final Condition SLICED =
      of(
          "without a batchSerializationSettings.factor above 1",
          at -> at.settings().get(SerialisingOptions.BATCH_FACTOR) > 1);
  public static final Condition POPLAR =
      of("on the IPU model", at -> at.settings().get(DeviceOptions.DEVICE) != Device.MODEL);

  static Condition of(String otherwise, Predicate<Circumstances> holds) {
    return new Condition(() -> otherwise, holds);
  }

  /** Another option has a value. It comes from a supplier, as it may be declared later. */
  static <T> Condition is(Supplier<Option<T>> option, T value) {
    return new Condition(
        () -> "unless " + option.get().key() + " is " + Toml.plain(value),
        at -> at.settings().get(option.get()).equals(value));
  }

  static Condition flag(Supplier<Option<Boolean>> option) {
    return is(option, true);
  }

  static Condition nonZero(Supplier<Option<Double>> option) {
    return new Condition(
        () -> "while " + option.get().key() + " is 0", at -> at.settings().get(option.get()) != 0);
  }

  static Condition optimizer(OptimizerType... types) {
    return of(
        "unless optimizer.type is " + either(types),
        at -> List.of(types).contains(at.settings().get(TrainingOptions.OPTIMIZER_TYPE)));
  }

  static Condition mode(OptimizerMode... modes) {
    return of(
        "unless optimizer.mode is " + either(modes),
        at -> List.of(modes).contains(TrainingOptions.mode(at.settings())));
  }

  private static String either(Enum<?>[] values) {
    return Stream.of(values).map(ValueKind::spell).collect(Collectors.joining(" or "));
  }

  @Override
  public String toString() {
    return otherwise.get();
  }
}
