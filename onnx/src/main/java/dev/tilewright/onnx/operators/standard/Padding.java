package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What one Pad adds, whether its opset gives that in attributes or in inputs. */
public record Padding(String mode, List<Axis> along) {
  /** A negative amount cuts. */
  public record Axis(int axis, long before, long after) {}

  public static Padding of(Formula f) {
    Attributes old = f.attributes();
    long[] pads =
        f.known(1, "padding")
            .map(NdArray::toLongs)
            .orElse(old.getLongs("pads", old.getLongs("paddings")));
    long[] listed = f.known(3, "axes").map(NdArray::toLongs).orElse(f.input(0).axesFrom(0));
    int[] axes = Axes.normalize(listed, f.input(0).rank());
    return new Padding(
        old.getString("mode", "constant"),
        IntStream.range(0, axes.length)
            .mapToObj(i -> new Axis(axes[i], pads[i], pads[axes.length + i]))
            .toList());
  }

  public boolean isConstant() {
    return mode.equals("constant");
  }

  /** The element that each position of the padded axis shows, unless the mode is constant. */
  public LongStream sources(Axis axis, long length) {
    long period = Math.max(1, 2 * length - 2);
    return LongStream.range(-axis.before(), length + axis.after())
        .map(
            at ->
                switch (mode) {
                  case "edge" -> Math.clamp(at, 0, length - 1);
                  case "wrap" -> Math.floorMod(at, length);
                  default -> Math.min(Math.floorMod(at, period), Math.floorMod(-at, period));
                });
  }
}
