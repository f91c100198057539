package dev.tilewright.compiler.serialise;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Limits;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Splits each annotated MatMul into pieces. It runs before differentiation, so the gradients come
 * in the same pieces.
 */
public final class SerialiseMatMuls {
  private SerialiseMatMuls() {}

  public static void run(Ir ir, KnownPieces known) {
    // The slices of a serialised batch are new tensors each time.
    boolean recur = ir.settings().get(SerialisingOptions.BATCH_FACTOR) < 2;
    List<Op> ops = new ArrayList<>(ir.ops().size());
    for (Op op : ir.ops()) {
      Annotations.MatMulSerialization how = wanted(op).orElse(null);
      if (how == null) {
        ops.add(op);
      } else {
        ops.addAll(recur ? known.of(op, how, () -> pieces(op, how, ir)) : pieces(op, how, ir));
      }
    }
    ir.setOps(ops);
  }

  private static Optional<Annotations.MatMulSerialization> wanted(Op op) {
    Operator operator = op.operator();
    return operator != null && operator.is("MatMul")
        ? op.context().annotations().matMulSerialization().filter(how -> how.factor() > 1)
        : Optional.empty();
  }

  private static List<Op> pieces(Op op, Annotations.MatMulSerialization how, Ir ir) {
    List<Op> pieces = new ArrayList<>();
    serialise(op, how, new Emitter(pieces, op.context(), op.output(0).name()));
    // Found now, the kinds pass to every copy.
    pieces.forEach(ir::kindOf);
    return pieces;
  }

  /** The length of the axis along which a MatMul is split. */
  public static long axisLength(Op op, Annotations.MatMulSerialization how) {
    Tensor a = op.input(0);
    Tensor b = op.input(1);
    return a.rank() < 2 || b.rank() < 2
        ? 1
        : switch (how.mode()) {
          case "input_channels" -> a.dim(-2);
          case "output_channels" -> b.dim(-1);
          default -> a.dim(-1);
        };
  }

  private static void serialise(Op op, Annotations.MatMulSerialization how, Emitter emit) {
    Tensor a = op.input(0);
    Tensor b = op.input(1);
    Tensor y = op.output(0);
    String mode = how.mode().toLowerCase(Locale.ROOT);
    long length = axisLength(op, how);
    if (length < how.factor() && op.slice() == Op.WHOLE_BATCH) {
      throw new ModelException(
          Culprits.error(
              "An axis of "
                  + length
                  + " cannot be serialised by "
                  + mode
                  + " into "
                  + how.factor()
                  + " pieces",
              List.of(op),
              "Lower the factor."));
    }
    if (how.factor() > Limits.MATMUL_PIECES) {
      throw new ModelException(
          Culprits.error(
              "The limit is " + Limits.MATMUL_PIECES + " pieces, not " + how.factor(),
              List.of(op),
              "Lower the factor."));
    }
    // A slice of a serialised batch may have fewer rows than the factor.
    Slices slices = new Slices(length, (int) Math.min(length, how.factor()));
    Operator matMul = requireNonNull(op.operator());
    if (slices.count() == 1) {
      emit.add(op.action(), op.inputs(), op.outputs());
      return;
    }
    if (mode.equals("reducing_dim")) {
      List<Tensor> lefts = slices.split(emit, a, a.rank() - 1);
      List<Tensor> rights = slices.split(emit, b, b.rank() - 2);
      TensorInfo partial =
          how.keepPrecision() && y.type() == ElementType.FLOAT16
              ? y.info().withType(ElementType.FLOAT32)
              : y.info();
      Tensor sum = emit.emit(matMul, partial, lefts.getFirst(), rights.getFirst());
      for (int i = 1; i < slices.count(); i++) {
        Tensor piece = emit.emit(matMul, partial, lefts.get(i), rights.get(i));
        Tensor next = i == slices.count() - 1 ? y : sum.like(y.name());
        emit.add(
            new Action.Compute(Operator.standard("Add", Attributes.EMPTY)),
            List.of(sum, piece),
            List.of(next));
        sum = next;
      }
      return;
    }
    boolean rows = mode.equals("input_channels");
    int axis = y.rank() - (rows ? 2 : 1);
    List<Tensor> parts =
        rows ? slices.split(emit, a, a.rank() - 2) : slices.split(emit, b, b.rank() - 1);
    Slices.join(
        emit,
        IntStream.range(0, slices.count())
            .mapToObj(
                i ->
                    emit.emit(
                        matMul,
                        slices.infoOf(y, axis, i),
                        rows ? parts.get(i) : a,
                        rows ? b : parts.get(i)))
            .toList(),
        axis,
        y);
  }
}
