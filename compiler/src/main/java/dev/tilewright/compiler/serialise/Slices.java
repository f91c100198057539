package dev.tilewright.compiler.serialise;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.OpFormula;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.IntStream;

/** Cuts a length into nearly equal slices, and tensors along with it. */
record Slices(long length, int count) {

  /** The size of a slice along an axis that is a multiple of the length. */
  long size(int slice, long extent) {
    return (length / count + (slice < length % count ? 1 : 0)) * (extent / length);
  }

  TensorInfo infoOf(Tensor whole, int axis, int slice) {
    return whole.info().withShape(whole.shape().withDim(axis, size(slice, whole.dim(axis))));
  }

  List<Tensor> split(Emitter emit, Tensor whole, int axis) {
    long[] sizes =
        IntStream.range(0, count).mapToLong(slice -> size(slice, whole.dim(axis))).toArray();
    return OpFormula.tensors(emit.term(whole).split(axis, sizes));
  }

  static void join(Emitter emit, List<Tensor> parts, int axis, Tensor whole) {
    emit.add(
        new Action.Compute(Operator.standard("Concat", Attributes.EMPTY.with("axis", axis))),
        parts,
        List.of(whole));
  }
}
