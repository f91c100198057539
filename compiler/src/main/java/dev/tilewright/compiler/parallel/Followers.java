package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.serialise.BatchAxes;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The ops that can go on with a split tensor as it is, and so need no collective. */
record Followers(Op op, Operator operator, int ranks) {
  static final int HEADS = 1;

  /** How to split the op when one input is split along an axis. */
  Optional<Division> following(int input, int axis) {
    return Optional.ofNullable(own(input, axis))
        .or(
            () ->
                BatchAxes.of(op, input, axis, ranks)
                    .filter(cut -> cut.join() == BatchAxes.Join.CONCAT)
                    .map(this::of))
        .filter(
            division ->
                division.suits(ranks) && Objects.equals(division.inputs().get(input), axis));
  }

  /** How to split the op so that its result is split along an axis. */
  Optional<Division> giving(int axis) {
    return IntStream.range(0, op.optionalInput(0) == null ? 0 : op.input(0).rank())
        .filter(own -> op.input(0).dim(own) % ranks == 0)
        .boxed()
        .flatMap(own -> following(0, own).stream())
        .filter(division -> division.outputs().getFirst() == axis)
        .findFirst();
  }

  /** Attention is split by heads. Keys with too few heads to split are not listed. */
  Optional<Division> byHeads() {
    if (!operator.is("Attention")
        || op.input(0).rank() != 4
        || op.writes().size() > 1
        || op.optionalInput(4) != null) {
      return Optional.empty();
    }
    long shared = op.input(1).dim(HEADS);
    Map<Integer, Integer> axes =
        new HashMap<>(
            shared % ranks == 0 ? Map.of(0, HEADS, 1, HEADS, 2, HEADS) : Map.of(0, HEADS));
    Tensor mask = op.optionalInput(3);
    if (mask != null && mask.rank() >= 3 && mask.dim(-3) > 1) {
      axes.put(3, mask.rank() - 3);
    }
    return Optional.of(Division.along(op, HEADS, axes))
        .filter(division -> division.suits(ranks) && (shared % ranks == 0 || ranks % shared == 0));
  }

  private @Nullable Division own(int input, int axis) {
    Attributes attributes = operator.attributes();
    int rank = op.input(input).rank();
    if (operator.is(InternalOp.WRITE_STATE) || operator.is("TensorScatter")) {
      return axis > 0 && axis != Math.floorMod(attributes.getInt("axis", -2), rank)
          ? Division.along(op, axis, Map.of(0, axis, 1, axis))
          : null;
    }
    if (operator.is("ScatterND") && input != 1) {
      int fromTheEnd = rank - axis;
      int own = op.input(0).rank() - fromTheEnd;
      return own >= op.input(1).dim(-1)
          ? Division.along(op, own, Map.of(0, own, 2, op.input(2).rank() - fromTheEnd))
          : null;
    }
    if (operator.is("MatMul") && input == 1 && axis == rank - 1 && rank > 1) {
      return Division.along(op, op.output(0).rank() - 1, Map.of(1, axis));
    }
    if (input != 0 || !operator.isStandard()) {
      return null;
    }
    return switch (operator.type()) {
      case "RotaryEmbedding" ->
          rank == 4 && axis == HEADS
              ? Division.along(op, axis, Map.of(0, axis))
              : rank == 3 && axis == 2 && attributes.getLong("num_heads") % ranks == 0
                  ? Division.along(
                      op.with(
                          new Action.Compute(
                              operator.with(
                                  attributes.with(
                                      "num_heads", attributes.getLong("num_heads") / ranks)))),
                      axis,
                      Map.of(0, axis))
                  : null;
      case "Conv" -> byGroups(axis);
      case "LpNormalization" ->
          axis != Math.floorMod(attributes.getInt("axis", -1), rank)
              ? Division.along(op, axis, Map.of(0, axis))
              : null;
      case "Pad" -> isUnpadded(axis) ? Division.along(op, axis, Map.of(0, axis)) : null;
      case "Expand" -> Division.along(op, axis + op.output(0).rank() - rank, Map.of(0, axis));
      case "QuantizeLinear", "DequantizeLinear" -> quantised(axis);
      default -> null;
    };
  }

  /** The groups of a convolution have nothing to do with one another. */
  private @Nullable Division byGroups(int axis) {
    long groups = operator.attributes().getLong("group", 1);
    return axis == 1 && groups % ranks == 0
        ? Division.along(
            op.with(
                new Action.Compute(
                    operator.with(operator.attributes().with("group", groups / ranks)))),
            axis,
            Map.of(0, axis, 1, 0, 2, 0))
        : null;
  }

  private boolean isUnpadded(int axis) {
    NdArray pads = op.optionalInput(1) == null ? null : op.input(1).known();
    return pads != null
        && op.optionalInput(3) == null
        && pads.getLong(axis) == 0
        && pads.getLong(op.input(0).rank() + axis) == 0;
  }

  /** A scale is one number, a vector along an axis, or a block of the tensor's rank. */
  private @Nullable Division quantised(int axis) {
    Tensor scale = op.input(1);
    long block = operator.attributes().getLong("block_size", 0);
    boolean along =
        axis == Math.floorMod(operator.attributes().getInt("axis", 1), op.input(0).rank());
    if (block > 0) {
      return along && op.input(0).dim(axis) % block != 0
          ? null
          : Division.along(op, axis, Map.of(0, axis, 1, axis, 2, axis));
    }
    return Division.along(
        op,
        axis,
        along && scale.info().elements() > 1 ? Map.of(0, axis, 1, 0, 2, 0) : Map.of(0, axis));
  }

  private Division of(BatchAxes.Cut cut) {
    return new Division(
        op,
        IntStream.range(0, cut.inputs().size())
            .filter(i -> cut.inputs().get(i) >= 0)
            .boxed()
            .collect(Collectors.toMap(i -> i, cut.inputs()::get)),
        cut.outputs(),
        Set.of());
  }
}
