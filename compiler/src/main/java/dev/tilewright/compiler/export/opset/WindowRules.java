package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongToDoubleFunction;
import java.util.stream.IntStream;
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

  private static Operand resize(Rewrite r) {
    Operand x = r.input(0);
    Shape result = r.result(0).shape();
    Attributes attributes = r.attributes().without("axes").without("scales");
    boolean old = r.opset() < 11;
    if (old) {
      attributes =
          attributes
              .with("coordinate_transformation_mode", "asymmetric")
              .with("nearest_mode", "floor");
    }
    String coordinates = attributes.getString("coordinate_transformation_mode", "half_pixel");
    if (!COORDINATE_MODES.contains(coordinates)) {
      throw new Unsupported(
          "the export has no form for coordinate_transformation_mode = " + coordinates);
    }
    if (attributes.getBoolean("antialias", false)
        || !attributes.getString("keep_aspect_ratio_policy", "stretch").equals("stretch")) {
      throw new Unsupported("opset 11 has neither antialias nor keep_aspect_ratio_policy");
    }
    if (attributes.getString("mode", "nearest").equals("cubic")
        && (attributes.getBoolean("exclude_outside", false)
            || attributes.getFloat("cubic_coeff_a", -0.75f) != -0.75f)) {
      throw new Unsupported("PopART's cubic Resize has neither exclude_outside nor cubic_coeff_a");
    }
    // PopART wants either scales or sizes, while opset 11 always wants scales.
    float[] scales = new float[x.rank()];
    for (int axis = 0; axis < scales.length; axis++) {
      float scale = (float) result.dim(axis) / x.dim(axis);
      scales[axis] =
          (long) ((double) scale * x.dim(axis)) < result.dim(axis) ? Math.nextUp(scale) : scale;
    }
    Optional<Operand> given =
        r.optional(old ? 1 : 2).filter(operand -> operand.info().elements() > 0);
    double[] chosen =
        given
            .map(operand -> operand.constant("scales").toDoubles())
            .orElseGet(() -> doubles(r.attributes().getFloats("scales")));
    int[] axes =
        Axes.normalize(
            r.attributes().getLongs("axes", LongStream.range(0, x.rank()).toArray()), x.rank());
    for (int i = 0; i < chosen.length; i++) {
      scales[axes[i]] = (float) chosen[i];
    }
    if (r.trains() && attributes.getString("mode", "nearest").equals("linear")) {
      for (int axis = 0; axis < scales.length; axis++) {
        x = interpolated(r, x, axis, result.dim(axis), scales[axis], coordinates);
      }
      return x;
    }
    return r.op(
        "Resize",
        attributes
            .without("antialias")
            .without("exclude_outside")
            .without("keep_aspect_ratio_policy"),
        x,
        r.constant(NdArray.ofFloats(Shape.of(0))),
        r.constant(NdArray.ofFloats(Shape.of(scales.length), scales)));
  }

  /**
   * Blends two neighbours along one axis, as PopART cannot train a linear Resize
   * (popx/op/resizex.cpp).
   */
  private static Operand interpolated(
      Rewrite r, Operand x, int axis, long count, double scale, String coordinates) {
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
    Operand low = r.pick(x, axis, LongStream.range(0, count).map(i -> (long) at.applyAsDouble(i)));
    Operand high =
        r.pick(x, axis, LongStream.range(0, count).map(i -> (long) Math.ceil(at.applyAsDouble(i))));
    long[] along = IntStream.range(axis, x.rank()).mapToLong(d -> d == axis ? count : 1).toArray();
    return r.op(
        "Add",
        low,
        r.op(
            "Mul",
            r.op("Sub", high, low),
            r.table(TensorInfo.of(x.type(), along), i -> at.applyAsDouble(i) % 1)));
  }

  private static double[] doubles(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(i -> values[i]).toArray();
  }

  /** PopART does not dilate a transposed convolution, so its kernel gets the gaps as zeros. */
  private static Operand transposedConvolution(Rewrite r) {
    long[] dilations = r.attributes().getLongs("dilations");
    Operand kernel = r.input(1);
    for (int i = 0; i < dilations.length; i++) {
      long step = dilations[i];
      long taps = kernel.dim(i + 2);
      if (step > 1) {
        kernel =
            r.pick(
                r.pad(kernel, i + 2, 0, 1),
                i + 2,
                LongStream.rangeClosed(0, (taps - 1) * step)
                    .map(at -> at % step == 0 ? at / step : taps));
      }
    }
    return r.op(
        r.type(),
        r.attributes().without("dilations").without("kernel_shape"),
        r.input(0),
        kernel,
        r.optional(2).orElse(null));
  }

  /** PopART never reads the mode, and its defaults are not the standard's. */
  private static List<Operand> regions(Rewrite r) {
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
