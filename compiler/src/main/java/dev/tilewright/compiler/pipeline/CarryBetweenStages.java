package dev.tilewright.compiler.pipeline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Gets each tensor to the pipeline stages that read it. A later stage works on an earlier
 * micro-batch, so a tensor either moves one stage for each cycle, by a copy to the next IPU, or
 * waits on its own IPU in a stash.
 */
public final class CarryBetweenStages {
  private final Map<Integer, Integer> ipuOfStage = new HashMap<>();
  private final Table<Tensor, Op> producers;
  private final Map<Tensor, NavigableMap<Integer, Tensor>> versions = new HashMap<>();
  private final Map<Tensor, Tensor> carried = new HashMap<>();
  private final Map<Tensor, Stash> stashes = new LinkedHashMap<>();
  private final Map<InStage, Tensor> views = new HashMap<>();
  private final List<Op> ops;

  private record InStage(Tensor tensor, int stage) {}

  /** A stash, whose ring gets its size once the last restore is known. */
  private static final class Stash {
    final Tensor ring;
    int slots;

    Stash(Tensor ring) {
      this.ring = ring;
    }
  }

  private CarryBetweenStages(Ir ir) {
    producers = ir.producers();
    ops = new ArrayList<>(ir.ops().size());
  }

  public static void run(Ir ir, Strategy strategy) {
    if (!strategy.pipelined()) {
      return;
    }
    CarryBetweenStages pass = new CarryBetweenStages(ir);
    for (Op op : ir.ops()) {
      if (op.section() == Section.MICRO_BATCH) {
        pass.ipuOfStage.putIfAbsent(op.placement().stage(), op.placement().ipu());
      }
    }
    ir.ops().forEach(pass::visit);
    Map<Tensor, Tensor> rings = new HashMap<>();
    pass.stashes.forEach(
        (tensor, stash) ->
            rings.put(
                stash.ring,
                Tensor.of(
                    stash.ring.name(),
                    tensor
                        .info()
                        .withShape(
                            Shape.of(
                                LongStream.concat(
                                        LongStream.of(stash.slots),
                                        LongStream.of(tensor.shape().dims()))
                                    .toArray())),
                    Role.STASH)));
    pass.ops.replaceAll(
        op ->
            op.action() instanceof Action.Stash || op.action() instanceof Action.Restore
                ? op.substitute(rings)
                : op);
    ir.setOps(pass.ops);
  }

  private void visit(Op op) {
    carried.clear();
    for (Tensor tensor : op.reads()) {
      Op producer = producers.get(tensor);
      if (producer != null
          && op.section() == Section.MICRO_BATCH
          && !tensor.role().isPersistent()
          && producer.placement().stage() < op.placement().stage()) {
        if (tensor.isDynamic()) {
          throw new ModelException(
              Culprits.error(
                  "A tensor whose shape depends on data cannot cross pipeline stages",
                  List.of(producer, op),
                  "Put both in one stage."));
        }
        carried.put(
            tensor,
            viewsWeights(producer, op)
                ? viewedAgain(tensor, op)
                : inStage(tensor, producer, op.placement().stage()));
      }
    }
    ops.add(op.substitute(carried));
  }

  /** A view of weights is the same for every micro-batch, so it needs no stash. */
  private boolean viewsWeights(Op producer, Op reader) {
    Operator operator = producer.operator();
    return operator != null
        && (operator.is(Trait.VIEW) || operator.is(Trait.REGROUPS))
        && producer.placement().ipu() == reader.placement().ipu()
        && !producer.readsAny(
            tensor -> {
              Op earlier = producers.get(tensor);
              return !tensor.role().isPersistent()
                  && (earlier == null
                      || !producer.reads().getFirst().equals(tensor)
                      || !viewsWeights(earlier, reader));
            });
  }

  private Tensor viewedAgain(Tensor tensor, Op reader) {
    if (tensor.role().isPersistent()) {
      return tensor;
    }
    int stage = reader.placement().stage();
    Tensor view = views.get(new InStage(tensor, stage));
    if (view == null) {
      Op producer = requireNonNull(producers.get(tensor));
      Map<Tensor, Tensor> again = new HashMap<>();
      producer.reads().forEach(source -> again.put(source, viewedAgain(source, reader)));
      for (Tensor result : producer.writes()) {
        again.put(
            result,
            views.computeIfAbsent(new InStage(result, stage), _ -> result.like(result.name())));
      }
      ops.add(
          producer
              .substitute(again)
              .with(producer.context().with(producer.placement().inStage(stage))));
      view = requireNonNull(again.get(tensor));
    }
    return view;
  }

  /** The version of a tensor that belongs to the micro-batch on which a stage works. */
  private Tensor inStage(Tensor tensor, Op producer, int stage) {
    NavigableMap<Integer, Tensor> known =
        versions.computeIfAbsent(
            tensor, _ -> new TreeMap<>(Map.of(producer.placement().stage(), tensor)));
    Tensor version = known.get(stage);
    if (version != null) {
      return version;
    }
    Map.Entry<Integer, Tensor> earliest = known.firstEntry();
    while (earliest != null && ipu(earliest.getKey()) != ipu(stage)) {
      earliest = known.higherEntry(earliest.getKey());
    }
    if (earliest != null && earliest.getKey() < stage) {
      version = restore(earliest.getValue(), earliest.getKey(), stage, producer);
    } else {
      Tensor before = inStage(tensor, producer, stage - 1);
      version = tensor.like(tensor.name() + "_c" + ipu(stage));
      ops.add(
          Op.copy(
              before,
              version,
              context(producer, IoKind.IPU_COPY, stage - 1, ipu(stage))
                  .with(ScheduleSlot.CYCLE_END)));
    }
    known.put(stage, version);
    return version;
  }

  private Tensor restore(Tensor tensor, int from, int to, Op producer) {
    Stash stash =
        stashes.computeIfAbsent(
            tensor,
            _ -> {
              Tensor ring = Tensor.of("Stash___" + tensor.name(), tensor.info(), Role.STASH);
              ops.add(
                  new Op(
                      new Action.Stash(),
                      List.of(tensor, ring),
                      List.of(ring),
                      context(producer, IoKind.STASH, from, ipu(from))));
              return new Stash(ring);
            });
    stash.slots = Math.max(stash.slots, to - from + 1);
    Tensor restored = tensor.like(Ir.RESTORED_PREFIX + tensor.name());
    ops.add(
        new Op(
            new Action.Restore(),
            List.of(stash.ring),
            List.of(restored),
            context(producer, IoKind.RESTORE, to, ipu(to))));
    return restored;
  }

  private static Op.Context context(Op producer, IoKind kind, int stage, int ipu) {
    return producer
        .context()
        .forIo(kind)
        .with(ScheduleSlot.IN_ORDER)
        .inSlice(Op.WHOLE_BATCH)
        .with(new Placement(ipu, TileSet.COMPUTE, Placement.NONE, stage));
  }

  /** An empty stage counts as being on the IPU before it. */
  private int ipu(int stage) {
    return stage < 0
        ? 0
        : Optional.ofNullable(ipuOfStage.get(stage)).orElseGet(() -> ipu(stage - 1));
  }
}
