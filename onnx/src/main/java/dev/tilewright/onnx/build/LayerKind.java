package dev.tilewright.onnx.build;

import java.util.List;
import java.util.Locale;

/** A layer that can be added with its weights, and the sizes that it needs beyond its input's. */
public enum LayerKind {
  CONV(
      "Convolution",
      "Conv",
      List.of(
          new Size("width", "Output channels", 16),
          new Size("size", "Kernel size", 3),
          new Size("stride", "Stride", 1))),
  DENSE("Dense layer", "Gemm", List.of(new Size("width", "Outputs", 10))),
  EMBEDDING(
      "Embedding",
      "Gather",
      List.of(new Size("size", "Vocabulary", 1000), new Size("width", "Width", 64))),
  ATTENTION("Self-attention", "Attention", List.of(new Size("heads", "Heads", 4))),
  LAYER_NORM("Layer norm", "LayerNormalization", List.of()),
  RMS_NORM("RMS norm", "RMSNormalization", List.of()),
  BATCH_NORM("Batch norm", "BatchNormalization", List.of()),
  MAX_POOL("Max pooling", "MaxPool", List.of(new Size("size", "Window size", 2))),
  AVERAGE_POOL("Average pooling", "AveragePool", List.of(new Size("size", "Window size", 2)));

  /** One size, with its name in scripts as the key. */
  public record Size(String key, String label, int usual) {}

  private final String label;
  private final String operator;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<Size> sizes;

  LayerKind(String label, String operator, List<Size> sizes) {
    this.label = label;
    this.operator = operator;
    this.sizes = sizes;
  }

  public String label() {
    return label;
  }

  /** The operator at its heart. */
  public String operator() {
    return operator;
  }

  public List<Size> sizes() {
    return sizes;
  }

  /** Its name in scripts, such as {@code layer-norm}. */
  public String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public boolean hasWeights() {
    return this != MAX_POOL && this != AVERAGE_POOL;
  }
}
