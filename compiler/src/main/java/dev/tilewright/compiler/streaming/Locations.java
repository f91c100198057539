package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.front.ImportModel;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.Storage;
import dev.tilewright.device.settings.Choices.Switch;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.model.Annotations;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Resolves each tensor's location from overrides, annotations and its class. */
public final class Locations {
  private final Ir ir;
  private final Settings settings;
  private final Machine machine;
  private final Set<String> overridden = new LinkedHashSet<>();
  private final Table<Tensor, Location> resolved = new Table<>();
  private final Rule activations;
  private final Rule weights;
  private final Rule optimizerState;
  private final Rule accumulators;

  /** What the settings ask for a class of tensors, and from how many elements on. */
  private record Rule(
      Annotations.OutputLocation wanted,
      long leastOffChip,
      long leastSharded,
      LoadSchedule schedule) {}

  public Locations(Ir ir, Machine machine) {
    this.ir = ir;
    this.settings = ir.settings();
    this.machine = machine;
    StorageOptions.Location keys = StorageOptions.OVERRIDES;
    Stream.<Option<?>>of(keys.storage(), keys.loadTileSet(), keys.storageTileSet(), keys.sharding())
        .forEach(family -> overridden.addAll(settings.all(family).keySet()));
    activations = rule(StorageOptions.ACTIVATIONS);
    weights = rule(StorageOptions.WEIGHTS);
    optimizerState = rule(StorageOptions.OPTIMIZER_STATE);
    accumulators = rule(StorageOptions.ACCUMULATORS);
  }

  private Rule rule(StorageOptions.TensorClass options) {
    return new Rule(
        wanted(options.location(), ""),
        settings.get(options.minElementsForOffChip()),
        settings.get(options.minElementsForSharding()),
        settings.get(options.schedule()));
  }

  /** The location of a persistent tensor. */
  public Location of(Tensor tensor) {
    Location known = resolved.get(tensor);
    return known != null
        ? known
        : resolved.keepFirst(
            tensor,
            switch (tensor.role()) {
              case WEIGHT -> resolve(tensor, weights, weights.wanted);
              case OPTIMIZER_STATE -> resolve(tensor, optimizerState, optimizerState.wanted);
              case ACCUMULATOR -> resolve(tensor, accumulators, accumulators.wanted);
              case ACTIVATION, STASH, CONSTANT, STATE -> Location.ON_CHIP;
            });
  }

  /** The location of an op's result. */
  Location ofResult(Tensor tensor, Op producer) {
    if (tensor.isDynamic() || producer.pass() == Pass.IO) {
      return Location.ON_CHIP;
    }
    return resolve(
        tensor,
        activations,
        producer.pass() == Pass.FORWARD
            ? producer.context().annotations().outputLocation().orElse(activations.wanted)
            : activations.wanted);
  }

  /** Gives a tensor a location whatever its class says. */
  void fix(Tensor tensor, Location location) {
    resolved.put(tensor, location);
  }

  /** Refuses overrides that name no tensor. */
  void checkOverrides() {
    for (String name : overridden) {
      if (!ir.named().containsKey(name)) {
        throw ImportModel.unknownTensor("tensorLocationSettingsOverride", name, ir);
      }
    }
  }

  private Location resolve(Tensor tensor, Rule rule, Annotations.OutputLocation usual) {
    boolean isOverridden = !overridden.isEmpty() && overridden.contains(tensor.name());
    Annotations.OutputLocation wanted =
        isOverridden ? wanted(StorageOptions.OVERRIDES, tensor.name()) : usual;
    boolean offChip =
        wanted.offChip() && (isOverridden || tensor.info().elements() >= rule.leastOffChip);
    boolean sharded =
        wanted.sharded()
            && machine.replicas() > 1
            && tensor.role().isPersistent()
            && (isOverridden || tensor.info().elements() >= rule.leastSharded);
    return new Location(
        offChip,
        tiles(wanted.loadOnIoTiles()),
        tiles(wanted.storeOnIoTiles()),
        sharded,
        rule.schedule);
  }

  private Annotations.OutputLocation wanted(StorageOptions.Location keys, String tensor) {
    return new Annotations.OutputLocation(
        value(keys.storage(), tensor) == Storage.OFF_CHIP,
        value(keys.loadTileSet(), tensor) == TileSet.IO,
        value(keys.storageTileSet(), tensor) == TileSet.IO,
        value(keys.sharding(), tensor) == Switch.ON);
  }

  private <T> T value(Option<T> option, String tensor) {
    return option.isFamily()
        ? settings.find(option, tensor).orElseGet(() -> settings.get(option))
        : settings.get(option);
  }

  private TileSet tiles(boolean io) {
    return io && machine.ioTiles() > 0 ? TileSet.IO : TileSet.COMPUTE;
  }
}
