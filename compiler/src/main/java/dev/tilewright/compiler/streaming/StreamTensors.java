package dev.tilewright.compiler.streaming;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Inserts the loads, stores and all-gathers of tensors that rest off chip, on IO tiles or in
 * shards.
 *
 * <p>A tensor that was live at most two phases ago is still on the chip. Without phases the units
 * are the forward pass, the backward pass and the update, or the stages of a pipeline.
 */
public final class StreamTensors {
  private static final int PHASES_KEPT = 2;

  private final Ir ir;
  private final Strategy strategy;
  private final Locations locations;
  private final Shards shards;

  /**
   * The ops of the result, grouped by the original op that they surround, so that a store can be
   * added to an earlier group.
   */
  private final List<List<Op>> groups = new ArrayList<>();

  private final Map<Tensor, Resident> residents = new HashMap<>();
  private final Map<Tensor, Location> resultLocations = new HashMap<>();
  private final Map<Tensor, Tensor> parked = new HashMap<>();

  /** A step count or a running mean is written whole by each replica, so it cannot be in shards. */
  private final Set<Tensor> writtenWhole = new HashSet<>();

  /**
   * A tensor's copy on the chip, with the first op of the latest unit that used it and that op's
   * group.
   */
  private record Resident(Tensor copy, Op user, int group) {}

  private StreamTensors(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    this.locations = locations;
    this.shards = shards;
    ir.ops()
        .forEach(
            op ->
                op.writes().stream()
                    .filter(tensor -> tensor.role().isPersistent())
                    .forEach(writtenWhole::add));
  }

  public static void run(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    locations.checkOverrides();
    StreamTensors pass = new StreamTensors(ir, strategy, locations, shards);
    ir.ops().forEach(pass::visit);
    ir.setOps(pass.groups.stream().flatMap(List::stream).toList());
  }

  private void visit(Op op) {
    List<Op> group = new ArrayList<>(1);
    groups.add(group);
    Map<Tensor, Tensor> onChip = new HashMap<>();
    for (Tensor tensor : op.reads()) {
      Tensor copy = fetch(tensor, op);
      if (!copy.equals(tensor)) {
        onChip.put(tensor, copy);
      }
    }
    List<Op> stores = new ArrayList<>();
    for (Tensor tensor : op.writes()) {
      // What was gathered before an update is out of date after it.
      shards.wholeOf(tensor).ifPresent(residents::remove);
      if (!tensor.role().isPersistent()) {
        produce(tensor, op);
      } else if (locations.of(tensor).offChip()) {
        Tensor copy = onChip.computeIfAbsent(tensor, _ -> tensor.like(tensor.name()));
        residents.put(tensor, new Resident(copy, op, groups.size() - 1));
        stores.add(store(copy, remote(tensor, op), locations.of(tensor), op));
      }
    }
    group.add(op.substitute(onChip));
    group.addAll(stores);
  }

  private void produce(Tensor tensor, Op op) {
    Location location = locations.ofResult(tensor, op);
    if (location.offChip() || location.storageTiles() == TileSet.IO) {
      if (strategy.pipelined()) {
        throw new ModelException(
            Culprits.error(
                "A pipeline stashes its activations on the compute tiles, so they cannot have another location",
                List.of(op),
                "Use autoRecomputation = \"Pipeline\" to shrink the stashes."));
      }
      resultLocations.put(tensor, location);
      residents.put(tensor, new Resident(tensor, op, groups.size() - 1));
    }
  }

  /**
   * The tensor that an op should read in place of the given one, loading or gathering it if need
   * be.
   */
  private Tensor fetch(Tensor tensor, Op reader) {
    boolean persistent = tensor.role().isPersistent();
    Location location = persistent ? locations.of(tensor) : resultLocations.get(tensor);
    if (location == null) {
      return tensor;
    }
    boolean gathered =
        persistent
            && (shards.replace(tensor) || (location.sharded() && !writtenWhole.contains(tensor)));
    if (persistent && !gathered && !location.offChip()) {
      if (tensor.role() != Role.CONSTANT) {
        ir.settle(tensor, new Home.OnChip(reader.placement().ipu(), location.storageTiles()));
      }
      return tensor;
    }
    Resident resident = residents.get(tensor);
    if (resident != null && stays(resident.user(), reader)) {
      if (unit(resident.user()) != unit(reader)) {
        residents.put(tensor, new Resident(resident.copy(), reader, groups.size() - 1));
      }
      return resident.copy();
    }
    Tensor copy = tensor.like(tensor.name());
    if (gathered) {
      Tensor shard = fetch(shards.insteadOf(tensor), reader);
      groups
          .getLast()
          .add(
              new Op(
                  new Action.Collective(CollectiveKind.ALL_GATHER),
                  List.of(shard),
                  List.of(copy),
                  loadContext(IoKind.ALL_GATHER, tensor, location, reader)));
    } else {
      Tensor source =
          persistent
              ? remote(tensor, reader)
              : parked.computeIfAbsent(
                  tensor, _ -> park(tensor, location, requireNonNull(resident)));
      groups.getLast().add(load(source, copy, location, reader));
    }
    residents.put(tensor, new Resident(copy, reader, groups.size() - 1));
    return copy;
  }

  /**
   * Stores an activation at the end of its first stay on the chip. One that is never loaded again
   * never comes here.
   */
  private Tensor park(Tensor tensor, Location location, Resident first) {
    Tensor resting = tensor.like(tensor.name());
    int ipu = first.user().placement().ipu();
    ir.settle(
        resting, location.offChip() ? new Home.Remote(ipu) : new Home.OnChip(ipu, TileSet.IO));
    groups.get(first.group()).add(store(tensor, resting, location, first.user()));
    return resting;
  }

  private Tensor remote(Tensor persistent, Op user) {
    ir.settle(persistent, new Home.Remote(user.placement().ipu()));
    return persistent;
  }

  private Op load(Tensor source, Tensor copy, Location location, Op reader) {
    Op.Context context = loadContext(IoKind.REMOTE_LOAD, source, location, reader);
    if (ir.homes().get(source) instanceof Home.Remote(int ipu)) {
      return Op.transfer(
          List.of(new Move.Load<>(source, copy, context.origin())),
          context.with(context.placement().onIpu(ipu)));
    }
    return Op.copy(
        source,
        copy,
        context
            .forIo(IoKind.IO_TILE_COPY)
            .with(context.placement().on(reader.placement().tiles())));
  }

  private Op store(Tensor copy, Tensor destination, Location location, Op user) {
    Op.Context context =
        user.context()
            .forIo(IoKind.REMOTE_STORE)
            .with(
                location.schedule() == LoadSchedule.PRELOAD
                    ? ScheduleSlot.DEFERRED
                    : user.context().slot());
    if (ir.homes().get(destination) instanceof Home.Remote(int ipu)) {
      return Op.transfer(
          List.of(new Move.Store<>(destination, copy, context.origin())),
          context.with(context.placement().onIpu(ipu).on(location.loadTiles())));
    }
    return Op.copy(
        copy,
        destination,
        context.forIo(IoKind.IO_TILE_COPY).with(context.placement().on(TileSet.IO)));
  }

  private Op.Context loadContext(IoKind kind, Tensor tensor, Location location, Op reader) {
    Op.Context context =
        reader.context().forIo(kind).with(reader.placement().on(location.loadTiles()));
    if (tensor.role().isPersistent()) {
      context = context.inSlice(Op.WHOLE_BATCH);
    }
    boolean preload =
        strategy.phased()
            && reader.section() == Section.MICRO_BATCH
            && location.schedule() == LoadSchedule.PRELOAD;
    return preload
        ? context
            .with(context.placement().inPhase(reader.placement().phase() - 1))
            .with(ScheduleSlot.AHEAD)
        : context;
  }

  private boolean stays(Op before, Op now) {
    return before.section() == now.section()
        && Math.abs(unit(now) - unit(before)) <= (strategy.phased() ? PHASES_KEPT : 0);
  }

  private int unit(Op op) {
    if (strategy.phased()) {
      return op.placement().phase();
    }
    if (strategy.pipelined()) {
      return op.placement().stage();
    }
    return op.pass() == Pass.FORWARD || op.pass() == Pass.IO ? 0 : 1;
  }
}
