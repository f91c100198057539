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
final class WindowRules {
  private static final Set<String> COORDINATE_MODES =
      Vocabulary.words("half_pixel pytorch_half_pixel asymmetric align_corners");

  private WindowRules() {}

  static void register(Rules rules) {
    rules.one("Resize Upsample", WindowRules::resize);
    rules.one("ConvTranspose", WindowRules::transposedConvolution);
    rules.onnx("RoiAlign", WindowRules::regions);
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
    if (attributes.getString("mode", "nearest").equals("cubic")
        && (r.flag("exclude_outside") || attributes.getFloat("cubic_coeff_a", -0.75f) != -0.75f)) {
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
    if (r.trains() && attributes.getString("mode", "nearest").equals("linear")) {
      for (int axis = 0; axis < scales.length; axis++) {
        x = interpolated(r, x, axis, result.dim(axis), scales[axis], coordinates);
      }
      return x;
    }
    return x.apply(
        "Resize",
        attributes
            .without("antialias")
            .without("exclude_outside")
            .without("keep_aspect_ratio_policy"),
        r.constant(NdArray.ofFloats(Shape.of(0))),
        r.constant(NdArray.ofFloats(Shape.of(scales.length), scales)));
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
    LongToDoubleFunction at =
        i ->
            Math.clamp(
                switch (coordinates) {
                  case "asymmetric" -> i / scale;
                  case "align_corners" -> count == 1 ? 0 : i * (length - 1.0) / (count - 1);
                  default ->
                      count == 1 && coordinates.equals("pytorch_half_pixel")
                          ? 0
                          : (i + 0.5) / scale - 0.5;
                },
                0,
                length - 1.0);
    Term low = x.pick(axis, LongStream.range(0, count).map(i -> (long) at.applyAsDouble(i)));
    Term high =
        x.pick(axis, LongStream.range(0, count).map(i -> (long) Math.ceil(at.applyAsDouble(i))));
    TensorInfo along = x.info().withShape(Broadcast.along(0, x.rank() - axis, count));
    return low.plus(high.minus(low).times(r.table(along, i -> at.applyAsDouble(i) % 1)));
  }

  /** PopART does not dilate a transposed convolution, so its kernel gets the gaps as zeros. */
  private static Term transposedConvolution(Rewrite r) {
    long[] dilations = r.attributes().getLongs("dilations");
    Term kernel = r.input(1);
    for (int i = 0; i < dilations.length; i++) {
      long step = dilations[i];
      long taps = kernel.dim(i + 2);
      if (step > 1) {
        kernel =
            kernel
                .pad(i + 2, 0, 1)
                .pick(
                    i + 2,
                    LongStream.rangeClosed(0, (taps - 1) * step)
                        .map(at -> at % step == 0 ? at / step : taps));
      }
    }
    return r.input(0)
        .apply(
            r.type(),
            r.attributes().without("dilations").without("kernel_shape"),
            kernel,
            r.orAbsent(2));
  }

  /** PopART never reads the mode, and its defaults are not the standard's. */
  private static List<Term> regions(Rewrite r) {
    Attributes given = r.attributes();
    String key = "coordinate_transformation_mode";
    if (r.opset() >= 16 && given.getString(key, "half_pixel").equals("half_pixel")) {
      throw new Unsupported("opset 11 aligns regions only as output_half_pixel");
    }
    if (!given.getString("mode", "avg").equals("avg") || given.getLong("sampling_ratio", 0) < 1) {
      throw new Unsupported(
          "PopART's RoiAlign only averages a fixed number of samples",
          "Set mode to avg, and sampling_ratio to 1 or more.");
    }
    return r.keep(
        given
            .without(key)
            .with("output_height", r.result(0).shape().dim(2))
            .with("output_width", r.result(0).shape().dim(3)),
        r.inputs());
  }
}
