package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Fuses neighbouring transfers on the same tiles into one, which pays its latency once. */
public final class MergeExchanges {
  private MergeExchanges() {}

  public static List<Op> merge(List<Op> ops, Settings settings) {
    if (!settings.get(PhaseOptions.MERGE_EXCHANGE)) {
      return ops;
    }
    List<Op> merged = new ArrayList<>(ops.size());
    int start = 0;
    while (start < ops.size()) {
      Op first = ops.get(start);
      int end = first.action() instanceof Action.Transfer ? endOfRun(ops, start) : start + 1;
      merged.add(
          end == start + 1
              ? first
              : Op.transfer(
                  ops.subList(start, end).stream()
                      .flatMap(op -> ((Action.Transfer) op.action()).moves().stream())
                      .toList(),
                  first.context()));
      start = end;
    }
    return merged;
  }

  private static int endOfRun(List<Op> ops, int start) {
    Op first = ops.get(start);
    Set<Tensor> written = new HashSet<>();
    int end = start;
    while (end < ops.size()
        && belongs(first, ops.get(end))
        && !ops.get(end).readsAny(written::contains)) {
      written.addAll(ops.get(end++).writes());
    }
    return end;
  }

  private static boolean belongs(Op first, Op next) {
    return next.action() instanceof Action.Transfer
        && next.placement().home().equals(first.placement().home())
        && (next.slice() == Op.WHOLE_BATCH) == (first.slice() == Op.WHOLE_BATCH);
  }
}
