package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.streaming.Locations;
import dev.tilewright.compiler.streaming.Shards;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One weight's way from gradient to update: accumulation over micro-batches, reduction over
 * replicas, the optimiser.
 */
final class WeightUpdate {
  private final UpdateSetting setting;
  private final Tensor weight;
  private final List<@Nullable Tensor> state;
  private final Tensor accumulator;
  private final boolean shardedSum;
  private final boolean sharded;
  private final boolean intoVelocity;
  private final int ipu;

  /** The sums of the parts of a tied weight's gradient that arise on other IPUs. */
  private final Map<Integer, Tensor> otherSums = new TreeMap<>();

  private Tensor gradient;

  WeightUpdate(UpdateSetting setting, Tensor weight, Tensor gradient, int ipu) {
    this.setting = setting;
    this.weight = weight;
    this.gradient = gradient;
    this.ipu = ipu;
    Strategy strategy = setting.strategy();
    Locations locations = setting.locations();
    state = new OptimizerState(setting.ir(), setting.optimizer()).of(weight);
    intoVelocity =
        strategy.accumulates()
            && strategy.replicas() == 1
            && setting.optimizer().accumulatesInVelocity();
    Tensor sum =
        Tensor.of(
            "Accum___" + weight.name(),
            setting.optimizer().accumulatorInfo(weight),
            Role.ACCUMULATOR);
    shardedSum = strategy.accumulates() && locations.of(sum).sharded();
    accumulator = intoVelocity ? firstState() : shardedSum ? setting.shards().insteadOf(sum) : sum;
    sharded =
        shardedSum
            || locations.of(weight).sharded()
            || state.stream()
                .anyMatch(t -> t != null && !OptimizerState.isStep(t) && locations.of(t).sharded());
  }

  Tensor weight() {
    return weight;
  }

  int ipu() {
    return ipu;
  }

  /** The gradient as far as it has come: reduced, once {@link #reduce} has run. */
  Tensor gradient() {
    return gradient;
  }

  /** The groups of IPUs among which the reduced gradient is divided. */
  List<CollectiveGroup> spread() {
    Buffer.Initial initial = weight.initial();
    List<CollectiveGroup> groups = new ArrayList<>();
    if (sharded && setting.strategy().replicas() > 1) {
      groups.add(CollectiveGroup.REPLICAS);
    }
    if (initial != null && initial.splitAxis() != Buffer.Initial.UNSPLIT) {
      groups.add(CollectiveGroup.TENSOR);
    }
    return groups;
  }

  /** Whether adding to the accumulator several times moves no more data than adding once. */
  boolean takesParts() {
    return !shardedSum && !setting.locations().of(accumulator).offChip();
  }

  /** Adds one part of a micro-batch's gradient, on the emitter's IPU. */
  void accumulate(Emitter emit, GradientParts.Part part) {
    int here = emit.context().placement().ipu();
    Tensor sum =
        here == ipu
            ? accumulator
            : otherSums.computeIfAbsent(
                here,
                _ ->
                    Tensor.of(
                        "Accum___" + weight.name() + "_c" + here,
                        accumulator.info(),
                        Role.ACCUMULATOR));
    Tensor value = part.toWeightShape().apply(emit, part.value());
    double scale =
        setting.early() * (intoVelocity ? setting.scale() * setting.optimizer().intoVelocity() : 1);
    add(emit, sum, shardedSum ? overReplicas(emit, value, true) : value, scale, part.sparse());
  }

  /** Sums the gradient over IPUs and replicas. */
  void reduce(IntFunction<Emitter> onIpu) {
    Emitter emit = onIpu.apply(ipu);
    otherSums.forEach(
        (other, sum) -> {
          add(emit, accumulator, sum, 1, false);
          zero(onIpu.apply(other), sum);
        });
    gradient = setting.strategy().accumulates() ? accumulator : gradient;
    if (!shardedSum) {
      gradient = overReplicas(emit, gradient, sharded);
    }
  }

  /** Applies the reduced gradient, multiplied by {@code clipping} if there is one. */
  void apply(Emitter emit, @Nullable Tensor clipping) {
    Tensor used =
        clipping == null
            ? gradient
            : Emitter.tensor(emit.term(gradient).times(emit.term(clipping).cast(gradient.type())));
    if (!sharded) {
      step(emit, weight, intoVelocity ? null : used, state);
    } else {
      // A weight that is itself held whole gets a shard beside it, and is gathered afterwards.
      Shards shards = setting.shards();
      boolean heldWhole = !setting.locations().of(weight).sharded();
      Tensor shard =
          heldWhole
              ? shards.beside(weight, setting.locations().of(firstState()))
              : shards.insteadOf(weight);
      List<@Nullable Tensor> parts = new ArrayList<>();
      state.forEach(
          t -> parts.add(t == null || OptimizerState.isStep(t) ? t : shards.insteadOf(t)));
      step(emit, shard, used, parts);
      if (heldWhole) {
        emit.add(new Action.Collective(CollectiveKind.ALL_GATHER), List.of(shard), List.of(weight));
      }
    }
    if (setting.strategy().accumulates() && !intoVelocity) {
      zero(emit, accumulator);
    }
  }

  private Tensor firstState() {
    return state.isEmpty() ? weight : requireNonNull(state.getFirst());
  }

  private void step(
      Emitter emit, Tensor held, @Nullable Tensor used, List<@Nullable Tensor> parts) {
    Operator update = setting.update();
    boolean lamb = setting.optimizer().isLamb();
    Tensor result =
        lamb
            ? Tensor.activation(
                "Direction___" + weight.name(), held.info().withType(ElementType.FLOAT32))
            : held;
    List<@Nullable Tensor> inputs = new ArrayList<>(Arrays.<@Nullable Tensor>asList(held, used));
    List<@Nullable Tensor> outputs = new ArrayList<>(List.of(result));
    inputs.addAll(parts);
    outputs.addAll(parts);
    emit.add(new Action.Compute(update), inputs, outputs);
    if (lamb) {
      UnaryOperator<Tensor> squares = tensor -> summed(emit, squares(emit, tensor), spread());
      emit.add(
          new Action.Compute(InternalOp.LAMB_UPDATE.with(update.attributes())),
          List.of(held, result, squares.apply(held), squares.apply(result)),
          List.of(held));
    }
  }

  /** The sum of a tensor's squares, in float whatever its type. */
  static Tensor squares(Emitter emit, Tensor tensor) {
    return Emitter.tensor(
        emit.term(tensor)
            .cast(ElementType.FLOAT32)
            .apply("ReduceSumSquare", Attributes.EMPTY.with("keepdims", 0)));
  }

  /** The sum of what each member of some groups has of a number. */
  static Tensor summed(Emitter emit, Tensor own, List<CollectiveGroup> groups) {
    Tensor sum = own;
    for (CollectiveGroup group : groups) {
      Tensor wider = sum.like(sum.name());
      emit.add(
          new Action.Collective(CollectiveKind.ALL_REDUCE, group), List.of(sum), List.of(wider));
      sum = wider;
    }
    return sum;
  }

  /** An accumulator that is on the chip is all-reduced in place. */
  private Tensor overReplicas(Emitter emit, Tensor tensor, boolean scatter) {
    if (setting.strategy().replicas() == 1) {
      return tensor;
    }
    Tensor reduced =
        !scatter && tensor.equals(accumulator) && takesParts()
            ? tensor
            : Tensor.activation(
                tensor.name(), scatter ? setting.shards().info(tensor.info()) : tensor.info());
    emit.add(
        new Action.Collective(scatter ? CollectiveKind.REDUCE_SCATTER : CollectiveKind.ALL_REDUCE),
        List.of(tensor),
        List.of(reduced));
    return reduced;
  }

  private void add(Emitter emit, Tensor sum, Tensor addend, double scale, boolean sparse) {
    emit.add(setting.addition(scale, sparse), List.of(sum, addend), List.of(sum));
  }

  private static void zero(Emitter emit, Tensor sum) {
    emit.add(
        new Action.Compute(InternalOp.ZERO.with(Attributes.EMPTY)), List.of(sum), List.of(sum));
  }
}
