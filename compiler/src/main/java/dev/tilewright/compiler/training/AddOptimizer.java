package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.streaming.Location;
import dev.tilewright.compiler.streaming.Locations;
import dev.tilewright.compiler.streaming.Shards;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.MeanStrategy;
import dev.tilewright.device.settings.Choices.Reduction;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Adds each weight's way from gradient to update: accumulation over micro-batches, reduction over
 * replicas, the optimiser. It starts as soon as the gradient exists and nothing else needs the old
 * weight, which frees the gradient early.
 */
public final class AddOptimizer {
  private final Ir ir;
  private final Strategy strategy;
  private final Locations locations;
  private final Shards shards;
  private final Optimizer optimizer;
  private final List<Op> afterAccumulation = new ArrayList<>();

  private AddOptimizer(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    this.locations = locations;
    this.shards = shards;
    optimizer = Optimizer.of(ir.settings());
  }

  public static void run(
      Ir ir, Strategy strategy, Locations locations, Shards shards, Map<Tensor, Tensor> gradients) {
    Map<Tensor, Integer> ready = new HashMap<>();
    Map<Tensor, Op> firstReaders = new HashMap<>();
    for (int i = 0; i < ir.ops().size(); i++) {
      Op op = ir.ops().get(i);
      for (Tensor tensor : op.reads()) {
        firstReaders.putIfAbsent(tensor, op);
        if (tensor.role() == Role.WEIGHT) {
          ready.put(tensor, i);
        }
      }
      for (Tensor tensor : op.writes()) {
        ready.put(tensor, i);
      }
    }
    Map<Integer, List<Tensor>> due =
        gradients.keySet().stream()
            .filter(firstReaders::containsKey)
            .collect(
                Collectors.groupingBy(
                    weight ->
                        Math.max(
                            ready.getOrDefault(weight, 0),
                            ready.getOrDefault(gradients.get(weight), 0))));
    AddOptimizer pass = new AddOptimizer(ir, strategy, locations, shards);
    List<Op> ops = new ArrayList<>();
    for (int i = 0; i < ir.ops().size(); i++) {
      Op op = ir.ops().get(i);
      ops.add(op);
      for (Tensor weight : due.getOrDefault(i, List.of())) {
        pass.train(
            weight,
            requireNonNull(gradients.get(weight)),
            pass.contextOf(weight, requireNonNull(firstReaders.get(weight)), op),
            ops);
      }
    }
    ops.addAll(pass.afterAccumulation);
    ir.setOps(ops);
  }

  private Op.Context contextOf(Tensor weight, Op firstReader, Op previous) {
    return previous
        .context()
        .with(
            new Origin(firstReader.origin().node(), weight.name(), optimizer.label(), Pass.UPDATE))
        .with(
            previous
                .placement()
                .onIpu(firstReader.placement().ipu())
                .on(locations.of(weight).storageTiles()))
        .with(ScheduleSlot.DEFERRED)
        .inSlice(Op.WHOLE_BATCH)
        .sharing(null);
  }

  private void train(Tensor weight, Tensor gradient, Op.Context context, List<Op> ops) {
    Emitter now = new Emitter(ops, context, Ir.GRADIENT_PREFIX + weight.name());
    Emitter later =
        strategy.accumulates()
            ? new Emitter(
                afterAccumulation, context.with(Section.UPDATE), Ir.GRADIENT_PREFIX + weight.name())
            : now;
    List<@Nullable Tensor> state = new ArrayList<>();
    optimizer
        .statePrefixes()
        .forEach(prefix -> state.add(prefix.isEmpty() ? null : state(prefix, weight)));
    Tensor accumulator = Tensor.of("Accum___" + weight.name(), weight.info(), Role.ACCUMULATOR);
    boolean shardedSum = strategy.accumulates() && locations.of(accumulator).sharded();
    Tensor firstState = state.isEmpty() ? weight : requireNonNull(state.getFirst());
    boolean sharded =
        shardedSum
            || locations.of(weight).sharded()
            || state.stream().anyMatch(t -> t != null && !isStep(t) && locations.of(t).sharded());

    boolean mean = ir.settings().get(TrainingOptions.GRADIENT_REDUCTION) == Reduction.MEAN;
    double scale =
        1
            / ir.settings().get(TrainingOptions.LOSS_SCALING)
            / (mean ? strategy.accumulationFactor() * strategy.replicas() : 1);
    double early =
        mean
                && strategy.accumulates()
                && ir.settings().get(TrainingOptions.MEAN_STRATEGY) == MeanStrategy.RUNNING
            ? 1.0 / strategy.accumulationFactor()
            : 1;
    Operator update = optimizer.update(scale / early);
    if (strategy.accumulates() && strategy.replicas() == 1 && optimizer.accumulatesInVelocity()) {
      accumulate(now, firstState, gradient, scale * optimizer.intoVelocity());
      apply(later, update, weight, null, state, false);
      return;
    }
    Tensor total = gradient;
    if (strategy.accumulates()) {
      total = shardedSum ? shards.insteadOf(accumulator) : accumulator;
      accumulate(now, total, shardedSum ? reduce(now, gradient, true) : gradient, early);
    }
    Tensor reduced = shardedSum ? total : reduce(later, total, sharded);
    if (sharded) {
      updateShard(later, update, weight, reduced, state, locations.of(firstState));
    } else {
      apply(later, update, weight, reduced, state, false);
    }
    if (strategy.accumulates()) {
      later.add(
          new Action.Compute(InternalOp.ZERO.with(Attributes.EMPTY)),
          List.of(total),
          List.of(total));
    }
  }

  /**
   * Each replica updates its part. A weight that is itself held whole gets a shard beside it, and
   * is gathered afterwards.
   */
  private void updateShard(
      Emitter emit,
      Operator update,
      Tensor weight,
      Tensor gradient,
      List<@Nullable Tensor> state,
      Location stateLocation) {
    boolean heldWhole = !locations.of(weight).sharded();
    Tensor shard = heldWhole ? shards.beside(weight, stateLocation) : shards.insteadOf(weight);
    List<@Nullable Tensor> parts = new ArrayList<>();
    state.forEach(
        tensor -> parts.add(tensor == null || isStep(tensor) ? tensor : shards.insteadOf(tensor)));
    apply(emit, update, shard, gradient, parts, true);
    if (heldWhole) {
      emit.add(new Action.Collective(CollectiveKind.ALL_GATHER), List.of(shard), List.of(weight));
    }
  }

  private static boolean isStep(Tensor state) {
    return state.name().startsWith(Optimizer.STEP);
  }

  private void apply(
      Emitter emit,
      Operator update,
      Tensor weight,
      @Nullable Tensor gradient,
      List<@Nullable Tensor> state,
      boolean sharded) {
    Tensor result =
        optimizer.isLamb()
            ? Tensor.activation(
                "Direction___" + weight.name(), weight.info().withType(ElementType.FLOAT32))
            : weight;
    List<@Nullable Tensor> inputs =
        new ArrayList<>(Arrays.<@Nullable Tensor>asList(weight, gradient));
    List<@Nullable Tensor> outputs = new ArrayList<>(List.of(result));
    inputs.addAll(state);
    outputs.addAll(state);
    emit.add(new Action.Compute(update), inputs, outputs);
    if (optimizer.isLamb()) {
      UnaryOperator<Tensor> squares =
          tensor -> {
            Tensor own =
                emit.op(
                    "ReduceSumSquare",
                    Attributes.EMPTY.with("keepdims", 0),
                    emit.cast(tensor, ElementType.FLOAT32));
            return sharded ? reduce(emit, own, false) : own;
          };
      emit.add(
          new Action.Compute(InternalOp.LAMB_UPDATE.with(update.attributes())),
          List.of(weight, result, squares.apply(weight), squares.apply(result)),
          List.of(weight));
    }
  }

  private Tensor reduce(Emitter emit, Tensor tensor, boolean scatter) {
    if (strategy.replicas() == 1) {
      return tensor;
    }
    Tensor reduced =
        Tensor.activation(tensor.name(), scatter ? shards.info(tensor.info()) : tensor.info());
    emit.add(
        new Action.Collective(scatter ? CollectiveKind.REDUCE_SCATTER : CollectiveKind.ALL_REDUCE),
        List.of(tensor),
        List.of(reduced));
    return reduced;
  }

  private static void accumulate(Emitter emit, Tensor sum, Tensor gradient, double scale) {
    emit.add(
        new Action.Compute(
            InternalOp.ACCUMULATE.with(Attributes.EMPTY.with("scale", (float) scale))),
        List.of(sum, gradient),
        List.of(sum));
  }

  /** A state tensor, which resumes from the initialiser of its name if the model has one. */
  private Tensor state(String prefix, Tensor weight) {
    String name = prefix + weight.name();
    TensorInfo info = optimizer.stateInfo(prefix, weight);
    Optional<Initializer> saved = ir.model().graph().initializer(name);
    if (saved.isPresent() && saved.get().info().elements() != info.elements()) {
      throw new ModelException(
          "The optimiser state '"
              + name
              + "' should be "
              + info
              + ", but the model holds "
              + saved.get().info(),
          "Remove it to start afresh.");
    }
    double share = optimizer.initialShare(prefix);
    Supplier<NdArray> data =
        saved
            .<Supplier<NdArray>>map(initializer -> () -> initializer.load().reshape(info.shape()))
            .orElse(() -> multiple(weight, info, share));
    Tensor tensor =
        Tensor.stored(
            name, info, Role.OPTIMIZER_STATE, new Buffer.Initial(name, info, false, data));
    ir.name(name, tensor);
    return tensor;
  }

  private static NdArray multiple(Tensor weight, TensorInfo info, double share) {
    NdArray result = NdArray.zeros(info);
    if (share != 0) {
      NdArray values = requireNonNull(weight.initial()).data().get();
      LongStream.range(0, result.size())
          .forEach(i -> result.setDouble(i, share * values.getDouble(i)));
    }
    return result;
  }
}
