package dev.tilewright.compiler.training;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.UpdateOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Takes a weight's gradient apart, so that each part can be accumulated where it arises: those of a
 * tied weight in their own stages, the pieces of a serialised matmul one by one, and the rows of a
 * lookup without the zeros between them.
 */
final class GradientParts {
  private final Table<Tensor, Op> producers;
  private final Tally<Tensor> readers;
  private final Set<Tensor> wanted;
  private final boolean sparseLookups;

  /**
   * One addend of a gradient.
   *
   * @param toWeightShape emits the views and the padding that give it the shape of the weight
   * @param sparse whether it touches only some of the weight's elements
   */
  record Part(Tensor value, BiFunction<Emitter, Tensor, Tensor> toWeightShape, boolean sparse) {
    static Part whole(Tensor gradient) {
      return new Part(gradient, (_, x) -> x, false);
    }

    private Part from(Tensor source, BiFunction<Emitter, Tensor, Tensor> first, boolean padded) {
      return new Part(
          source, (emit, x) -> toWeightShape.apply(emit, first.apply(emit, x)), sparse || padded);
    }
  }

  GradientParts(Ir ir) {
    producers = ir.producers();
    readers = ir.readerCounts();
    wanted = ir.wanted();
    sparseLookups =
        ir.settings().get(UpdateOptions.TIED_GATHER)
            && ir.settings().get(UpdateOptions.TIED_ACCUMULATE);
  }

  /** The parts, or the whole gradient where taking it apart would gain nothing. */
  List<Part> of(Tensor gradient) {
    List<Part> parts = new ArrayList<>();
    Deque<Part> pending = new ArrayDeque<>(List.of(Part.whole(gradient)));
    while (!pending.isEmpty()) {
      Part part = pending.removeFirst();
      List<Part> inner = sources(part, part.value.equals(gradient) ? 0 : 1);
      if (inner.isEmpty()) {
        parts.add(part);
      }
      pending.addAll(inner);
    }
    if (parts.size() == 1 && !parts.getFirst().sparse) {
      return List.of(Part.whole(gradient));
    }
    if (parts.size() > 1 && sparseLookups) {
      parts.replaceAll(
          part -> isLookup(part.value) ? part.from(part.value, (_, x) -> x, true) : part);
    }
    long places =
        parts.stream()
            .map(part -> producers.get(part.value))
            .map(
                op ->
                    op == null ? List.of() : List.of(op.placement().ipu(), op.placement().stage()))
            .distinct()
            .count();
    boolean computed = parts.stream().allMatch(part -> producers.containsKey(part.value));
    return computed && (places > 1 || parts.stream().anyMatch(Part::sparse))
        ? parts
        : List.of(Part.whole(gradient));
  }

  private boolean isLookup(Tensor part) {
    return Optional.ofNullable(producers.get(part))
        .map(Op::operator)
        .filter(operator -> operator.is(InternalOp.GATHER_GRAD))
        .isPresent();
  }

  private List<Part> sources(Part part, int ownReaders) {
    Op op = producers.get(part.value);
    Operator operator = op == null ? null : op.operator();
    if (op == null
        || operator == null
        || readers.get(part.value) > ownReaders
        || wanted.contains(part.value)) {
      return List.of();
    }
    if (GradientSums.isSum(op)) {
      return op.reads().stream().map(addend -> part.from(addend, (_, x) -> x, false)).toList();
    }
    if (operator.is("Transpose")) {
      return List.of(
          part.from(op.input(0), (emit, x) -> emit.emit(operator, part.value.info(), x), false));
    }
    if (operator.is("Reshape")) {
      return List.of(
          part.from(
              op.input(0),
              (emit, x) -> Emitter.tensor(emit.term(x).reshape(part.value.shape())),
              false));
    }
    return operator.is("Concat") ? pieces(part, op, operator) : List.of();
  }

  private static List<Part> pieces(Part part, Op concat, Operator operator) {
    int rank = part.value.rank();
    int axis = Math.floorMod(operator.attributes().getInt("axis", 0), rank);
    List<Part> pieces = new ArrayList<>();
    long start = 0;
    for (Tensor piece : concat.reads()) {
      long[] pads = new long[2 * rank];
      pads[axis] = start;
      start += piece.dim(axis);
      pads[rank + axis] = part.value.dim(axis) - start;
      pieces.add(
          part.from(
              piece,
              (emit, x) -> Emitter.tensor(emit.term(x).apply("Pad", emit.longs(pads))),
              true));
    }
    return pieces;
  }
}
