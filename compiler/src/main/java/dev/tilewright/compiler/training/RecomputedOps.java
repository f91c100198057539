package dev.tilewright.compiler.training;

import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Chooses the forward ops that are recomputed; the others are checkpoints. */
final class RecomputedOps {
  private RecomputedOps() {}

  static Marks<Op> choose(Ir ir, List<Op> forward, Strategy strategy) {
    Settings settings = ir.settings();
    Recomputation type = settings.get(CodeOptions.AUTO_RECOMPUTATION);
    List<Op> chosen =
        strategy.phased() && type != Recomputation.NONE
            ? forward
            : switch (type) {
              case NONE -> List.of();
              case NORM_ONLY ->
                  forward.stream()
                      .filter(op -> op.origin().type().endsWith("Normalization"))
                      .toList();
              case PIPELINE -> forward;
              case RECOMPUTE_ALL ->
                  settings.get(CodeOptions.EXPLICIT_RECOMPUTATION)
                      ? forward
                      : upToLastCheckpoint(forward);
              case STANDARD -> {
                // An op that only prepares a weight can always be repeated, so it needs no
                // checkpoint and uses up no interval.
                Set<Op> independent = Schedule.independentOfInputs(ir);
                yield Stream.concat(
                        independent.stream(),
                        betweenNarrowPoints(
                            forward.stream().filter(op -> !independent.contains(op)).toList())
                            .stream())
                    .toList();
              }
            };
    Marks<Op> automatic = Marks.of(chosen);
    Marks<Op> recomputed = new Marks<>();
    for (Op op : forward) {
      if (op.operator() != null
          && op.context().annotations().recompute().orElse(automatic.contains(op))
          && !Prune.hasSideEffect(op)) {
        recomputed.add(op);
      }
    }
    return recomputed;
  }

  /** What follows the last checkpoint is needed first in the backward pass, so it is kept. */
  private static List<Op> upToLastCheckpoint(List<Op> forward) {
    return forward.subList(
        0,
        IntStream.range(0, forward.size())
            .filter(i -> !forward.get(i).context().annotations().recompute().orElse(true))
            .max()
            .orElse(forward.size()));
  }

  /**
   * PopART's Standard: shrinking intervals, in each of which whatever is live at the narrowest
   * point is kept.
   */
  private static List<Op> betweenNarrowPoints(List<Op> forward) {
    int count = forward.size();
    Map<Tensor, Integer> lastRead = new HashMap<>();
    IntStream.range(0, count)
        .forEach(i -> forward.get(i).reads().forEach(tensor -> lastRead.put(tensor, i)));
    long[] liveAfter = new long[count + 1];
    int[] liveUntil = new int[count];
    for (int i = 0; i < count; i++) {
      for (Tensor tensor : forward.get(i).writes()) {
        int end = lastRead.getOrDefault(tensor, i);
        liveAfter[i] += tensor.info().bytes();
        liveAfter[end] -= tensor.info().bytes();
        liveUntil[i] = Math.max(liveUntil[i], end);
      }
    }
    Arrays.parallelPrefix(liveAfter, Long::sum);
    BitSet points = new BitSet();
    int length = Math.max(1, (int) (0.75 * (Math.floor(Math.sqrt(2.0 * count)) - 1)));
    for (int start = 0; start < count; start += length, length = Math.max(1, length - 1)) {
      points.set(
          IntStream.range(start, Math.min(count, start + length))
              .boxed()
              .min(Comparator.comparingLong(i -> liveAfter[i]))
              .orElseThrow());
    }
    return IntStream.range(0, count)
        .filter(i -> points.nextSetBit(i) < 0 || points.nextSetBit(i) >= liveUntil[i])
        .mapToObj(forward::get)
        .toList();
  }
}
