package dev.tilewright.compiler.tune;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.serialise.SerialiseMatMuls;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Moves on the planned ops: proportions from all ops down to a single one, partials and matmul
 * serialisation.
 */
final class ProportionMoves {
  static final List<Double> LADDER =
      List.of(0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.37, 0.45, 0.52, 0.6, 0.8, 1.0);
  private static final int MOST_SINGLE_OPS = 6;

  private final Situation at;
  private final List<Move> moves = new ArrayList<>();

  private ProportionMoves(Situation at) {
    this.at = at;
  }

  static List<Move> of(Situation at) {
    ProportionMoves builder = new ProportionMoves(at);
    List<OpProfile> planned = at.planned();
    Comparator<OpProfile> hungriest = Comparator.comparingLong(op -> -plan(op).tempBytes());
    List<OpProfile> crowded =
        planned.stream().filter(op -> at.ipuOf(op) == at.fullestIpu()).sorted(hungriest).toList();
    Optional<OpProfile> culprit =
        at.peak()
            .filter(op -> op.plan().isPresent() && op.id().isPresent())
            .or(() -> crowded.stream().findFirst());
    culprit.ifPresent(
        op -> {
          List<OpProfile> alike =
              crowded.stream()
                  .filter(other -> plan(other).problem().equals(plan(op).problem()))
                  .toList();
          builder.lower(op, alike, name(op, alike));
          builder.lower(
              op,
              crowded,
              at.ipus() > 1 ? "every planned op on IPU " + op.ipu() : "every planned op");
          builder.lower(op, List.of(op), name(op, List.of(op)));
          builder.serialise(op, alike);
          if (at.goal().mayHalve()) {
            builder.moves.add(
                Move.either(
                    Topic.PRECISION,
                    "Use half partials in " + name(op, alike),
                    () -> builder.annotate(alike, a -> a.with(Annotations.PARTIALS_TYPE, "half"))));
          }
        });
    List<OpProfile> limited =
        planned.stream()
            .filter(op -> plan(op).limit() != PlanReport.Limit.SLACK)
            .sorted(Comparator.comparingLong(op -> -op.cycles().total()))
            .toList();
    builder.raise(limited, "every op that its limit slows");
    Map<List<Object>, List<OpProfile>> kinds =
        limited.stream()
            .collect(
                Collectors.groupingBy(
                    op -> List.of(op.ipu(), plan(op).problem()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    kinds.values().forEach(alike -> builder.raise(alike, name(alike.getFirst(), alike)));
    limited.stream()
        .limit(MOST_SINGLE_OPS)
        .forEach(op -> builder.raise(List.of(op), name(op, List.of(op))));
    builder.stopSerialising();
    return builder.moves;
  }

  /** The two highest rungs that rule out the present plan, and the lowest but one. */
  private void lower(OpProfile example, List<OpProfile> ops, String what) {
    double used = (double) plan(example).tempBytes() / at.target().bytesPerTile();
    List<Double> rungs = LADDER.reversed().stream().filter(rung -> rung < used).toList();
    IntStream.of(0, 1, rungs.size() - 2)
        .filter(i -> i >= 0 && i < rungs.size())
        .distinct()
        .mapToObj(rungs::get)
        .forEach(
            rung ->
                moves.add(
                    Move.smaller(
                        Topic.PROPORTION,
                        "Lower the proportion of " + what + " to " + rung,
                        () ->
                            set(
                                ops.stream().filter(op -> plan(op).proportion() > rung).toList(),
                                rung))));
  }

  private void raise(List<OpProfile> ops, String what) {
    double least = ops.stream().mapToDouble(op -> plan(op).proportion()).min().orElse(1);
    List<Double> rungs = LADDER.stream().filter(rung -> rung > least + 1e-6).toList();
    IntStream.of(rungs.size() - 1, 0, 1)
        .filter(i -> i >= 0 && i < rungs.size())
        .distinct()
        .mapToObj(rungs::get)
        .forEach(
            rung ->
                moves.add(
                    Move.faster(
                        Topic.PROPORTION,
                        "Raise the proportion of " + what + " to " + rung,
                        () ->
                            set(
                                ops.stream().filter(op -> plan(op).proportion() < rung).toList(),
                                rung))));
  }

  private void serialise(OpProfile op, List<OpProfile> alike) {
    if (!op.type().equals("MatMul")) {
      return;
    }
    int least =
        op.id()
            .flatMap(at.design().model()::node)
            .flatMap(node -> node.annotations().matMulSerialization())
            .map(now -> 2 * now.factor())
            .orElse(4);
    Set<NodeId> nodes = ids(alike);
    List<Op> products =
        at.workshop().forward(at.design()).ops().stream()
            .filter(
                other ->
                    nodes.contains(other.origin().node())
                        && other.operator() != null
                        && other.operator().is("MatMul"))
            .toList();
    for (String mode : List.of("output_channels", "input_channels", "reducing_dim")) {
      int factor =
          IntStream.rangeClosed(least, 2 * least)
              .filter(
                  pieces ->
                      !products.isEmpty()
                          && products.stream().allMatch(product -> divides(product, mode, pieces)))
              .findFirst()
              .orElse(0);
      if (factor == 0) {
        continue;
      }
      moves.add(
          Move.smaller(
              Topic.SERIALISATION,
              "Serialise "
                  + name(op, alike)
                  + " into "
                  + factor
                  + " pieces by "
                  + mode.replace('_', ' '),
              () ->
                  annotate(
                      alike.stream().filter(other -> other.type().equals("MatMul")).toList(),
                      a ->
                          a.with(Annotations.SERIALIZE_MODE, mode)
                              .with(Annotations.SERIALIZE_FACTOR, factor)
                              .with(Annotations.SERIALIZE_PRECISION, 1))));
    }
  }

  /** PopART serialises only operands of two or three axes, and only into equal pieces. */
  private static boolean divides(Op product, String mode, int pieces) {
    return product.reads().stream().allMatch(operand -> operand.rank() == 2 || operand.rank() == 3)
        && SerialiseMatMuls.axisLength(
                    product, new Annotations.MatMulSerialization(mode, pieces, true))
                % pieces
            == 0;
  }

  private void stopSerialising() {
    if (at.design().nodes().anyMatch(node -> node.attributes().has(Annotations.SERIALIZE_MODE))) {
      moves.add(
          Move.faster(
              Topic.SERIALISATION,
              "Stop serialising matmuls",
              () ->
                  at.design()
                      .without(
                          Annotations.SERIALIZE_MODE,
                          Annotations.SERIALIZE_FACTOR,
                          Annotations.SERIALIZE_PRECISION)));
    }
  }

  private Design set(List<OpProfile> ops, double proportion) {
    Attributes change = Attributes.EMPTY.with(Annotations.AVAILABLE_MEMORY, (float) proportion);
    return annotate(ops, a -> a.withAll(change));
  }

  private Design annotate(List<OpProfile> ops, UnaryOperator<Attributes> change) {
    return at.design().annotate(ids(ops)::contains, (_, attributes) -> change.apply(attributes));
  }

  private static Set<NodeId> ids(List<OpProfile> ops) {
    return ops.stream().flatMap(op -> op.id().stream()).collect(Collectors.toSet());
  }

  private static String name(OpProfile op, List<OpProfile> alike) {
    int others = ids(alike).size() - 1;
    return op.type() + " '" + op.node() + "'" + (others > 0 ? " and " + others + " like it" : "");
  }

  private static PlanReport plan(OpProfile op) {
    return op.plan().orElseThrow();
  }
}
