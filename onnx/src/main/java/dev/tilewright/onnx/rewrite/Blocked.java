package dev.tilewright.onnx.rewrite;

/** Why one node cannot be written at an opset. The message does not name the node. */
final class Blocked extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Blocked(String reason) {
    super(reason, null, false, false);
  }
}
