package dev.tilewright.onnx.ops;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** The elements that Slice takes from one axis: {@code count} of them, from {@code start} on. */
public record SliceRange(long start, long step, long count) {
  /** Applies ONNX's rules: negative bounds count from the end, and all bounds are clamped. */
  public static SliceRange of(long size, long start, long end, long step) {
    if (step == 0) {
      throw new IllegalArgumentException("a step of 0 takes no slice");
    }
    if (size == 0) {
      return new SliceRange(0, 1, 0);
    }
    long stride = Math.clamp(step, -size, size);
    long last = step > 0 ? size : size - 1;
    long from = Math.clamp(start < 0 ? start + size : start, 0, last);
    long to = Math.clamp(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
    return new SliceRange(from, stride, Math.max(0, Math.ceilDiv(to - from, stride)));
  }

  /**
   * One range for every axis of the data of a Slice.
   *
   * @param inputs the values of the node's inputs, from the data on; before opset 10 the bounds are
   *     attributes instead
   */
  public static List<SliceRange> of(
      Shape data, Attributes attributes, List<Optional<NdArray>> inputs) {
    long[] starts = bound("starts", 1, attributes, inputs);
    long[] ends = bound("ends", 2, attributes, inputs);
    long[] axes = bound("axes", 3, attributes, inputs);
    long[] steps = bound("steps", 4, attributes, inputs);
    checkLengths(starts.length, ends.length, axes.length, steps.length);
    List<SliceRange> ranges = new ArrayList<>();
    for (long size : data.dims()) {
      ranges.add(new SliceRange(0, 1, size));
    }
    for (int i = 0; i < starts.length; i++) {
      int axis = Axes.normalize(axes.length == 0 ? i : axes[i], data.rank());
      ranges.set(axis, of(data.dim(axis), starts[i], ends[i], steps.length == 0 ? 1 : steps[i]));
    }
    return ranges;
  }

  /** The axes and the steps may be left out. */
  public static void checkLengths(int starts, int ends, int axes, int steps) {
    if (ends != starts || (axes > 0 && axes != starts) || (steps > 0 && steps != starts)) {
      throw new IllegalArgumentException("starts, ends, axes and steps differ in length");
    }
  }

  private static long[] bound(
      String name, int index, Attributes attributes, List<Optional<NdArray>> inputs) {
    Optional<NdArray> input = index < inputs.size() ? inputs.get(index) : Optional.empty();
    return input.map(NdArray::toLongs).orElseGet(() -> attributes.getLongs(name));
  }

  public LongStream positions() {
    return LongStream.range(0, count).map(i -> start + i * step);
  }
}
