package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;

/**
 * What one row measured, as an ONNX model. In training the layer's output is weighted by a second
 * input and summed, which gives it a full gradient.
 */
final class Layer {
  /** The name of the nodes that were measured, as opposed to the loss around them. */
  private static final String MEASURED = "measured";

  private final Row row;
  private final ElementType type;
  private final ModelBuilder builder = new ModelBuilder(11);
  private Settings settings;
  private boolean countsUpdate;

  private Layer(Row row) {
    this.row = row;
    type = row.text("dtype").equals("half") ? ElementType.FLOAT16 : ElementType.FLOAT32;
    settings = Settings.DEFAULTS.with(DeviceOptions.TARGET, row.target());
    set("tiles", "tilesPerIpu");
    set("partials", "partialsType");
    set("available_memory_proportion", "availableMemoryProportion");
  }

  /** What the model estimates for a row. */
  record Estimate(long cycles, Profile profile) {}

  static Estimate estimate(Row row) {
    Layer layer = new Layer(row);
    layer.build();
    Profile profile = Compiler.compile(layer.builder.build(), layer.settings).profile();
    long cycles =
        profile.ops().stream().filter(layer::counts).mapToLong(op -> op.cycles().total()).sum();
    return new Estimate(cycles, profile);
  }

  private boolean counts(OpProfile op) {
    return op.pass() == Pass.UPDATE
        ? countsUpdate
        : op.node().equals(MEASURED) && op.pass() != Pass.IO;
  }

  private void set(String column, String key) {
    settings = row.has(column) ? settings.with(key, row.text(column)) : settings;
  }

  private void build() {
    switch (row.has("op") ? row.text("op") : row.file()) {
      case "matmul" -> {
        String sum = builder.input("c", type, row.columns("m", "n"));
        builder.output(node("Add", sum, product()).output());
      }
      case "matmul_hardware" -> builder.output(product());
      case "matmul_training" -> fullyConnected();
      case "conv" -> convolution();
      case "pooling" -> pooling();
      case "reduce" -> reduction();
      case "embedding" -> embedding();
      case "lstm" -> recurrent("LSTM", 4);
      case "gru" -> recurrent("GRU", 3);
      default -> throw new IllegalArgumentException("Unknown op '" + row.text("op") + "'");
    }
  }

  private NodeBuilder node(String operator, String... operands) {
    return builder.node(operator, operands).named(MEASURED);
  }

  private String weight(long... dims) {
    return builder.initializer("w", NdArray.zeros(TensorInfo.of(type, dims)));
  }

  private String product() {
    String left = builder.input("x", type, row.columns("m", "k"));
    return node("MatMul", left, builder.input("w", type, row.columns("k", "n"))).output();
  }

  private void fullyConnected() {
    String x = builder.input("x", type, row.columns("groups", "m", "k"));
    countsUpdate = true;
    train(
        node("MatMul", x, weight(row.columns("groups", "k", "n"))).output(),
        x,
        row.columns("groups", "m", "n"));
  }

  private long[] image(long channels, String prefix) {
    return new long[] {
      row.number("batch"), channels, row.number(prefix + "_h"), row.number(prefix + "_w")
    };
  }

  private NodeBuilder windowed(String operator, String... operands) {
    return node(operator, operands)
        .setInts("kernel_shape", row.columns("kernel_h", "kernel_w"))
        .setInts("strides", row.columns("stride_h", "stride_w"))
        .setInts("pads", row.columns("pad_top", "pad_left", "pad_bottom", "pad_right"));
  }

  private void convolution() {
    long groups = row.number("groups");
    long in = row.number("in_channels_per_group");
    long out = groups * row.number("out_channels_per_group");
    String x = builder.input("x", type, image(groups * in, "in"));
    String w = weight(out, in, row.number("kernel_h"), row.number("kernel_w"));
    countsUpdate = true;
    train(windowed("Conv", x, w).set("group", groups).output(), x, image(out, "out"));
  }

  private void pooling() {
    String x = builder.input("x", type, image(row.number("channels"), "in"));
    String operator = row.text("pool").equals("max") ? "MaxPool" : "AveragePool";
    train(windowed(operator, x).output(), x, image(row.number("channels"), "out"));
  }

  private void reduction() {
    String operator =
        switch (row.text("operation")) {
          case "MAX" -> "ReduceMax";
          case "MIN" -> "ReduceMin";
          case "MUL" -> "ReduceProd";
          case "SQUARE_ADD" -> "ReduceSumSquare";
          default -> "ReduceSum";
        };
    String x = builder.input("x", type, row.numbers("shape"));
    builder.output(node(operator, x).setInts("axes", row.numbers("axes")).output());
  }

  /**
   * The measurement takes unsigned indices and adds into the table in place, so the dense update
   * that follows is left out.
   */
  private void embedding() {
    String indices = builder.input("x", ElementType.UINT32, row.number("indices"));
    String table = weight(row.columns("rows", "width"));
    train(node("Gather", table, indices).output(), table, row.columns("indices", "width"));
  }

  private void recurrent(String operator, int gates) {
    long hidden = row.number("hidden");
    String x = builder.input("x", type, row.columns("steps", "batch", "input"));
    String y =
        node(
                operator,
                x,
                weight(1, gates * hidden, row.number("input")),
                weight(1, gates * hidden, hidden))
            .set("hidden_size", hidden)
            .output();
    train(y, x, row.number("steps"), 1, row.number("batch"), hidden);
  }

  /** Differentiates {@code y} down to {@code x}, unless the row is of the forward pass alone. */
  private void train(String y, String x, long... outputShape) {
    if (row.text("passes").equals("fwd")) {
      builder.output(y);
      return;
    }
    String weighted = builder.op("Mul", y, builder.input("dy", type, outputShape));
    builder.output(
        builder.graphcore("IdentityLoss", weighted).set("reduction", "Sum").output("loss"));
    settings = settings.with(TrainingOptions.LOSS, "loss").with("anchors.Gradient___" + x, "Final");
  }
}
