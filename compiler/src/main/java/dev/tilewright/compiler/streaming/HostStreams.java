package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.front.ImportModel;
import dev.tilewright.compiler.front.InputModes;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Adds the transfers that read each input just before its first use and write each anchor once it
 * is computed.
 */
public final class HostStreams {
  private final Ir ir;
  private final Strategy strategy;
  private final Locations locations;
  private final Shards shards;
  private final Map<Op, List<Op>> after = new HashMap<>();
  private final List<Op> elsewhere = new ArrayList<>();

  private HostStreams(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    this.locations = locations;
    this.shards = shards;
  }

  /** Adds the transfers and returns the streams that they use. */
  public static DataFlow run(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    HostStreams pass = new HostStreams(ir, strategy, locations, shards);
    long samples =
        ir.inputs().keySet().stream()
            .filter(
                input ->
                    input.info().shape().rank() > 0 && !input.name().equals(DataFlow.SEED_STREAM))
            .mapToLong(input -> input.info().shape().dim(0))
            .findFirst()
            .orElse(1);
    List<DataFlow.Anchor> anchors = pass.writeAnchors();
    List<DataFlow.Input> inputs = pass.readInputs();
    pass.group();
    return new DataFlow(
        strategy.batchesPerStep(),
        strategy.accumulationFactor(),
        strategy.replicas(),
        samples,
        inputs,
        anchors,
        ir.carried(),
        onlyRead(ir));
  }

  /** The names of the state that no op writes. */
  private static Set<String> onlyRead(Ir ir) {
    if (ir.carried().isEmpty()) {
      return Set.of();
    }
    Set<String> kept = stateAmong(ir, Op::reads);
    kept.removeAll(stateAmong(ir, Op::writes));
    return Set.copyOf(kept);
  }

  private static Set<String> stateAmong(Ir ir, Function<Op, List<Tensor>> operands) {
    return ir.ops().stream()
        .flatMap(op -> operands.apply(op).stream())
        .filter(tensor -> tensor.role() == Role.STATE)
        .map(Tensor::name)
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** Whether an op is a host transfer that runs while a neighbouring micro-batch computes. */
  public static boolean isOverlapped(Op op) {
    return op.action() instanceof Action.Transfer(List<Move<Tensor>> moves)
        && op.context().slot() == ScheduleSlot.AHEAD
        && (moves.getFirst() instanceof Move.FromHost<Tensor>
            || moves.getFirst() instanceof Move.ToHost<Tensor>);
  }

  private List<DataFlow.Anchor> writeAnchors() {
    Table<Tensor, Op> producers = ir.producers();

    List<DataFlow.Anchor> anchors = new ArrayList<>();
    ir.anchors()
        .forEach(
            (name, type) -> {
              boolean restored =
                  name.startsWith(Ir.RESTORED_PREFIX) && !ir.named().containsKey(name);
              Tensor tensor = ir.named().get(restored ? Ir.withoutPrefix(name) : name);
              if (tensor == null) {
                throw ImportModel.unknownTensor(FlowOptions.ANCHORS.keyFor(name), name, ir);
              }
              Op first =
                  Optional.ofNullable(producers.get(tensor))
                      .or(() -> shards.existing(tensor).map(producers::get))
                      .or(
                          () ->
                              ir.ops().stream()
                                  .filter(op -> op.reads().contains(tensor))
                                  .findFirst())
                      .orElse(null);
              writeAnchor(
                  name, tensor, type, restored ? restoringReader(name, tensor, first) : first);
              anchors.add(
                  new DataFlow.Anchor(
                      name,
                      tensor
                          .info()
                          .withType(
                              ir.hostTypes().getOrDefault(Ir.withoutPrefix(name), tensor.type())),
                      type));
            });
    List<Op> ops = new ArrayList<>(ir.ops().size() + anchors.size());
    for (Op op : ir.ops()) {
      ops.add(op);
      if (after.containsKey(op)) {
        ops.addAll(after.get(op));
      }
    }
    ops.addAll(elsewhere);
    ops.sort(Comparator.comparing(Op::section));
    ir.setOps(ops);
    return anchors;
  }

  /** The last op that reads a tensor from the stash of the IPU on which it appeared. */
  private Op restoringReader(String anchor, Tensor tensor, @Nullable Op first) {
    return ir.ops().reversed().stream()
        .filter(
            op ->
                first != null
                    && !tensor.role().isPersistent()
                    && op.reads().contains(tensor)
                    && op.placement().ipu() == first.placement().ipu()
                    && op.placement().stage() > first.placement().stage())
        .findFirst()
        .orElseThrow(
            () ->
                new SettingsException(
                    FlowOptions.ANCHORS.keyFor(anchor)
                        + ": no later pipeline stage on its IPU reads '"
                        + Ir.withoutPrefix(anchor)
                        + "', so it is never restored"));
  }

  private void writeAnchor(String name, Tensor tensor, AnchorType type, @Nullable Op source) {
    Op.Context base =
        source != null
            ? source.context()
            : Op.Context.of(new Origin(null, name, "", Pass.IO))
                .with(
                    new Placement(
                        0,
                        TileSet.COMPUTE,
                        strategy.phased() ? 0 : Placement.NONE,
                        strategy.pipelined() ? 0 : Placement.NONE));
    Op.Context context =
        base.forIo(IoKind.HOST_STORE)
            .with(base.placement().on(TileSet.COMPUTE))
            .inSlice(Op.WHOLE_BATCH);
    List<Op> here =
        source == null ? elsewhere : after.computeIfAbsent(source, _ -> new ArrayList<>());
    int microBatches = context.section() == Section.UPDATE ? strategy.accumulationFactor() : 1;
    boolean once = strategy.batchesPerStep() == 1 && !strategy.accumulates();
    if (!once && type.kind() == AnchorType.Kind.FINAL) {
      elsewhere.add(toHost(name, tensor, 1, 1, context.with(Section.EPILOGUE)));
    } else if (!once && type.kind() == AnchorType.Kind.SUM) {
      Tensor sum = Tensor.of("Sum___" + name, tensor.info(), Role.ACCUMULATOR);
      locations.fix(sum, Location.ON_CHIP);
      elsewhere.add(
          new Op(
              new Action.Compute(InternalOp.ZERO.with(Attributes.EMPTY)),
              List.of(sum),
              List.of(sum),
              context.with(Section.PROLOGUE)));
      here.add(
          new Op(
              new Action.Compute(
                  InternalOp.ACCUMULATE.with(Attributes.EMPTY.with("scale", (float) microBatches))),
              List.of(sum, tensor),
              List.of(sum),
              context));
      elsewhere.add(toHost(name, sum, 1, 1, context.with(Section.EPILOGUE)));
    } else if (tensor.role() == Role.ACTIVATION
        && !tensor.isDynamic()
        && overlaps(ir.settings().get(FlowOptions.EXCHANGE_STRATEGY))) {
      Tensor staged = tensor.like(name);
      Op.Context onIoTiles = context.with(context.placement().on(TileSet.IO));
      here.add(Op.copy(tensor, staged, onIoTiles.forIo(IoKind.IO_TILE_COPY)));
      here.add(toHost(name, staged, type.period(), 1, onIoTiles.with(ScheduleSlot.AHEAD)));
    } else {
      here.add(toHost(name, tensor, microBatches == 1 ? type.period() : 1, microBatches, context));
    }
  }

  private static Op toHost(
      String name, Tensor tensor, int period, int microBatches, Op.Context context) {
    return Op.transfer(
        List.of(new Move.ToHost<>(name, tensor, period, microBatches, context.origin())), context);
  }

  /** Under groupHostSync the inputs open their stage and the anchors close theirs. */
  private void group() {
    if (ir.settings().get(FlowOptions.GROUP_HOST_SYNC)
        && !ir.settings().get(FlowOptions.HOST_COPY_OPS)) {
      ir.setOps(
          Ordering.sorted(
              ir.ops(),
              Comparator.comparing(Op::section)
                  .thenComparingInt(op -> op.placement().phase())
                  .thenComparingInt(op -> op.placement().stage())
                  .thenComparingInt(
                      op ->
                          op.origin().io() == IoKind.HOST_LOAD
                              ? 0
                              : op.origin().io() == IoKind.HOST_STORE ? 2 : 1)));
    }
  }

  private List<DataFlow.Input> readInputs() {
    Map<Tensor, Tensor> synthetic = SyntheticInputs.of(ir);
    if (!synthetic.isEmpty()) {
      ir.setOps(ir.ops().stream().map(op -> op.substitute(synthetic)).toList());
    }
    Map<Tensor, DataFlow.Input> unread = new HashMap<>();
    ir.inputs().forEach((input, tensor) -> unread.put(tensor, input));
    List<Op> ops = new ArrayList<>(ir.ops().size() + unread.size());
    for (Op op : ir.ops()) {
      for (int i = 0; !unread.isEmpty() && i < op.reads().size(); i++) {
        Tensor tensor = op.reads().get(i);
        DataFlow.Input input = unread.remove(tensor);
        if (input != null) {
          readInput(input, tensor, op, ops);
        }
      }
      ops.add(op);
    }
    ops.sort(Comparator.comparing(Op::section));
    ir.setOps(ops);
    return ir.inputs().entrySet().stream()
        .filter(entry -> !unread.containsKey(entry.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  private void readInput(DataFlow.Input input, Tensor tensor, Op reader, List<Op> ops) {
    Op.Context context =
        reader
            .context()
            .with(new Origin(reader.origin().node(), input.name(), IoKind.HOST_LOAD))
            .with(Section.MICRO_BATCH)
            .with(ScheduleSlot.IN_ORDER)
            .inSlice(Op.WHOLE_BATCH)
            .sharing(null)
            .with(reader.placement().on(TileSet.COMPUTE));
    boolean overlapped = overlaps(InputModes.exchangeOf(ir, input.name()));
    if (overlapped
        || (strategy.machine().ioTiles() > 0
            && InputModes.of(
                    ir.model(), InputModes.TILE_SET, input.name(), "Compute", "IO", "Undefined")
                .equals("IO"))) {
      Tensor staged = tensor.like(input.name());
      ops.add(
          Op.transfer(
              List.of(new Move.FromHost<>(input.name(), staged, context.origin())),
              context
                  .with(context.placement().on(TileSet.IO))
                  .with(overlapped ? ScheduleSlot.AHEAD : ScheduleSlot.IN_ORDER)));
      ops.add(Op.copy(staged, tensor, context.forIo(IoKind.IO_TILE_COPY)));
    } else {
      ops.add(
          Op.transfer(
              List.of(new Move.FromHost<>(input.name(), tensor, context.origin())), context));
    }
  }

  private boolean overlaps(ExchangeStrategy exchange) {
    if (exchange == ExchangeStrategy.JUST_IN_TIME) {
      return false;
    }
    if (!ir.settings().get(FlowOptions.EXPLICIT_MAIN_LOOPS) || strategy.machine().ioTiles() == 0) {
      throw new SettingsException(
          "overlapping host IO needs numIOTiles, useHostCopyOps, enableExplicitMainLoops and a virtualGraphMode");
    }

    return true;
  }
}
