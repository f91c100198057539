package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Resize and Upsample, whose parameters moved between attributes and inputs over the opsets. */
public final class Resizing {
  public static final String COORDINATES = "coordinate_transformation_mode";

  private Resizing() {}

  /** The attributes that say how to resample, with the meaning that they have from opset 11 on. */
  public static Attributes modes(Formula f) {
    Attributes modes = f.attributes().without("axes").without("scales");
    return f.opset() < 11
        ? modes.with(COORDINATES, "asymmetric").with("nearest_mode", "floor")
        : modes;
  }

  /** Whether the sizes are met whatever that does to the aspect ratio. */
  public static boolean stretches(Attributes attributes) {
    return attributes.getString("keep_aspect_ratio_policy", "stretch").equals("stretch");
  }

  /** The scales by axis; none when sizes are given instead. */
  public static Map<Integer, Float> scales(Formula f) {
    int input = f.opset() < 11 ? 1 : 2;
    boolean given = f.optional(input).filter(x -> x.info().elements() > 0).isPresent();
    List<Float> scales =
        listed(f.attributes(), given ? f.known(input, "scales") : Optional.empty());
    int[] axes =
        Axes.normalize(f.attributes().getLongs("axes", f.input(0).axesFrom(0)), f.input(0).rank());
    return IntStream.range(0, scales.size())
        .boxed()
        .collect(Collectors.toMap(i -> axes[i], scales::get));
  }

  static List<Dim> shape(Call call) {
    List<Dim> dims = call.dims(0);
    long[] axes = call.ints("axes");
    if (call.has(3) && !call.entries(3).isEmpty()) {
      return resizeTo(call, axes, call.entries(3));
    }
    int input = call.schema().name().equals("Resize") && call.opset() >= 11 ? 2 : 1;
    boolean settled = call.opset() < 9 || call.value(input).constant().isPresent();
    return settled
        ? Dims.assign(dims, axes, listed(call.attributes(), call.constant(input)), Resizing::scaled)
        : Dims.unknown(dims.size());
  }

  private static List<Float> listed(Attributes attributes, Optional<NdArray> input) {
    if (attributes.has("height_scale")) {
      return List.of(
          1f, 1f, attributes.getFloat("height_scale"), attributes.getFloat("width_scale"));
    }
    if (attributes.get("scales").orElse(null) instanceof Attribute.Reals(List<Float> scales)) {
      return scales;
    }
    return input.stream()
        .flatMapToDouble(scales -> Arrays.stream(scales.toDoubles()))
        .mapToObj(scale -> (float) scale)
        .toList();
  }

  private static Dim scaled(Dim dim, float scale) {
    // Runtimes multiply in single precision, where 0.6 times 5 is 3 and not just under.
    return scale == Math.rint(scale)
        ? dim.times(Dim.of((long) scale))
        : Dims.map(dim, size -> (long) ((float) size * scale));
  }

  private static List<Dim> resizeTo(Call call, long[] axes, List<Dim> sizes) {
    List<Dim> dims = call.dims(0);
    List<Dim> stretched = Dims.assign(dims, axes, sizes, (_, size) -> size);
    if (stretches(call.attributes())) {
      return stretched;
    }
    DoubleSummaryStatistics ratios = new DoubleSummaryStatistics();
    for (int i = 0; i < sizes.size(); i++) {
      int axis = axes.length == 0 ? i : Axes.normalize(axes[i], dims.size());
      if (!dims.get(axis).isFixed() || !sizes.get(i).isFixed()) {
        return Dims.assign(dims, axes, sizes, (_, _) -> Dim.unknown());
      }
      ratios.accept((double) sizes.get(i).size() / (double) dims.get(axis).size());
    }
    boolean inside = call.text("keep_aspect_ratio_policy").equals("not_larger");
    double scale = inside ? ratios.getMin() : ratios.getMax();
    return Dims.assign(
        dims, axes, sizes, (dim, _) -> Dim.of(Math.round(scale * (double) dim.size())));
  }
}
