package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.Window;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.LongStream;

/**
 * MaxPool and AveragePool with nothing but a kernel, strides and explicit padding. PopART neither
 * dilates a window nor counts its padding.
 */
final class PoolExport {
  private final Rewrite r;
  private final boolean countsPadding;

  private PoolExport(Rewrite r) {
    this.r = r;
    countsPadding = r.flag("count_include_pad");
  }

  static Term apply(Rewrite r) {
    if (r.writes(1)) {
      throw new Unsupported("PopART's MaxPool does not return indices");
    }
    // Opset 11 pools only floats, which hold every byte exactly.
    Term x = r.input(0);
    return x.type().isFloat()
        ? new PoolExport(r).pool(x)
        : new PoolExport(r).pool(x.cast(ElementType.FLOAT32)).cast(x.type());
  }

  private Term pool(Term input) {
    Term x = input;
    List<Window.Axis> axes = Window.pool(r.attributes(), x.shape()).axes();
    int rank = axes.size();
    long[] strides = new long[rank];
    long[] pads = new long[2 * rank];
    for (int i = 0; i < rank; i++) {
      Window.Axis axis = axes.get(i);
      if (axis.dilation() > 1 || axis.padBegin() < 0) {
        x = sideBySide(x, i + 2, axis);
        strides[i] = axis.kernel();
        continue;
      }
      strides[i] = axis.stride();
      // Under ceil_mode the last window may hang over the padding. That part is never counted.
      pads[i + rank] = Math.max(0, axis.reach() - axis.input() - axis.padEnd());
      if (countsPadding) {
        x = x.pad(i + 2, axis.padBegin(), axis.padEnd());
      } else {
        pads[i] = axis.padBegin();
        pads[i + rank] += axis.padEnd();
      }
    }
    return x.apply(
        r.type(),
        Attributes.EMPTY
            .withInts("kernel_shape", axes.stream().mapToLong(Window.Axis::kernel).toArray())
            .withInts("strides", strides)
            .withInts("pads", pads));
  }

  /**
   * The taps of each dilated window next to each other. A tap outside the input repeats one inside,
   * which leaves a maximum alone and gets no weight in an average.
   */
  private Term sideBySide(Term x, int index, Window.Axis axis) {
    long kernel = axis.kernel();
    long length = axis.output() * kernel;
    Term taps =
        x.pick(index, LongStream.range(0, length).map(i -> source(axis, i / kernel, i % kernel)));
    if (r.type().equals("MaxPool")) {
      return taps;
    }
    TensorInfo along = x.info().withShape(Broadcast.along(0, x.rank() - index, length));
    return taps.times(r.table(along, i -> weight(axis, i / kernel, i % kernel)));
  }

  private static long source(Window.Axis axis, long window, long tap) {
    return LongStream.concat(LongStream.of(axis.position(window, tap)), axis.positions(window))
        .filter(axis::isInside)
        .findFirst()
        .orElseThrow(() -> new Unsupported("one of its windows lies wholly in the padding"));
  }

  private double weight(Window.Axis axis, long window, long tap) {
    long counted = axis.counted(window, countsPadding);
    return axis.isInside(axis.position(window, tap)) ? (double) axis.kernel() / counted : 0;
  }
}
