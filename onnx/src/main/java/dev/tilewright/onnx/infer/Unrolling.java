package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Writes a Loop out trip by trip, which gives fixed shapes to one whose values grow as it goes. An
 * instance serves one model, so that nested loops share one budget.
 */
public final class Unrolling {
  private static final long MOST_NODES = 200_000;

  private long nodesLeft = MOST_NODES;

  /**
   * The Loop's results; none if its trips depend on data or are too many.
   *
   * @param trip the body's outputs for its inputs
   */
  public Optional<List<Term>> unroll(Formula loop, UnaryOperator<List<Term>> trip) {
    Graph body = loop.attributes().getGraph("body");
    List<Term> carried = loop.inputs().stream().skip(2).filter(x -> !x.isAbsent()).toList();
    int states = carried.size();
    long nodes = body.nodes().size() + 1L;
    Optional<Long> trips = loop.optional(0).flatMap(count -> count.value().scalar());
    if (trips.filter(count -> count <= nodesLeft / nodes).isEmpty()
        || body.inputs().size() != 2 + states
        || body.outputs().size() <= states) {
      return Optional.empty();
    }
    boolean conditional = loop.optional(1).isPresent();
    Optional<Long> again = conditional ? loop.input(1).value().scalar() : Optional.of(1L);
    List<List<Term>> slices = new ArrayList<>();
    while (slices.size() < trips.get() && !again.equals(Optional.of(0L))) {
      nodesLeft -= nodes;
      if (again.isEmpty() || nodesLeft < 0) {
        return Optional.empty();
      }
      List<Term> arguments = new ArrayList<>();
      arguments.add(loop.index(slices.size()));
      arguments.add(loop.number(ElementType.BOOL, 1));
      arguments.addAll(carried);
      List<Term> outputs = trip.apply(arguments);
      again = conditional ? outputs.getFirst().value().scalar() : again;
      carried = outputs.subList(1, 1 + states);
      slices.add(outputs.subList(1 + states, outputs.size()));
    }
    return withStacks(loop, carried, slices, body.outputs().size() - 1 - states);
  }

  private static Optional<List<Term>> withStacks(
      Algebra algebra, List<Term> carried, List<List<Term>> slicesByTrip, int stacks) {
    List<Term> results = new ArrayList<>(carried);
    for (int i = 0; i < stacks; i++) {
      int stack = i;
      List<Term> slices = slicesByTrip.stream().map(ofTrip -> ofTrip.get(stack)).toList();
      if (slices.stream().map(x -> x.value().info()).distinct().count() != 1
          || !slices.getFirst().value().isStatic()) {
        return Optional.empty();
      }
      results.add(algebra.stack(0, slices));
    }
    return Optional.of(results);
  }
}
