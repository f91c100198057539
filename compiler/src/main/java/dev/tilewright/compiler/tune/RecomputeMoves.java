package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Moves on recomputation and its checkpoints. */
final class RecomputeMoves {
  /** A checkpoint may lie this share of a segment from its even place, to find a narrow one. */
  private static final double LEEWAY = 0.4;

  private RecomputeMoves() {}

  /** The segments that make the checkpoints about as large as the one segment that is live. */
  static int usualSegments(ForwardOrder order) {
    double all = order.computedBefore()[order.nodes().size()];
    return Math.max(
        2, (int) Math.round(Math.sqrt(all / Math.max(1, checkpointBytes(order)) * 0.75)));
  }

  /** The mean size of a checkpoint. */
  static double checkpointBytes(ForwardOrder order) {
    double[] crossing = order.crossing();
    return places(order, 16, order.nodes().size()).stream()
        .mapToDouble(place -> crossing[place])
        .average()
        .orElse(1);
  }

  /** The design recomputing the nodes before {@code end}, in about so many segments. */
  static Design recomputing(Design design, ForwardOrder order, int segments, int end) {
    double[] crossing = order.crossing();
    Set<NodeId> kept = new HashSet<>();
    NavigableSet<Integer> places = new TreeSet<>(places(order, segments, end));
    for (ForwardOrder.Result result : order.results()) {
      for (Integer place = places.higher(result.node());
          place != null && place <= result.lastReader();
          place = places.higher(place)) {
        if (4.0 * result.bytes() >= crossing[place]) {
          kept.add(order.nodes().get(result.node()));
        }
      }
    }
    Attributes checkpoint =
        Attributes.EMPTY.with(Annotations.RECOMPUTE, Annotations.CHECKPOINT_CODE);
    return design
        .annotate(
            _ -> true,
            (id, attributes) ->
                kept.contains(id)
                    ? attributes.withAll(checkpoint)
                    : attributes.without(Annotations.RECOMPUTE))
        .with(
            CodeOptions.AUTO_RECOMPUTATION,
            design.settings().get(PlacementOptions.PIPELINING)
                ? Recomputation.PIPELINE
                : Recomputation.RECOMPUTE_ALL);
  }

  static Design keepingAll(Design design) {
    return design
        .without(Annotations.RECOMPUTE)
        .withoutKeys(CodeOptions.AUTO_RECOMPUTATION.key()::equals);
  }

  /** The narrowest place near the end of each stretch that computes an equal share of the bytes. */
  private static List<Integer> places(ForwardOrder order, int segments, int end) {
    double[] before = order.computedBefore();
    double[] crossing = order.crossing();
    double each = before[end] / segments;
    int last = Math.min(end, order.nodes().size() - 1);
    List<Integer> places = new ArrayList<>();
    int first = 1;
    for (int segment = 1;
        segment <= (end < order.nodes().size() ? segments : segments - 1);
        segment++) {
      double aim = segment * each;
      while (first <= last && aim - before[first] > LEEWAY * each) {
        first++;
      }
      IntStream.rangeClosed(first, last)
          .takeWhile(place -> before[place] - aim <= LEEWAY * each)
          .boxed()
          .min(
              Comparator.<Integer>comparingDouble(place -> crossing[place])
                  .thenComparingDouble(place -> Math.abs(before[place] - aim)))
          .ifPresent(places::add);
    }
    return places.stream().distinct().toList();
  }

  /** The move that makes the activations smaller: to recompute at all, or with more checkpoints. */
  static List<Move> smaller(Situation at) {
    return of(at).stream().filter(move -> move.effect() == Move.Effect.SMALLER).toList();
  }

  static List<Move> of(Situation at) {
    if (!at.settings().isTraining()) {
      return List.of();
    }
    Design design = at.design();
    Recomputation now = at.settings().get(CodeOptions.AUTO_RECOMPUTATION);
    List<Move> moves = new ArrayList<>();
    if (at.phases() == 0) {
      checkpoints(at, now, moves);
    } else if (now == Recomputation.NONE) {
      moves.add(
          Move.smaller(
              Topic.RECOMPUTATION,
              "Recompute each phase",
              () -> design.with(CodeOptions.AUTO_RECOMPUTATION, Recomputation.STANDARD)));
    }
    if (now == Recomputation.NONE) {
      moves.add(
          Move.smaller(
              Topic.RECOMPUTATION,
              "Recompute the normalisations",
              () -> design.with(CodeOptions.AUTO_RECOMPUTATION, Recomputation.NORM_ONLY)));
    } else {
      moves.add(Move.faster(Topic.RECOMPUTATION, "Recompute nothing", () -> keepingAll(design)));
    }
    return moves;
  }

  private static void checkpoints(Situation at, Recomputation now, List<Move> moves) {
    ForwardOrder order = at.order();
    int all = order.nodes().size();
    Set<NodeId> marked =
        at.design()
            .nodes()
            .filter(node -> !node.annotations().recompute().orElse(true))
            .map(Node::id)
            .collect(Collectors.toSet());
    int[] places =
        IntStream.range(0, all).filter(i -> marked.contains(order.nodes().get(i))).toArray();
    if (now == Recomputation.NONE || places.length == 0) {
      moves.add(move(at, Move.Effect.SMALLER, usualSegments(order), all));
      return;
    }
    // Outside a pipeline, what follows the last checkpoint is kept.
    int end = now == Recomputation.PIPELINE ? all : places[places.length - 1] + 1;
    int segments = places.length + (end == all ? 1 : 0);
    moves.add(move(at, Move.Effect.SMALLER, segments * 3 / 2 + 1, end));
    if (end < all) {
      moves.add(move(at, Move.Effect.SMALLER, Math.max(usualSegments(order), segments + 2), all));
      for (int dropped : new int[] {1, 2}) {
        if (places.length > dropped) {
          Set<NodeId> tail =
              IntStream.range(places.length - dropped, places.length)
                  .mapToObj(i -> order.nodes().get(places[i]))
                  .collect(Collectors.toSet());
          moves.add(
              Move.faster(
                  Topic.RECOMPUTATION,
                  "Recompute only up to checkpoint " + (places.length - dropped),
                  () ->
                      at.design()
                          .annotate(
                              tail::contains,
                              (_, attributes) -> attributes.without(Annotations.RECOMPUTE))));
        }
      }
    }
    if (segments > 2) {
      moves.add(move(at, Move.Effect.EITHER, segments * 2 / 3, end));
    }
  }

  private static Move move(Situation at, Move.Effect effect, int segments, int end) {
    return new Move(
        "Recompute in " + segments + " segments between checkpoints",
        effect,
        () -> recomputing(at.design(), at.order(), segments, end),
        Topic.RECOMPUTATION);
  }
}
