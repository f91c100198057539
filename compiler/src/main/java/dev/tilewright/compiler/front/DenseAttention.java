package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Warns of attention that is meant to skip keys, but scores them all and hides some by a mask. */
public final class DenseAttention {
  private DenseAttention() {}

  public static void warn(Ir ir) {
    Map<NodeId, Long> windows =
        ir.model().graph().withNestedGraphs().stream()
            .flatMap(graph -> graph.nodes().stream())
            .filter(node -> windowOf(node) > 0)
            .collect(Collectors.toMap(Node::id, DenseAttention::windowOf, Math::max));
    List<Op> scoring =
        ir.ops().stream()
            .filter(op -> op.origin().type().endsWith("Attention") && keysOf(op) > 0)
            .toList();
    warn(
        ir,
        scoring.stream().filter(op -> op.origin().type().equals("SparseAttention")).toList(),
        "each head's blocks are chosen at run time and would have to be copied out of a shared cache",
        "Shorten the context, or divide the cache with tensorParallel.");
    warn(
        ir,
        scoring.stream()
            .filter(
                op ->
                    keysOf(op) - op.input(0).dim(-2)
                        > windows.getOrDefault(op.origin().node(), Long.MAX_VALUE))
            .toList(),
        "a window is copied out only where that costs less, and never from pages or with a bias",
        "Export the model with sliding_window_cache, whose cache holds only the window.");
  }

  private static long windowOf(Node node) {
    return node.attributes().getLong("local_window_size", -1);
  }

  /** The keys that each query is scored against, or 0 for an op that does not weigh scores. */
  private static long keysOf(Op op) {
    Operator operator = op.operator();
    if (operator != null && operator.is("Attention")) {
      return op.input(1).dim(-2);
    }
    return operator != null && operator.is("Softmax") ? op.input(0).dim(-1) : 0;
  }

  private static void warn(Ir ir, List<Op> dense, String reason, String remedy) {
    if (!dense.isEmpty()) {
      ir.warnOfEstimate(
          "These ops score the whole cache and mask what they leave out, since "
              + reason
              + ": "
              + Culprits.describe(dense),
          remedy,
          Culprits.nodes(dense));
    }
  }
}
