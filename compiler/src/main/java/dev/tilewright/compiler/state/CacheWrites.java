package dev.tilewright.compiler.state;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the updates of a cache that can be written in place, since nothing else reads the old
 * one: it is appended to, or written at given places after perhaps being padded or turned.
 */
final class CacheWrites {
  private final Table<Tensor, Op> producers;
  private final Tally<Tensor> readers;
  private final Set<Tensor> needed;

  /** The needed tensors must keep their values. */
  CacheWrites(Ir ir, Set<Tensor> needed) {
    producers = ir.producers();
    readers = ir.readerCounts();
    this.needed = needed;
  }

  /** What can replace the op that gives the new cache. */
  Optional<Op> inPlace(Op write, Tensor past, Tensor state) {
    Operator operator = write.operator();
    if (operator == null || write.reads().isEmpty() || needed.contains(past)) {
      return Optional.empty();
    }
    Tensor source = write.input(0);
    boolean appends = operator.is("Concat") && write.reads().size() == 2 && source.equals(past);
    boolean scatters =
        operator.is("TensorScatter")
            && operator.attributes().getString("mode", "linear").equals("linear");
    if (!appends && !scatters) {
      return Optional.empty();
    }
    int axis = Math.floorMod(operator.attributes().getInt("axis", -2), past.rank());
    long added = state.dim(axis) - past.dim(axis);
    Optional<Room> room =
        readers.get(past) == 1 && (source.equals(past) || isPadding(source, past, axis, added))
            ? Optional.of(new Room(added, null))
            : turning(source, past, axis);
    return room.map(
        made ->
            new Op(
                new Action.Compute(
                    InternalOp.WRITE_STATE.with(
                        Attributes.EMPTY
                            .with("axis", axis)
                            .with("dropped", made.dropped())
                            .with("append", appends ? 1 : 0))),
                Arrays.<@Nullable Tensor>asList(
                    state, write.input(1), write.optionalInput(2), made.full()),
                List.of(state),
                write.context()));
  }

  /** The oldest positions that go, in the samples that are full or else in all. */
  private record Room(long dropped, @Nullable Tensor full) {}

  private boolean isPadding(Tensor padded, Tensor past, int axis, long added) {
    long[] pads = new long[2 * past.rank()];
    pads[past.rank() + axis] = added;
    return step(padded, "Pad")
        .filter(
            op ->
                requireNonNull(op.operator()).attributes().isEmpty()
                    && op.reads().size() == 2
                    && op.input(0).equals(past)
                    && NdArray.vector(pads).equals(op.input(1).known()))
        .isPresent();
  }

  /** A sliding cache that is full moves its first rows to its end, where they count for nothing. */
  private Optional<Room> turning(Tensor source, Tensor past, int axis) {
    return step(source, "Where")
        .filter(
            choice ->
                choice.origin().type().equals("GroupQueryAttention")
                    && choice.input(2).equals(past)
                    && readers.get(past) == 3)
        .flatMap(
            choice ->
                step(choice.input(1), "Concat")
                    .filter(turn -> turn.reads().size() == 2 && isOfSlices(turn, past))
                    .map(turn -> new Room(turn.input(1).dim(axis), choice.input(0))));
  }

  private boolean isOfSlices(Op join, Tensor whole) {
    return IntStream.range(0, join.reads().size())
        .allMatch(
            i -> step(join.input(i), "Slice").filter(op -> op.input(0).equals(whole)).isPresent());
  }

  /** The op of a type that gives a tensor, if only one other op needs that. */
  private Optional<Op> step(Tensor result, String type) {
    return Optional.ofNullable(producers.get(result))
        .filter(
            op ->
                op.operator() != null
                    && op.operator().is(type)
                    && readers.get(result) == 1
                    && !needed.contains(result));
  }
}
