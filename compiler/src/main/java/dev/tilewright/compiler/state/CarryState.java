package dev.tilewright.compiler.state;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Gives each carried input one buffer of its output's size. Where the output is longer, the input
 * is its most recent positions. A cache is written in place, and any other state is copied once the
 * step has read it. An input that is its own successor is only kept.
 */
public final class CarryState {
  private final Ir ir;
  private final List<Op> ops;
  private final Map<Tensor, List<Integer>> readers = new HashMap<>();
  private final Map<Tensor, Integer> writers = new HashMap<>();
  private final Map<Tensor, Tensor> replaced = new HashMap<>();
  private final Set<Tensor> needed;
  private final CacheWrites caches;
  private final List<Op> first = new ArrayList<>();
  private final Map<Integer, List<Op>> before = new HashMap<>();
  private final Map<Integer, List<Op>> after = new HashMap<>();

  private CarryState(Ir ir) {
    this.ir = ir;
    ops = new ArrayList<>(ir.ops());
    needed = new HashSet<>(ir.wanted());
    caches = new CacheWrites(ir, needed);
    for (int i = 0; i < ops.size(); i++) {
      for (Tensor tensor : ops.get(i).reads()) {
        readers.computeIfAbsent(tensor, _ -> new ArrayList<>()).add(i);
      }
      for (Tensor tensor : ops.get(i).writes()) {
        writers.put(tensor, i);
      }
    }
  }

  public static void run(Ir ir) {
    Map<String, String> pairs = StatePairs.of(ir.model(), ir.settings());
    if (pairs.isEmpty()) {
      return;
    }
    if (ir.settings().isTraining()) {
      throw new SettingsException(
          "carriedState is for inference: the backward pass would read state that the step has overwritten");
    }
    // A model whose only outputs are its state still returns them.
    if (ir.settings().all(FlowOptions.ANCHORS).isEmpty()
        && !pairs.values().containsAll(ir.anchors().keySet())) {
      pairs.values().forEach(ir::unanchor);
    }
    CarryState pass = new CarryState(ir);
    pairs.values().forEach(output -> pass.needed.add(requireNonNull(ir.named().get(output))));
    Map<String, DataFlow.Input> streams =
        ir.inputs().keySet().stream()
            .collect(Collectors.toMap(DataFlow.Input::name, input -> input));
    pairs.forEach(
        (input, output) -> {
          if (!streams.containsKey(input)) {
            throw new SettingsException(
                "the input '" + input + "' cannot be both carried and pinned to a value");
          }
          ir.carry(streams.get(input));
          pass.carry(input, output, Collections.frequency(pairs.values(), output) == 1);
        });
    List<Op> result = new ArrayList<>(pass.first);
    for (int i = 0; i < pass.ops.size(); i++) {
      result.addAll(pass.before.getOrDefault(i, List.of()));
      result.add(pass.ops.get(i));
      result.addAll(pass.after.getOrDefault(i, List.of()));
    }
    ir.setOps(result.stream().map(op -> op.substitute(pass.replaced)).toList());
    ir.rebind(tensor -> pass.replaced.getOrDefault(tensor, tensor));
    // The padding or turning of a cache that is now written in place still reads its input.
    Prune.run(ir);
  }

  private void carry(String input, String output, boolean alone) {
    Tensor past = requireNonNull(ir.named().get(input));
    Tensor present = requireNonNull(ir.named().get(output));
    // A merged encoder-decoder returns an empty tensor for a cache that it has not changed.
    boolean kept =
        present.equals(past)
            || (!present.isDynamic()
                && present.info().elements() == 0
                && past.info().elements() > 0);
    int axis = kept ? -1 : growingAxis(input, past, output, present);
    TensorInfo info = kept ? past.info() : present.info();
    Tensor state =
        Tensor.stored(
            input,
            info,
            Role.STATE,
            new Buffer.Initial(input, info, false, () -> NdArray.zeros(info)));
    long dropped = axis < 0 ? 0 : present.dim(axis) - past.dim(axis);
    List<Integer> reads = readers.getOrDefault(past, List.of());
    if (kept) {
      replaced.put(past, state);
      return;
    }
    Integer at = writers.get(present);
    Optional<Op> write =
        alone && at != null ? caches.inPlace(ops.get(at), past, state) : Optional.empty();
    if (at != null && write.isPresent()) {
      ops.set(at, write.get());
      replaced.put(present, state);
      return;
    }
    int last = Math.max(reads.isEmpty() ? -1 : reads.getLast(), writers.getOrDefault(present, -1));
    Op.Context context =
        last < 0
            ? Op.Context.of(new Origin(null, input, "State", Pass.FORWARD))
            : ops.get(last).context();
    if (needed.contains(past) || dropped > 0) {
      // Something needs the old value apart from the buffer.
      boolean early = needed.contains(past) || reads.isEmpty();
      Emitter emit =
          new Emitter(
              early ? first : before.computeIfAbsent(reads.getFirst(), _ -> new ArrayList<>()),
              reads.isEmpty() ? context : ops.get(reads.getFirst()).context(),
              input);
      Tensor old =
          dropped > 0
              ? Emitter.tensor(emit.term(state).slice(axis, dropped, present.dim(axis)))
              : past.like(input);
      if (dropped == 0) {
        emit.add(new Action.Copy(), List.of(state), List.of(old));
      }
      replaced.put(past, old);
    } else {
      replaced.put(past, state);
    }
    if (ops.isEmpty()) {
      throw new SettingsException("there is no state to carry in a model that computes nothing");
    }
    after
        .computeIfAbsent(Math.max(0, last), _ -> new ArrayList<>())
        .add(Op.copy(present, state, context));
  }

  /** The one axis along which the output is longer, or -1. */
  private static int growingAxis(String input, Tensor past, String output, Tensor present) {
    boolean alike =
        !present.isDynamic() && past.type() == present.type() && past.rank() == present.rank();
    int[] differing =
        IntStream.range(0, alike ? past.rank() : 0)
            .filter(axis -> past.dim(axis) != present.dim(axis))
            .toArray();
    if (!alike
        || differing.length > 1
        || (differing.length == 1 && present.dim(differing[0]) < past.dim(differing[0]))) {
      throw new SettingsException(
          "carriedState: the output '"
              + output
              + "' is "
              + (present.isDynamic() ? "of no fixed shape" : present.info())
              + ", which cannot become the input '"
              + input
              + "' of "
              + past.info()
              + "; it may only be longer along one axis");
    }
    return differing.length == 0 ? -1 : differing[0];
  }
}
