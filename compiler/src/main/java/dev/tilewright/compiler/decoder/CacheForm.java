package dev.tilewright.compiler.decoder;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * How long the input of a cache must be.
 *
 * @param capacity the positions that it needs at most: its window, if it drops the earlier ones
 * @param buffer whether a step writes into it, so that it needs room for the new tokens too; any
 *     other cache comes out longer
 */
record CacheForm(long capacity, boolean buffer) {
  static CacheForm of(Graph graph, String cache) {
    List<Node> readers = graph.consumers(cache);
    return new CacheForm(
        readers.stream()
            .map(Node::attributes)
            .filter(attributes -> attributes.getBoolean("sliding_window_cache", false))
            .mapToLong(attributes -> attributes.getLong("local_window_size", -1))
            .filter(window -> window > 0)
            .max()
            .orElse(Long.MAX_VALUE),
        readers.stream().anyMatch(reader -> writesInto(graph, reader)));
  }

  long length(Decoder.Step step) {
    return Math.min(capacity, step.past() + (buffer ? step.tokens() : 0));
  }

  /** The earlier tokens that fit beside some new ones. */
  long past(long length, long tokens) {
    return buffer ? Math.max(0, length - tokens) : length;
  }

  private static boolean writesInto(Graph graph, Node reader) {
    return switch (reader.opType()) {
      case "GroupQueryAttention" -> dependsOnValues(graph, reader.input(6));
      case "SparseAttention" -> dependsOnValues(graph, reader.input(7));
      case "MultiHeadAttention" -> !reader.input(8).isEmpty();
      case "TensorScatter" -> true;
      default -> reader.attributes().getBoolean("past_present_share_buffer", false);
    };
  }

  /** Whether a total length arrives only at run time, too late to size the output. */
  private static boolean dependsOnValues(Graph graph, String total) {
    Set<String> sources = new HashSet<>();
    Deque<String> open = new ArrayDeque<>(List.of(total));
    while (!open.isEmpty()) {
      String tensor = open.pop();
      if (sources.add(tensor)) {
        graph
            .producer(tensor)
            .filter(node -> !node.is("Shape") && !node.is("Size"))
            .ifPresent(node -> open.addAll(node.inputs()));
      }
    }
    return graph.requiredInputs().stream().anyMatch(input -> sources.contains(input.name()));
  }
}
