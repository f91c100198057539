package dev.tilewright.onnx.model;

/** The operator domains that Tilewright treats specially. */
public final class Domains {
  /** The standard operators. Files may also spell it {@code ai.onnx}. */
  public static final String ONNX = "";

  public static final String GRAPHCORE = "ai.graphcore";

  /** ONNX Runtime's fused and quantised operators. */
  public static final String MICROSOFT = "com.microsoft";

  private Domains() {}

  /** The name to show: the standard domain's own is empty. */
  public static String label(String domain) {
    return domain.isEmpty() ? "ai.onnx" : domain;
  }

  public static String normalize(String domain) {
    return domain.equals("ai.onnx") ? ONNX : domain;
  }
}
