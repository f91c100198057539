package dev.tilewright.device.program;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * One tensor's way between tiles and the host or streaming memory.
 *
 * @param <T> a buffer, or the compiler's value that becomes one
 */
public sealed interface Move<T> {
  /** The end of the move that is on the chip. */
  T onChip();

  /** What the move serves. */
  Origin origin();

  <U> Move<U> map(Function<T, U> convert);

  /** Reads the next micro-batch of an input stream. */
  record FromHost<T>(String stream, T onChip, Origin origin) implements Move<T> {
    @Override
    public <U> Move<U> map(Function<T, U> convert) {
      return new FromHost<>(stream, convert.apply(onChip), origin);
    }
  }

  /**
   * Writes to an anchor's stream.
   *
   * @param period only every so many executions move any data
   * @param microBatches how many of the anchor's micro-batches one execution stands for
   */
  record ToHost<T>(String stream, T onChip, int period, int microBatches, Origin origin)
      implements Move<T> {
    @Override
    public <U> Move<U> map(Function<T, U> convert) {
      return new ToHost<>(stream, convert.apply(onChip), period, microBatches, origin);
    }
  }

  /** Loads from streaming memory. */
  record Load<T>(T remote, T onChip, Origin origin) implements Move<T> {
    @Override
    public <U> Move<U> map(Function<T, U> convert) {
      return new Load<>(convert.apply(remote), convert.apply(onChip), origin);
    }
  }

  /** Stores to streaming memory. */
  record Store<T>(T remote, T onChip, Origin origin) implements Move<T> {
    @Override
    public <U> Move<U> map(Function<T, U> convert) {
      return new Store<>(convert.apply(remote), convert.apply(onChip), origin);
    }
  }

  /** The tensors that the move reads. */
  default List<T> reads() {
    return switch (this) {
      case FromHost<T> _ -> List.of();
      case Load<T> load -> List.of(load.remote());
      case ToHost<T> _, Store<T> _ -> List.of(onChip());
    };
  }

  /** The tensors that the move writes. */
  default List<T> writes() {
    return switch (this) {
      case FromHost<T> _, Load<T> _ -> List.of(onChip());
      case Store<T> store -> List.of(store.remote());
      case ToHost<T> _ -> List.of();
    };
  }

  /** What some moves read, in order. */
  static <T> List<T> readsOf(List<Move<T>> moves) {
    List<T> reads = new ArrayList<>(moves.size());
    moves.forEach(move -> reads.addAll(move.reads()));
    return reads;
  }

  /** What some moves write, in order. */
  static <T> List<T> writesOf(List<Move<T>> moves) {
    List<T> writes = new ArrayList<>(moves.size());
    moves.forEach(move -> writes.addAll(move.writes()));
    return writes;
  }
}
