package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.SliceRange;
import dev.tilewright.onnx.schema.RuleTable;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The foldable operators that move elements without computing with them. */
final class MovementKernels {
  private MovementKernels() {}

  static void register(RuleTable<Folding.Kernel> kernels) {
    kernels.onnx(
        "Reshape Flatten Squeeze Unsqueeze",
        (call, output) -> output.data().copyFrom(call.array(0).data()));
    kernels.onnx("Expand", MovementKernels::expand);
    kernels.onnx("Transpose", MovementKernels::transpose);
    kernels.onnx("Slice", MovementKernels::slice);
    kernels.onnx("Concat", MovementKernels::concat);
    kernels.onnx("Gather", MovementKernels::gather);
    kernels.onnx("Tile", MovementKernels::tile);
    kernels.onnx("Pad", MovementKernels::pad);
    kernels.onnx("Where", MovementKernels::where);
    kernels.onnx("Trilu", MovementKernels::trilu);
    kernels.onnx("NonZero", MovementKernels::nonZero);
    kernels.onnx("ScatterND", MovementKernels::scatterNd);
    kernels.onnx("ConstantOfShape", MovementKernels::constantOfShape);
  }

  /** Sets each element of {@code output} to the one at its position in {@code input}. */
  private static void take(NdArray input, long[] positions, NdArray output) {
    for (int i = 0; i < positions.length; i++) {
      output.setBits(i, input.getBits(positions[i]));
    }
  }

  /** Copies all of {@code input} into the block of {@code output} that begins at {@code start}. */
  private static void place(NdArray input, long start, NdArray output) {
    long[] positions = Broadcast.positions(input.shape(), start, output.shape().strides());
    for (int i = 0; i < positions.length; i++) {
      output.setBits(positions[i], input.getBits(i));
    }
  }

  static void expand(Call call, NdArray output) {
    take(call.array(0), Broadcast.positions(call.array(0).shape(), output.shape()), output);
  }

  private static void transpose(Call call, NdArray output) {
    long[] strides = call.array(0).shape().strides();
    long[] permuted =
        Arrays.stream(Axes.permutation(call.attributes(), strides.length))
            .mapToLong(axis -> strides[axis])
            .toArray();
    take(call.array(0), Broadcast.positions(output.shape(), 0, permuted), output);
  }

  private static void slice(Call call, NdArray output) {
    Call.needs(IntStream.range(1, call.inputs().size()).allMatch(call::isSettled));
    NdArray input = call.array(0);
    List<SliceRange> ranges = SliceRange.of(input.shape(), call.attributes(), call.constants());
    long[] strides = input.shape().strides();
    long start = 0;
    for (int axis = 0; axis < strides.length; axis++) {
      start += ranges.get(axis).start() * strides[axis];
      strides[axis] *= ranges.get(axis).step();
    }
    take(input, Broadcast.positions(output.shape(), start, strides), output);
  }

  private static void concat(Call call, NdArray output) {
    int axis = call.axis(1, output.shape().rank());
    long offset = 0;
    for (int i = 0; i < call.inputs().size(); i++) {
      place(call.array(i), offset * output.shape().strides()[axis], output);
      offset += call.array(i).shape().dim(axis);
    }
  }

  static void split(Call call, List<NdArray> outputs) {
    NdArray input = call.array(0);
    long[] strides = input.shape().strides();
    int axis = call.axis(0, strides.length);
    long offset = 0;
    for (NdArray output : outputs) {
      take(input, Broadcast.positions(output.shape(), offset * strides[axis], strides), output);
      offset += output.shape().dim(axis);
    }
  }

  private static void gather(Call call, NdArray output) {
    NdArray input = call.array(0);
    NdArray indices = call.array(1);
    int axis = call.axis(0, input.shape().rank());
    long size = input.shape().dim(axis);
    long inner = input.shape().strides()[axis];
    for (long i = 0; i < output.size(); i++) {
      long row = i / inner;
      long index = checkedIndex(indices.getLong(row % indices.size()), size);
      output.setBits(i, input.getBits((row / indices.size() * size + index) * inner + i % inner));
    }
  }

  private static long checkedIndex(long index, long size) {
    Call.check(
        index >= -size && index < size,
        "index %s is out of range for an axis of size %s",
        index,
        size);
    return index < 0 ? index + size : index;
  }

  private static void tile(Call call, NdArray output) {
    Shape shape = call.array(0).shape();
    // Each axis is a pair of axes, along the first of which the input repeats.
    long[] pairs = new long[2 * shape.rank()];
    long[] strides = new long[pairs.length];
    for (int axis = 0; axis < shape.rank(); axis++) {
      pairs[2 * axis] = output.shape().dim(axis) / Math.max(1, shape.dim(axis));
      pairs[2 * axis + 1] = shape.dim(axis);
      strides[2 * axis + 1] = shape.strides()[axis];
    }
    take(call.array(0), Broadcast.positions(Shape.of(pairs), 0, strides), output);
  }

  private static void pad(Call call, NdArray output) {
    long[] pads = call.integers(1, "pads");
    Call.needs(pads.length > 0 && !call.has(3) && call.text("mode").equals("constant"));
    Call.needs(Arrays.stream(pads).allMatch(pad -> pad >= 0));
    NdArray usual = NdArray.scalar(output.type(), call.setting("value"));
    fill(output, call.constant(2).filter(value -> value.size() > 0).orElse(usual));
    long[] strides = output.shape().strides();
    long start = IntStream.range(0, strides.length).mapToLong(i -> pads[i] * strides[i]).sum();
    place(call.array(0), start, output);
  }

  private static void where(Call call, NdArray output) {
    long[] conditions = Broadcast.positions(call.array(0).shape(), output.shape());
    long[] whenTrue = Broadcast.positions(call.array(1).shape(), output.shape());
    long[] whenFalse = Broadcast.positions(call.array(2).shape(), output.shape());
    for (int i = 0; i < conditions.length; i++) {
      boolean holds = call.array(0).getBits(conditions[i]) != 0;
      output.setBits(i, call.array(holds ? 1 : 2).getBits(holds ? whenTrue[i] : whenFalse[i]));
    }
  }

  private static void trilu(Call call, NdArray output) {
    long diagonal = call.has(1) ? call.array(1).getLong(0) : 0;
    boolean upper = call.flag("upper");
    long columns = output.shape().dim(-1);
    for (long i = 0; i < output.size(); i++) {
      long above = i % columns - i / columns % output.shape().dim(-2);
      if (upper ? above >= diagonal : above <= diagonal) {
        output.setBits(i, call.array(0).getBits(i));
      }
    }
  }

  private static void nonZero(Call call, NdArray output) {
    NdArray input = call.array(0);
    long[] strides = input.shape().strides();
    long found = 0;
    for (long i = 0; i < input.size(); i++) {
      if (input.getDouble(i) != 0) {
        for (int axis = 0; axis < strides.length; axis++) {
          output.setLong(
              axis * output.shape().dim(1) + found, i / strides[axis] % input.shape().dim(axis));
        }
        found++;
      }
    }
  }

  private static void scatterNd(Call call, NdArray output) {
    NdArray indices = call.array(1);
    int depth = (int) indices.shape().dim(-1);
    Call.needs(depth > 0 && call.attributes().getString("reduction", "none").equals("none"));
    output.data().copyFrom(call.array(0).data());
    long[] strides = output.shape().strides();
    long inner = strides[depth - 1];
    for (long i = 0; i < call.array(2).size(); i++) {
      long position = i % inner;
      for (int axis = 0; axis < depth; axis++) {
        long index = indices.getLong(i / inner * depth + axis);
        position += checkedIndex(index, output.shape().dim(axis)) * strides[axis];
      }
      output.setBits(position, call.array(2).getBits(i));
    }
  }

  private static void constantOfShape(Call call, NdArray output) {
    if (call.attributes().has("value")) {
      fill(output, call.attributes().getTensor("value").load());
    }
  }

  static void fill(NdArray output, NdArray value) {
    take(value.cast(output.type()), new long[(int) output.size()], output);
  }
}
