package dev.tilewright.compiler.serialise;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * For each operator, whether it can work on slices of a batch, and along which axes of its operands
 * they are cut.
 */
public final class BatchAxes {
  /** The axis of an operand that is not cut. */
  static final int WHOLE = -1;

  /** How the slices' results make up the whole. */
  public enum Join {
    CONCAT,
    SUM,
    MEAN
  }

  /** The axis of each input and of each output. */
  public record Cut(List<Integer> inputs, List<Integer> outputs, Join join) {}

  private final Op op;
  private final Operator operator;
  private final int lead;
  private final int axis;
  private final long batch;

  private BatchAxes(Op op, Operator operator, int lead, int axis, long batch) {
    this.op = op;
    this.operator = operator;
    this.lead = lead;
    this.axis = axis;
    this.batch = batch;
  }

  /**
   * How to cut an op so that the given input is cut along the given axis, if that leaves its
   * results the same.
   */
  public static Optional<Cut> of(Op op, int input, int axis, long batch) {
    Operator operator = op.operator();
    return operator == null || op.outputs().isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(new BatchAxes(op, operator, input, axis, batch).cut());
  }

  private @Nullable Cut cut() {
    String type = operator.type();
    Attributes attributes = operator.attributes();
    if (operator.is(Trait.POINTWISE)) {
      return broadcasting(0);
    }
    if (operator.is(Trait.PER_SAMPLE)) {
      return only(
          axis == 0 && op.writes().size() == 1 && !attributes.getBoolean("training_mode", false),
          0);
    }
    if (operator.is(Trait.RESHAPE)) {
      return reshape();
    }
    if (operator.is(Trait.REDUCTION)) {
      return reduction();
    }
    return switch (type) {
      case "MatMul" -> matMul();
      case "Gemm" ->
          lead == 0 && axis == 0 && !attributes.getBoolean("transA", false)
              ? cut(i -> i == 0 ? 0 : i == 1 ? WHOLE : aligned(i, 0), 0)
              : null;
      case "Softmax", "LogSoftmax" ->
          only(operator.opset() < 13 ? axis < ownAxis(1) : axis != ownAxis(-1), axis);
      case "LayerNormalization", "RMSNormalization" -> axis < ownAxis(-1) ? broadcasting(0) : null;
      case "Transpose" ->
          only(
              true,
              IntStream.of(Axes.permutation(attributes, rank())).boxed().toList().indexOf(axis));
      case "Concat" -> axis != ownAxis(0) ? cut(_ -> axis, axis) : null;
      case "Split" -> only(axis != ownAxis(0), axis);
      case "Slice" ->
          only(op.output(0).dim(axis) == op.input(0).dim(axis) && !sliceMentionsAxis(), axis);
      case "Gather" -> gather();
      case "LSTM", "GRU", "RNN" ->
          lead == 0 && axis == 1 && !attributes.getBoolean("layout", false)
              ? new Cut(
                  each(i -> i == 0 || i == 5 || i == 6 ? 1 : i == 4 ? 0 : WHOLE),
                  List.of(2, 1, 1),
                  Join.CONCAT)
              : null;
      case "L1", "IdentityLoss", "Nll" -> loss();
      default -> null;
    };
  }

  private Cut broadcasting(int output) {
    int result = axis + op.output(output).rank() - rank();
    return cut(i -> aligned(i, result), result);
  }

  /**
   * An input's axis that lines up with one of the result's, unless the input is broadcast along it.
   */
  private int aligned(int input, int resultAxis) {
    int own = resultAxis - op.output(0).rank() + op.input(input).rank();
    return own >= 0 && op.input(input).dim(own) != 1 ? own : WHOLE;
  }

  private @Nullable Cut matMul() {
    if (op.input(0).rank() < 2 || op.input(1).rank() < 2) {
      return null;
    }
    if (axis < rank() - 2) {
      return broadcasting(0);
    }
    return only(axis == rank() - 2, op.output(0).rank() - 2);
  }

  /**
   * The slices stay apart if some axis of the result starts where the batch axis does and is a
   * multiple of the batch.
   */
  private @Nullable Cut reshape() {
    Shape result = op.output(0).shape();
    long before = op.input(0).shape().slice(0, axis).elements();
    return IntStream.range(0, result.rank())
        .filter(
            i ->
                result.slice(0, i).elements() == before
                    && result.dim(i) % batch == 0
                    && result.dim(i) > 0)
        .mapToObj(i -> Optional.ofNullable(only(true, i)))
        .findFirst()
        .flatMap(cut -> cut)
        .orElse(null);
  }

  private @Nullable Cut reduction() {
    Tensor given = op.optionalInput(1);
    if (lead != 0 || (given != null && given.known() == null)) {
      return null;
    }
    int[] reduced =
        Axes.reduced(
            operator.attributes(),
            Optional.ofNullable(given == null ? null : given.known()),
            rank());
    if (IntStream.of(reduced).noneMatch(i -> i == axis)) {
      return only(
          true,
          op.output(0).rank() == rank()
              ? axis
              : axis - (int) IntStream.of(reduced).filter(i -> i < axis).count());
    }
    Join join =
        operator.is("ReduceSum")
            ? Join.SUM
            : operator.is("ReduceMean") && op.output(0).type().isFloat() ? Join.MEAN : null;
    return join == null ? null : new Cut(each(i -> i == 0 ? axis : WHOLE), List.of(WHOLE), join);
  }

  private @Nullable Cut gather() {
    int gathered = Math.floorMod(operator.attributes().getInt("axis", 0), op.input(0).rank());
    if (lead == 1) {
      return cut(i -> i == 1 ? axis : WHOLE, gathered + axis);
    }
    return only(axis != gathered, axis < gathered ? axis : axis + op.input(1).rank() - 1);
  }

  private @Nullable Cut loss() {
    String reduction = operator.attributes().getString("reduction", "Mean");
    boolean likelihood = operator.type().equals("Nll");
    // With ignored samples each slice's mean has another denominator.
    if (likelihood
        && (axis >= op.input(1).rank()
            || (reduction.equals("Mean") && operator.attributes().has("ignoreIndex")))) {
      return null;
    }
    return reduction.equals("None")
        ? cut(_ -> axis, axis)
        : new Cut(each(_ -> axis), List.of(WHOLE), reduction.equals("Sum") ? Join.SUM : Join.MEAN);
  }

  private boolean sliceMentionsAxis() {
    Tensor given = op.optionalInput(3);
    NdArray known = given == null ? null : given.known();
    long[] axes = known != null ? known.toLongs() : operator.attributes().getLongs("axes");
    return axes.length == 0
        || LongStream.of(axes).anyMatch(other -> Math.floorMod(other, rank()) == axis);
  }

  /** Cuts the first input alone, if a condition holds. */
  private @Nullable Cut only(boolean possible, int resultAxis) {
    return possible && lead == 0 ? cut(i -> i == 0 ? axis : WHOLE, resultAxis) : null;
  }

  private Cut cut(IntUnaryOperator inputAxis, int resultAxis) {
    return new Cut(
        each(inputAxis), Collections.nCopies(op.outputs().size(), resultAxis), Join.CONCAT);
  }

  private List<Integer> each(IntUnaryOperator inputAxis) {
    return IntStream.range(0, op.inputs().size())
        .map(i -> op.optionalInput(i) == null ? WHOLE : inputAxis.applyAsInt(i))
        .boxed()
        .toList();
  }

  private int ownAxis(int fallback) {
    return Math.floorMod(operator.attributes().getInt("axis", fallback), rank());
  }

  private int rank() {
    return op.input(lead).rank();
  }
}
