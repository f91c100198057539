package dev.tilewright.compiler.streaming;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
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
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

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

  private final List<Op> ops;

  /** By the index of the original op that they follow, the stores that a later load asked for. */
  private final SortedMap<Integer, List<Op>> lateStores = new TreeMap<>();

  /** The end in {@link #ops} of what has been added for each original op. */
  private final int[] ends;

  private final Table<Tensor, Resident> residents = new Table<>();
  private final Table<Tensor, Location> resultLocations = new Table<>();
  private final Map<Tensor, Tensor> onChip = new HashMap<>();
  private final List<Op> stores = new ArrayList<>();
  private final Map<Tensor, Tensor> parked = new HashMap<>();

  /** A step count or a running mean is written whole by each replica, so it cannot be in shards. */
  private final Marks<Tensor> writtenWhole = new Marks<>();

  /** The index of the original op that is being visited. */
  private int position;

  /**
   * A tensor's copy on the chip, with the first op of the latest unit that used it and that op's
   * index.
   */
  private record Resident(Tensor copy, Op user, int position) {}

  private StreamTensors(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    this.locations = locations;
    this.shards = shards;
    ops = new ArrayList<>(ir.ops().size());
    ends = new int[ir.ops().size()];
    if (strategy.replicas() > 1) {
      ir.ops().forEach(op -> writtenWhole.addAll(op.writes()));
    }
  }

  public static void run(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    locations.checkOverrides();
    StreamTensors pass = new StreamTensors(ir, strategy, locations, shards);
    ir.ops().forEach(pass::visit);
    ir.setOps(pass.withLateStores());
  }

  private List<Op> withLateStores() {
    List<Op> all = new ArrayList<>(ops.size() + lateStores.size());
    int taken = 0;
    for (Map.Entry<Integer, List<Op>> late : lateStores.entrySet()) {
      all.addAll(ops.subList(taken, ends[late.getKey()]));
      all.addAll(late.getValue());
      taken = ends[late.getKey()];
    }
    all.addAll(ops.subList(taken, ops.size()));
    return all;
  }

  private void visit(Op op) {
    onChip.clear();
    for (Tensor tensor : op.reads()) {
      Tensor copy = fetch(tensor, op);
      if (!copy.equals(tensor)) {
        onChip.put(tensor, copy);
      }
    }
    for (Tensor tensor : op.writes()) {
      // What was gathered before an update is out of date after it.
      shards.wholeOf(tensor).ifPresent(residents::remove);
      if (!tensor.role().isPersistent()) {
        produce(tensor, op);
      } else if (locations.of(tensor).offChip()) {
        Tensor copy = onChip.computeIfAbsent(tensor, _ -> tensor.like(tensor.name()));
        residents.put(tensor, new Resident(copy, op, position));
        stores.add(store(copy, remote(tensor, op), locations.of(tensor), op));
      }
    }
    ops.add(op.substitute(onChip));
    if (!stores.isEmpty()) {
      ops.addAll(stores);
      stores.clear();
    }
    ends[position++] = ops.size();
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
      residents.put(tensor, new Resident(tensor, op, position));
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
        residents.put(tensor, new Resident(resident.copy(), reader, position));
      }
      return resident.copy();
    }
    Tensor copy = tensor.like(tensor.name());
    if (gathered) {
      Tensor shard = fetch(shards.insteadOf(tensor), reader);
      ops.add(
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
      ops.add(load(source, copy, location, reader));
    }
    residents.put(tensor, new Resident(copy, reader, position));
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
    lateStores
        .computeIfAbsent(first.position(), _ -> new ArrayList<>())
        .add(store(tensor, resting, location, first.user()));
    return resting;
  }

  private Tensor remote(Tensor persistent, Op user) {
    ir.settle(persistent, new Home.Remote(user.placement().ipu()));
    return persistent;
  }

  private Op load(Tensor source, Tensor copy, Location location, Op reader) {
    Op.Context context = loadContext(IoKind.REMOTE_LOAD, source, location, reader);
    if (ir.home(source) instanceof Home.Remote(int ipu)) {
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
    if (ir.home(destination) instanceof Home.Remote(int ipu)) {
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
