package dev.tilewright.onnx.ops;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** How a kernel slides over the spatial axes of a convolution or pooling, with padding resolved. */
public record Window(List<Axis> axes) {
  /**
   * One spatial axis. For a transposed convolution the pads are cut from the output, and {@code
   * outputPadding} is added to its end.
   */
  public record Axis(
      long input,
      long kernel,
      long stride,
      long dilation,
      long padBegin,
      long padEnd,
      long outputPadding,
      long output) {
    /** The distance from the kernel's first tap to its last, inclusive. */
    public long span() {
      return Window.span(kernel, dilation);
    }

    /** Where one tap of one window lies, counted from the first element of the input. */
    public long position(long window, long tap) {
      return window * stride + tap * dilation - padBegin;
    }

    public LongStream positions(long window) {
      return LongStream.range(0, kernel).map(tap -> position(window, tap));
    }

    public boolean isInside(long position) {
      return position >= 0 && position < input;
    }

    /** The position after the last tap of the last window. */
    public long reach() {
      return position(output - 1, kernel - 1) + 1;
    }

    /** How many taps of a window count towards its mean. */
    public long counted(long window, boolean withPads) {
      return positions(window).filter(at -> withPads ? at < input + padEnd : isInside(at)).count();
    }
  }

  public Window {
    axes = List.copyOf(axes);
  }

  /** The window of Conv and its integer forms, on data [N, C, ...] with weights [M, C/g, ...]. */
  public static Window conv(Attributes attributes, Shape data, Shape weights) {
    return slide(attributes, data, kernelOf(attributes, data, weights), false);
  }

  /** The window of MaxPool, AveragePool or LpPool on data [N, C, ...]. */
  public static Window pool(Attributes attributes, Shape data) {
    return slide(
        attributes, data, perAxis(attributes, "kernel_shape", spatialRank(data), 0, 1), true);
  }

  /** The window of ConvTranspose, on data [N, C, ...] with weights [C, M/g, ...]. */
  public static Window convTranspose(Attributes attributes, Shape data, Shape weights) {
    long[] kernel = kernelOf(attributes, data, weights);
    int rank = kernel.length;
    long[] strides = perAxis(attributes, "strides", rank, 1, 1);
    long[] dilations = perAxis(attributes, "dilations", rank, 1, 1);
    long[] pads = perAxis(attributes, "pads", 2 * rank, 0, 0);
    long[] extra = perAxis(attributes, "output_padding", rank, 0, 0);
    long[] wanted = attributes.getLongs("output_shape");
    String mode = autoPad(attributes);
    List<Axis> axes = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      long input = data.dim(i + 2);
      long full =
          Math.multiplyExact(strides[i], input - 1) + extra[i] + span(kernel[i], dilations[i]);
      long begin = pads[i];
      long output = full - begin - pads[i + rank];
      if (wanted.length >= rank || mode.startsWith("SAME")) {
        output = wanted.length >= rank ? wanted[wanted.length - rank + i] : input * strides[i];
        long total = Math.max(0, full - output);
        begin = mode.equals("SAME_UPPER") ? total / 2 : total - total / 2;
      }
      long end = full - begin - output;
      axes.add(
          new Axis(
              input,
              kernel[i],
              strides[i],
              dilations[i],
              begin,
              Math.max(0, end),
              extra[i] + Math.max(0, -end),
              output));
    }
    return new Window(axes);
  }

  /** Where SAME leaves inputs over, a pooling that {@code centres} skips some at the start too. */
  private static Window slide(Attributes attributes, Shape data, long[] kernel, boolean centres) {
    int rank = kernel.length;
    long[] strides = perAxis(attributes, "strides", rank, 1, 1);
    long[] dilations = perAxis(attributes, "dilations", rank, 1, 1);
    String mode = autoPad(attributes);
    long[] pads =
        mode.equals("VALID") ? new long[2 * rank] : perAxis(attributes, "pads", 2 * rank, 0, 0);
    boolean roundUp = attributes.getBoolean("ceil_mode", false);
    List<Axis> axes = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      long input = data.dim(i + 2);
      long span = span(kernel[i], dilations[i]);
      long begin = pads[i];
      long end = pads[i + rank];
      if (mode.startsWith("SAME")) {
        long needed = (Math.ceilDiv(input, strides[i]) - 1) * strides[i] + span - input;
        long total = centres ? needed : Math.max(0, needed);
        begin = mode.equals("SAME_UPPER") ? total / 2 : (total + 1) / 2;
        end = Math.max(0, total - begin);
      }
      long room = Math.addExact(input, Math.addExact(begin, end)) - span;
      long output =
          1 + (roundUp ? Math.ceilDiv(room, strides[i]) : Math.floorDiv(room, strides[i]));
      // Rounding up may not add a window that would start in the end padding.
      if (roundUp && (output - 1) * strides[i] >= input + begin) {
        output--;
      }
      if (output < 1 && input > 0) {
        throw new IllegalArgumentException(
            "the kernel spans " + span + ", more than the padded input's " + (input + begin + end));
      }
      axes.add(
          new Axis(input, kernel[i], strides[i], dilations[i], begin, end, 0, Math.max(0, output)));
    }
    return new Window(axes);
  }

  private static long span(long kernel, long dilation) {
    return Math.multiplyExact(kernel - 1, dilation) + 1;
  }

  private static int spatialRank(Shape data) {
    if (data.rank() < 3) {
      throw new IllegalArgumentException(
          "the data needs a batch, a channel and a spatial axis, but has rank " + data.rank());
    }
    return data.rank() - 2;
  }

  private static long[] kernelOf(Attributes attributes, Shape data, Shape weights) {
    if (weights.rank() != spatialRank(data) + 2) {
      throw new IllegalArgumentException(
          "the data has rank " + data.rank() + " but the weights have rank " + weights.rank());
    }
    long[] kernel = weights.slice(2, weights.rank()).dims();
    long[] declared = attributes.getLongs("kernel_shape", kernel);
    if (!Arrays.equals(kernel, declared)) {
      throw new IllegalArgumentException(
          "kernel_shape " + Arrays.toString(declared) + " does not match the weights " + weights);
    }
    return kernel;
  }

  private static String autoPad(Attributes attributes) {
    String mode = attributes.getString("auto_pad", "NOTSET");
    if (!List.of("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER").contains(mode)) {
      throw new IllegalArgumentException(
          "auto_pad must be NOTSET, VALID, SAME_UPPER or SAME_LOWER, not " + mode);
    }
    return mode;
  }

  private static long[] perAxis(
      Attributes attributes, String name, int count, long fallback, long least) {
    long[] values = attributes.getLongs(name);
    long[] result =
        values.length > 0 ? values : LongStream.generate(() -> fallback).limit(count).toArray();
    if (result.length != count || Arrays.stream(result).anyMatch(value -> value < least)) {
      throw new IllegalArgumentException(
          name
              + " needs "
              + count
              + " values of at least "
              + least
              + ", not "
              + Arrays.toString(values));
    }
    return result;
  }

  public int rank() {
    return axes.size();
  }

  /** One figure of every axis, such as {@code each(Axis::stride)}. */
  public long[] each(ToLongFunction<Axis> figure) {
    return axes.stream().mapToLong(figure).toArray();
  }

  /** The pads in ONNX's order: all the beginnings, then all the ends. */
  public long[] pads() {
    return LongStream.concat(Arrays.stream(each(Axis::padBegin)), Arrays.stream(each(Axis::padEnd)))
        .toArray();
  }

  /** The kernel, strides, dilations and pads, all explicit. */
  public Attributes attributes() {
    return Attributes.EMPTY
        .withInts("kernel_shape", each(Axis::kernel))
        .withInts("strides", each(Axis::stride))
        .withInts("dilations", each(Axis::dilation))
        .withInts("pads", pads());
  }

  /** The shape of data or weights: two leading axes, then the spatial ones. */
  public static Shape shape(long first, long second, long[] spatial) {
    return Shape.of(
        LongStream.concat(LongStream.of(first, second), LongStream.of(spatial)).toArray());
  }
}
