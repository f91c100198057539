package dev.tilewright.onnx.infer;

/**
 * Why one use of an operator cannot be written in simpler ones. The message does not name the node.
 */
public final class NoDecomposition extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public NoDecomposition(String reason) {
    super(reason, null, false, false);
  }
}
