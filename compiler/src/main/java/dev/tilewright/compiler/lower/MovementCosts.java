package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.Collectives;
import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.Operand;
import dev.tilewright.compiler.cost.Transfers;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.streaming.OrderUpdate;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.UpdateOptions;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The work of the ops that only move data, once every layout is settled. */
final class MovementCosts {
  private final Layouts layouts;
  private final Machine machine;
  private final Settings settings;
  private final Libraries libraries;

  private record Streams(List<Transfers.Stream> each, int users) {}

  private record Reduced(
      CollectiveKind kind, Collectives.Ring ring, TensorInfo whole, boolean merged) {}

  /** Repeated layers make the same copies, and share their work. */
  private record Copies(List<Transfers.Copied> each) {}

  MovementCosts(Layouts layouts, Libraries libraries, Machine machine, Settings settings) {
    this.libraries = libraries;
    this.settings = settings;
    this.layouts = layouts;
    this.machine = machine;
  }

  /** Copies each of {@code sources} to the destination at the same index. */
  Work copy(List<Tensor> sources, List<Tensor> destinations, Placement placement) {
    List<Transfers.Copied> copies = new ArrayList<>();
    for (int i = 0; i < sources.size(); i++) {
      Home.OnChip from = homeOf(sources.get(i), placement);
      Home.OnChip to = homeOf(destinations.get(i), placement);
      Layout source = layouts.settle(sources.get(i));
      Layout destination = layouts.settle(destinations.get(i));
      // The work's figures are for the op's own tile set, which a merged copy may not all end on.
      TileRuns arriving =
          to.tiles() == placement.tiles()
              ? destination.bytes()
              : spread(destinations.get(i), placement);
      boolean local = from.equals(to) && source.mapping().equals(destination.mapping());
      copies.add(
          new Transfers.Copied(
              from.ipu() * machine.tensorParallel(),
              to.ipu() * machine.tensorParallel(),
              source.bytes(),
              arriving,
              local));
    }
    return copies(copies, placement);
  }

  private Work copies(List<Transfers.Copied> copies, Placement placement) {
    KnownCosts.OnTiles known = libraries.on(placement.tiles());
    return known.work(new Copies(copies), () -> Transfers.copies(copies, known.tiles()));
  }

  /** Copies one value to or from its slot of a stash, which lies on the same tiles. */
  Work slot(Tensor value, Placement placement) {
    TileRuns bytes = layouts.settle(value).bytes();
    return copies(List.of(new Transfers.Copied(0, 0, bytes, bytes, true)), placement);
  }

  Work transfer(List<Move<Tensor>> moves, Op op) {
    Placement placement = op.placement();
    List<Transfers.Stream> streams = new ArrayList<>();
    for (Move<Tensor> move : moves) {
      if (isFree(move)) {
        continue;
      }
      Tensor tensor = move.onChip();
      streams.add(
          new Transfers.Stream(
              homeOf(tensor, placement).tiles() == placement.tiles()
                  ? layouts.settle(tensor).bytes()
                  : spread(tensor, placement),
              move instanceof Move.Load || move instanceof Move.Store,
              move instanceof Move.ToHost<Tensor> anchor ? anchor.period() : 1));
    }
    // All replicas transfer at the same moment, and so do the IPUs of an overlapped update.
    int inMachine = Math.min(machine.ipus(), machine.target().links().ipusPerMachine());
    boolean sideBySide = op.section() == Section.UPDATE && !OrderUpdate.takesTurn(op, settings);
    int users =
        sideBySide
            ? inMachine
            : Math.min(
                inMachine,
                Math.ceilDiv(inMachine, machine.ipus() / machine.replicas())
                    * machine.tensorParallel());
    KnownCosts.OnTiles known = libraries.on(placement.tiles());
    return known.work(
        new Streams(streams, users), () -> Transfers.streams(streams, users, known.tiles()));
  }

  /** The real chip derives its seeds from one that is set beforehand. */
  private boolean isFree(Move<Tensor> move) {
    return switch (move) {
      case Move.FromHost<Tensor> input -> input.stream().equals(DataFlow.SEED_STREAM);
      case Move.ToHost<Tensor> _ ->
          settings.get(FlowOptions.SYNTHETIC_DATA) != Choices.SyntheticData.OFF;
      case Move.Load<Tensor> _, Move.Store<Tensor> _ -> false;
    };
  }

  /** A collective, which may merge with the op before it. */
  Work collective(CollectiveKind kind, CollectiveGroup group, Op op, @Nullable Op before) {
    Tensor whole = kind == CollectiveKind.ALL_GATHER ? op.output(0) : op.input(0);
    boolean merged =
        before != null
            && before.action().equals(op.action())
            && before.placement().home().equals(op.placement().home())
            && !before.output(0).equals(op.input(0))
            && settings.get(
                switch (kind) {
                  case ALL_REDUCE -> UpdateOptions.MERGE_ALL_REDUCE;
                  case REDUCE_SCATTER -> UpdateOptions.MERGE_REDUCE_SCATTER;
                  case ALL_GATHER -> UpdateOptions.MERGE_ALL_GATHER;
                });
    Collectives.Ring ring =
        group == CollectiveGroup.TENSOR
            ? new Collectives.Ring(machine.tensorParallel(), 1)
            : new Collectives.Ring(machine.replicas(), machine.ipus() / machine.replicas());
    KnownCosts.OnTiles known = libraries.on(op.placement().tiles());
    return known.work(
        new Reduced(kind, ring, whole.info(), merged),
        () ->
            Collectives.of(
                kind,
                whole.info().elements(),
                Operand.deviceBytes(whole.type()),
                ring,
                merged,
                known.tiles()));
  }

  /** Only operands that are on the chip travel. The host's own time is not known. */
  Work onHost(Op op) {
    return Transfers.roundTrip(onChipBytes(op.reads()), onChipBytes(op.writes()), machine.target());
  }

  private long onChipBytes(List<Tensor> tensors) {
    return tensors.stream()
        .filter(tensor -> layouts.home(tensor) instanceof Home.OnChip)
        .mapToLong(tensor -> layouts.settle(tensor).bytes().sum())
        .sum();
  }

  private Home.OnChip homeOf(Tensor tensor, Placement placement) {
    return layouts.home(tensor) instanceof Home.OnChip home ? home : placement.home();
  }

  private TileRuns spread(Tensor tensor, Placement placement) {
    return Pricing.linear(tensor, layouts.tiles(placement.tiles())).bytes();
  }
}
