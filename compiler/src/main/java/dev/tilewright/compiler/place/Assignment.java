package dev.tilewright.compiler.place;

import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.model.Annotations;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** One number for each forward op, such as its IPU, completed from the annotations. */
final class Assignment {
  static final int NONE = -1;

  private Assignment() {}

  /**
   * Gives each op its annotated number, or else its producers' highest. An op that only prepares
   * weights goes with its first reader instead, and one with nothing to go by gets 0.
   */
  static int[] inherit(Ir ir, Function<Annotations, OptionalInt> annotation, String what) {
    List<Op> ops = ir.ops();
    int[] numbers = new int[ops.size()];
    List<Op> unannotated = new ArrayList<>();
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = annotation.apply(ops.get(i).context().annotations()).orElse(NONE);
      if (numbers[i] == NONE) {
        unannotated.add(ops.get(i));
      }
    }
    if (unannotated.isEmpty()) {
      return numbers;
    }
    Set<Op> independent = Schedule.independentOfInputs(ir);
    Tally<Tensor> written = new Tally<>(NONE);
    for (int i = 0; i < numbers.length; i++) {
      Op op = ops.get(i);
      if (numbers[i] == NONE) {
        numbers[i] = Math.max(highest(op.reads(), written), independent.contains(op) ? NONE : 0);
      }
      note(op.writes(), numbers[i], written);
    }
    Tally<Tensor> firstReader = new Tally<>(Integer.MAX_VALUE);
    for (int i = numbers.length - 1; i >= 0; i--) {
      if (numbers[i] == NONE) {
        numbers[i] =
            ops.get(i).writes().stream()
                .mapToInt(firstReader::get)
                .filter(number -> number < Integer.MAX_VALUE)
                .min()
                .orElse(0);
      }
      for (Tensor tensor : ops.get(i).reads()) {
        firstReader.put(tensor, Math.min(firstReader.get(tensor), numbers[i]));
      }
    }
    if (unannotated.size() < ops.size()) {
      ir.warn(
          "Nodes with no " + what + " take their producer's: " + Culprits.describe(unannotated),
          "Annotate them to choose it yourself.",
          Culprits.nodes(unannotated));
    }
    return numbers;
  }

  /** The highest number of some tensors, or {@link #NONE}. */
  static int highest(List<Tensor> tensors, Tally<Tensor> numbers) {
    int highest = NONE;
    for (Tensor tensor : tensors) {
      highest = Math.max(highest, numbers.get(tensor));
    }
    return highest;
  }

  static void note(List<Tensor> tensors, int number, Tally<Tensor> numbers) {
    for (Tensor tensor : tensors) {
      numbers.put(tensor, number);
    }
  }

  static boolean anyAnnotated(Ir ir, Function<Annotations, OptionalInt> annotation) {
    return ir.ops().stream()
        .anyMatch(op -> annotation.apply(op.context().annotations()).isPresent());
  }

  /** The bytes of the weights and constants that each op is the first to read. */
  static long[] weightBytes(List<Op> ops) {
    Marks<Tensor> seen = new Marks<>();
    long[] bytes = new long[ops.size()];
    for (int i = 0; i < bytes.length; i++) {
      for (Tensor tensor : ops.get(i).reads()) {
        if (tensor.role().isPersistent() && seen.add(tensor)) {
          bytes[i] += tensor.info().bytes();
        }
      }
    }
    return bytes;
  }
}
