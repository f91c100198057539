package dev.tilewright.compiler.training;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.UpdateOptions;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Gives sums of partial gradients the form that PopART does. Differentiation adds the parts one by
 * one. Parts that only pad slices which tile the tensor become a concatenation, as under PopART's
 * PadSum pattern; any other three or more wait for a single Sum, unless sums are to be decomposed.
 */
public final class GradientSums {
  private final Table<Tensor, Op> producers;
  private final Tally<Tensor> readers;
  private final Set<Tensor> wanted;
  private final boolean decomposed;

  private GradientSums(Ir ir) {
    producers = ir.producers();
    readers = ir.readerCounts();
    wanted = ir.wanted();
    decomposed =
        ir.settings().get(UpdateOptions.DECOMPOSE_SUMS)
            || ir.settings().get(SerialisingOptions.BATCH_FACTOR) > 1;
  }

  public static void run(Ir ir) {
    GradientSums pass = new GradientSums(ir);
    Marks<Op> absorbed = new Marks<>();
    Marks<Op> replaced = new Marks<>();
    List<Op> ops = new ArrayList<>(ir.ops().size());
    for (Op op : ir.ops().reversed()) {
      if (!replaced.contains(op)) {
        ops.add(isSum(op) && !absorbed.contains(op) ? pass.rewritten(op, absorbed, replaced) : op);
      }
    }
    Collections.reverse(ops);
    ir.setOps(ops);
  }

  static boolean isSum(Op op) {
    Operator operator = op.operator();
    return operator != null
        && op.pass() == Pass.BACKWARD
        && (operator.is("Add") || operator.is("Sum"))
        && !op.readsAny(part -> !part.info().equals(op.output(0).info()));
  }

  /** Notes the earlier links of the chain as absorbed and, if they become idle, as replaced. */
  private Op rewritten(Op sum, Marks<Op> absorbed, Marks<Op> replaced) {
    List<Op> links = new ArrayList<>();
    Deque<Tensor> parts = new ArrayDeque<>();
    for (Op link = sum; link != null; ) {
      links.add(link);
      link.reads().reversed().forEach(parts::addFirst);
      Tensor first = parts.getFirst();
      Op earlier = producers.get(first);
      boolean chained =
          earlier != null
              && isSum(earlier)
              && readers.get(first) == 1
              && !wanted.contains(first)
              && first.name().equals(sum.output(0).name())
              && earlier.placement().equals(sum.placement());
      link = chained ? earlier : null;
      if (chained) {
        parts.removeFirst();
      }
    }
    List<Tensor> all = List.copyOf(parts);
    Op result =
        concatenation(sum, all)
            .orElseGet(
                () ->
                    decomposed || all.size() < 3
                        ? sum
                        : replacing(sum, "Sum", Attributes.EMPTY, all));
    (result.equals(sum) ? absorbed : replaced).addAll(links);
    return result;
  }

  /** A slice's gradient with the zeros before and after it on each axis. */
  @SuppressWarnings("ArrayRecordComponent") // It never leaves this pass, and is not compared.
  private record Padded(Tensor piece, long[] pads) {
    int firstPaddedAxis() {
      return IntStream.range(0, pads.length).filter(i -> pads[i] != 0).findFirst().orElse(0)
          % piece.rank();
    }
  }

  private Optional<Op> concatenation(Op sum, List<Tensor> parts) {
    List<Padded> pieces = new ArrayList<>();
    for (Tensor part : parts) {
      Op pad = producers.get(part);
      Operator operator = pad == null ? null : pad.operator();
      if (pad == null
          || operator == null
          || !operator.is("Pad")
          || pad.reads().size() != 2
          || part.rank() == 0
          || !operator.attributes().getString("mode", "constant").equals("constant")
          || !pad.placement().equals(sum.placement())) {
        return Optional.empty();
      }
      NdArray pads = pad.input(1).known();
      if (pads == null) {
        return Optional.empty();
      }
      pieces.add(new Padded(pad.input(0), pads.toLongs()));
    }
    int axis = pieces.getFirst().firstPaddedAxis();
    Tensor whole = sum.output(0);
    pieces.sort(Comparator.comparingLong(padded -> padded.pads[axis]));
    long end = 0;
    for (Padded padded : pieces) {
      long others =
          LongStream.of(padded.pads).map(Math::abs).sum()
              - padded.pads[axis]
              - padded.pads[whole.rank() + axis];
      if (padded.pads[axis] != end || others != 0) {
        return Optional.empty();
      }
      end += padded.piece.dim(axis);
    }
    return end != whole.dim(axis)
        ? Optional.empty()
        : Optional.of(
            replacing(
                sum,
                "Concat",
                Attributes.EMPTY.with("axis", axis),
                pieces.stream().map(Padded::piece).toList()));
  }

  private static Op replacing(Op sum, String type, Attributes attributes, List<Tensor> inputs) {
    return new Op(
        new Action.Compute(Operator.standard(type, attributes)),
        inputs,
        sum.outputs(),
        sum.context());
  }
}
