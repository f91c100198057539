package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Arrays;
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

  static List<Value> shapes(Call call) {
    List<Dim> dims = call.dims(0);
    long[] axes = call.attributes().getLongs("axes");
    if (call.has(3) && !call.entries(3).isEmpty()) {
      return call.gives(resizeTo(call, axes, call.entries(3)));
    }
    int scalesInput = call.schema().name().equals("Resize") && call.opset() >= 11 ? 2 : 1;
    if (!call.attributes().has("scales")
        && !call.attributes().has("height_scale")
        && call.value(scalesInput).constant().isEmpty()) {
      return call.gives(Dims.unknown(dims.size()));
    }
    return call.gives(
        Dims.assign(
            dims, axes, listed(call.attributes(), call.constant(scalesInput)), Resizing::scaled));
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
    String policy = call.attributes().getString("keep_aspect_ratio_policy", "stretch");
    if (policy.equals("stretch")) {
      return stretched;
    }
    int[] resized =
        axes.length == 0
            ? IntStream.range(0, dims.size()).toArray()
            : Axes.normalize(axes, dims.size());
    if (!Arrays.stream(resized)
        .allMatch(axis -> dims.get(axis).isFixed() && stretched.get(axis).isFixed())) {
      return Dims.assign(dims, axes, sizes, (_, _) -> Dim.unknown());
    }
    double scale =
        Arrays.stream(resized)
            .mapToDouble(
                axis -> (double) stretched.get(axis).size() / (double) dims.get(axis).size())
            .reduce(policy.equals("not_larger") ? Math::min : Math::max)
            .orElse(1);
    return Dims.assign(
        dims, axes, sizes, (dim, _) -> Dim.of(Math.round(scale * (double) dim.size())));
  }
}
