package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Resizing;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Set;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;

/** Resizing, transposed convolution and regions of interest. */
final class WindowExports {
  private static final Set<String> COORDINATE_MODES =
      Vocabulary.words("half_pixel pytorch_half_pixel asymmetric align_corners");

  private WindowExports() {}

  static void register(Rules rules) {
    rules.one("Resize Upsample", WindowExports::resize);
    rules.one("ConvTranspose", WindowExports::transposedConvolution);
    rules.onnx("RoiAlign", WindowExports::regions);
  }

  private static Term resize(Rewrite r) {
    Term x = r.input(0);
    Shape result = r.result(0).shape();
    Attributes attributes = Resizing.modes(r);
    String coordinates = attributes.getString(Resizing.COORDINATES, "half_pixel");
    if (!COORDINATE_MODES.contains(coordinates)) {
      throw new Unsupported(
          "the export has no form for coordinate_transformation_mode = " + coordinates);
    }
    if (r.flag("antialias") || !Resizing.stretches(attributes)) {
      throw new Unsupported("opset 11 has neither antialias nor keep_aspect_ratio_policy");
    }
    if (r.text("mode").equals("cubic")
        && (r.flag("exclude_outside") || r.setting("cubic_coeff_a") != -0.75)) {
      throw new Unsupported("PopART's cubic Resize has neither exclude_outside nor cubic_coeff_a");
    }
    // PopART wants either scales or sizes, while opset 11 always wants scales.
    float[] scales = new float[x.rank()];
    for (int axis = 0; axis < scales.length; axis++) {
      float scale = (float) result.dim(axis) / x.dim(axis);
      scales[axis] =
          (long) ((double) scale * x.dim(axis)) < result.dim(axis) ? Math.nextUp(scale) : scale;
    }
    Resizing.scales(r).forEach((axis, scale) -> scales[axis] = scale);
    if (r.trains() && r.text("mode").equals("linear")) {
      for (int axis = 0; axis < scales.length; axis++) {
        x = interpolated(r, x, axis, result.dim(axis), scales[axis], coordinates);
      }
      return x;
    }
    Set<String> refused = Set.of("antialias", "exclude_outside", "keep_aspect_ratio_policy");
    Term region = r.constant(NdArray.ofFloats(Shape.of(0)));
    Term factors = r.constant(NdArray.ofFloats(Shape.of(scales.length), scales));
    return x.apply("Resize", attributes.filter(name -> !refused.contains(name)), region, factors);
  }

  /**
   * Blends two neighbours along one axis, as PopART cannot train a linear Resize
   * (popx/op/resizex.cpp).
   */
  private static Term interpolated(
      Rewrite r, Term x, int axis, long count, double scale, String coordinates) {
    long length = x.dim(axis);
    if (count == length && scale == 1) {
      return x;
    }
    LongToDoubleFunction exact =
        switch (coordinates) {
          case "asymmetric" -> i -> i / scale;
          case "align_corners" -> i -> count == 1 ? 0 : i * (length - 1.0) / (count - 1);
          case "pytorch_half_pixel" -> i -> count == 1 ? 0 : (i + 0.5) / scale - 0.5;
          default -> i -> (i + 0.5) / scale - 0.5;
        };
    LongToDoubleFunction at = i -> Math.clamp(exact.applyAsDouble(i), 0, length - 1.0);
    Term low = x.pick(axis, LongStream.range(0, count).map(i -> (long) at.applyAsDouble(i)));
    Term high =
        x.pick(axis, LongStream.range(0, count).map(i -> (long) Math.ceil(at.applyAsDouble(i))));
    TensorInfo along = x.info().withShape(Broadcast.along(0, x.rank() - axis, count));
    return low.plus(high.minus(low).times(r.table(along, i -> at.applyAsDouble(i) % 1)));
  }

  /** PopART does not dilate a transposed convolution, so its kernel gets the gaps as zeros. */
  private static Term transposedConvolution(Rewrite r) {
    Term kernel = r.input(1).dilated(r.ints("dilations"));
    Attributes dense = r.attributes().without("dilations").without("kernel_shape");
    return r.input(0).apply(r.type(), dense, kernel, r.orAbsent(2));
  }

  /** PopART never reads the mode, and its defaults are not the standard's. */
  private static List<Term> regions(Rewrite r) {
    if (r.text(Resizing.COORDINATES).equals("half_pixel")) {
      throw new Unsupported("opset 11 aligns regions only as output_half_pixel");
    }
    if (!r.text("mode").equals("avg") || r.integer("sampling_ratio") < 1) {
      throw new Unsupported(
          "PopART's RoiAlign only averages a fixed number of samples",
          "Set mode to avg, and sampling_ratio to 1 or more.");
    }
    Attributes sized =
        r.defaults().filter(name -> name.startsWith("output_")).withAll(r.attributes());
    return r.keep(sized.without(Resizing.COORDINATES), r.inputs());
  }
}
