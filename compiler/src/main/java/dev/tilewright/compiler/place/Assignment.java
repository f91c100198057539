package dev.tilewright.compiler.place;

import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.model.Annotations;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** One number for each forward op, such as its IPU, completed from the annotations. */
final class Assignment {
  private Assignment() {}

  /**
   * Gives each op its annotated number, or else its producers' highest. An op that only prepares
   * weights goes with its first reader instead, and one with nothing to go by gets 0.
   */
  static Map<Op, Integer> inherit(
      Ir ir, Function<Annotations, OptionalInt> annotation, String what) {
    Map<Op, Integer> numbers = HashMap.newHashMap(ir.ops().size());
    ir.ops()
        .forEach(
            op ->
                annotation
                    .apply(op.context().annotations())
                    .ifPresent(own -> numbers.put(op, own)));
    if (numbers.size() == ir.ops().size()) {
      return numbers;
    }
    Map<Tensor, Op> producers = ir.producers();
    Set<Op> independent = Schedule.independentOfInputs(ir);
    List<Op> unannotated = new ArrayList<>();
    for (Op op : ir.ops()) {
      if (!numbers.containsKey(op)) {
        unannotated.add(op);
        OptionalInt inherited = highestProducer(op, producers, numbers);
        if (inherited.isPresent() || !independent.contains(op)) {
          numbers.put(op, inherited.orElse(0));
        }
      }
    }

    Map<Tensor, Integer> firstReader = new HashMap<>();
    for (Op op : ir.ops().reversed()) {
      int number =
          numbers.computeIfAbsent(
              op,
              _ ->
                  op.writes().stream()
                      .flatMap(t -> Stream.ofNullable(firstReader.get(t)))
                      .min(Comparator.naturalOrder())
                      .orElse(0));
      op.reads().forEach(tensor -> firstReader.merge(tensor, number, Math::min));
    }
    if (!unannotated.isEmpty() && unannotated.size() < ir.ops().size()) {
      ir.warn(
          "Nodes with no " + what + " take their producer's: " + Culprits.describe(unannotated),
          "Annotate them to choose it yourself.",
          Culprits.nodes(unannotated));
    }
    return numbers;
  }

  static OptionalInt highestProducer(Op op, Map<Tensor, Op> producers, Map<Op, Integer> numbers) {
    OptionalInt highest = OptionalInt.empty();
    for (Tensor tensor : op.reads()) {
      Op producer = producers.get(tensor);
      Integer number = producer == null ? null : numbers.get(producer);
      if (number != null && number >= highest.orElse(number)) {
        highest = OptionalInt.of(number);
      }
    }
    return highest;
  }

  static boolean anyAnnotated(Ir ir, Function<Annotations, OptionalInt> annotation) {
    return ir.ops().stream()
        .anyMatch(op -> annotation.apply(op.context().annotations()).isPresent());
  }

  /** The bytes of the weights and constants that each op is the first to read. */
  static long[] weightBytes(List<Op> ops) {
    Set<Tensor> seen = new HashSet<>();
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
