package dev.tilewright.compiler.decoder;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** The tables that have a row for each position, and so limit the length of a text. */
final class PositionTables {
  /** A table of relative positions serves any length. */
  private static final Pattern NAME =
      Pattern.compile("(?i)(?!.*rel(ative|_)).*(wpe|(?<![a-z])pos(?!t)|cos_cache).*");

  private PositionTables() {}

  /** The rows of the shortest. */
  static OptionalLong limit(Graph graph) {
    return graph.withNestedGraphs().stream()
        .flatMap(each -> each.nodes().stream())
        .flatMapToLong(node -> rowsOf(graph, positionTable(node)).stream())
        .min();
  }

  /** A model with tables for short and long texts chooses between them with an If. */
  private static OptionalLong rowsOf(Graph graph, String table) {
    Optional<Node> producer = graph.producer(table);
    Optional<Initializer> stored =
        graph.initializer(table).or(() -> producer.flatMap(Constants::of));
    return LongStream.concat(
            stored.stream()
                .map(values -> values.info().shape())
                .filter(shape -> shape.rank() == 2)
                .mapToLong(shape -> shape.dim(0)),
            producer.filter(node -> node.is("If")).stream()
                .flatMapToLong(
                    choice ->
                        choice.attributes().subgraphs().values().stream()
                            .filter(branch -> branch.outputs().size() == choice.outputs().size())
                            .flatMapToLong(
                                branch ->
                                    rowsOf(
                                        branch,
                                        branch
                                            .outputs()
                                            .get(choice.outputs().indexOf(table))
                                            .name())
                                        .stream())))
        .max();
  }

  private static String positionTable(Node node) {
    return switch (node.opType()) {
      case "GroupQueryAttention" -> node.input(7);
      case "PagedAttention" -> node.input(8);
      case "SparseAttention" -> node.input(9);
      case "RotaryEmbedding", "MRotaryEmbedding" -> node.input(node.domain().isEmpty() ? 1 : 2);
      case "Gather", "Slice" -> NAME.matcher(node.input(0)).matches() ? node.input(0) : "";
      default -> "";
    };
  }
}
