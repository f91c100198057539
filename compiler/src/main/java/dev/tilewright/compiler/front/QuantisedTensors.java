package dev.tilewright.compiler.front;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds and converts quantised tensors as an IPU would, which computes only in floats. */
public final class QuantisedTensors {
  private final Table<Tensor, Op> producers;
  private final Map<Tensor, Tensor> packed = new HashMap<>();
  private final List<Op> ops = new ArrayList<>();

  private QuantisedTensors(Ir ir) {
    producers = ir.producers();
  }

  public static void run(Ir ir) {
    QuantisedTensors pass = new QuantisedTensors(ir);
    // In training the integers are where the gradient stops.
    ir.ops().forEach(op -> pass.unpacking(ir.settings().isTraining() ? op : pass.fused(op)));
    ir.setOps(pass.ops);
    Prune.run(ir);
  }

  /**
   * Quantising and at once dequantising only rounds and clamps, in one loop and without integers.
   */
  private Op fused(Op op) {
    Operator operator = op.operator();
    Op before =
        operator != null && operator.is("DequantizeLinear") ? producers.get(op.input(0)) : null;
    Operator earlier = before == null ? null : before.operator();
    if (before == null
        || earlier == null
        || !earlier.is("QuantizeLinear")
        || !op.input(0).type().isInteger()
        || op.input(0).type().bits() != Byte.SIZE
        || before.input(0).type() != op.output(0).type()
        || !isSameScalar(op, before, 1)
        || !isSameScalar(op, before, 2)) {
      return op;
    }
    return new Op(
        new Action.Compute(InternalOp.FAKE_QUANTISE.with(Attributes.EMPTY)),
        before.inputs(),
        op.outputs(),
        op.context());
  }

  private static boolean isSameScalar(Op a, Op b, int input) {
    Tensor x = a.optionalInput(input);
    Tensor y = b.optionalInput(input);
    return x != null
        && y != null
        && x.info().elements() == 1
        && (x.equals(y) || (x.known() != null && x.known().equals(y.known())));
  }

  /** Four-bit weights rest two to a byte. A look-up unpacks only the rows that it picks. */
  private void unpacking(Op op) {
    Operator operator = op.operator();
    if (operator == null || op.reads().stream().noneMatch(QuantisedTensors::canPack)) {
      ops.add(op);
      return;
    }
    Emitter emit = new Emitter(ops, op.context(), op.writes().getFirst().name());
    if (operator.is("Gather")
        && canPack(op.input(0))
        && Math.floorMod(operator.attributes().getInt("axis", 0), op.input(0).rank())
            < op.input(0).rank() - 1) {
      unpack(emit, emit.op(operator, bytesOf(op.input(0)), op.input(1)), op.output(0));
      return;
    }
    ops.add(
        op.substitute(
            tensor ->
                canPack(tensor)
                    ? unpack(emit, bytesOf(tensor), tensor.like(tensor.name()))
                    : tensor));
  }

  private static boolean canPack(Tensor tensor) {
    return tensor.type().isInteger()
        && tensor.type().bits() == 4
        && tensor.initial() != null
        && tensor.known() == null
        && tensor.rank() > 0
        && tensor.dim(-1) % 2 == 0;
  }

  private static Tensor unpack(Emitter emit, Tensor bytes, Tensor fields) {
    emit.add(
        new Action.Compute(InternalOp.UNPACK.with(Attributes.EMPTY)),
        List.of(bytes),
        List.of(fields));
    return fields;
  }

  private Tensor bytesOf(Tensor fields) {
    return packed.computeIfAbsent(
        fields,
        _ -> {
          Buffer.Initial initial = requireNonNull(fields.initial());
          TensorInfo whole = asBytes(initial.whole());
          return Tensor.stored(
              fields.name(),
              asBytes(fields.info()),
              fields.role(),
              new Buffer.Initial(
                  initial.name(),
                  whole,
                  false,
                  () -> NdArray.wrap(whole, initial.data().get().data()),
                  initial.splitAxis()));
        });
  }

  private static TensorInfo asBytes(TensorInfo info) {
    return new TensorInfo(ElementType.UINT8, info.shape().withDim(-1, info.shape().dim(-1) / 2));
  }
}
