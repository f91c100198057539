package dev.tilewright.onnx.build;

import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Builds a layer as a small model with one input, one output and initialised weights. */
public final class Layers {
  private static final int OPSET = 23;

  private final ModelBuilder b = new ModelBuilder(OPSET);
  private final LayerKind kind;
  private final TensorType input;
  private final Map<String, Integer> sizes;
  private final SplittableRandom random;
  private final String x;

  private Layers(LayerKind kind, TensorType input, Map<String, Integer> sizes, long seed) {
    this.kind = kind;
    this.input = input;
    this.sizes = sizes;
    this.random = new SplittableRandom(seed);
    this.x = b.input("x", input);
  }

  /**
   * The layer for an input.
   *
   * @param sizes by {@link LayerKind.Size#key}; one that is left out takes its usual value
   * @throws ModelException if the input or a size does not suit it
   */
  public static Model of(LayerKind kind, TensorType input, Map<String, Integer> sizes, long seed) {
    List<String> keys = kind.sizes().stream().map(LayerKind.Size::key).toList();
    sizes.forEach(
        (key, size) -> {
          if (!keys.contains(key) || size < 1) {
            throw new ModelException(
                kind.label() + " cannot have " + key + " = " + size,
                "Its sizes are " + keys + ", each at least 1.");
          }
        });
    Layers layers = new Layers(kind, input, sizes, seed);
    layers.require(
        kind == LayerKind.EMBEDDING ? input.type().isInteger() : input.type().isFloat(),
        kind == LayerKind.EMBEDDING ? "integers" : "floats");
    layers.require(input.hasRank() && input.rank() > 0, "a tensor of a known rank");
    layers.b.output(layers.build());
    return layers.b.build();
  }

  private String build() {
    return switch (kind) {
      case CONV -> convolution();
      case DENSE -> dense();
      case EMBEDDING ->
          b.node("Gather", weight("weight", size("width"), size("size"), size("width")), x)
              .named("Gather")
              .output();
      case ATTENTION -> attention();
      case LAYER_NORM ->
          b.node(kind.operator(), x, filled("scale", 1, width(-1)), filled("bias", 0, width(-1)))
              .named(kind.operator())
              .output();
      case RMS_NORM ->
          b.node(kind.operator(), x, filled("scale", 1, width(-1))).named(kind.operator()).output();
      case BATCH_NORM -> {
        require(input.rank() >= 2, "[batch, channels, ...]");
        yield b.node(
                kind.operator(),
                x,
                filled("scale", 1, width(1)),
                filled("bias", 0, width(1)),
                filled("mean", 0, width(1)),
                filled("variance", 1, width(1)))
            .named(kind.operator())
            .output();
      }
      case MAX_POOL, AVERAGE_POOL ->
          b.node(kind.operator(), x)
              .setInts("kernel_shape", spatial(size("size")))
              .setInts("strides", spatial(size("size")))
              .named(kind.operator())
              .output();
    };
  }

  private void require(boolean holds, String wanted) {
    if (!holds) {
      throw new ModelException(
          kind.label() + " needs " + wanted + ", but its input is " + input, "");
    }
  }

  private int size(String key) {
    return sizes.getOrDefault(
        key,
        kind.sizes().stream()
            .filter(size -> size.key().equals(key))
            .findFirst()
            .orElseThrow()
            .usual());
  }

  private long width(int axis) {
    require(input.dim(axis).isFixed(), "a fixed size on axis " + Math.floorMod(axis, input.rank()));
    return input.dim(axis).size();
  }

  private long[] spatial(long each) {
    require(input.rank() >= 3, "[batch, channels, positions...]");
    return LongStream.generate(() -> each).limit(input.rank() - 2L).toArray();
  }

  private TensorInfo info(long... dims) {
    TensorInfo info =
        TensorInfo.of(input.type().isFloat() ? input.type() : ElementType.FLOAT32, dims);
    if (TensorType.of(info).sizeProblem().isPresent()
        || info.bytes() > Runtime.getRuntime().maxMemory() / 2) {
      throw new ModelException(
          "A weight of " + info + " is too large for the memory that Java may use", "");
    }
    return info;
  }

  private String weight(String name, long fanIn, long... dims) {
    return b.initializer(name, InitialValues.uniform(info(dims), fanIn, random));
  }

  private String filled(String name, double value, long size) {
    return b.initializer(name, InitialValues.filled(info(size), value));
  }

  /** Padded so that with a stride of 1 the size stays. */
  private String convolution() {
    long[] kernel = spatial(size("size"));
    Shape shape =
        Shape.of(
            LongStream.concat(LongStream.of(size("width"), width(1)), LongStream.of(kernel))
                .toArray());
    long[] pads =
        LongStream.concat(
                LongStream.of(spatial((size("size") - 1) / 2)),
                LongStream.of(spatial(size("size") / 2)))
            .toArray();
    return b.node(
            "Conv",
            x,
            weight("weight", InitialValues.fanIn(shape), shape.dims()),
            filled("bias", 0, size("width")))
        .setInts("kernel_shape", kernel)
        .setInts("pads", pads)
        .setInts("strides", spatial(size("stride")))
        .named("Conv")
        .output();
  }

  /** Images are flattened first, and a sequence is taken position by position. */
  private String dense() {
    if (input.rank() == 1 || input.rank() == 3) {
      return projection("dense", x, width(-1), size("width"));
    }
    long features =
        IntStream.range(1, input.rank()).mapToLong(this::width).reduce(1, Math::multiplyExact);
    String rows = input.rank() == 2 ? x : b.node("Flatten", x).named("Flatten").output();
    return b.node(
            "Gemm",
            rows,
            weight("weight", features, features, size("width")),
            filled("bias", 0, size("width")))
        .named("Gemm")
        .output();
  }

  private String projection(String name, String of, long from, long to) {
    String product =
        b.node("MatMul", of, weight(name + ".weight", from, from, to))
            .named(name + ".MatMul")
            .output();
    return b.node("Add", product, filled(name + ".bias", 0, to)).named(name + ".Add").output();
  }

  private String attention() {
    require(input.rank() == 3, "[batch, position, features]");
    long width = width(-1);
    require(width % size("heads") == 0, "features that " + size("heads") + " heads can share");
    String mixed =
        b.node(
                "Attention",
                projection("query", x, width, width),
                projection("key", x, width, width),
                projection("value", x, width, width))
            .set("q_num_heads", size("heads"))
            .set("kv_num_heads", size("heads"))
            .named("Attention")
            .output();
    return projection("output", mixed, width, width);
  }
}
