package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The places where a list of ops can be cut with little crossing the cut. */
public final class Cuts {
  private Cuts() {}

  /**
   * The indices before which the fewest branches are open, widening the choice until there are
   * enough. Tensors that span much of the graph, such as an attention mask, cross every cut alike
   * and are not counted.
   */
  public static List<Integer> narrow(Ir ir, int atLeast) {
    List<Op> ops = ir.ops();
    Tally<Tensor> lastRead = ir.lastReads();
    int[] open = new int[ops.size() + 1];
    for (int i = 0; i < ops.size(); i++) {
      for (Tensor tensor : ops.get(i).writes()) {
        int last = lastRead.get(tensor) < 0 ? i : lastRead.get(tensor);
        if (last - i <= Math.max(16, ops.size() / 2)) {
          open[i + 1]++;
          open[last + 1]--;
        }
      }
    }
    Arrays.parallelPrefix(open, Integer::sum);
    int[] widths = IntStream.range(1, ops.size()).map(i -> open[i]).sorted().toArray();
    int widest =
        widths.length == 0
            ? 0
            : Math.max(1, widths[Math.clamp(atLeast - 1L, 0, widths.length - 1)]);
    return IntStream.range(1, ops.size()).filter(i -> open[i] <= widest).boxed().toList();
  }
}
