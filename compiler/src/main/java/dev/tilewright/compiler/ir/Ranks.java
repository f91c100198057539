package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.LongStream;

/** What differs between the IPUs of a tensor-parallel group, although they run one program. */
public record Ranks(int count) {
  /** The shape of one rank's part of a tensor. */
  public TensorInfo partOf(TensorInfo whole, int axis) {
    return whole.withShape(whole.shape().withDim(axis, whole.shape().dim(axis) / count));
  }

  /**
   * Each rank's part of a tensor that all of them have. With more ranks than positions, neighbours
   * take the same one.
   */
  public Tensor take(Emitter emit, Tensor whole, int axis) {
    long length = whole.dim(axis);
    NdArray starts =
        NdArray.ofLongs(
            ElementType.INT32,
            Shape.of(count),
            LongStream.range(0, count).map(rank -> rank * length / count).toArray());
    Tensor start =
        Tensor.stored(
            "rank's offset",
            TensorInfo.of(ElementType.INT32, 1),
            Role.CONSTANT,
            new Buffer.Initial("rank's offset", starts.info(), false, () -> starts, 0));
    Attributes region =
        Attributes.EMPTY.withInts("axes", axis).withInts("sizes", Math.ceilDiv(length, count));
    return emit.op(new Operator(Operator.GRAPHCORE, "DynamicSlice", 1, region), whole, start);
  }

  /** The sum of every rank's tensor. */
  public static Tensor sum(Emitter emit, Tensor own, Tensor result) {
    emit.add(
        new Action.Collective(CollectiveKind.ALL_REDUCE, CollectiveGroup.TENSOR),
        List.of(own),
        List.of(result));
    return result;
  }

  /** Joins every rank's part along an axis. */
  public void join(Emitter emit, Tensor part, int axis, Tensor whole) {
    Shape stacked =
        Shape.of(
            LongStream.concat(LongStream.of(count), LongStream.of(part.shape().dims())).toArray());
    Tensor all = Tensor.activation(part.name(), part.info().withShape(stacked));
    emit.add(
        new Action.Collective(CollectiveKind.ALL_GATHER, CollectiveGroup.TENSOR),
        List.of(part),
        List.of(all));

    Tensor ordered =
        part.shape().slice(0, axis).elements() == 1
            ? all
            : Emitter.tensor(emit.term(all).moveFirstAxis(axis));
    emit.add(
        new Action.Compute(Operator.standard("Reshape", Attributes.EMPTY.with("allowzero", 1))),
        List.of(ordered, Emitter.tensor(emit.longs(whole.shape().dims()))),
        List.of(whole));
  }
}
