package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How the ranks of a group share one op.
 *
 * @param op what each rank runs, still on the whole tensors
 * @param inputs the axis along which each input is split; one that is not listed is whole
 * @param outputs the axis along which each result is split; none when the ranks' results are summed
 * @param shared the inputs that are added to a sum, so that each rank adds only its share
 */
record Division(Op op, Map<Integer, Integer> inputs, List<Integer> outputs, Set<Integer> shared) {
  static Division along(Op op, int axis, Map<Integer, Integer> inputs) {
    return new Division(op, inputs, Collections.nCopies(op.outputs().size(), axis), Set.of());
  }

  static Division summed(Op op, Map<Integer, Integer> inputs, Integer... shared) {
    return new Division(op, inputs, List.of(), Set.of(shared));
  }

  /** Whether everything that is split divides evenly. */
  boolean suits(int ranks) {
    return inputs.entrySet().stream()
            .allMatch(input -> divides(op.optionalInput(input.getKey()), input.getValue(), ranks))
        && IntStream.range(0, Math.min(outputs.size(), op.outputs().size()))
            .allMatch(i -> divides(op.optionalOutput(i), outputs.get(i), ranks));
  }

  private static boolean divides(@Nullable Tensor tensor, int axis, int ranks) {
    return tensor == null
        || (axis >= 0
            && axis < tensor.rank()
            && tensor.dim(axis) > 0
            && tensor.dim(axis) % ranks == 0);
  }
}
