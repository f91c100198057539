package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A sequence operator whose members and positions are known, in terms of plain tensors. PyTorch
 * exports split, unbind, stack and lists that grow in a loop as sequences.
 */
public final class SequenceFormulas {
  /** Each insertion copies the list of members, so a longer one would cost quadratic memory. */
  private static final int MOST_MEMBERS = 4096;

  private final Formula call;
  private final Optional<List<Term>> given;

  /** {@code given} are the members of the sequence that the operator reads, if they are known. */
  public SequenceFormulas(Formula call, Optional<List<Term>> given) {
    this.call = call;
    this.given = given;
  }

  /** The members of the sequence that the operator builds, if it does and they are known. */
  public Optional<List<Term>> built() {
    Optional<List<Term>> members =
        switch (call.type()) {
          case "SequenceEmpty" -> Optional.of(List.of());
          case "SequenceConstruct" -> Optional.of(call.inputs());
          case "SequenceInsert" -> given.flatMap(this::inserted);
          case "SequenceErase" -> given.flatMap(this::erased);
          case "SplitToSequence" -> split();
          default -> Optional.empty();
        };
    return members.filter(
        all -> all.size() <= MOST_MEMBERS && all.stream().allMatch(x -> x.value().isStatic()));
  }

  /** The tensor that the operator takes from a known sequence, if it does. */
  public Optional<Term> read() {
    return given.flatMap(
        all ->
            switch (call.type()) {
              case "SequenceAt" -> position(1, all.size(), all.size()).map(all::get);
              case "SequenceLength" -> Optional.of(call.index(all.size()));
              case "ConcatFromSequence" ->
                  all.isEmpty() ? Optional.empty() : Optional.of(joined(all));
              default -> Optional.empty();
            });
  }

  private Optional<List<Term>> inserted(List<Term> before) {
    return position(2, before.size(), before.size() + 1)
        .map(
            at -> {
              List<Term> after = new ArrayList<>(before);
              after.add(at, call.input(1));
              return after;
            });
  }

  private Optional<List<Term>> erased(List<Term> before) {
    return position(1, before.size(), before.size())
        .map(at -> IntStream.range(0, before.size()).filter(i -> i != at))
        .map(kept -> kept.mapToObj(before::get).toList());
  }

  /** The one of some places that an input names; the last if that input is omitted. */
  private Optional<Integer> position(int input, int length, int places) {
    Optional<Long> named =
        call.has(input) ? call.input(input).value().scalar() : Optional.of(places - 1L);
    Optional<Long> wanted = named.map(index -> index < 0 ? index + length : index);
    return wanted.filter(at -> at >= 0 && at < places).map(Long::intValue);
  }

  private Optional<List<Term>> split() {
    Term x = call.input(0);
    Optional<NdArray> sizes = call.optional(1).orElseGet(() -> call.index(1)).value().constant();
    if (!x.value().isStatic() || sizes.isEmpty()) {
      return Optional.empty();
    }
    Shape shape = x.shape();
    int axis = call.axis(0);
    long[] lengths = lengths(sizes.get(), shape.dim(axis));
    if (lengths.length == 0 || lengths.length > MOST_MEMBERS) {
      return Optional.empty();
    }
    List<Term> parts = x.split(axis, lengths);
    if (call.has(1) || call.flag("keepdims")) {
      return Optional.of(parts);
    }
    long[] squeezed =
        IntStream.range(0, shape.rank()).filter(i -> i != axis).mapToLong(shape::dim).toArray();
    return Optional.of(parts.stream().map(part -> part.reshape(squeezed)).toList());
  }

  /** A scalar is the length of every part but the last. */
  private static long[] lengths(NdArray sizes, long whole) {
    if (sizes.shape().rank() > 0) {
      return sizes.toLongs();
    }
    long each = Math.max(1, sizes.getLong(0));
    return LongStream.range(0, Math.min(Math.ceilDiv(whole, each), MOST_MEMBERS + 1))
        .map(i -> Math.min(each, whole - i * each))
        .toArray();
  }

  private Term joined(List<Term> parts) {
    boolean stacks = call.flag("new_axis");
    int rank = parts.getFirst().rank() + (stacks ? 1 : 0);
    int axis = Math.floorMod(call.attributes().getInt("axis"), rank);
    return stacks ? call.stack(axis, parts) : call.concat(axis, parts);
  }
}
