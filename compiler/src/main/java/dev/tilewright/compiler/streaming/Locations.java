package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.front.ImportModel;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices.Storage;
import dev.tilewright.device.settings.Choices.Switch;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.model.Annotations;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Resolves each tensor's location from overrides, annotations and its class. */
public final class Locations {
  private final Ir ir;
  private final Settings settings;
  private final Machine machine;
  private final Set<String> overridden = new LinkedHashSet<>();
  private final Map<Tensor, Location> resolved = new HashMap<>();

  public Locations(Ir ir, Machine machine) {
    this.ir = ir;
    this.settings = ir.settings();
    this.machine = machine;
    StorageOptions.Location keys = StorageOptions.OVERRIDES;
    Stream.<Option<?>>of(keys.storage(), keys.loadTileSet(), keys.storageTileSet(), keys.sharding())
        .forEach(family -> overridden.addAll(settings.all(family).keySet()));
  }

  /** The location of a persistent tensor. */
  public Location of(Tensor tensor) {
    return resolved.computeIfAbsent(
        tensor,
        _ ->
            switch (tensor.role()) {
              case WEIGHT -> resolve(tensor, StorageOptions.WEIGHTS, Optional.empty());
              case OPTIMIZER_STATE ->
                  resolve(tensor, StorageOptions.OPTIMIZER_STATE, Optional.empty());
              case ACCUMULATOR -> resolve(tensor, StorageOptions.ACCUMULATORS, Optional.empty());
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
        StorageOptions.ACTIVATIONS,
        producer.pass() == Pass.FORWARD
            ? producer.context().annotations().outputLocation()
            : Optional.empty());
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

  private Location resolve(
      Tensor tensor,
      StorageOptions.TensorClass options,
      Optional<Annotations.OutputLocation> annotated) {
    boolean isOverridden = overridden.contains(tensor.name());
    StorageOptions.Location keys = isOverridden ? StorageOptions.OVERRIDES : options.location();
    Annotations.OutputLocation wanted =
        annotated
            .filter(_ -> !isOverridden)
            .orElseGet(
                () ->
                    new Annotations.OutputLocation(
                        value(keys.storage(), tensor) == Storage.OFF_CHIP,
                            value(keys.loadTileSet(), tensor) == TileSet.IO,
                        value(keys.storageTileSet(), tensor) == TileSet.IO,
                            value(keys.sharding(), tensor) == Switch.ON));
    long elements = tensor.info().elements();
    boolean offChip =
        wanted.offChip()
            && (isOverridden || elements >= settings.get(options.minElementsForOffChip()));
    boolean sharded =
        wanted.sharded()
            && machine.replicas() > 1
            && tensor.role().isPersistent()
            && (isOverridden || elements >= settings.get(options.minElementsForSharding()));
    return new Location(
        offChip,
        tiles(wanted.loadOnIoTiles()),
        tiles(wanted.storeOnIoTiles()),
        sharded,
        settings.get(options.schedule()));
  }

  private <T> T value(Option<T> option, Tensor tensor) {
    return option.isFamily()
        ? settings.find(option, tensor.name()).orElseGet(() -> settings.get(option))
        : settings.get(option);
  }

  private TileSet tiles(boolean io) {
    return io && machine.ioTiles() > 0 ? TileSet.IO : TileSet.COMPUTE;
  }
}
