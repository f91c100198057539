package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Role;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Chooses the order of the forward ops: the file's, except for priorities and ops that only prepare
 * weights.
 */
public final class Schedule {
  private Schedule() {}

  public static void run(Ir ir) {
    List<Op> ops = justInTime(ir);
    boolean prioritised = ops.stream().anyMatch(op -> priority(op) != 0);
    ir.setOps(
        prioritised
            ? Ordering.sorted(ops, Comparator.comparingDouble(Schedule::priority).reversed())
            : ops);
  }

  /** The ops that depend on no streamed input, such as the transpose of a weight. */
  public static Set<Op> independentOfInputs(Ir ir) {
    Marks<Tensor> streamed = Marks.of(ir.inputs().values());
    Set<Op> independent = new LinkedHashSet<>();
    for (Op op : ir.ops()) {
      if (op.readsAny(tensor -> streamed.contains(tensor) || tensor.role() == Role.STATE)) {
        streamed.addAll(op.writes());
      } else {
        independent.add(op);
      }
    }
    return independent;
  }

  /**
   * Exporters often put such ops first, where their results would be live all along; each moves to
   * just before its first reader.
   */
  private static List<Op> justInTime(Ir ir) {
    Set<Op> independent = independentOfInputs(ir);
    Map<Tensor, Integer> firstNeeded = new HashMap<>();
    Map<Op, Integer> position = new HashMap<>();
    for (int i = ir.ops().size() - 1; i >= 0; i--) {
      Op op = ir.ops().get(i);
      int at =
          independent.contains(op)
              ? op.writes().stream()
                  .filter(firstNeeded::containsKey)
                  .mapToInt(t -> firstNeeded.getOrDefault(t, 0))
                  .min()
                  .orElse(i)
              : i;
      position.put(op, at);
      op.reads().forEach(tensor -> firstNeeded.merge(tensor, at, Math::min));
    }
    return ir.ops().stream()
        .sorted(Comparator.comparingInt(op -> position.getOrDefault(op, 0)))
        .toList();
  }

  private static double priority(Op op) {
    return op.context().annotations().schedulePriority();
  }
}
