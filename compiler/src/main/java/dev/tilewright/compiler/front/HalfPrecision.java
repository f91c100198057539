package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.Choices.Precision;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stores every float32 tensor as float16. It runs after folding, so shape arithmetic keeps its
 * precision.
 */
public final class HalfPrecision {
  private static final double LARGEST_HALF = 65504;

  private final Map<Tensor, Tensor> narrowed = new HashMap<>();

  private HalfPrecision() {}

  public static void run(Ir ir) {
    if (ir.settings().get(PlanningOptions.PRECISION) != Precision.HALF) {
      return;
    }
    HalfPrecision pass = new HalfPrecision();
    Op.forEachLeaf(
        ir.ops(),
        op -> {
          Operator operator = op.operator();
          if (operator != null && (operator.is("Resize") || operator.is("Upsample"))) {
            // Rounded scales would give another output shape.
            op.reads().stream().skip(1).forEach(scales -> pass.narrowed.put(scales, scales));
          }
        });
    ir.setOps(pass.narrow(ir.ops().stream().map(op -> op.substitute(pass::narrow)).toList()));
    ir.keepHostTypes();
    ir.rebind(pass::narrow);
  }

  private List<Op> narrow(List<Op> ops) {
    return ops.stream()
        .map(
            op -> {
              Operator operator = op.operator();
              return operator != null && operator.is("Cast")
                  ? op.with(
                      new Action.Compute(
                          operator.with(
                              operator.attributes().with("to", op.output(0).type().onnxCode()))))
                  : op.with(op.action().mapBodies(this::narrow));
            })
        .toList();
  }

  private Tensor narrow(Tensor tensor) {
    if (tensor.type() != ElementType.FLOAT32 || tensor.isDynamic()) {
      return tensor;
    }
    return narrowed.computeIfAbsent(
        tensor,
        _ -> {
          TensorInfo half = tensor.info().withType(ElementType.FLOAT16);
          NdArray known = tensor.known();
          Buffer.Initial initial = tensor.initial();
          if (known != null) {
            return Tensor.constant(tensor.name(), saturated(known));
          }
          return initial == null
              ? Tensor.of(tensor.name(), half, tensor.role())
              : Tensor.stored(
                  tensor.name(),
                  half,
                  tensor.role(),
                  new Buffer.Initial(
                      initial.name(), half, false, () -> saturated(initial.data().get())));
        });
  }

  /**
   * Keeps finite values finite: an attention mask of the lowest float32 would otherwise turn into
   * NaN.
   */
  private static NdArray saturated(NdArray wide) {
    TensorInfo info = wide.info().withType(ElementType.FLOAT16);
    NdArray half = info.elements() <= 4096 ? NdArray.zerosOnHeap(info) : NdArray.zeros(info);
    for (long i = 0; i < wide.size(); i++) {
      double value = wide.getDouble(i);
      half.setDouble(
          i, Double.isFinite(value) ? Math.clamp(value, -LARGEST_HALF, LARGEST_HALF) : value);
    }
    return half;
  }
}
