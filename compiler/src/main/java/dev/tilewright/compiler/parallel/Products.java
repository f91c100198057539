package dev.tilewright.compiler.parallel;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ways to split an op that has weights. By columns, each rank gives a part of the result from
 * the whole input. By rows, each takes a part of the input, and their results are summed. One after
 * the other they need a single collective.
 */
record Products(Op op, Operator operator, int ranks) {
  private static final String FP4 = "MatMulBlockQuantizedFp4Weight";
  private static final String FP8 = "MatMulBlockQuantizedFp8Weight";

  /** The weights, if it is an op that can be split by them. */
  Optional<Tensor> weights() {
    return Optional.ofNullable(
            switch (operator.type()) {
              case "MatMul", "Gemm", "MatMulInteger", "Conv", "MatMulNBits", FP4, FP8 ->
                  op.input(1);
              case "MoE", "QMoE" -> op.input(2);
              case "QLinearMatMul" -> op.input(3);
              case "Gather" -> op.input(0);
              default -> null;
            })
        .filter(weights -> weights.rank() > 1);
  }

  Optional<Division> byColumns() {
    int last = op.output(0).rank() - 1;
    return Optional.ofNullable(
            switch (operator.type()) {
              case "MatMul" -> Division.along(op, last, lastAxes(1));
              case "MatMulInteger" -> Division.along(op, last, lastAxes(1, 3));
              case "QLinearMatMul" -> Division.along(op, last, lastAxes(3, 4, 5));
              case "Gemm" -> Division.along(op, last, with(lastAxes(2), 1, flag("transB") ? 0 : 1));
              case "Conv" -> isDense() ? Division.along(op, 1, Map.of(1, 0, 2, 0)) : null;
              case "Gather" ->
                  operator.attributes().getInt("axis", 0) == 0
                      ? Division.along(op, last, lastAxes(0))
                      : null;
              case "MatMulNBits" ->
                  Division.along(dividing(op, "N"), last, Map.of(1, 0, 2, 0, 3, 0, 5, 0));
              case FP4 -> Division.along(op, last, Map.of(1, 0, 2, 0, 5, 0));
              case FP8 -> Division.along(op, last, Map.of(1, 0, 2, 0, 4, 0));
              default -> null;
            })
        .filter(division -> division.suits(ranks));
  }

  Optional<Division> byRows() {
    int last = op.input(0).rank() - 1;
    return Optional.ofNullable(
            switch (operator.type()) {
              case "MatMul", "MatMulInteger" ->
                  Division.summed(op, Map.of(0, last, 1, op.input(1).rank() - 2));
              case "Gemm" ->
                  Division.summed(
                      op, Map.of(0, flag("transA") ? 0 : 1, 1, flag("transB") ? 1 : 0), 2);
              case "Conv" -> isDense() ? Division.summed(op, Map.of(0, 1, 1, 1), 2) : null;
              case "MatMulNBits" -> packedRows(last);
              case FP4 -> floatRows(last, 16, 5);
              case FP8 -> floatRows(last, 128, 4);
              case "MoE" -> experts(2);
              case "QMoE" -> experts(3);
              default -> null;
            })
        .filter(division -> division.suits(ranks));
  }

  /** Each rank takes whole blocks of every column, and whole bytes of their zero points. */
  private @Nullable Division packedRows(int last) {
    long columns = operator.attributes().getLong("N");
    long blocks = op.input(2).info().elements() / columns;
    Tensor zeros = op.optionalInput(3);
    boolean wholeBytes =
        zeros == null
            || zeros.type().isFloat()
            || blocks / ranks * operator.attributes().getLong("bits", 4) % Byte.SIZE == 0;
    List<Tensor> flat = Stream.concat(Stream.of(op.input(2)), Stream.ofNullable(zeros)).toList();
    if (op.optionalInput(4) != null
        || !wholeBytes
        || blocks * operator.attributes().getLong("block_size") != op.input(0).dim(last)
        || flat.stream()
            .anyMatch(tensor -> tensor.initial() == null || tensor.role() != Role.CONSTANT)) {
      return null;
    }
    Op byColumn =
        op.substitute(
            tensor ->
                flat.contains(tensor)
                    ? reshaped(tensor, Shape.of(columns, tensor.info().elements() / columns))
                    : tensor);
    return Division.summed(dividing(byColumn, "K"), Map.of(0, last, 1, 1, 2, 1, 3, 1), 5);
  }

  private @Nullable Division floatRows(int last, long usualBlock, int bias) {
    return op.input(0).dim(last) % operator.attributes().getLong("block_size", usualBlock) == 0
        ? Division.summed(op, Map.of(0, last, 1, 1, 2, 1), bias)
        : null;
  }

  /** Every expert is split: its first layers by columns, and its last by rows. */
  private @Nullable Division experts(int inputsPerLayer) {
    int down = 2 + inputsPerLayer;
    Tensor scales = inputsPerLayer == 3 ? op.optionalInput(3) : null;
    // Weights for a GPU are [expert, input, output].
    boolean transposed =
        scales != null
            && (op.input(2).dim(1) != scales.dim(1)
                || operator.attributes().getString("quant_type", "").contains("fp4"));
    if ((!transposed && op.input(down).dim(1) != op.input(0).dim(-1))
        || operator.attributes().getInt("swiglu_fusion", 0) == 2
        || IntStream.range(11, 14).anyMatch(zeros -> op.optionalInput(zeros) != null)) {
      return null;
    }
    Map<Integer, Integer> axes = new HashMap<>(Map.of(down, transposed ? 1 : 2));
    for (int i = 0; i < inputsPerLayer; i++) {
      int outputs = transposed && i == 0 ? 2 : 1;
      axes.putAll(Map.of(2 + i, outputs, down + inputsPerLayer + i, outputs));
    }
    if (scales != null && op.input(down + 1).rank() == 3) {
      axes.put(down + 1, 2);
    }
    return Division.summed(op, axes, down + inputsPerLayer - 1);
  }

  private static Tensor reshaped(Tensor constant, Shape shape) {
    Buffer.Initial initial = requireNonNull(constant.initial());
    TensorInfo info = constant.info().withShape(shape);
    return Tensor.stored(
        constant.name(),
        info,
        Role.CONSTANT,
        new Buffer.Initial(initial.name(), info, false, () -> initial.data().get().reshape(shape)));
  }

  private Op dividing(Op whole, String size) {
    return whole.with(
        new Action.Compute(
            operator.with(
                operator.attributes().with(size, operator.attributes().getLong(size) / ranks))));
  }

  /** The last axis of those of these inputs that are not broadcast along it. */
  private Map<Integer, Integer> lastAxes(int... inputs) {
    return IntStream.of(inputs)
        .filter(
            i -> op.optionalInput(i) != null && op.input(i).rank() > 0 && op.input(i).dim(-1) > 1)
        .boxed()
        .collect(Collectors.toMap(i -> i, i -> op.input(i).rank() - 1));
  }

  private static Map<Integer, Integer> with(Map<Integer, Integer> axes, int input, int axis) {
    Map<Integer, Integer> more = new HashMap<>(axes);
    more.put(input, axis);
    return more;
  }

  private boolean flag(String name) {
    return operator.attributes().getBoolean(name, false);
  }

  private boolean isDense() {
    return operator.attributes().getInt("group", 1) == 1;
  }
}
